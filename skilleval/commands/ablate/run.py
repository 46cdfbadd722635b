"""What does each section add?"""

from pathlib import Path

from skilleval.analysis.report import Report, extended
from skilleval.commands.ablate.parts import Parts
from skilleval.commands.ablate.result import AblateReport
from skilleval.commands.ablate.trim import check_target, trim
from skilleval.commands.ablate.verdicts import WITHOUT, section_results
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.text import count, listing
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.costs import estimate_spend
from skilleval.experiment.design import design
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.stats.power import cases_to_rule_out
from skilleval.stats.sizes import fewest_for_significance


def ablate_sections(
    context: RunContext,
    subject: Subject,
    parts: Parts,
    *,
    trim_to: Path | None,
    yes: bool,
    confirm: bool,
) -> Report:
    """Drop each part in turn, and with `trim_to`, write the skill less what can go."""
    skill = subject.skill
    if trim_to:
        check_target(trim_to, skill)
    sections = {WITHOUT + name: name for name in parts}
    arms = [skill_arm("skill", skill, subject.suite, context.settings)]
    for arm, name in sections.items():
        arms.append(skill_arm(arm, skill, subject.suite, context.settings, parts[name]))
    pairs = [(arm, "skill") for arm in sections]
    manifest = design(context, subject, "ablate", arms, pairs, confirm)
    _announce(context, manifest, is_trimming=trim_to is not None)
    if not yes:
        _check_size(manifest)
    experiment = Experiment(context, subject, context.settings.out)

    def work() -> Report:
        run = experiment.run(manifest)
        if not run.report.complete:
            return run.report
        results = section_results(run.report, run.scores, run.manifest, sections)
        if trim_to is None:
            return extended(run.report, AblateReport, sections=results)
        trimmed = trim(experiment, results, parts, trim_to)
        return extended(experiment.report(), AblateReport, sections=results, trim=trimmed)

    return experiment.conduct(work)


def with_untested_text_named(subject: Subject, parts: Parts) -> Subject:
    tested = {name for names in parts.values() for name in names}
    left = []
    for section in subject.skill.sections:
        # A heading with no text of its own has nothing to test.
        has_text = "\n" in section.text or not section.level
        if has_text and section.name not in tested:
            left.append(section.name)
    if not left:
        return subject
    text = f"Not tested: the text of {listing(left)}. --sections can name it."
    return subject.with_warning("untested_text", text)


def _announce(context: RunContext, manifest: Manifest, is_trimming: bool) -> None:
    spend = estimate_spend(context, manifest)
    text = (
        f"{len(manifest.arms)} arms x {count(len(manifest.suite.cases), 'case')} x "
        f"{count(context.settings.repeats, 'repeat')} = {count(spend.total, 'call')}: "
        f"{spend.cached:,} cached, {spend.to_make:,} to make"
    )
    if spend.cost:
        text += f", for about ${spend.cost:.2g}"
    text += "."
    if is_trimming:
        text += " Trimming makes more calls."
    context.observer.say(text)


def _check_size(manifest: Manifest) -> None:
    """Refuse a suite on which no section could get a verdict."""
    question = manifest.question
    sections = len(question.pairs)
    units = manifest.suite.units
    fewest = fewest_for_significance(question.alpha / sections)
    ties = cases_to_rule_out(0.0, question.margin, question.alpha)
    if units < min(fewest, ties or fewest):
        raise InputError(
            f"The suite is too small for any conclusion: with {count(sections, 'section')}, "
            f'"needed" takes at least {fewest} cases, "removable" at least {ties or "many more"}, '
            f"and it has {units}. Add cases, or test fewer sections with --sections. "
            "--yes runs it anyway, to see the scores on these cases."
        )
