"""A decision on a case changes that case, and leaves every other byte of its file as it is."""

import csv
import io
import json
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from skilleval.core.errors import InputError
from skilleval.core.records import replace
from skilleval.inputs.in_place.suite_editor import SuiteEditor
from skilleval.scoring.scorer import Scorer

TEXTS = [
    "Say hello",
    'He said "drafted": true, } ] and left',
    "two\n\n  lines # and no comment\n- drafted: true",
    "Grüße, 世界 😀",
    "back\\slash; a|b\tc",
    "ends with a line break\n",
    "it's: 12:30",
    "1e3",
    "no",
    "one\u2028two",
]
SAVED_AS = [
    ("utf-8", "", "\n"),
    ("utf-8", "", "\r\n"),
    ("utf-8", "\ufeff", "\r\n"),
    ("utf-8", "", "\r"),
    ("utf-16-le", "\ufeff", "\r\n"),
    ("utf-16-be", "\ufeff", "\n"),
]


@dataclass(frozen=True)
class Slot:
    """A place in a file, whose case may be gone. What stands around it never changes."""

    case: dict | None
    has_comment: bool


def cases_of(slots):
    return [slot.case for slot in slots if slot.case]


def json_layout(rng):
    options = rng.choice([{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
    options["ensure_ascii"] = rng.random() < 0.5
    key = rng.choice([None, "evals", "cases", "tests"])
    end = rng.choice(["", "\n"])

    def write(slots):
        cases = cases_of(slots)
        tree = {"skill_name": "s", key: cases, "notes": [1.5]} if key else cases
        return json.dumps(tree, **options) + end

    return "evals.json", "prompt", write


def json_lines_layout(rng):
    def write(slots):
        return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases_of(slots))

    return "cases.jsonl", "input", write


def table_layout(rng):
    delimiter = rng.choice(",;\t")
    columns = rng.sample(["id", "input", "assertions", "drafted"], 4)

    def write(slots):
        text = io.StringIO()
        text.write("Our cases\n")
        writer = csv.DictWriter(text, columns, delimiter=delimiter, lineterminator="\n")
        writer.writeheader()
        for slot in slots:
            text.write("\n" if slot.has_comment else "")
            if slot.case:
                writer.writerow(slot.case | {"assertions": json.dumps(slot.case["assertions"])})
        return text.getvalue()

    return "cases.csv", "input", write


class Literal(yaml.SafeDumper):
    def represent_str(self, text):
        style = "|" if "\n" in text else None
        style = '"' if "\u2028" in text else style
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


Literal.add_representer(str, Literal.represent_str)


def dumped(data, is_flow):
    options = {"sort_keys": False, "allow_unicode": True, "width": 1000}
    return yaml.dump(data, Dumper=Literal, default_flow_style=is_flow, **options)


def yaml_layout(rng):
    style = rng.choice(["block", "block", "flow cases", "flow list"])
    indent = rng.choice(["", "  ", "    "])
    head = "# Ours, über all.\nname: s   # spaced\ncases:"
    tail = rng.choice(["", "# the end\nversion: 2\n"])

    def write(slots):
        text = head + (" [\n" if style == "flow list" else "\n")
        for number, slot in enumerate(slots):
            text += f"\n{indent}# - case {number}, [x]\n" if slot.has_comment else ""
            if slot.case and style == "flow list":
                text += f"  {dumped(slot.case, True).strip()},\n"
            elif slot.case and style == "flow cases":
                text += f"{indent}- {dumped(slot.case, True)}"
            elif slot.case:
                lines = dumped([slot.case], False).splitlines(keepends=True)
                text += "".join(indent + line if line.strip() else line for line in lines)
        return text + ("  ]\n" if style == "flow list" else "") + tail

    return "suite.yaml", "input", write


class Sample:
    """A random suite, which can be written again with other cases in the same layout."""

    def __init__(self, layout, seed, folder):
        self.rng = rng = random.Random(seed)
        name, self.prompt_key, self._write = layout(rng)
        self._encoding, self._mark, self._ending = rng.choice(SAVED_AS)
        self.slots = [Slot(self._case(n), rng.random() < 0.4) for n in range(rng.randint(2, 5))]
        self.path = folder / name
        self.path.write_bytes(self.saved(self.slots))

    def _case(self, number):
        pairs = [("id", f"c{number}"), (self.prompt_key, self.rng.choice(TEXTS))]
        pairs += [("assertions", self.assertions()), ("drafted", True)]
        return dict(self.rng.sample(pairs, 4))

    def assertions(self):
        return [f"Has {text}." for text in self.rng.sample(TEXTS, self.rng.randint(1, 3))]

    def saved(self, slots):
        return (self._mark + self._write(slots).replace("\n", self._ending)).encode(self._encoding)

    def editor(self):
        return editor_of(self.path)


def editor_of(path):
    return SuiteEditor(path, Scorer(path.parent))


def unmarked(case):
    return {key: value for key, value in case.items() if key != "drafted"}


LAYOUTS = pytest.mark.parametrize(
    "layout", [json_layout, json_lines_layout, table_layout, yaml_layout]
)
SEEDS = range(15)


@LAYOUTS
def test_decisions_give_the_file_that_would_have_been_written_so(layout, tmp_path):
    for seed in SEEDS:
        sample = Sample(layout, seed, tmp_path)
        ids = [case["id"] for case in cases_of(sample.slots)]
        dropped = sample.rng.sample(ids, sample.rng.randrange(len(ids)))
        accepted = [name for name in ids if name not in dropped and sample.rng.random() < 0.7]
        wanted = []
        for slot in sample.slots:
            if slot.case["id"] in dropped:
                wanted.append(replace(slot, case=None))
            elif slot.case["id"] in accepted:
                wanted.append(replace(slot, case=unmarked(slot.case)))
            else:
                wanted.append(slot)
        sample.editor().decide(accepted, dropped)
        assert sample.path.read_bytes() == sample.saved(wanted), seed


@LAYOUTS
def test_an_edit_reads_back_and_leaves_no_trace_outside_its_case(layout, tmp_path):
    for seed in SEEDS:
        sample = Sample(layout, seed, tmp_path)
        place = sample.rng.randrange(len(sample.slots))
        new = sample.slots[place].case | {sample.prompt_key: sample.rng.choice(TEXTS)}
        new["assertions"] = sample.assertions()
        editor = sample.editor()
        case = editor.suite.cases[place]
        edited = editor.edit(case, editor.entry_of(case) | unmarked(new))
        assert edited.input == new[sample.prompt_key], seed
        assert sample.editor().entry_of(edited)["assertions"] == new["assertions"], seed

        sample.editor().decide([], [case.id])
        sample.slots[place] = replace(sample.slots[place], case=None)
        assert sample.path.read_bytes() == sample.saved(sample.slots), seed


def decided(tmp_path, name, text, accepted=(), dropped=(), encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(text.encode(encoding))
    editor_of(path).decide(accepted, dropped)
    return path.read_bytes().decode(encoding)


HEAD = "name: s\nmetrics: {right: {type: exact}}\ncases:\n"
OTHER = "- {id: b, input: q, expected: y}\n"


def test_accepting_keeps_a_comment_beside_the_mark(tmp_path):
    case = "- id: a\n  drafted: true # ask Kim\n  input: p\n  expected: x\n"
    wanted = "- id: a\n  # ask Kim\n  input: p\n  expected: x\n"
    assert decided(tmp_path, "s.yaml", HEAD + case, ["a"]) == HEAD + wanted


def test_dropping_takes_the_comments_within_the_case_and_no_others(tmp_path):
    case = "-\n  id: a\n  # within\n  input: p\n  expected: x # beside\n"
    text = f"{HEAD}# above\n{case}# below\n{OTHER}"
    assert decided(tmp_path, "s.yaml", text, [], ["a"]) == f"{HEAD}# above\n# below\n{OTHER}"


def test_a_mark_from_an_anchor_is_overruled_in_that_case_alone(tmp_path):
    first = "- {id: a, input: p, expected: x, extra: &new {drafted: true}}\n"
    text = f"{HEAD}{first}- <<: *new\n  id: b\n  input: q\n  expected: y\n"
    assert decided(tmp_path, "s.yaml", text, ["b"]) == f"{text}  drafted: false\n"


@pytest.mark.parametrize("decision", [(["a"], []), ([], ["a"])])
def test_a_case_that_others_are_merged_from_is_left_alone(tmp_path, decision):
    text = f"{HEAD}- &a {{id: a, input: p, expected: x, drafted: true}}\n- {{<<: *a, id: b}}\n"
    with pytest.raises(InputError, match="Change the file by hand"):
        decided(tmp_path, "s.yaml", text, *decision)
    assert (tmp_path / "s.yaml").read_text() == text


def test_the_last_case_of_our_own_format_is_not_dropped(tmp_path):
    with pytest.raises(InputError, match="left without a case"):
        decided(tmp_path, "s.yaml", HEAD + OTHER, [], ["b"])


def test_evals_json_may_lose_its_last_case(tmp_path):
    text = '{"evals": [{"id": 1, "prompt": "p", "drafted": true}]}'
    assert decided(tmp_path, "evals.json", text, [], ["1"]) == '{"evals": []}'


def test_a_file_that_is_one_case_can_be_accepted(tmp_path):
    text = '{"id": 1, "query": "p", "expected_behavior": ["x"], "drafted": true}'
    assert decided(tmp_path, "evals.json", text, ["1"]) == text.replace(', "drafted": true', "")


def test_an_entry_that_gives_several_cases_shifts_no_other(tmp_path):
    several = '{"id": "m", "prompt": "Say {{w}}", "vars": {"w": ["a", "b"]}, "assertions": ["x"]}'
    one = '{"id": "d", "prompt": "p", "assertions": ["x"], "drafted": true}'
    assert decided(tmp_path, "evals.json", f"[{several}, {one}]", [], ["d"]) == f"[{several}]"


def test_a_windows_table_keeps_its_encoding_and_its_padding(tmp_path):
    rows = 'id; input; Drafted; expected\r\na; "Où est le café; s\'il vous plaît?" ; x; été\r\n'
    wanted = rows.replace("; x;", "; ;")
    assert decided(tmp_path, "c.csv", rows, ["a"], encoding="cp1252") == wanted


def test_the_table_that_a_suite_names_is_the_file_that_changes(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("id,input,expected,drafted\na,p,x,yes\nb,q,y,yes")
    suite = HEAD.replace("cases:", "cases: cases.csv")
    assert decided(tmp_path, "s.yaml", suite, ["a"], ["b"]) == suite
    assert table.read_text() == "id,input,expected,drafted\na,p,x,\n"


def test_a_link_and_the_file_s_permissions_stay(tmp_path):
    real = tmp_path / "real.yaml"
    real.write_text(HEAD + OTHER.replace("}", ", drafted: true}"))
    real.chmod(0o640)
    link = Path(tmp_path, "link.yaml")
    link.symlink_to(real)
    editor_of(link).decide(["b"], [])
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert real.read_text() == HEAD + OTHER


def test_an_edit_keeps_the_comments_of_the_assertions_that_stay(tmp_path):
    items = "  - Is one.  # first\n  - Is two.  # second\n  - Is three.  # third\n"
    path = tmp_path / "s.yaml"
    path.write_text(f"name: s\ncases:\n- id: a\n  input: 'p'\n  assertions:\n{items}")
    before = path.read_text()
    editor = editor_of(path)
    new = {"id": "a", "input": "p", "assertions": ["Is one.", "Is three."]}
    editor.edit(editor.suite.cases[0], new)
    assert path.read_text() == before.replace("  - Is two.  # second\n", "")
