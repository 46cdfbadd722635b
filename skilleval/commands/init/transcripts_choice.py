"""Find the moment in each logged conversation that says most about a skill."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from skilleval.agents.offer import words_of
from skilleval.core.inputs import Skill
from skilleval.inputs.transcripts.conversation import Conversation, Turn

# These are the reasons to prefer a conversation, in the order in which they take turns.
REASONS = {
    "corrected": "the user corrected the answer",
    "fired": "the skill fired",
    "missed": "the skill did not fire, and perhaps should have",
}
_EARLIER_TURNS = 2
# A request resembles the description if they share so many telling words.
_LEAST_SHARED_WORDS = 2
# Words count as the same if they begin with the same letters, as "releases" and "released" do.
_STEM = 6
# A correction shows in the first words of a message, and the rest may be pasted data.
_OPENING = 300
_COMMON_WORDS = frozenset(
    words_of("""\
a about after all also an and any are as ask asks at be been before but by can could do does each
for from get has have help how i if in into is it its just like make me mention mentions more my
need needs no not now of on one only or other our out please should skill so some such than that the
their them then there these they this to trigger up use used user users using want wants was we what
when whenever where which who will with would you your s t""")
)
_CORRECTION = re.compile(
    r"^\W*(?:(?:no|nope|wait|stop)\s*(?:[,.!:;-]|$)|wrong\b|actually\b|don'?t\b|do not\b)"
    r"|\b(?:that|this|it)(?:'?s| is| was) (?:still )?(?:not|wrong|incorrect|too)\b"
    r"|\b(?:that|this|it) (?:isn'?t|wasn'?t|doesn'?t|didn'?t|does not|did not)\b"
    r"|\byou(?:'ve| have)? (?:forgot|missed|didn'?t|did not|left out|ignored|should have)"
    r"|\b(?:not what i|i (?:said|meant|asked for|told you)|try again|redo|why did you)\b",
    re.IGNORECASE,
)
# After an interruption, these messages find no fault.
_GO_ON = re.compile(r"(?i)(?:\W|ok|okay|yes|sorry|please|continue|go on|go ahead|proceed|resume)+")
_ABOUT_SKILLS = re.compile(r"SKILL\.md|\bskilleval\b")


class Moment(Struct, frozen=True):
    """One request from a log, with what a model needs to make a case of it."""

    place: str
    # Each of these is a speaker, and what they said before the request.
    earlier: tuple[tuple[str, str], ...]
    request: str
    correction: str
    fired: bool
    # The user asked for the skill by its name.
    was_invoked: bool

    @property
    def reason(self) -> str:
        if self.correction:
            return "corrected"
        return "fired" if self.fired else "missed"

    @property
    def texts(self) -> list[str]:
        return [*(text for _, text in self.earlier), self.request, self.correction]


@dataclass
class Choice:
    # The best come first, and the reasons take turns, so that no suite is made of failures alone.
    moments: list[Moment] = field(default_factory=list)
    # These count the conversations that have no such moment.
    unrelated: int = 0
    about_the_skill: int = 0

    @property
    def found(self) -> Counter[str]:
        return Counter(moment.reason for moment in self.moments)


def names_of(skill: Skill) -> set[str]:
    """Return the names by which a log may know the skill: its own, and its folder's."""
    path = Path(skill.path).resolve()
    return {skill.name, path.parent.name} if path.name == "SKILL.md" else {skill.name}


def names_the_skill(text: str, skill: Skill) -> bool:
    """Tell whether a text calls on the skill, as in "/pdf", "$pdf" or "the pdf skill"."""
    name = "|".join(map(re.escape, sorted(names_of(skill))))
    as_command = rf"(?<![^\s`\"'(\[])[/$](?:[\w-]+:)?(?:{name})(?![\w/-])"
    in_words = rf"\b(?:{name})[`\"']? skill\b|\bskill [`\"']?(?:{name})\b"
    return re.search(f"{as_command}|{in_words}", text, re.IGNORECASE) is not None


def choose(conversations: Sequence[Conversation], skill: Skill) -> Choice:
    """Take at most one moment from a conversation, since two from it would not be independent."""
    names = names_of(skill)
    likeness = iter(_likeness_to(skill, [turn for each in conversations for turn in each.turns]))
    choice = Choice()
    ranked: list[tuple[float, Moment]] = []
    for conversation in conversations:
        turns = conversation.turns
        scores = [next(likeness) for _ in turns]
        related = [n for n, turn in enumerate(turns) if scores[n] or turn.loaded & names]
        usable = [n for n in related if not _is_work_on_the_skill(turns[n], names)]
        fired = [n for n in usable if turns[n].loaded & names]
        was_worked_on = any(turn.edited & names for turn in turns)
        if fired:
            corrected = [n for n in fired if _correction_of(turns, n)]
            ranked.append((float("inf"), _moment(conversation, (corrected or fired)[0], skill)))
        elif usable and not was_worked_on:
            best = max(usable, key=scores.__getitem__)
            # A correction repeats the words of the request that it is about.
            while best - 1 in usable and _correction_of(turns, best - 1):
                best -= 1
            ranked.append((scores[best], _moment(conversation, best, skill)))
        elif related or was_worked_on:
            choice.about_the_skill += 1
        else:
            choice.unrelated += 1
    ranked.sort(key=lambda pair: -pair[0])
    by_reason = [[each for _, each in ranked if each.reason == reason] for reason in REASONS]
    choice.moments = [each for row in zip_longest(*by_reason) for each in row if each]
    return choice


def _stems(text: str) -> list[str]:
    telling = [word for word in words_of(text) if word not in _COMMON_WORDS]
    return [word.removesuffix("s").removesuffix("e")[:_STEM] for word in telling]


def _likeness_to(skill: Skill, turns: Sequence[Turn]) -> list[float]:
    """Score each request against the description with BM25. Too few shared words score 0."""
    from rank_bm25 import BM25Plus

    wanted = set(_stems(f"{skill.name} {skill.description}"))
    requests = [_stems(turn.request) or [""] for turn in turns]
    if not requests:
        return []
    scores = BM25Plus(requests, delta=0).get_scores(sorted(wanted))
    least = min(_LEAST_SHARED_WORDS, len(wanted))
    pairs = zip(requests, scores, strict=True)
    return [score if len(wanted.intersection(words)) >= least else 0 for words, score in pairs]


def _is_work_on_the_skill(turn: Turn, names: set[str]) -> bool:
    return bool(turn.edited & names or _ABOUT_SKILLS.search(turn.request[:_OPENING]))


def _correction_of(turns: Sequence[Turn], position: int) -> str:
    """Return the user's next message, if it finds fault with this turn."""
    if position + 1 == len(turns):
        return ""
    following = turns[position + 1].request
    opening = following[:_OPENING].replace("’", "'")
    was_redirected = turns[position].was_interrupted and not _GO_ON.fullmatch(opening)
    if was_redirected or _CORRECTION.search(opening):
        return following
    return ""


def _moment(conversation: Conversation, position: int, skill: Skill) -> Moment:
    turns = conversation.turns
    turn = turns[position]
    names = names_of(skill)
    # An answer that was written with the skill would hand its teaching to the bare model.
    saw_the_skill = any((each.loaded | each.edited) & names for each in turns[:position])
    earlier = []
    for each in turns[max(0, position - _EARLIER_TURNS) : position]:
        if _is_work_on_the_skill(each, names):
            continue
        earlier.append(("user", each.request))
        if each.answer and not saw_the_skill:
            earlier.append(("assistant", each.answer))
    return Moment(
        place=f"{conversation.file}:{turn.line}",
        earlier=tuple(earlier),
        request=turn.request,
        correction=_correction_of(turns, position),
        fired=bool(turn.loaded & names),
        was_invoked=names_the_skill(turn.request, skill),
    )
