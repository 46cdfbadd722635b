"""Find text from a skill's examples in an answer."""

import re

from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.values import as_text
from skilleval.scoring.spelling import fold

# What marks an example as that example: a quoted value, a word with a digit, or a sentence.
_TELLING = (
    re.compile(r':\s*"([^"\n]{6,80})"'),
    re.compile(r"(?<![\w.,])((?=[\w./-]*\d)\w[\w./-]{3,}\w)"),
    re.compile(r"^(?:[\w ]{1,12}:)?[ \t]*(\w[^\n{}]{24,})$", re.MULTILINE),
)


class Copies:
    def __init__(self, skill: Skill | None, suite: Suite) -> None:
        sections = skill.sections if skill else ()
        examples = "\n".join(part.text for part in sections if part.is_example)
        # Labels and formats that the task itself calls for are no copies.
        allowed = [suite.system, *(part.text for part in sections if not part.is_example)]
        allowed += {as_text(case.expected) for case in suite.cases}
        fair = fold(" ".join(allowed))
        found = {fold(text) for pattern in _TELLING for text in pattern.findall(examples)}
        self._fragments = sorted(text for text in found if text not in fair)

    def find(self, case: Case, answer: str) -> str | None:
        text = fold(answer) if self._fragments else ""
        for fragment in self._fragments:
            if fragment in text and fragment not in fold(
                " ".join([case.input, *case.files.values()])
            ):
                return fragment
        return None
