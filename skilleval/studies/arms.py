"""The arms. They differ in one slot of the system prompt, and in nothing else."""

from collections.abc import Collection, Sequence
from itertools import cycle

from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill, Suite
from skilleval.core.text import suggest
from skilleval.core.trials import Arm
from skilleval.inputs.rewrite import less

DEFAULT_ARMS = ("bare", "generic", "skill")
KNOWN_ARMS = ("bare", "generic", "placebo", "skill")
_LETTERS = dict(zip("abc", DEFAULT_ARMS, strict=True))

GENERIC = (
    "You are a careful expert. Read the whole request before you answer, and work out exactly "
    "what it asks for. Be accurate and complete. Use only what you are given or know to be true, "
    "and do not invent details. Follow any requested format exactly, and leave out anything that "
    "was not asked for. Check your answer before you give it."
)

# It neither instructs nor bears on any likely task.
_NEUTRAL = (
    "The river widens below the old mill and runs slowly between low banks of clay.",
    "Willows grow along one side, and on the other a footpath follows the water.",
    "In spring the meadows flood, and by early summer they are dry again.",
    "A stone bridge with three arches crosses at the narrowest place.",
    "Beyond it the ground rises toward a line of beech trees.",
    "Mist often lies in the valley until the sun is well up.",
    "The hills to the west are chalk, with thin soil and short grass.",
    "Sheep graze there for most of the year.",
    "In autumn the hedges are full of berries, and flocks of small birds move along them.",
    "The wind comes mostly from the sea and brings mild, damp weather.",
    "Snow is rare and seldom stays long.",
    "At dusk the rooks return to the tall trees behind the farm.",
)


def skill_text(skill: Skill) -> str:
    head = "\n\n".join(filter(None, [f"# {skill.name}", skill.description]))
    return "\n\n".join([head, *(section.text for section in skill.sections)])


def placebo_text(skill: Skill) -> str:
    """As long as the skill in UTF-8 bytes, which track tokens better than characters do."""
    length, text = len(skill_text(skill).encode()), ""
    for sentence in cycle(_NEUTRAL):
        if len(text) > length:
            break
        text += sentence + " "
    whole_words = text[:length].rpartition(" ")[0].rstrip(",.") + "."
    return whole_words if len(whole_words) >= 0.95 * length else text[: length - 1] + "."


def arm_with(name: str, slot: str, suite: Suite) -> Arm:
    return Arm(name, "\n\n".join(filter(None, [suite.system, slot])))


def skill_arm(name: str, skill: Skill, suite: Suite, without: Collection[str] = ()) -> Arm:
    return arm_with(name, skill_text(less(skill, without)), suite)


def build_arms(names: Sequence[str], skill: Skill, suite: Suite) -> tuple[Arm, ...]:
    slots = {
        "bare": "",
        "generic": (suite.generic or GENERIC).strip(),
        "placebo": placebo_text(skill),
        "skill": skill_text(skill),
    }
    return tuple(arm_with(name, slots[name], suite) for name in names)


def arm_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """In a fixed order, with letters spelled out."""
    words = [
        word.strip().lower() for word in (given.split(",") if isinstance(given, str) else given)
    ]
    names = {_LETTERS.get(word, word) for word in words if word}
    for name in sorted(names - set(KNOWN_ARMS)):
        raise InputError(f"--arms: there is no arm '{name}'. {suggest(name, KNOWN_ARMS)}")
    if "skill" not in names or len(names) < 2:
        raise InputError("--arms needs `skill` and a baseline, as in --arms bare,skill.")
    return tuple(name for name in KNOWN_ARMS if name in names)
