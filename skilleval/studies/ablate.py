"""What does each section add?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skilleval.analysis.report import Report
from skilleval.analysis.sections import WITHOUT
from skilleval.core.errors import InputError
from skilleval.core.text import count, listing
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.stats.power import cases_to_rule_out
from skilleval.stats.sizes import fewest_for_significance
from skilleval.studies.arms import skill_arm
from skilleval.studies.parts import parts_of
from skilleval.studies.plan import estimate_spend
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject
from skilleval.studies.trim import check_target, trim


def ablate(
    lab: Lab,
    subject: Subject,
    *,
    sections: Sequence[str] = (),
    depth: int | None = None,
    files: bool = False,
    trim_to: Path | None = None,
    yes: bool = False,
    confirm: bool = False,
) -> Report:
    skill, suite = subject.skill, subject.suite
    parts = parts_of(skill, sections, depth, files)
    tested = {name for names in parts.values() for name in names}
    # A heading with no text of its own has nothing to test.
    left = [
        s.name for s in skill.sections if s.name not in tested and ("\n" in s.text or not s.level)
    ]
    if left and not sections:
        warning = f"Not tested: the text of {listing(left)}. --sections can name it."
        subject = replace(subject, warnings=(*subject.warnings, warning))
    if trim_to:
        check_target(trim_to, skill)
    less = [
        skill_arm(WITHOUT + name, skill, suite, lab.settings, dropped)
        for name, dropped in parts.items()
    ]
    arms, pairs = (
        [skill_arm("skill", skill, suite, lab.settings), *less],
        [(arm.name, "skill") for arm in less],
    )
    manifest = design(lab, subject, "ablate", arms, pairs, confirm)

    spend, question = estimate_spend(lab, manifest), manifest.question
    cost = f", for about ${spend.cost:.2g}" if spend.cost else ""
    lab.observer.say(
        f"{len(arms)} arms x {count(len(suite.cases), 'case')} x "
        f"{count(lab.settings.repeats, 'repeat')} = {count(spend.total, 'call')}: "
        f"{spend.cached:,} cached, {spend.to_make:,} to make{cost}."
        + " Trimming takes more calls."
        * bool(trim_to)
    )
    fewest = fewest_for_significance(question.alpha / len(pairs))
    ties = cases_to_rule_out(0.0, question.margin, question.alpha)
    if suite.units < min(fewest, ties or fewest) and not yes:
        raise InputError(
            f"The suite is too small for any conclusion: with {count(len(pairs), 'section')}, "
            f'"needed" takes at least {fewest} cases, "removable" at least {ties or "many more"}, '
            f"and it has {suite.units}. Add cases, or test fewer sections with --sections. "
            "--yes runs it anyway, to see the scores on these cases."
        )

    run = Run(lab, manifest, subject.scorer, lab.settings.out)
    run.execute(suite.cases)
    report = report_of(run)
    if trim_to and report.complete:
        trimmed = trim(lab, subject, run, report, parts, trim_to)
        # Again, since the stages made calls, and one of them may have stopped.
        report = replace(report_of(run), trim=trimmed)
    return conclude(lab, subject, run, report)
