"""What one run measured of its skill, and the reasons why two such runs may not compare."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from skilleval.core.errors import Notice
from skilleval.core.inputs import Case
from skilleval.core.model_spec import SIMULATED_USER
from skilleval.core.text import listing
from skilleval.core.trials import Trial

# Two runs that differ in these settings alone still measure the same thing.
HARMLESS_SETTINGS = ("--repeats", "--seed", "--confirm")


class MeasuredCase(Struct, frozen=True):
    """A case without its input."""

    id: str
    stratum: str
    group: str | None
    # This is a hash of all that decides its trials and their scores.
    definition: str
    # These are the whole texts of its assertions, of which a trial holds only the first words.
    assertions: tuple[str, ...] = ()
    # This is the case as its author would recognise it.
    name: str = ""

    def as_case(self) -> Case:
        return Case(self.id, "", stratum=self.stratum, group=self.group)


class Measurement(Struct, frozen=True):
    """The trials of a run's skill arm, with all that they depend on. It needs no run folder."""

    skill_hash: str
    # These three hold hashes, by the name of each part.
    skill_parts: Mapping[str, str]
    # Only the parts that bear on every case are here, such as the system prompt.
    suite_parts: Mapping[str, str]
    metric_files: Mapping[str, str]
    metric_versions: tuple[str, ...] | None
    # This maps each flag to its value, as it is shown.
    settings: Mapping[str, str]
    identities: Mapping[str, str]
    cases: tuple[MeasuredCase, ...]
    trials: tuple[Trial, ...]
    is_seeded: bool = True
    is_embedded: bool = False
    # The run could have stopped early at so many points, by what it had seen until then.
    early_stops: int = 0


class Parts(Struct, frozen=True):
    """The names of the parts that differ between two versions of something."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.edited, *self.added, *self.removed)


class ChangedSetting(Struct, frozen=True):
    flag: str
    before: str
    after: str


def differing_parts(before: Mapping[str, str], after: Mapping[str, str]) -> Parts:
    return Parts(
        added=tuple(name for name in after if name not in before),
        removed=tuple(name for name in before if name not in after),
        edited=tuple(name for name in after if name in before and before[name] != after[name]),
    )


def differing_cases(before: Measurement, after: Measurement) -> Parts:
    return differing_parts(
        {case.id: case.definition for case in before.cases},
        {case.id: case.definition for case in after.cases},
    )


def shared_cases(before: Measurement, after: Measurement) -> list[MeasuredCase]:
    """Return the cases that both runs have, and that were not edited between them."""
    definitions = {case.id: case.definition for case in before.cases}
    return [case for case in after.cases if definitions.get(case.id) == case.definition]


def differing_suite_parts(before: Measurement, after: Measurement) -> tuple[str, ...]:
    """Name what changed in the suite that may bear on any of its cases."""
    names = list(differing_parts(before.suite_parts, after.suite_parts).names)
    # A file that only one run has belongs to a case or a metric that only that run has.
    names += differing_parts(before.metric_files, after.metric_files).edited
    versions = (before.metric_versions, after.metric_versions)
    if None not in versions and before.metric_versions != after.metric_versions:
        names.append("the code of its metrics")
    return tuple(names)


def differing_settings(before: Measurement, after: Measurement) -> tuple[ChangedSetting, ...]:
    return tuple(
        ChangedSetting(flag, before.settings[flag], value)
        for flag, value in after.settings.items()
        if before.settings.get(flag, value) != value
    )


def obstacles(before: Measurement, after: Measurement) -> Iterator[Notice]:
    """Yield each reason why a difference between two runs could not be put down to the skill."""
    settings = [
        each for each in differing_settings(before, after) if each.flag not in HARMLESS_SETTINGS
    ]
    for setting in settings:
        text = f"{setting.flag} changed from {setting.before} to {setting.after}."
        yield Notice("other_settings", text)
    # With other settings, other versions would be no news.
    if not settings:
        yield from _other_models(before, after)
    if parts := differing_suite_parts(before, after):
        yield Notice("other_suite", f"The suite changed in {listing(parts)}.")
    elif before.cases and after.cases and not shared_cases(before, after):
        text = "The two runs share no case."
        if edited := differing_cases(before, after).edited:
            text = f"Every case that the two runs share was edited: {listing(edited)}."
        yield Notice("no_shared_cases", text)


def _other_models(before: Measurement, after: Measurement) -> Iterator[Notice]:
    """Tell where a model or a judge of the same name was not the same."""
    for role in ("model", "judge", SIMULATED_USER):
        old = versions_in(before, role)
        new = versions_in(after, role)
        if old and new and old != new:
            text = f"The {role}'s version changed from {listing(old)} to {listing(new)}."
            yield Notice("mixed_versions", text)
        elif role in differing_parts(before.identities, after.identities).edited:
            text = f"The {role} has the same name, but its server or its program changed."
            yield Notice("mixed_versions", text)


def versions_in(run: Measurement, role: str) -> list[str]:
    """Return the versions that the provider gave for the "model", the "judge" or the user."""
    if role == SIMULATED_USER:
        versions = {trial.user_version for trial in run.trials}
    elif role == "judge":
        versions = {trial.judge_version for trial in run.trials}
    else:
        versions = {trial.model_version for trial in run.trials}
    return sorted(filter(None, versions))
