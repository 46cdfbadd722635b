"""Which of these skills earn their place?"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import extended
from skilleval.commands.audit.plan import most_spend, plan_comparisons
from skilleval.commands.audit.result import AuditReport, SkillRow
from skilleval.commands.audit.run import AuditRun
from skilleval.commands.audit.search import Collection, read_collection
from skilleval.commands.audit.summary import grouped_warnings, ranked, summarise
from skilleval.core.errors import InputError, Interrupted, Notice
from skilleval.core.inputs import Suite
from skilleval.core.json_types import AuditResult
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.model_spec import Prices
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.version import VERSION
from skilleval.experiment.arms import DEFAULT_ARMS, arm_names
from skilleval.experiment.consent import announce, is_answered
from skilleval.experiment.costs import Spend
from skilleval.experiment.entry import as_paths, entry, open_context
from skilleval.experiment.results import as_json
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder
from skilleval.runs.runner import stopped_by


@entry
def audit(
    paths: str | Path | Sequence[str | Path],
    settings: Settings,
    *,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    stop_early: bool = True,
    confirm: bool = False,
) -> AuditResult:
    """Compare every skill under the paths on its own evals. The rows are under `skills`.

    The settings need `yes` or `max_cost`, unless there is a user at a terminal to ask.
    """
    places = as_paths(paths, None)
    names = arm_names(arms)
    collection = read_collection(places, settings)
    subjects = [subject.sampled(sample, settings.seed) for subject in collection.subjects]
    collection.warnings += _note_on_sampling(collection.subjects, subjects)
    manifest = _own_manifest(places, collection, settings)
    label = f"audit-{manifest.suite.name}"
    if not subjects:
        # That takes no model and no key.
        folder = RunFolder.create(settings.out, label)
        manifest = replace(manifest, outcome=Outcome())
        return _conclude(folder, manifest, places, collection, collection.untested, None)

    context = open_context(settings)
    before = context.tally()
    plans, refused = plan_comparisons(context, subjects, names, confirm)
    untested = [*collection.untested, *refused]
    spend = sum((most_spend(context, plan, stop_early) for plan in plans), Spend())
    _before_spending(context, spend, len(plans), len(untested), stop_early)
    manifest = replace(manifest, parameters=plans[0].manifest.parameters)
    folder = RunFolder.create(_usable_out(settings, spend), label)
    folder.write_manifest(manifest)
    run = AuditRun(context, folder, stop_early)
    rows = run.rows_of(plans)
    outcome = stopped_by(context.outcome_since(before), run.stop or run.unfinished())
    manifest = replace(manifest, outcome=outcome)
    prices = context.model.prices()
    return _conclude(folder, manifest, places, collection, [*rows, *untested], prices)


def _note_on_sampling(whole: Sequence[Subject], sampled: Sequence[Subject]) -> list[Notice]:
    cases = sum(len(subject.suite.cases) for subject in whole)
    drawn = sum(len(subject.suite.cases) for subject in sampled)
    if drawn == cases:
        return []
    text = (
        f"With --sample, only {drawn:,} of the {cases:,} cases were run. Leave it out before you "
        "add cases or retire a skill."
    )
    return [Notice("sampled", text)]


def _own_manifest(places: Sequence[Path], collection: Collection, settings: Settings) -> Manifest:
    """Describe the audit's own run. It has no trials, since each skill has a stage of its own."""
    name = listing([place.resolve().name for place in places], 3)
    return Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question("audit", (), settings.margin, settings.seed),
        skill=None,
        suite=Suite(name, "", ()),
        arms=(),
        parameters=None,
        warnings=tuple(collection.warnings),
    )


def _before_spending(
    context: RunContext, spend: Spend, tested: int, untested: int, stops_early: bool
) -> None:
    """Refuse a missing key, tell the cost, and get the user's word."""
    text = f"Auditing {count(tested, 'skill')}, each on its own cases."
    if untested:
        text += f" {untested:,} more cannot be tested, and the report says why."
    context.observer.say(text)
    if spend.to_make:
        context.model.get_ready()
    if spend.judge_calls:
        context.judge().get_ready()
    if spend.user_calls:
        context.user_model().get_ready()
    announce(context, spend, at_most=stops_early)
    if not (is_answered(context.settings) or context.observer.can_ask()):
        raise InputError(
            "An audit can cost much, and there is no terminal to ask on. Give --max-cost with a "
            "limit in dollars, or --yes."
        )


def _usable_out(settings: Settings, spend: Spend) -> str | Path | None:
    """Keep an offline audit that cannot finish from taking the place of one that did."""
    if settings.offline and spend.calls and Path(settings.out or "", "report.json").exists():
        return None
    return settings.out


def _conclude(
    folder: RunFolder,
    manifest: Manifest,
    places: Sequence[Path],
    collection: Collection,
    rows: Sequence[SkillRow],
    prices: Prices | None,
) -> AuditResult:
    """Store the audit's report, and return it."""
    rows = ranked(rows)
    manifest = replace(manifest, warnings=(*manifest.warnings, *grouped_warnings(rows)))
    folder.write_manifest(manifest)
    summary = summarise(places, rows, collection.skills, prices, manifest.question.alpha)
    shared = analyse(manifest, [], str(folder.path))
    report = extended(shared, AuditReport, audit=summary, skills=tuple(rows))
    result = as_json(replace(report, cases=sum(row.cases for row in rows)))
    for data, row in zip(result["skills"], rows, strict=True):
        data["warning_kinds"] = [warning.kind for warning in row.warnings]
    folder.write_report(result)
    if report.stop_kind == "interrupted":
        raise Interrupted(result)
    return cast(AuditResult, result)
