"""The editor is the model that writes cards, groups them, writes edits, and judges replays.

A card names a pattern behind a failed trial, proposes a cure, and points to the steps that show
it. A window is a group of cards that call for the same change. Both words are EviSkill's.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import asdict

from skilleval.commands.evolve import prompts
from skilleval.commands.evolve.result import Card, Edit, Judgement, Range, Replayed
from skilleval.core.contents import cut
from skilleval.core.inputs import Skill, Suite
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Transcript
from skilleval.experiment.attempts import Attempt, fit_steps, steps_of
from skilleval.experiment.author import Author, list_in, text_in
from skilleval.inputs.revise import editable
from skilleval.runs.loop import run_async
from skilleval.scoring.asking import MalformedReply, Wanted
from skilleval.scoring.reply_shapes import INTEGER, STRING, list_of, object_with, one_of, optional

T = TypeVar("T")

_CARDS_SHOWN_PER_WINDOW = 8
# These are in characters.
_LONGEST_TEXT_TO_GROUP = 300
_LONGEST_REASON = 400

_OPS = ("append", "insert", "replace", "delete")
_CARD = object_with(pattern=STRING, proposal=STRING, first_step=INTEGER, last_step=INTEGER)
_EDIT_FIELDS = {"op": one_of(*_OPS), "section": STRING, "old": STRING, "text": STRING}
_CITED_EDIT = object_with(**_EDIT_FIELDS, cards=list_of(STRING, least=1))
_CARDS = Wanted("cards", list_of(_CARD, most=prompts.CARDS_PER_TRIAL))
_WINDOWS = Wanted("windows", list_of(list_of(STRING)))
_EDITS = Wanted("edits", list_of(_CITED_EDIT, most=prompts.EDITS_PER_WINDOW))
_RULING = Wanted(
    "judgement",
    object_with(
        reason=STRING,
        verdict=one_of(*get_args(Judgement)),
        revised=optional(object_with(**_EDIT_FIELDS)),
    ),
)


class Ruling(Struct, frozen=True):
    """The verdict on an edit's replays. The verdict "reflect" comes with a revised edit."""

    verdict: Judgement
    reason: str
    revised: Edit | None = None


class ProposedEdit(NamedTuple):
    """An edit, with those cards of its window that it cites."""

    edit: Edit
    cards: list[Card]


class _WrittenCard(NamedTuple):
    """A card as the editor wrote it, before its steps are looked up."""

    pattern: str
    proposal: str
    first: int
    last: int


def steps_text(transcript: Transcript, first: int, last: int, room: int = 3000) -> str:
    """Return what the agent saw just before step `first`, and then the steps up to `last`."""
    steps = steps_of(transcript)
    if first == 1:
        seen_before = steps[0]["given"]
    else:
        previous_step = steps[first - 2]
        seen_before = previous_step.get("result", "")
    lines = [f"(sees) {cut(seen_before, room // 3)}"]
    # What was given is in the first line already, so it must not use up room again.
    chosen = [{**step, "given": ""} for step in steps[first - 1 : last]]
    for step in fit_steps(chosen, room):
        if "cut" in step:
            lines.append(f"[{step['cut']}]")
        else:
            lines.append(f"(step {step['step']}) {step['action']}")
        if step.get("result"):
            lines.append(f"(sees) {step['result']}")
    return "\n".join(lines)


class Editor:
    """Asks the editor model. A malformed reply is noted in `faults`, and stops nothing."""

    def __init__(self, author: Author, suite: Suite) -> None:
        self._author = author
        self._suite = suite
        self.name = author.name
        # These say why replies came to nothing, to explain a run that ends in no change.
        self.faults: list[str] = []

    def write_cards(self, skill: Skill, attempts: Sequence[Attempt], epoch: int) -> list[Card]:
        """Return the cards for some failed attempts. The cards have no ids yet."""
        found = self._author.each(lambda attempt: self._cards_for(skill, attempt, epoch), attempts)
        return [card for cards in found for card in cards]

    async def _cards_for(self, skill: Skill, attempt: Attempt, epoch: int) -> list[Card]:
        async def ask(room: int) -> list[_WrittenCard]:
            document = {"skill": editable(skill), **attempt.shown(self._suite, room)}
            return await self._author.ask(prompts.WRITE_CARDS, document, _CARDS, _read_cards)

        try:
            written_cards = await self._author.fitted(ask)
        except MalformedReply as failure:
            self.faults.append(f"asked for cards, {failure}")
            return []
        transcript = attempt.evidence.transcript
        cards = []
        for pattern, proposal, first, last in written_cards:
            if 1 <= first <= last <= len(transcript.steps):
                steps = steps_text(transcript, first, last)
                step_range = Range(attempt.case.id, epoch, first, last, steps)
                cards.append(Card("", pattern, proposal, (step_range,)))
            else:
                self.faults.append("its cards named steps that do not exist")
        return cards

    def group_into_windows(self, cards: Sequence[Card]) -> list[list[Card]]:
        """Return the windows, the largest first. Each card is in exactly one."""
        groups = self._ask_for_groups(cards)
        # Cards that the editor left out are grouped with those that have the same proposal.
        for card in cards:
            groups.append([other.id for other in cards if other.proposal == card.proposal])
        unplaced = {card.id: card for card in cards}
        windows = []
        for group in groups:
            window = [unplaced.pop(card_id) for card_id in group if card_id in unplaced]
            if window:
                windows.append(window)
        return sorted(windows, key=len, reverse=True)

    def _ask_for_groups(self, cards: Sequence[Card]) -> list[list[str]]:
        if len(cards) < 2:
            return []
        known_ids = {card.id for card in cards}

        def read(value: Any) -> list[list[str]]:
            return [
                [card_id for card_id in list_in(group) if card_id in known_ids]
                for group in list_in(value)
            ]

        summaries = [
            {
                "id": card.id,
                "pattern": shorten(card.pattern, _LONGEST_TEXT_TO_GROUP),
                "proposal": shorten(card.proposal, _LONGEST_TEXT_TO_GROUP),
            }
            for card in cards
        ]
        document = {"cards": summaries}
        try:
            return run_async(self._author.ask(prompts.GROUP_CARDS, document, _WINDOWS, read))
        except MalformedReply:
            return []

    def write_edits(
        self,
        skill: Skill,
        window: Sequence[Card],
        tried_before: Sequence[Mapping[str, str]],
        characters_left: int,
    ) -> list[ProposedEdit]:
        """Return the edits that the editor proposes for one window."""
        cards = window[:_CARDS_SHOWN_PER_WINDOW]

        def read_one(item: Any) -> ProposedEdit:
            cited_ids = re.findall(r"C\d+", str(item.get("cards")))
            return ProposedEdit(_read_edit(item), [card for card in cards if card.id in cited_ids])

        def read(value: Any) -> list[ProposedEdit]:
            return _usable_items(value, read_one)[: prompts.EDITS_PER_WINDOW]

        async def ask(room: int) -> list[ProposedEdit]:
            room_for_steps = room // (2 * len(cards))
            document = {
                "skill": editable(skill),
                "characters_left": characters_left,
                "tried_before": tried_before,
                "cards": [_shown_card(card, room_for_steps) for card in cards],
            }
            return await self._author.ask(prompts.WRITE_EDITS, document, _EDITS, read)

        try:
            return run_async(self._author.fitted(ask))
        except MalformedReply as failure:
            self.faults.append(f"asked for edits, {failure}")
            return []

    def judge(
        self, skill: Skill, edit: Edit, cards: Sequence[Card], replays: Sequence[Replayed]
    ) -> Ruling:
        """Return the editor's verdict on an edit's replays. No verdict counts as a rejection."""

        async def ask(room: int) -> Ruling:
            document = {
                "skill": editable(skill),
                "edit": asdict(edit),
                "cards": [_shown_card(card, room_for_steps=0) for card in cards],
                "replays": [_shown_replay(replay, room // 8) for replay in replays],
            }
            return await self._author.ask(prompts.JUDGE_REPLAY, document, _RULING, _read_ruling)

        try:
            return run_async(self._author.fitted(ask))
        except MalformedReply as failure:
            self.faults.append(f"asked for a verdict, {failure}")
            return Ruling("reject", f"the editor gave no verdict: {failure}")


def _shown_card(card: Card, room_for_steps: int) -> dict[str, Any]:
    shown: dict[str, Any] = {"id": card.id, "pattern": card.pattern, "proposal": card.proposal}
    if room_for_steps:
        shown["steps"] = [cut(step_range.steps, room_for_steps) for step_range in card.ranges]
    return shown


def _shown_replay(replay: Replayed, room_per_side: int) -> dict[str, Any]:
    control = cut(replay.control, room_per_side)
    edited = cut(replay.edited, room_per_side)
    return asdict(replace(replay, control=control, edited=edited))


def _usable_items(value: Any, read: Callable[[Any], T]) -> list[T]:
    """Read a list, and skip its bad items. Raise ValueError if it has items and all are bad."""
    usable = []
    for item in list_in(value):
        with suppress(ValueError, TypeError, LookupError, AttributeError, OverflowError):
            usable.append(read(item))
    if value and not usable:
        raise ValueError(value)
    return usable


def _read_cards(value: Any) -> list[_WrittenCard]:
    return _usable_items(value, _read_card)[: prompts.CARDS_PER_TRIAL]


def _read_card(item: Any) -> _WrittenCard:
    return _WrittenCard(
        pattern=text_in(item["pattern"]),
        proposal=text_in(item["proposal"]),
        first=int(item["first_step"]),
        last=int(item["last_step"]),
    )


def _read_edit(item: Any) -> Edit:
    def text_of(key: str) -> str:
        text = item.get(key) or ""
        return encodable(text.replace("\r\n", "\n").replace("\0", ""))

    if item["op"] not in _OPS:
        raise ValueError(item)
    section = " ".join(text_of("section").split())
    return Edit(item["op"], section, text_of("old"), text_of("text"))


def _read_ruling(value: Any) -> Ruling:
    verdict = value["verdict"].strip().lower()
    if verdict not in get_args(Judgement):
        raise ValueError(verdict)
    reason = str(value.get("reason") or "no reason was given")
    revised = _read_edit(value["revised"]) if verdict == "reflect" else None
    return Ruling(verdict, encodable(shorten(reason, _LONGEST_REASON)), revised)
