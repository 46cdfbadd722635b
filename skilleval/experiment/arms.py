"""Build the arms. They differ in one slot of the prompt and its tools, and in nothing else."""

from collections.abc import Collection, Sequence

from skilleval.agents.offer import listing_of, one_of_each_group
from skilleval.agents.profile import profile_of
from skilleval.core.capabilities import capabilities_of
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.core.options import by_commas
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import suggest
from skilleval.core.trials import Arm, Loadable
from skilleval.experiment.controls import DECOYS, GENERIC, placebo_text
from skilleval.experiment.instructions import as_file
from skilleval.experiment.plugin_parts import as_a_skill, takes_plugins
from skilleval.inputs.imports import expanded
from skilleval.inputs.rewrite import less

DEFAULT_ARMS = ("bare", "generic", "skill")
KNOWN_ARMS = ("bare", "generic", "placebo", "decoy", "inline", "strict", "repair", "skill")
_LETTERS = dict(zip("abc", DEFAULT_ARMS, strict=True))


def skill_text(skill: Skill) -> str:
    head = "\n\n".join(filter(None, [f"# {skill.name}", skill.description]))
    if skill.kind == "instructions" and skill.sections:
        return f"{head}\n\n{expanded(skill)}"
    return "\n\n".join([head, *(section.text for section in skill.sections)])


def loadable(skill: Skill) -> Loadable:
    """Return a skill in the form in which an agent can reach it. A pure tool has no body."""
    body = skill_text(skill) if skill.sections else ""
    if body and skill.files:
        body += f"\n\nIts files, which read_skill_file can read: {', '.join(skill.files)}"
    return Loadable(
        id=skill.name,
        name=skill.name,
        description=skill.description,
        body=body,
        files=skill.files,
        executor=skill.executor,
        examples=skill.examples,
        priority=skill.priority,
        group=skill.group,
        instructions="\n\n".join(section.text for section in skill.sections),
        settings=skill.settings,
        assets=skill.assets,
        kind=skill.kind if skill.plugin else "skill",
        plugin=skill.plugin,
    )


def delivered(skill: Skill, settings: Settings) -> Loadable:
    """Return a skill as `loadable` does, or instructions in a form that needs no loading."""
    if skill.kind != "instructions":
        return loadable(skill)
    if _has_instructions_file(settings):
        return as_file(skill, settings)
    return Loadable(skill.name, skill.name, "", skill_text(skill), kind="instructions")


def _has_instructions_file(settings: Settings) -> bool:
    profile = profile_of(settings.agent)
    return bool(profile and profile.instructions_file)


def arm_with(name: str, slot: str, suite: Suite) -> Arm:
    """Make an arm whose system prompt is the suite's, followed by `slot`."""
    return Arm(name, "\n\n".join(filter(None, [suite.system, slot])))


def delivering(
    name: str,
    skills: Sequence[Loadable],
    suite: Suite,
    settings: Settings,
    top_k: int | None = None,
) -> Arm:
    """Make an arm that has these skills: in its prompt, on offer, or on a real agent's disk."""
    instructions = [skill for skill in skills if skill.kind == "instructions"]
    skills = [skill for skill in skills if skill.kind != "instructions"]
    if not takes_plugins(settings):
        skills = [as_a_skill(skill) if skill.plugin else skill for skill in skills]
    if instructions and not skills:
        slot = ""
        settings = replace(settings, delivery="inject")
    elif capabilities_of(settings.agent).has_own_workspace:
        # A real agent finds skills on disk, and lists them itself.
        slot = ""
        settings = replace(settings, delivery="offer")
    elif settings.delivery == "offer":
        slot = "" if top_k else listing_of(skills)
    else:
        skills = one_of_each_group(sorted(skills, key=lambda skill: -skill.priority))
        slot = "\n\n".join(skill.body for skill in skills if skill.body)
        # What is wholly in the prompt needs no tool.
        skills = [skill for skill in skills if skill.files or skill.executor]
    if _has_instructions_file(settings):
        skills = [*instructions, *skills]
    else:
        slot = "\n\n".join(filter(None, [*(each.body for each in instructions), slot]))
    arm = replace(arm_with(name, slot, suite), skills=tuple(skills), top_k=top_k)
    return replace(arm, delivery=settings.delivery, harness=settings.harness)


def skill_arm(
    name: str, skill: Skill, suite: Suite, settings: Settings, without: Collection[str] = ()
) -> Arm:
    """Make the arm of a skill or a pack, less the sections and files in `without`."""
    skills = []
    for each in skill.each:
        reduced = less(each, without)
        offered = delivered(reduced, settings)
        if each.sections and not offered.body:
            # A skill with every section dropped still has its name and description.
            offered = replace(offered, body=skill_text(reduced))
        skills.append(offered)
    return delivering(name, skills, suite, settings)


def build_arms(
    names: Sequence[str], skill: Skill, suite: Suite, settings: Settings
) -> tuple[Arm, ...]:
    if settings.harness in names:
        other = "strict" if settings.harness == "repair" else "repair"
        raise InputError(
            f"The skill arm has the {settings.harness} harness already. Use the arm {other}."
        )
    if "inline" in names:
        settings = replace(settings, delivery="offer")
    texts = [skill_text(each) for each in skill.each]
    files = [f"## {path}\n\n{text}" for each in skill.each for path, text in each.files.items()]
    if skill.kind == "instructions":
        files = []  # Its text holds them already.

    def build(name: str) -> Arm:
        if name == "decoy":
            return delivering(name, DECOYS, suite, settings)
        if name in ("skill", "strict", "repair"):
            harness = settings.harness if name == "skill" else name
            return skill_arm(name, skill, suite, replace(settings, harness=harness))
        slots = {
            "bare": "",
            "generic": (suite.generic or GENERIC).strip(),
            "placebo": placebo_text("\n\n".join(texts)),
            "inline": "\n\n".join(texts + files),
        }
        return arm_with(name, slots[name], suite)

    return tuple(map(build, names))


def arm_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """Check the arms that --arms names, and return them in a fixed order."""
    words = [word.strip().lower() for word in by_commas(given)]
    names = {_LETTERS.get(word, word) for word in words if word}
    if unknown := sorted(names - set(KNOWN_ARMS)):
        name = unknown[0]
        raise InputError(f"--arms: there is no arm '{name}'. {suggest(name, KNOWN_ARMS)}")
    if "skill" not in names or len(names) < 2:
        raise InputError("--arms needs `skill` and a baseline, as in --arms bare,skill.")
    return tuple(name for name in KNOWN_ARMS if name in names)
