"""Turn the calls that a run made to MCP servers into mocks.

A server answers by all the calls before, and a mock only by the call itself and how often it came.
Whatever is lost on the way is named in a warning.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from skilleval.core.errors import InputError, Problem
from skilleval.core.manifest import Manifest
from skilleval.core.mocks import MockResponse, MockResult, MockTool
from skilleval.core.observer import current_observer
from skilleval.core.text import count, listing, shorten
from skilleval.core.trials import Transcript
from skilleval.runs.folder import RunFolder

# These are the results of one call, each time that a trial made it.
Results = tuple[MockResult, ...]


class _Call(Struct, frozen=True, order=True):
    tool: str
    # They are JSON with sorted keys.
    arguments: str
    case: str


def mocks_of(run: RunFolder) -> list[MockTool]:
    """Return the suite's own mocks, and one for each tool of its servers."""
    manifest, folders = _with_the_same_servers(run)
    tools = [tool for each in manifest.mcp_listings.values() for tool in each.tools]
    seen = _results_seen(folders, {tool.name for tool in tools})
    if not seen:
        message = "No trial of this run got a result from an MCP server, so there is none to save."
        raise InputError(Problem(message, path=str(run.path)))
    chosen = {call: _most_usual(seen[call]) for call in sorted(seen)}
    differing = [call for call in chosen if not all(_fits(r, chosen[call]) for r in seen[call])]
    for warning in _losses(manifest, differing, {call.tool for call in seen}):
        current_observer().warn(warning)
    saved = [
        MockTool(tool.name, tool.description, tool.parameters, _responses(tool.name, chosen))
        for tool in tools
    ]
    return [*manifest.suite.tools, *saved]


def _with_the_same_servers(run: RunFolder) -> tuple[Manifest, list[RunFolder]]:
    """Return the first manifest with servers among a run and its stages, and the runs like it."""
    stages = [(folder, folder.manifest()) for folder in run.with_stages()]
    stages = [(folder, manifest) for folder, manifest in stages if manifest.mcp_listings]
    if not stages:
        message = "This run used no MCP server, so it has no calls to save as mocks."
        raise InputError(
            Problem(message, "Name a run of a suite with `mcp_servers`.", str(run.path))
        )
    _, first = stages[0]
    alike = [folder for folder, manifest in stages if _servers_of(manifest) == _servers_of(first)]
    if others := [str(folder.path) for folder, _ in stages if folder not in alike]:
        current_observer().warn(
            "These stages had another suite or other servers, and are left out: "
            f"{listing(others)}. Name such a folder to save its calls."
        )
    return first, alike


def _servers_of(manifest: Manifest) -> object:
    return manifest.suite.name, manifest.suite.mcp_servers, manifest.mcp_listings


def _results_seen(
    folders: Sequence[RunFolder], tools: Collection[str]
) -> dict[_Call, Counter[Results]]:
    """Count, for each call, the trials in which it had each series of results."""
    seen: dict[_Call, Counter[Results]] = defaultdict(Counter)
    for folder in folders:
        # The rows stand in the order in which the trials happened to end.
        for trial in sorted(folder.trials(), key=lambda each: (each.repeat, each.arm)):
            evidence = folder.evidence(trial)
            if evidence is None:
                continue
            of_trial: dict[_Call, Results] = defaultdict(tuple)
            for tool, arguments, result in _answered_calls(evidence.transcript, tools):
                of_trial[_Call(tool, arguments, trial.case)] += (result,)
            for call, results in of_trial.items():
                seen[call][results] += 1
    return seen


def _answered_calls(
    transcript: Transcript, tools: Collection[str]
) -> Iterator[tuple[str, str, MockResult]]:
    # A step's results are what the next step was shown.
    for step, following in zip(transcript.steps, transcript.steps[1:], strict=False):
        shown = {message.tool_call_id: message.content for message in following.shown}
        for written in step.reply.tool_calls:
            call = written.as_carried_out()
            if call.name in tools and not written.malformed and call.id in shown:
                result = json.loads(shown[call.id])
                yield (
                    call.name,
                    _in_one_spelling(call.arguments),
                    MockResult(result.get("data"), result.get("error")),
                )


def _in_one_spelling(arguments: str) -> str:
    """Spell alike the arguments that a mock takes for the same, such as 2 and 2.0."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() else value

    return json.dumps(json.loads(arguments.strip() or "{}", parse_float=number), sort_keys=True)


def _most_usual(seen: Counter[Results]) -> Results:
    """Choose the series that answers the most trials as the server did."""

    def trials_served(candidate: Results) -> int:
        return sum(trials for results, trials in seen.items() if _fits(results, candidate))

    best = max(seen, key=trials_served)
    # A mock repeats its last result anyway.
    while len(best) > 1 and best[-1] == best[-2]:
        best = best[:-1]
    return best


def _fits(results: Results, mocked: Results) -> bool:
    last = len(mocked) - 1
    return all(result == mocked[min(n, last)] for n, result in enumerate(results))


def _responses(tool: str, chosen: dict[_Call, Results]) -> tuple[MockResponse, ...]:
    """Make one response for all the cases in which a call had the same results."""
    cases = defaultdict(list)
    for call, results in chosen.items():
        if call.tool == tool:
            cases[call.arguments, results].append(call.case)
    return tuple(
        MockResponse(results, json.loads(arguments), exact=True, cases=tuple(ids))
        for (arguments, results), ids in cases.items()
    )


def _losses(manifest: Manifest, differing: Sequence[_Call], called: set[str]) -> Iterator[str]:
    if differing:
        first = differing[0]
        yield (
            f"{count(len(differing), 'call')} had other results in some trials than in others, "
            f"such as {first.tool} {shorten(first.arguments)} in case {first.case}. The most usual "
            "results were saved, so the mocks may score a trial otherwise than the server did."
        )
    for server in manifest.suite.mcp_servers:
        listed = manifest.mcp_listings[server.name]
        writing = sorted(called & set(listed.names) - set(listed.read_only))
        if not writing:
            continue
        text = (
            f"{listing(writing)} may change what the server '{server.name}' answers later. Mocks "
            "give those later answers even to a trial that skips the call, so add a check that it "
            "is made."
        )
        if server.command and manifest.suite.workspace:
            text += " Mocks also change no file in the workspace."
        yield text
