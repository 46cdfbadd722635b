"""Lay out the page of `audit`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skilleval.analysis.report import Report
from skilleval.analysis.skill_only import in_words
from skilleval.commands.audit.result import Action, AuditReport, SkillRow
from skilleval.commands.audit.table import as_spreadsheet, ranking
from skilleval.core.invocation import Invocation, drafting_for, plain_command
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.experiment.results import from_json
from skilleval.inputs.discover import published_evals_of
from skilleval.render.blocks import (
    Answer,
    Block,
    Bullets,
    Note,
    RankedCell,
    RankedRow,
    Ranking,
    Step,
    Title,
    Tone,
)
from skilleval.render.figures import PRICED_TRIALS, dollars, percent
from skilleval.render.junit import State, TestCase, TestSuite, suite_of
from skilleval.render.page import Page, framed, no_verdict
from skilleval.render.steps import Steps, lacks_a_price, what_is_kept
from skilleval.runs.folder import RunFolder

_QUESTION = "Which skills earn their place?"
# A short page has at most so many lines in each list.
_ITEMS_SHOWN = 5
_HEADINGS: Mapping[Action, tuple[str, Tone]] = {
    "retire": ("Retire:", "bad"),
    "fix": ("Fix:", "bad"),
    "rerun": ("Rerun:", "unsure"),
}
_EDIT_RESULTS = {
    "better": "The edit helped",
    "worse": "The edit did harm",
    "equivalent": "The edit changed nothing that matters",
    "inconclusive": "The difference may be luck",
}
_STATES: Mapping[Action, State] = {
    "keep": None,
    "fix": "failure",
    "retire": "failure",
    "add cases": "skipped",
    "rerun": "error",
}


def page(result: Mapping[str, Any], full: bool) -> Page:
    if "audit" not in result:
        killed = from_json(result, Report)
        heading = Title(f"Audit of {killed.suite.name}")
        return Page(framed(killed, no_verdict(killed), heading=heading), [suite_of(killed)])
    report = from_json(result, AuditReport)
    blocks = framed(report, _body(report, full), heading=_title(report), with_tools=False)
    blocks += _where_to_read(report)
    return Page(blocks, _suites(report), as_spreadsheet(report.skills))


def _title(report: AuditReport) -> Title:
    parts = [f"Audit of {report.suite.name}", count(len(report.skills), "skill")]
    if report.controls:
        parts.append(report.controls.model)
    return Title(", ".join(parts))


def _body(report: AuditReport, full: bool) -> Iterator[Block]:
    yield _answer(report)
    if report.stopped:
        yield Answer("It did not finish.", f"{report.stopped} {what_is_kept(report)}", "bad")
    yield _next_step(report)
    yield ranking(report.skills)
    if report.audit.tested:
        yield _legend(report)
    yield from _partly_run(report, full)
    yield from _favoured(report, full)
    tested = [row for row in report.skills if row.verdict != "untested"]
    for action, (heading, tone) in _HEADINGS.items():
        # The worst come first.
        rows = [row for row in reversed(tested) if row.action == action]
        yield from _reasons(heading, tone, rows, full)
    gainers = [row for row in tested if row.action == "add cases" and row.firmest == "better"]
    yield from _reasons("Better, but not yet a keep:", "unsure", gainers, full)
    untested = [row for row in report.skills if row.verdict == "untested"]
    yield from _reasons("Untested:", "unsure", untested, full)
    yield from _confirmations(report, full)
    yield from _edits(report, full)
    yield from _chance(report)
    yield from _listing(report)
    yield from _overlaps(report, full)


def _answer(report: AuditReport) -> Answer:
    tested = [row for row in report.skills if row.verdict != "untested"]
    numbers = Counter(row.action for row in tested)
    untested = len(report.skills) - len(tested)
    if not tested:
        return Answer(_QUESTION, "That is not known, since none could be tested.", "unsure")
    sentences = [f"Keep {numbers['keep']:,}." if numbers["keep"] else "None is shown to."]
    for action in ("retire", "fix"):
        if names := [row.name for row in reversed(tested) if row.action == action]:
            sentences.append(f"{action.capitalize()} {len(names):,}: {listing(names)}.")
    if unsettled := numbers["add cases"]:
        sentences.append(f"Add cases for {unsettled:,}.")
    if unfinished := numbers["rerun"]:
        sentences.append(f"Rerun {unfinished:,}.")
    if untested:
        sentences.append(f"It could not test {untested:,}.")
    tone: Tone = "unsure"
    if numbers["retire"] or numbers["fix"]:
        tone = "bad"
    elif numbers["keep"] == len(report.skills):
        tone = "good"
    return Answer(_QUESTION, " ".join(sentences), tone)


def _next_step(report: AuditReport) -> Answer:
    steps = Steps(report)
    tested = [row for row in report.skills if row.verdict != "untested"]
    if lacks_a_price(report):
        return steps.advise("Deal with what stopped it, and run it again.", steps.go_on())
    if report.stop_kind in ("budget", "interrupted"):
        text = "Run the same command again, to finish the skills that are listed under Rerun."
        return steps.advise(text, steps.go_on())
    if harmful := [row for row in tested if row.action in ("retire", "fix")]:
        text = "Read the cases that those skills hurt, and then mend or remove them."
        worst = harmful[-1]
        if len(harmful) == 1:
            text = f"Read the cases that {worst.name} hurts, and then mend or remove the skill."
        reading = None
        if report.run and worst.stage:
            stage = RunFolder(Path(report.run)).stage(worst.stage)
            reading = Step(f"Read a case of {worst.name}", plain_command("show", stage))
        return steps.advise(text, reading, steps.again())
    if any(row.action == "rerun" for row in tested):
        return steps.advise("Mend what is listed under Rerun, and run it again.", steps.again())
    if drafted := [row for row in tested if row.rests_on_drafts and row.firmest == "better"]:
        text = "Review the drafted cases before you trust a gain on them."
        paths = steps.naming(drafted[0].path, drafted[0].suite)
        return steps.advise(text, steps.reviewing_drafts(paths), steps.again())
    if unsettled := [row for row in tested if row.action == "add cases"]:
        text = "Add cases for the skills that are not settled, starting with the dearest."
        return steps.advise(text, _drafting_more(unsettled, steps), *steps.adding_cases())
    if len(tested) < len(report.skills):
        text = "Make the untested skills testable. The reason for each stands below."
        return steps.advise(text, _drafting_evals(report, steps), steps.again())
    return steps.advise("Keep them all, if their cost suits you.", steps.again("After an edit"))


def _drafting_more(unsettled: Sequence[SkillRow], steps: Steps) -> Step | None:
    """Offer to add drafts to the evals.json of the unsettled skill that adds the most tokens."""
    if steps.typed is None:
        return None
    for row in sorted(unsettled, key=lambda row: row.tokens_added or 0, reverse=True):
        paths = steps.naming(row.path, row.suite)
        if len(paths) == 1 and published_evals_of(steps.typed.path(paths[0])):
            command = drafting_for(paths[0], steps.typed).with_flag("--extend")
            return Step(f"To draft some for {row.name}", command)
    return None


def _drafting_evals(report: AuditReport, steps: Steps) -> Step | None:
    """Offer to set up the evals of a skill that has none."""
    if steps.typed is None:
        return None
    for row in report.skills:
        if row.action == "add cases" and row.suite is None and Path(row.path).name == "SKILL.md":
            command = drafting_for(Path(row.path).parent, steps.typed)
            return Step(f"To set up evals for {row.name}", command)
    return None


def _legend(report: AuditReport) -> Note:
    text = (
        "The gain is in points out of 100 over the baseline. On other cases like these, it is "
        "likely to lie in the range. The tokens are added to each trial, and the cost to "
        f"{PRICED_TRIALS:,} trials."
    )
    if any(row.claim == "on these cases" for row in report.skills):
        text += ' A claim with "here" holds for these cases, and may not hold for others.'
    return Note(text)


def _partly_run(report: AuditReport, full: bool) -> Iterator[Block]:
    items = [f"{row.name}: {row.left_out.sentence}" for row in report.skills if row.left_out]
    if items:
        text = f"{count(len(items), 'skill')}, marked *. `skilleval check` names what is left out."
        steps = []
        if typed := Steps(report).typed:
            steps = [Step("To see it", Invocation("check", typed.arguments, folder=typed.folder))]
        yield Answer("Only part of the suite ran:", text, "unsure", steps)
        yield Bullets(_first(items, full))


def _favoured(report: AuditReport, full: bool) -> Iterator[Block]:
    rows = [row for row in report.skills if row.skill_only_checks]
    if rows:
        text = f"{count(len(rows), 'skill')}, marked *."
        yield Answer("Some checks favour the skill:", text, "unsure")
        items = [f"{row.name}: {in_words(row.skill_only_checks)}" for row in rows]
        yield Bullets(_first(items, full))


def _reasons(heading: str, tone: Tone, rows: Sequence[SkillRow], full: bool) -> Iterator[Block]:
    """List each reason once, with the skills that it holds for."""
    if not rows:
        return
    names = defaultdict(list)
    for row in rows:
        names[row.reason].append(row.name)
    items = [f"{listing(skills)}: {reason}" for reason, skills in names.items()]
    yield Answer(heading, count(len(rows), "skill") + ".", tone)
    yield Bullets(_first(items, full))


def _first(items: Sequence[str], full: bool) -> list[str]:
    if full or len(items) <= _ITEMS_SHOWN + 1:
        return list(items)
    return [*items[:_ITEMS_SHOWN], f"--full lists {len(items) - _ITEMS_SHOWN:,} more."]


def _confirmations(report: AuditReport, full: bool) -> Iterator[Block]:
    """List the runs on fresh seeds, so that the HTML page opens their cases too."""
    rows = []
    for row in report.skills:
        if row.confirmed is not None:
            outcome = "agreed" if row.confirmed else "did not agree"
            cells = [RankedCell(row.name), RankedCell(outcome)]
            rows.append(RankedRow(cells, stage=row.confirmation_stage))
    if full and rows:
        yield Answer("Which were run again?", "Those that the first run would have retired.")
        yield Ranking(("skill", "fresh trials"), rows)


def _edits(report: AuditReport, full: bool) -> Iterator[Block]:
    changes = [(row.name, row.since_last_edit) for row in report.skills if row.since_last_edit]
    if not changes:
        return
    items = []
    for name, change in sorted(changes, key=lambda named: named[1].delta):
        scores = f"{percent(change.baseline_score)} before, and {percent(change.arm_score)} now"
        scope = " on these cases" if change.is_clear_only_here else ""
        items.append(f"{name}: {scores}. {_EDIT_RESULTS[change.firmest]}{scope}.")
    has_fallen = any(change.firmest == "worse" for _, change in changes)
    text = f"{count(len(changes), 'skill')} also ran in an earlier version."
    yield Answer("Did your edits help?", text, "bad" if has_fallen else "plain")
    yield Bullets(_first(items, full))


def _chance(report: AuditReport) -> Iterator[Block]:
    audit = report.audit
    if audit.tested < 2:
        return
    flagged = sum(row.firmest in ("better", "worse") for row in report.skills)
    text = (
        f"If none of the {audit.tested:,} tested skills had any effect, chance alone would still "
        f"flag up to about {audit.flags_by_chance:.1f} of them as better or worse. This audit "
        f"flagged {flagged:,}."
    )
    if any(row.action == "retire" for row in report.skills):
        text += " Each skill to retire was also confirmed on fresh trials."
    yield Answer("Could it be luck?", text)


def _listing(report: AuditReport) -> Iterator[Block]:
    audit = report.audit
    if not audit.listed:
        return
    text = (
        f"An agent lists the name and description of {count(audit.listed, 'skill')} in every "
        f"prompt, used or not. That is about {audit.listing_tokens:,} tokens"
    )
    if audit.listing_cost:
        price = dollars(PRICED_TRIALS * audit.listing_cost)
        text += f", or {price} for {PRICED_TRIALS:,} prompts"
    yield Answer("What does the collection cost?", f"{text}.")


def _overlaps(report: AuditReport, full: bool) -> Iterator[Block]:
    audit = report.audit
    if audit.listed < 2:
        return
    question = "Do descriptions overlap?"
    advice = "`skilleval trigger` measures which skill a model really loads."
    if not audit.overlaps:
        yield Answer(question, f"No two share many words. {advice}")
        return
    text = f"These share many words, so a model may load one for the other. {advice}"
    steps = []
    if (typed := Steps(report).typed) and audit.tested:
        steps = [Step("To measure it", typed.for_command("trigger", audit.paths[0]))]
    yield Answer(question, text, "unsure", steps)
    items = [f"{each.first} and {each.second} ({each.similarity:.0%})" for each in audit.overlaps]
    yield Bullets(_first(items, full))


def _where_to_read(report: AuditReport) -> Iterator[Block]:
    if not (report.run and report.audit.tested):
        return
    command = plain_command("show", report.run).line()
    yield Note(f"Read the case that a skill hurt most: {command}", local=True)
    command = plain_command("report", report.run).with_flag("--out", "all.html").line()
    yield Note(f"Open every skill's report and cases: {command}", local=True)


def _suites(report: AuditReport) -> list[TestSuite]:
    """Make one test of each skill. One that is untested is skipped, and never passes."""
    tests = []
    for row in report.skills:
        state = "skipped" if row.verdict == "untested" else _STATES[row.action]
        tests.append(TestCase(row.name, state, f"{row.action}: {row.whole_reason}"))
    return [TestSuite(replace(report, warnings=()), tests)]
