"""Refuse a case whose files, as its set-up left them, are unfit for the agent that gets them."""

from skilleval.core.attachments import attachment_of
from skilleval.core.contents import changes_between, git_folder_of, is_binary
from skilleval.core.errors import Problem
from skilleval.core.inputs import Case
from skilleval.core.plugins import AGENTS
from skilleval.tools.setup import SetupFailed

# An agent program takes hooks, servers and permissions from these.
_AGENT_SETTINGS = {".claude", ".codex", ".agents", ".mcp.json"}


def check_for_a_prompt(case: Case, prepared: Case, suite_path: str) -> None:
    """Raise SetupFailed if a file is of no use without a workspace. Every arm would fail alike."""
    for name, text in prepared.files.items():
        if repository := git_folder_of(name):
            found = f"a git repository in {repository}"
        elif case.setup and is_binary(text) and not attachment_of(name, text):
            found = f"the binary file {name}"
        else:
            continue
        message = f"Case '{case.id}' has {found}, which cannot be shown in a prompt."
        fix = "Put `workspace: true` in the suite, or give --agent."
        raise SetupFailed(Problem(message, fix, suite_path))


def check_for_a_program(case: Case, prepared: Case, program: str, suite_path: str) -> None:
    """Raise SetupFailed if the case's files, as its set-up left them, could run a program."""
    from skilleval.models.programs.repositories import what_git_would_run

    agent = AGENTS.load(program)
    if not agent.HAS_SANDBOX:
        return
    found = what_git_would_run(prepared.files)
    for name in prepared.files:
        if any(f"/{path}/" in f"/{name.casefold()}/" for path in agent.SETTINGS):
            found = name
    for name, text in changes_between(case.files, prepared.files).items():
        if text is not None and _AGENT_SETTINGS.intersection(name.casefold().split("/")):
            found = f"{name}, from its set-up"
    if found is None:
        return
    message = (
        f"Case '{case.id}' has {found}. With that, --agent {program} could run the suite's code "
        "outside its sandbox."
    )
    fix = "Take it out; or if you trust the suite, give --agent-bypass."
    if case.setup:
        raise SetupFailed(Problem(message, fix, case.setup[-1].path, case.setup[-1].line))
    raise SetupFailed(Problem(message, fix, suite_path))
