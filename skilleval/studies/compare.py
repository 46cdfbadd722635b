"""Does the skill beat each baseline?"""

from collections.abc import Sequence

from skilleval.analysis.report import Report
from skilleval.runs.runner import Lab, Run
from skilleval.studies.arms import DEFAULT_ARMS, arm_names, build_arms
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject


def compare(
    lab: Lab, subject: Subject, arms: str | Sequence[str] = DEFAULT_ARMS, confirm: bool = False
) -> Report:
    names = arm_names(arms)
    pairs = [("skill", name) for name in names if name != "skill"]
    built = build_arms(names, subject.skill, subject.suite)
    manifest = design(lab, subject, "compare", built, pairs, confirm)
    run = Run(lab, manifest, subject.scorer, lab.settings.out)
    run.execute(manifest.suite.cases)
    return conclude(lab, subject, run, report_of(run))
