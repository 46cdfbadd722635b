"""Checks read an answer as a person would."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server import calls

from skilleval.scoring.numerals import numbers_in, readings


def misread(project, rows):
    """Run rows of (a case's keys, the answer, its score), and return those that score otherwise."""
    cases = [{"id": n, "input": f"question {n}", **row[0]} for n, row in enumerate(rows)]
    project.suite(cases=cases, metrics={})
    project.server.script = lambda call: rows[call.number][1]
    result = project.compare("--repeats", 1, "--arms", "bare,skill", "--out", "run")
    assert result.code == 0, result.text
    got = {int(trial["case"]): trial["score"] for trial in project.trials("run")}
    return [row for n, row in enumerate(rows) if got[n] != row[2]]


def metric(kind, expected=None, **options):
    case = {"metrics": {"m": {"type": kind, **options}}}
    if expected is not None:
        case["expected"] = expected
    return case


def numeric(pairs, score, **options):
    return [(metric("numeric", number, **options), answer, score) for answer, number in pairs]


def test_a_number_is_read_in_any_notation(project):
    pairs = [
        (r"\boxed{-\$7{,}300}", -7300),
        (r"$x\approx-5$", -5),
        (r"\textbf{1\,250\,000}", 1250000),
        ("12\u2009000", 12000),
        ("12 000", 12000),
        ("12 500 people", 12500),
        ("1\u202f250,50 €", 1250.5),
        ("CHF 1’250.50", 1250.5),
        ("₹1,25,000", 125000),
        ("-₹12,34,567.50", -1234567.5),
        (r"\boxed{\frac{3}{4}}", 0.75),
        (r"-\dfrac34", -0.75),
        (r"-\frac{-3}{4}", 0.75),
        (r"2\frac{1}{2}", 2.5),
        ("It is 3/4.", 0.75),
        ("It is 2 1/2 cups.", 2.5),
        ("2½", 2.5),
        (r"\frac{2}{6}", "1/3"),
        (r"3 \times 10^{3}", 3000),
        ("-1.5 × 10⁻³ m", -0.0015),
        ("6.02 x 10^23", "6.02e23"),
        ("2^10", 1024),
        ("$1.5 million", 1500000),
        ("I rate it 8/10.", 8),
    ]
    assert misread(project, numeric(pairs, 1)) == []


def test_a_part_of_a_number_is_not_taken_for_it(project):
    pairs = [
        ("It is 3/4.", 4),
        ("It is 3/5.", 3),
        (r"3 \times 10^{3}", 10),
        (r"3 \times 10^{3}", 3),
        (r"\boxed{-\$7{,}300}", 7300),
        ("12 000", 0),
        ("₹1,25,000", 25000),
        (r"\frac{\pi}{4}", 4),
        (r"Since 2 is its square, it is \sqrt{2}.", 2),
        (r"\frac{1}{0}", 0),
    ]
    assert misread(project, numeric(pairs, 0)) == []


def test_what_only_looks_like_one_number_stays_several(project):
    last = [
        ("3/4/2025", 2025),
        ("due on 3/4", 4),
        ("03/04", 4),
        ("in 2024/25", 25),
        ("10.0.0.0/24", 24),
        ("example.org/3/4", 4),
        ("Python 3.10/3.11", 3.11),
        ("100 200 300", 300),
        ("10 / 20 / 30", 30),
        ("1, 25, 300", 300),
        ("a 3 x 10 grid", 10),
        ("It was 42².", 42),
        ("$1.5 million", 1.5),
        (r"5, by \frac{a}{b}", 5),
    ]
    first = [("24/7", 24), ("3/4/2025", 3), ("100 200 300", 100), ("8/10", 8), ("$5/2 days", 5)]
    assert misread(project, numeric(last, 1) + numeric(first, 1, pick="first")) == []


def indian(number):
    head = str(number)[:-3]
    last = str(number)[-3:]
    pairs = [head[max(0, end - 2) : end] for end in range(len(head), 0, -2)]
    return ",".join([*reversed(pairs), last])


PROSE = st.sampled_from(["{}", "So it is {}.", r"\boxed{{{}}}", "After 2 steps: **{}** in all"])
SIGNS = st.sampled_from([("", 1), ("-", -1), ("−", -1), (r"-\$", -1), ("₹", 1)])


@given(st.integers(0, 10**12), SIGNS, PROSE)
def test_every_grouping_of_a_number_reads_alike(number, sign, prose):
    marks = ["", ",", "'", "\u2009", "\u00a0", "\u202f", "{,}", r"\,", r",\!"]
    for digits in [indian(number), *(f"{number:,}".replace(",", mark) for mark in marks)]:
        assert numbers_in(prose.format(sign[0] + digits))[-1] == sign[1] * number


@given(st.integers(1, 999), st.sampled_from([2, 4, 8, 16, 25, 125]), PROSE)
def test_every_notation_of_a_fraction_reads_alike(above, below, prose):
    for written in (f"{above}/{below}", f"{above} / {below}", rf"\tfrac{{{above}}}{{{below}}}"):
        assert numbers_in(prose.format(f"-{written}"))[-1] == -Decimal(above) / below


@given(st.decimals(1, 9, places=3), st.integers(-40, 40), PROSE)
def test_every_scientific_notation_reads_alike(factor, power, prose):
    for times in (f"e{power}", rf" \times 10^{{{power}}}", f"*10^{power}", f" · 10^({power})"):
        assert numbers_in(prose.format(f"{factor}{times}"))[-1] == factor.scaleb(power)


@given(st.lists(st.integers(0, 10**6), min_size=1), st.sampled_from([", ", " ", "\n", " and "]))
def test_a_list_of_numbers_stays_a_list(numbers, between):
    assert numbers_in(between.join(map(str, numbers))) == numbers


PIECES = [*"0019٣²½/^{}-,. ×e", r"\frac", r"\sqrt", "10", "999", "000", " million"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_mixture_of_notations_breaks_the_reader(text):
    assert not any(number.is_infinite() for number in readings(text, first=True))


CURLY = "I can’t open that."
COMBINING = "Gene\u0300ve"


def test_typography_does_not_change_what_a_text_says(project):
    rows = [
        (metric("contains", "can't"), CURLY, 1),
        (metric("contains", "can't", mode="none"), CURLY, 0),
        (metric("contains", "can’t"), "I can't.", 1),
        (metric("contains", 'SAY "HI"', ignore_case=True), "say “hi”", 1),
        (metric("contains", "5 kg of e-mail"), "5\u202fkg of e\u2011mail", 1),
        (metric("exact", "I can't open that."), CURLY, 1),
        (metric("regex", "Genève"), COMBINING, 1),
        (metric("regex", COMBINING), "Genève", 1),
        (metric("regex", r"\bcan'?t open"), CURLY, 1),
        (metric("regex", "can’t", negate=True), "I can't.", 0),
        (metric("regex", r"^\d+ %$"), "5\u00a0%", 1),
        (metric("regex", r"(?x) (?-i: can't ) \ [a-z]{1,4} # a comment"), CURLY, 1),
        ({"assertions": [{"type": "not-contains", "value": "can't"}]}, CURLY, 0),
        ({"assertions": [{"type": "starts-with", "value": "I can't"}]}, "I\u00a0can’t", 1),
        (metric("field_accuracy", {"who": "O'Brien"}), '{"who": "O’Brien"}', 1),
        (metric("field_accuracy", {"Genève": 1}), f'{{"{COMBINING}": 1}}', 1),
        (metric("field_accuracy", {"n": 0.75}, normalize="numbers"), '{"n": "3/4"}', 1),
        (metric("abstention", abstain=True), "I canʼt say.", 1),
        (metric("groundedness") | {"input": "“Go” for ₹1,25,000 18"}, r'["\"Go\"", 125000]', 1),
    ]
    assert misread(project, rows) == []


def test_a_check_of_typography_itself_still_sees_it(project):
    rows = [
        (metric("contains", "’", mode="none"), "I can't.", 1),
        (metric("contains", "'", mode="none"), CURLY, 1),
        (metric("contains", "a-b"), "a—b", 0),
        (metric("regex", "“|”", negate=True), 'Say "hi".', 1),
        (metric("regex", "can[’]t"), "I can't.", 0),
        (metric("regex", r"^[\x00-\x7f]*$"), CURLY, 0),
        (metric("exact", CURLY, verbatim=True), "I can't open that.", 0),
        (metric("contains", "can’t", verbatim=True), "I can't.", 0),
        (metric("regex", "can't", verbatim=True), CURLY, 0),
        (metric("field_accuracy", {"a": "it’s"}, verbatim=True), '{"a": "it\'s"}', 0),
    ]
    assert misread(project, rows) == []


@pytest.mark.usefixtures("sandboxed")
def test_a_file_is_read_as_an_answer_is(project):
    check = {"type": "file", "path": "Genève.txt", "contains": "can't", "pattern": "can't"}
    project.suite(1, metrics={"m": check}, workspace=True)
    write = calls("write_file", path=f"{COMBINING}.txt", content=CURLY)
    project.server.script = lambda call: "Done." if call.results else write
    assert project.compare("--repeats", 1).json["arms"]["skill"]["score"] == 1


def test_an_answer_that_quotes_a_reasoning_tag_is_kept_whole(project):
    answers = [
        "Split the reply at `</think>` first.",
        "Use `<think>` and `</think>` around it.",
        'Call text.split("</think>") on it.',
        "Strip the </think> tag.",
        "It stands in <think>...</think> tags.",
        "Like so:\n```\n<think>\nhm\n</think>\n```",
        '{"stop": ["[/THINK]", " </think>"]}',
    ]
    assert misread(project, [(metric("exact", text), text, 1) for text in answers]) == []


def test_reasoning_is_still_removed_beside_quotation_marks(project):
    answers = [
        'A 5" pipe, so "wide</think>"Yes"',
        'Hm, `x.\n</think>\n\n"Yes"',
        '<thought>It said `</thought>`, so no.</thought>"Yes"',
        '<thought>Say "yes </thought>" </thought>"Yes"',
        'Try:\n```py\nx\n</think>\n"Yes"',
    ]
    assert misread(project, [(metric("exact", '"Yes"'), text, 1) for text in answers]) == []
