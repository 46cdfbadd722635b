"""Warn of suites that are valid, yet could mislead."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from skilleval.core.inputs import STRATA, Case, Skill, Suite
from skilleval.core.text import count, listing
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings

SHARES = dict(zip(STRATA, (0.5, 0.3, 0.1, 0.1), strict=True))
# A shorter input, such as "hello", may stand in ordinary instructions by chance.
_TELLING_LENGTH = 20
# A stratum's share may be this far from the advised one.
_SHARE_TOLERANCE = 0.15
# From this many cases on, each stratum should have one.
_ENOUGH_FOR_EVERY_STRATUM = 10

# A case with the line of the file on which it starts.
CaseOnLine = tuple[Case, int | None]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def warn_of_strata(suite: Suite, findings: Findings) -> None:
    total = len(suite.cases)
    # An environment's cases only name its tasks, so an author cannot add the kinds that it lacks.
    if not total or suite.environment:
        return
    counts = Counter(case.stratum for case in suite.cases)
    tolerance = max(_SHARE_TOLERANCE, 1 / total)
    is_far = any(abs(counts[name] / total - SHARES[name]) > tolerance for name in STRATA)
    lacks_one = total >= _ENOUGH_FOR_EVERY_STRATUM and not all(counts[name] for name in STRATA)
    if is_far or lacks_one:
        have = [f"{counts[name]} {name}" for name in STRATA if counts[name]]
        lacking = [name for name in STRATA if not counts[name]]
        message = f"Its cases are {listing(have)}."
        if len(have) == 1:
            message = f"All its cases count as {suite.cases[0].stratum}."
        elif lacking:
            message += f" None is {listing(lacking, last='or')}."
        findings.warn(
            None,
            message,
            "Skills often do harm on the rarer kinds. Of ten cases, make about three unusual "
            "(`stratum: edge`), one misleading (`adversarial`), and one that the skill should "
            "leave alone (`irrelevant`).",
            kind="uneven_strata",
        )


def warn_of_idle_max_turns(suite: Suite, findings: Findings) -> None:
    """Other tools mean an agent's steps by `max_turns`, so say where it limits nothing."""
    idle = [case.id for case in suite.cases if case.max_turns and case.user is None]
    if idle:
        message = f"`max_turns` has no effect in a case without a `user`: {listing(idle)}."
    elif suite.max_turns and not any(case.user for case in suite.cases):
        message = "`max_turns` has no effect, because no case has a `user`."
    else:
        return
    fix = "To limit the agent's steps, give the suite `max_steps`."
    findings.warn(None, message, fix, kind="idle_max_turns")


def warn_of_repeats(cases: Sequence[CaseOnLine], findings: Findings) -> None:
    by_input: dict[tuple[str, ...], list[CaseOnLine]] = defaultdict(list)
    for case, line in cases:
        key = (
            _folded(case.input),
            *case.talk,
            *case.files.values(),
            *(each.command for each in case.setup),
        )
        if case.tools:
            key += (digest(case.tools),)
        by_input[key].append((case, line))
    repeats = [same for same in by_input.values() if len({case.unit for case, _ in same}) > 1]
    if not repeats:
        return
    _, line_of_first_repeat = repeats[0][1]
    sets = [" = ".join(case.id for case, _ in same[:3]) for same in repeats]
    findings.warn(
        line_of_first_repeat,
        f"Cases repeat the same input: {listing(sets, 4)}.",
        "Duplicates overstate the evidence. Remove them, or give them one `group`.",
        kind="repeated_inputs",
    )


def warn_of_gaps(suite: Suite, findings: Findings) -> None:
    """Warn of checks that cannot be run, of missing files, and of cases that nobody reviewed."""
    unchecked = [f"{case.id} ({text})" for case in suite.cases for text in case.unchecked]
    if unchecked:
        message = f"{count(len(unchecked), 'check')} cannot be run, and will not count as passed"
        findings.warn(None, f"{message}: {listing(unchecked)}.", kind="unchecked")

    missing = [f"{case.id} ({', '.join(case.missing)})" for case in suite.cases if case.missing]
    if missing:
        message = f"Files of {count(len(missing), 'case')} are missing: {listing(missing, 50)}."
        findings.warn(None, message, "--skip-missing runs the rest.", kind="missing_files")

    drafted = sum(case.drafted for case in suite.cases)
    if drafted:
        message = f"Model-written and not yet reviewed: {drafted} of {len(suite.cases)} cases."
        fix = "`skilleval review --drafts` with this file goes through them."
        findings.warn(None, message, fix, kind="drafted_cases")


def warn_of_leaks(skill: Skill, suite: Suite, findings: Findings) -> None:
    """Warn where the skill holds a case, or a case holds the skill."""
    _warn_of_inputs_in_skill(skill, suite, findings)
    # Copies of an instructions file are taken out of the cases.
    if skill.kind != "instructions" and skill.source.strip():
        _warn_of_skill_in_files(skill, suite, findings)


def _warn_of_skill_in_files(skill: Skill, suite: Suite, findings: Findings) -> None:
    # The files of a folder keep their line ends.
    copies = (skill.source, skill.source.replace("\n", "\r\n"))
    holders = [
        case.id for case in suite.cases if any(text in copies for text in case.files.values())
    ]
    if holders:
        findings.warn(
            None,
            f"The skill '{skill.name}' is itself among the files of {count(len(holders), 'case')}, "
            f"so the baselines get it too: {listing(holders)}.",
            "That hides what the skill does. Take it out of their files.",
            kind="skill_in_files",
        )


def _warn_of_inputs_in_skill(skill: Skill, suite: Suite, findings: Findings) -> None:
    whole = _folded(" ".join([*(part.text for part in skill.sections), *skill.examples]))
    shown = [part.text for part in skill.sections if part.is_example]
    examples = _folded(" ".join([*shown, *skill.examples]))
    leaked = []
    for case in suite.cases:
        text = _folded(case.input)
        where = whole if len(text.encode()) >= _TELLING_LENGTH else examples
        if text in where and re.search(rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])", where):
            leaked.append(case.id)
    if leaked:
        findings.warn(
            None,
            f"The input of {count(len(leaked), 'case')} stands in the examples of skill "
            f"'{skill.name}': {listing(leaked)}.",
            "The skill arm can copy the answer. Change the case or the example.",
            kind="leaked_inputs",
        )
