"""The texts of the control arms."""

from itertools import cycle

from skilleval.core.trials import Loadable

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


DECOYS = tuple(
    Loadable(name, name, description, f"# {name}\n\n{description}\n\n{body}")
    for name, description, body in (
        (
            "rose-pruning",
            "Prune garden roses. Use for questions on when and where to cut a rose.",
            "Prune in late winter. Take out dead and crossing stems first, then cut each of the "
            "rest on a slant, just above a bud that faces outward.",
        ),
        (
            "sailing-knots",
            "Choose and tie a knot on a boat. Use for mooring and rigging questions.",
            "A bowline makes a loop that will not slip. A cleat hitch holds a mooring line. A "
            "figure of eight stops a sheet from running out.",
        ),
        (
            "violin-tuning",
            "Tune a violin by ear. Use when a string is sharp or flat.",
            "Tune the A string to a reference first, then the others in fifths. Bring a string up "
            "to pitch from below, and use the fine tuners for the last step.",
        ),
    )
)


def placebo_text(skill: str) -> str:
    """Return neutral text as long as the skill in UTF-8 bytes, which track tokens well."""
    length = len(skill.encode())
    text = ""
    for sentence in cycle(_NEUTRAL):
        if len(text) > length:
            break
        text += sentence + " "
    whole_words = text[:length].rpartition(" ")[0].rstrip(",.") + "."
    return whole_words if len(whole_words) >= 0.95 * length else text[: length - 1] + "."
