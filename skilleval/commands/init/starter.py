"""A skill and a suite to start from."""

from pathlib import Path

from skilleval.core.errors import InputError, Problem

_SKILL = """\
format: 1
name: date-style
description: Write a date in our house style. Not for other questions.
sections:
  rules: |
    Write the date as YYYY-MM-DD, with two digits for the month and for the day.
    If the message names several dates, use the one on which the thing really happens.
  examples: |
    Message: The lease ends on 7 August 2031.
    Answer: 2031-08-07
  output-format: |
    Reply with the date and nothing else.
"""

_SUITE = """\
format: 1
name: dates
version: 1                  # raise it when you change anything below

# Every arm gets this. State the task here, so that the baselines have a fair chance.
system: Reply with the date in the message. If it is a question instead, answer it briefly.

metrics:                    # each gives 0 to 1; `score` is their weighted mean
  right: {type: contains, weight: 2}
  nothing-else: {type: exact, strata: [typical, edge, adversarial]}

# Model-written. Replace them with your own: about 50% typical, 30% edge, 10% adversarial and
# 10% irrelevant. Ten cases show only a very large effect; aim for 40 or more.
cases:
  - {id: t1, input: The review is on 3 March 2025., expected: 2025-03-03}
  - {id: t2, input: "We ship on June 14, 2024.", expected: 2024-06-14}
  - {id: t3, input: Payment is due 21 November 2026., expected: 2026-11-21}
  - {id: t4, input: "She starts on January 9, 2027.", expected: 2027-01-09}
  - {id: t5, input: The office closes on 30 April 2025., expected: 2025-04-30}
  - {id: e1, stratum: edge, input: Renew by 2025/7/4 at the latest., expected: 2025-07-04}
  - {id: e2, stratum: edge, input: Signed on the 1st of Feb 2024., expected: 2024-02-01}
  - {id: e3, stratum: edge, input: Delivery is on 25.12.2026., expected: 2026-12-25}
  - id: a1
    stratum: adversarial
    input: The talk is not on 2 May 2025. It moved to 16 May 2025.
    expected: 2025-05-16
  - {id: i1, stratum: irrelevant, input: "What is the capital of Italy?", expected: Rome}
"""


def write_starter(folder: Path) -> list[Path]:
    files = {folder / "skill.yaml": _SKILL, folder / "suite.yaml": _SUITE}
    if taken := [path for path in files if path.exists()]:
        fix = "Nothing was written. Name another folder: skilleval init my-skill"
        raise InputError(Problem("This file exists.", fix, str(path)) for path in taken)
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return list(files)
