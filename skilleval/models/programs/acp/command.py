"""Run any command that speaks the Agent Client Protocol."""

from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.model_spec import ModelSpec
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.models.programs.acp.program import AcpProgram
from skilleval.models.programs.command import CustomCommand


class AcpCommand(AcpProgram):
    CAPABILITIES = replace(AcpProgram.CAPABILITIES, has_exact_version=False, lists_skills=False)
    # It may be any agent, so it may read the settings of any.
    SETTINGS = (
        *(".claude", ".codex", ".gemini", ".opencode", ".mcp.json"),
        *("opencode.json", "opencode.jsonc", ".github/copilot", ".github/hooks"),
    )
    INSTALL = CustomCommand.INSTALL
    LOG_IN = "It has an empty home folder, so give it its key in an environment variable"

    def __init__(self, model: str | None, spec: ModelSpec, settings: Settings) -> None:
        super().__init__(model, spec, settings)
        self._typed = CustomCommand(model, spec, settings)

    def check_request_options(self) -> None:
        super().check_request_options()
        spec = self.spec
        if spec.api_base or spec.api_key_env:
            option = spec.address_option if spec.api_base else spec.key_option
            message = f"--agent acp chooses its own server, so {option} would have no effect."
            raise InputError(Problem(message, "Leave that out, and set it in the agent itself."))

    def command(self) -> list[str]:
        return self._typed.command()

    def programs(self) -> list[Path]:
        return self._typed.programs()

    def version(self) -> str:
        return self._typed.version()

    def options(self) -> list[object]:
        return self._typed.options()

    def model_to_choose(self) -> str | None:
        return self.model
