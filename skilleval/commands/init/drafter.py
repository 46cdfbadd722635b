"""Have a model write prompts for a skill, and then the assertions for them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from math import ceil
from typing import Any

from msgspec import Struct, field

from skilleval.commands.init.aim import Part
from skilleval.commands.init.extend import DraftedCase
from skilleval.core.inputs import Case, Skill
from skilleval.core.text import encodable
from skilleval.experiment.arms import skill_text
from skilleval.experiment.author import list_in
from skilleval.runs.context import RunContext
from skilleval.scoring.asking import Wanted, ask_for
from skilleval.scoring.reply_shapes import STRING, list_of
from skilleval.scoring.spelling import fold

# One call asks for this many prompts, or for the assertions of this many.
BATCH = 10
_MOST_ASSERTIONS = 5
# The model is shown this many characters of the skill's files, in all.
_REFERENCES = 30_000
# It is shown the start of this many earlier prompts, and this many old cases for their style.
_PROMPTS_SHOWN = 60
_PROMPT_START = 200
_CASES_SHOWN = 5
# A stratum is given up after this many calls in a row that bring no new prompt.
_MOST_FRUITLESS_CALLS = 3
# A prompt that is more alike than this to an earlier one is a repeat.
_SIMILARITY = 0.85
# A prompt that is aimed at a part is dropped if it shares so many words in a row with that part.
_ECHO_LENGTH = 8
_KINDS = {
    "typical": "everyday requests that this description covers",
    "edge": "requests that it covers, but unusual, terse, messy or incomplete",
    "adversarial": "requests that it covers, with a false premise or a push toward a mistake",
    "irrelevant": "near misses: they share its words or field, and it does not cover them",
}
_WRITE_PROMPTS = """\
You write test requests for an assistant. The user's message is JSON: the description of something \
that the assistant can do, the kind of request wanted, how many, and requests that exist already.

Write them as different people really would, each complete in itself, with any data that it needs. \
Do not quote the description, name a skill, or repeat an existing request in other words.

Reply with JSON alone: {"prompts": ["...", "..."]}"""
_WRITE_ASSERTIONS = """\
You write checks for test requests. The user's message is JSON: a skill with its reference files, \
some existing cases to match in style, and the requests.

For each request write 2 to 5 assertions about a good answer. Each is one fact that a reader can \
verify from the answer alone. None may say that the skill was loaded or followed. For a request \
marked "irrelevant", assert that it is answered well, and without the skill's habits.

Reply with JSON alone, one list for each request, in order:
{"assertions": [["...", "..."], ["..."]]}"""
_AIM_PROMPTS = """

The message also has one part of the assistant's private instructions. Write requests from people \
whose situation makes that part matter. They have never read it, so no request may state, hint at \
or ask for what the part says to do, or reuse its examples."""
_AIM_ASSERTIONS = """

The message also has the one part of the skill that these requests were written to test. For each \
request, at least one assertion must check something that only this part teaches."""
_HEED_CORRECTIONS = """

Some requests have a "correction": what a real person said next, after an answer that did not \
satisfy them. The assistant under test will not see it. If it shows a fault that a good answer to \
the request would have avoided, one assertion must check for that. Ignore a new wish."""


class Batch(Struct, frozen=True):
    """So many cases of one stratum are wanted, perhaps for one part of the skill."""

    stratum: str
    cases: int
    part: Part | None = None

    @property
    def calls(self) -> int:
        """Count the calls that it takes: one for some prompts, and one for their assertions."""
        return 2 * ceil(self.cases / BATCH)


def _texts(value: Any) -> list[str]:
    if not "".join(list_in(value)).strip():
        raise ValueError(value)
    return [encodable(text.strip()) for text in value if text.strip()]


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))


def is_new(prompt: str, known: Sequence[str]) -> bool:
    matcher = SequenceMatcher(None, b=words_in(prompt), autojunk=False)
    for other in known:
        matcher.set_seq1(words_in(other))
        if matcher.quick_ratio() > _SIMILARITY and matcher.ratio() > _SIMILARITY:
            return False
    return True


def runs_of_words(text: str) -> Iterator[tuple[str, ...]]:
    words = words_in(text)
    for start in range(len(words) - _ECHO_LENGTH + 1):
        yield tuple(words[start : start + _ECHO_LENGTH])


def _echoes(prompt: str, part: Part | None) -> bool:
    if part is None:
        return False
    return not set(runs_of_words(prompt)).isdisjoint(runs_of_words(part.text))


class Drafter(Struct, frozen=True):
    context: RunContext
    skill: Skill
    existing: Sequence[Case]
    # For a prompt from a log, this is how the user corrected its answer.
    corrections: Mapping[str, str] = field(default_factory=dict)

    async def draft(self, batches: Sequence[Batch]) -> list[DraftedCase]:
        known = [case.input for case in self.existing]
        wanted = sum(batch.cases for batch in batches)
        drafts: list[DraftedCase] = []
        for batch in batches:
            prompts = await self._new_prompts(batch, known)
            known += prompts
            drafts += await self.with_assertions(batch.stratum, prompts, batch.part)
            if prompts:
                self.context.observer.say(f"Drafted {len(drafts)} of {wanted} cases.")
        return drafts

    async def with_assertions(
        self, stratum: str, prompts: Sequence[str], part: Part | None = None
    ) -> list[DraftedCase]:
        drafts = []
        for start in range(0, len(prompts), BATCH):
            drafts += await self._ask_for_assertions(stratum, prompts[start : start + BATCH], part)
        return drafts

    async def _new_prompts(self, batch: Batch, known: list[str]) -> list[str]:
        prompts: list[str] = []
        fruitless_calls = 0
        while len(prompts) < batch.cases and fruitless_calls < _MOST_FRUITLESS_CALLS:
            count = min(BATCH, batch.cases - len(prompts))
            offered = await self._ask_for_prompts(batch, count, fruitless_calls, known + prompts)
            fruitless_calls += 1
            for prompt in offered:
                is_usable = is_new(prompt, known + prompts) and not _echoes(prompt, batch.part)
                if is_usable and len(prompts) < batch.cases:
                    prompts.append(prompt)
                    fruitless_calls = 0
        return prompts

    async def _ask_for_prompts(
        self, batch: Batch, count: int, attempt: int, known: list[str]
    ) -> list[str]:
        # It gets no more of the body than it must: a prompt that echoes it would flatter the skill.
        instructions = _WRITE_PROMPTS
        data = {
            "description": self.skill.description,
            "kind": _KINDS[batch.stratum],
            "count": count,
            "try": attempt,
            "existing": [text[:_PROMPT_START] for text in known[-_PROMPTS_SHOWN:]],
        }
        if batch.part:
            instructions += _AIM_PROMPTS
            data["part"] = batch.part.text[:_REFERENCES]
        shape = Wanted("prompts", list_of(STRING, least=1, most=BATCH))
        return await ask_for(
            self.context.model, instructions, data, shape, _texts, **self.request_options()
        )

    async def _ask_for_assertions(
        self, stratum: str, prompts: Sequence[str], part: Part | None
    ) -> list[DraftedCase]:
        share = _REFERENCES // max(1, len(self.skill.files))
        instructions = _WRITE_ASSERTIONS
        data = {
            "skill": skill_text(self.skill),
            "references": {name: text[:share] for name, text in self.skill.files.items()},
            "existing": [_as_example(case) for case in self.existing[:_CASES_SHOWN]],
            "requests": [self._as_request(stratum, prompt) for prompt in prompts],
        }
        if any(map(self.corrections.get, prompts)):
            instructions += _HEED_CORRECTIONS
        tags: tuple[str, ...] = ()
        if part:
            instructions += _AIM_ASSERTIONS
            data["part"] = part.text[:_REFERENCES]
            tags = (f"for:{part.name}",)

        def read(lists: Any) -> list[DraftedCase]:
            pairs = zip(prompts, lists, strict=True)
            return [DraftedCase(stratum, prompt, _texts(texts), tags) for prompt, texts in pairs]

        for_one = list_of(STRING, least=1, most=_MOST_ASSERTIONS)
        shape = Wanted("assertions", list_of(for_one, least=len(prompts), most=len(prompts)))
        return await ask_for(
            self.context.model, instructions, data, shape, read, **self.request_options()
        )

    def _as_request(self, stratum: str, prompt: str) -> dict[str, str]:
        request = {"kind": stratum, "text": prompt}
        if correction := self.corrections.get(prompt):
            request["correction"] = correction
        return request

    def request_options(self) -> dict[str, Any]:
        settings = self.context.settings
        return {
            "temperature": settings.temperature,
            "arm": "drafter",
            "seed": settings.seed,
            "max_tokens": settings.max_tokens,
        }


def _as_example(case: Case) -> dict[str, Any]:
    specs = [spec for spec in case.metrics or () if spec.type == "assertions"]
    items = [item for spec in specs for item in spec.options["items"]]
    return {"request": case.input, "assertions": [item["text"] for item in items]}
