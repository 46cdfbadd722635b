"""Does the skill beat each baseline?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skilleval.analysis.looks import take_look
from skilleval.analysis.report import Report
from skilleval.analysis.scores import Scores
from skilleval.core.errors import InputError
from skilleval.core.manifest import MOST_UNSCORED, Manifest
from skilleval.core.text import count
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.stats.looks import FEWEST_LOOKS, plan_looks
from skilleval.stats.sizes import fewest_for_significance
from skilleval.studies.arms import DEFAULT_ARMS, arm_names, build_arms
from skilleval.studies.company import company_arms
from skilleval.studies.plan import variance_of
from skilleval.studies.sample import stratified_order
from skilleval.studies.study import conclude, design, history_of, report_of
from skilleval.studies.subject import Subject


def compare(
    lab: Lab,
    subject: Subject,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    *,
    confirm: bool = False,
    stop_early: bool = False,
    aa: bool = False,
    others: Path | None = None,
) -> Report:
    if aa and others:
        raise InputError("--aa and --with ask different questions. Give one of them.")
    names = arm_names(arms)
    if others and names != DEFAULT_ARMS:
        raise InputError("--with has arms of its own. Leave out --arms.")
    built = build_arms(names, subject.skill, subject.suite, lab.settings)
    if others:
        manifest = design(
            lab, subject, "company", *company_arms(subject, others, lab.settings), confirm
        )
    elif aa:
        again = replace(built[0], name=f"{names[0]}-again", salt="again")
        pairs = [(again.name, names[0])]
        manifest = design(lab, subject, "aa", (built[0], again), pairs, confirm)
    else:
        pairs = [("skill", name) for name in names if name != "skill"]
        manifest = _warned_of_size(design(lab, subject, "compare", built, pairs, confirm))
    if stop_early and subject.suite.units < FEWEST_LOOKS:
        raise InputError(f"--stop-early needs at least {FEWEST_LOOKS} cases. Leave it out.")
    run = Run(lab, manifest, subject.scorer, lab.settings.out)
    if stop_early:
        _in_looks(run)
    else:
        run.execute(manifest.suite.cases)
    report = conclude(lab, subject, run, report_of(run))
    # A few cases would put a rough variance in place of a better one.
    if report.units >= 10 and (noise := variance_of(report, run.manifest, run.trials)):
        history_of(lab, subject).record_noise(noise)
    return report


def _warned_of_size(manifest: Manifest) -> Manifest:
    question, units = manifest.question, manifest.suite.units
    fewest = fewest_for_significance(question.alpha / len(question.pairs))
    if units >= fewest:
        return manifest
    warning = (
        f"The suite is too small ever to reach significance: it has {count(units, 'case')}, and a "
        f"verdict takes {fewest} at the very least. `skilleval plan` tells how many you need."
    )
    return replace(manifest, warnings=(*manifest.warnings, warning))


def _in_looks(run: Run) -> None:
    whole = run.manifest
    units = stratified_order(whole.suite.cases, whole.question.seed)
    planned, done = plan_looks(len(units)), 0
    for taken, size in enumerate(planned, 1):
        run.execute([case for unit in units[done:size] for case in unit])
        if run.stopped:
            return
        done, cases = size, tuple(case for unit in units[:size] for case in unit)
        question = take_look(Scores(cases, run.trials), whole.question, planned, taken)
        # Stopping with too many unscored would end with no verdict; later cases may dilute them.
        lost = max(sum(t.score is None for t in run.trials if t.arm == a.name) for a in whole.arms)
        usable = lost <= MOST_UNSCORED * len(run.trials) / len(whole.arms)
        if size == len(units) or (usable and question.looks and question.looks.ended):
            run.manifest = replace(
                whole, question=question, suite=replace(whole.suite, cases=cases)
            )
            return
