"""Which sections of a skill matter, or which of its changes?"""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from skilleval.commands.ablate.changes import ablate_changes, design_changes
from skilleval.commands.ablate.parts import parts_of
from skilleval.commands.ablate.run import ablate_sections, with_untested_text_named
from skilleval.core.errors import InputError
from skilleval.core.json_types import AblateResult
from skilleval.core.options import by_commas, check_range
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.experiment.entry import entry, open_context, optional_path
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json
from skilleval.experiment.rounds import check_max_trials
from skilleval.experiment.subject import load_subject


@entry
def ablate(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    sections: str | Sequence[str] | None = (),
    depth: int | None = None,
    files: bool = False,
    against: str | Path | None = None,
    trim: str | Path | None = None,
    sample: int | None = None,
    confirm: bool = False,
    yes: bool = False,
    max_trials: int | None = None,
) -> AblateResult:
    """Drop each section in turn; or with `against`, test each change since that version."""
    check_range("--depth", depth, 1, 6)
    check_max_trials(max_trials)
    if against and (sections or depth or files or trim):
        raise InputError(
            "--against tests every change. Leave out --sections, --depth, --files and --trim."
        )
    if yes:
        settings = replace(settings, yes=True)
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    context = open_context(settings)
    subject = readable_by(context, subject)
    if against:
        plan = design_changes(context, subject, against, confirm, max_trials)
        return cast(AblateResult, as_json(ablate_changes(context, plan)))
    chosen = by_commas(sections)
    parts = parts_of(subject.skill, chosen, depth, files)
    if not chosen:
        subject = with_untested_text_named(subject, parts)
    target = optional_path(trim)
    report = ablate_sections(
        context, subject, parts, trim_to=target, confirm=confirm, max_trials=max_trials
    )
    return cast(AblateResult, as_json(report))
