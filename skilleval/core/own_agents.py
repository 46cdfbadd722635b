"""Find and check an agent that the user wrote: an object, or the name of an entry point."""

from functools import cache
from typing import TYPE_CHECKING

from skilleval.core.errors import InputError, Problem
from skilleval.core.plugins import AGENTS
from skilleval.core.text import suggest

if TYPE_CHECKING:
    from skilleval.core.protocols import Agent


def agent_name(chosen: "str | Agent | None") -> str | None:
    """Return the name that reports and messages give the agent."""
    if chosen is None or isinstance(chosen, str):
        return chosen
    return chosen.name


def own_agent(chosen: "str | Agent | None") -> "Agent | None":
    """Return the user's own agent, or None where a built-in one or none was chosen."""
    if not isinstance(chosen, str):
        return chosen
    if chosen in AGENTS.built_in:
        return None
    return _installed_agent(chosen)


def agent_problems(chosen: object) -> list[Problem]:
    """Check the value of the setting `agent`."""
    if chosen is None:
        return []
    if isinstance(chosen, str):
        if chosen in AGENTS:
            return []
        return [Problem(f"--agent cannot be '{chosen}'.", suggest(chosen, AGENTS.names()))]
    if isinstance(chosen, type):
        return [Problem("`agent` is a class.", f"Pass an instance of it: {chosen.__name__}().")]
    return _interface_problems(chosen, f"The agent {type(chosen).__name__}")


@cache
def _installed_agent(name: str) -> "Agent":
    subject = f"The agent '{name}', from the package {AGENTS.version(name)},"
    registered = AGENTS.load(name)
    try:
        agent: Agent = registered() if isinstance(registered, type) else registered
    except Exception as error:  # Another package's code can raise anything.
        message = f"{subject} could not be created: {error!r}."
        raise InputError(Problem(message, "Its class must need no arguments.")) from error
    if problems := _interface_problems(agent, subject):
        raise InputError(problems)
    return agent


def _interface_problems(agent: object, subject: str) -> list[Problem]:
    problems = []
    for attribute, example in (("name", "my-agent"), ("version", "1")):
        value = getattr(agent, attribute, None)
        if not isinstance(value, str) or not value.strip():
            fix = f'Give it some text, as in {attribute} = "{example}".'
            problems.append(Problem(f"{subject} has no `{attribute}`.", fix))
    if not problems and getattr(agent, "name", None) in AGENTS.built_in:
        problems.append(Problem(f"{subject} has the name of a built-in agent.", "Rename it."))
    if not callable(getattr(agent, "run", None)):
        fix = "Give it `def run(self, trial)`, which returns the answer."
        problems.append(Problem(f"{subject} has no `run` method.", fix))
    return problems
