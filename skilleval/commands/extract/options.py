"""The options of `extract`, most of which `matrix` has too."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from skilleval.commands.extract.distil import Recipe
from skilleval.core.errors import InputError
from skilleval.core.headers import GivenHeaders
from skilleval.core.options import check_choice, check_range
from skilleval.core.records import replace
from skilleval.core.request_options import GivenBody
from skilleval.core.settings import key_variable_problems
from skilleval.experiment.arms import DEFAULT_ARMS
from skilleval.experiment.entry import optional_path
from skilleval.experiment.rubric import read_rubric

Study = Literal["mix", "guidance", "format"]


@dataclass(frozen=True, kw_only=True)
class ExtractOptions:
    """The names of these fields go into a stored digest, so they must not change."""

    extractor_model: str | None = None
    extractor_api_base: str | None = None
    extractor_api_key_env: str | None = None
    extractor_reasoning_effort: str | None = None
    extractor_extra_body: GivenBody = None
    extractor_header: GivenHeaders = field(default=None, repr=False)
    to: Path | None = None
    force: bool = False
    rubric: Path | None = None
    guided: bool = True
    success_ratio: float | None = None
    success_at: float = 1.0
    pool_size: int = 50
    held_out: float = 0.5
    max_chars: int = 3000
    case: str | None = None
    arms: str | Sequence[str] = DEFAULT_ARMS
    study: Study | None = None
    # The format study rewrites this skill, in place of an extracted one.
    skill: Path | None = None

    def __post_init__(self) -> None:
        check_range("--success-ratio", self.success_ratio, 0, 1)
        check_range("--success-at", self.success_at, 0.01, 1)
        check_range("--held-out", self.held_out, 0.05, 0.95)
        check_range("--pool-size", self.pool_size, 1, 10_000)
        check_range("--max-chars", self.max_chars, 100, 100_000)
        if problems := key_variable_problems("--extractor-api-key-env", self.extractor_api_key_env):
            raise InputError(problems)
        check_choice("--study", self.study, get_args(Study))
        if self.study and (self.to or self.case):
            raise InputError(
                "--study writes several skills into its run folder, and learns from many cases. "
                "Leave out --to and --case."
            )
        if self.skill and self.study != "format":
            raise InputError("--skill works only with --study format.")
        if self.study == "guidance" and not self.guided:
            raise InputError("--study guidance needs a rubric. Leave out --no-rubric.")

    def with_rubric(self, rubric: str | Path | bool, no_rubric: bool) -> "ExtractOptions":
        """Set the guidance. `rubric` is the path of your own, True for ours, or False for none."""
        path = None if isinstance(rubric, bool) else optional_path(rubric)
        return replace(self, rubric=path, guided=bool(rubric) and not no_rubric)

    def recipe(self) -> Recipe:
        return Recipe(read_rubric(self.rubric, self.guided), self.max_chars, self.success_at)
