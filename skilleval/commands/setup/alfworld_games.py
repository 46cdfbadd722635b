"""Read the games of one of ALFWorld's splits, and choose those that ALFWorld itself plays."""

from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.environments.alfworld import PUT_COMMANDS, TASK
from skilleval.environments.alfworld_setup import GAME_FILE
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import read_text

# How many games each split has.
SPLITS = {"unseen": 134, "seen": 140}
# The tag for each type of task, by the start of its folder's name.
_TAGS = {
    "pick_and_place_simple": "pick",
    "look_at_obj_in_light": "look",
    "pick_clean_then_place_in_recep": "clean",
    "pick_heat_then_place_in_recep": "heat",
    "pick_cool_then_place_in_recep": "cool",
    "pick_two_obj_and_place": "pick-two",
}
_PARTS = ("pddl_domain", "grammar", "pddl_problem")
_COPY_AGAIN = "Copy or download the data again."


class Game(Struct, frozen=True):
    # Its folder within the data: the split, the scenario and the trial.
    reference: str
    split: str
    # The games of one scenario have the same goal and the same room.
    scenario: str
    tag: str
    # The command that puts a thing down, in this game's grammar.
    put_command: str
    text: str


def games_of(data: Path, split: str) -> list[Game]:
    """Return all the games of a split, or raise InputError if any is missing or damaged."""
    pattern = f"valid_{split}/*/*/{GAME_FILE}"
    read = [_read_game(file, data, split) for file in sorted(data.glob(pattern))]
    games = [game for game in read if game is not None]
    if len(games) != SPLITS[split]:
        raise InputError(
            f"ALFWorld has {SPLITS[split]} {split} games, and {data} holds {len(games)}. skilleval "
            f"looked for {pattern}, and counted the solvable games of the six types of task. "
            f"{_COPY_AGAIN}"
        )
    return games


def _read_game(file: Path, data: Path, split: str) -> Game | None:
    """Return None for a game that ALFWorld's own loader passes over."""
    scenario = file.parent.parent.name
    tag = _TAGS.get(scenario.partition("-")[0])
    if tag is None or "Sliced" in scenario:
        return None
    findings = Findings(file)
    text = read_text(findings)
    game = parse_json(text, findings)
    if not isinstance(game, dict):
        raise findings.fatal(None, "This is not an ALFWorld game.", _COPY_AGAIN)
    if not game.get("solvable"):
        return None
    for part in _PARTS:
        if not isinstance(game.get(part), str):
            raise findings.fatal(None, f"This game has no `{part}`.", _COPY_AGAIN)
    puts = [form for template, form in PUT_COMMANDS.items() if f'"{template}"' in game["grammar"]]
    if len(puts) != 1:
        known = " and ".join(f"'{template}'" for template in PUT_COMMANDS)
        message = f"This game's grammar is unknown. skilleval looked for one of {known}."
        raise findings.fatal(None, message, _COPY_AGAIN)
    reference = file.parent.relative_to(data).as_posix()
    if not TASK.fullmatch(reference):
        raise findings.fatal(None, "This game's folder has been renamed.", _COPY_AGAIN)
    return Game(reference, split, scenario, tag, puts[0], text)
