"""Find the skills that an agent would offer beside one skill, and some of their queries."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skilleval.agents.offer import words_of
from skilleval.commands.audit.descriptions import listed_skills, most_like
from skilleval.commands.trigger.rates import wanted_by
from skilleval.commands.trigger.routing import routed
from skilleval.core.errors import InputError, Notice
from skilleval.core.inputs import Case, Skill
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.experiment.arms import skill_text
from skilleval.experiment.subject import load_subject
from skilleval.inputs.discover import distinct, files_in, found_in, kind_of, near_cwd, skill_file
from skilleval.inputs.findings import Findings
from skilleval.inputs.git import repository_of
from skilleval.inputs.pairing import Namesakes
from skilleval.inputs.skill import load_skill

# Every prompt lists the neighbours, and every proposal is tried on their queries.
_MOST_NEIGHBOURS = 20
_MOST_WITH_QUERIES = 5
_QUERIES_OF_EACH = 3
# A skill's subject shows in so many of its first characters.
_OPENING = 2000


@dataclass
class Neighbourhood:
    folder: str
    # The most alike come first.
    skills: list[Skill] = field(default_factory=list)
    # This maps a neighbour's name to queries that call for it.
    queries: dict[str, list[Case]] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)

    def warn(self, kind: str, text: str) -> None:
        self.warnings.append(Notice(kind, text))


def find_neighbours(skill: Skill, named: str | Path | None, settings: Settings) -> Neighbourhood:
    """Search the folder that is named, or else the skill's repository, or else beside the skill."""
    folder, files = _search(Path(skill.path), named)
    found = Neighbourhood(str(folder))
    others = _others(skill, files, found)
    found.skills = most_like(f"{skill.name} {skill.description}", others)[:_MOST_NEIGHBOURS]
    if len(others) > _MOST_NEIGHBOURS:
        found.warn(
            "many_neighbours",
            f"Of {len(others)} other skills, the {_MOST_NEIGHBOURS} most like it are offered.",
        )
    suites = Namesakes(files)
    for neighbour in found.skills:
        if len(found.queries) == _MOST_WITH_QUERIES:
            break
        try:
            queries = _queries_of(neighbour, suites, settings)
        except InputError as error:
            text = f"No query of the neighbour {neighbour.name} is used: {error.problems[0]}"
            found.warn("unread_neighbour", text)
            continue
        if queries:
            found.queries[neighbour.name] = _most_tempting(queries, skill_text(skill)[:_OPENING])
    return found


def _search(file: Path, named: str | Path | None) -> tuple[Path, list[Path]]:
    """Return the folder that holds the neighbours, and the skills and suites in it."""
    if named is not None:
        return Path(named), files_in(Path(named))
    home = file.parent.resolve()
    if top := repository_of(home):
        return near_cwd(top), found_in(near_cwd(top))
    # Outside a repository, the folder may be a home folder, which is not ours to search.
    if file.name == "SKILL.md":
        folder = near_cwd(home.parent)
        return folder, sorted(folder.glob("*/SKILL.md"))
    folder = near_cwd(home)
    return folder, sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])


def _others(skill: Skill, files: Sequence[Path], found: Neighbourhood) -> list[Skill]:
    """Read the other skills that an agent would list. Of several with one name, the nearest."""
    own = Path(skill.path).resolve()
    skills = []
    unread = []
    for file in distinct(files):
        if kind_of(file) != "skill" or file.resolve() == own:
            continue
        try:
            skills.append(load_skill(Findings(file)))
        except InputError:
            unread.append(str(file))
    if unread:
        text = f"Left out {count(len(unread), 'neighbour')} that cannot be read: {listing(unread)}."
        found.warn("unread_neighbour", text)
    if copies := [each.path for each in skills if each.name == skill.name]:
        text = f"Other skills of this name are neither offered nor changed: {listing(copies)}."
        found.warn("copied_skills", text)
    skills = [each for each in skills if each.name != skill.name]
    skills.sort(key=lambda each: len(os.path.commonpath([own, Path(each.path).resolve()])))
    return sorted(listed_skills(skills), key=lambda each: each.name)


def _queries_of(neighbour: Skill, suites: Namesakes, settings: Settings) -> list[Case]:
    """Return the cases of a neighbour's own suite that call for it."""
    suite = suites.suite_of(skill_file(Path(neighbour.path)))
    if suite is None:
        return []
    settings = replace(settings, skip_missing=True)
    subject = load_subject(neighbour.path, suite, settings, scored=False)
    return [case for case in routed(subject).suite.cases if wanted_by(case)]


def _most_tempting(queries: Sequence[Case], text: str) -> list[Case]:
    """Keep the queries with the largest share of their words in the text. They are stolen first."""
    known = set(words_of(text))

    def share_known(case: Case) -> float:
        words = set(words_of(case.input))
        return len(words & known) / max(1, len(words))

    return sorted(queries, key=share_known, reverse=True)[:_QUERIES_OF_EACH]
