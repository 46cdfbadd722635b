"""An edited skill is written in the form of its source."""

from pathlib import Path

from hypothesis import assume, given
from hypothesis import strategies as st

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.revise import editable, revised
from skilleval.inputs.skill import parse_skill

SOURCES = [
    ("s.yaml", "name: s\nsections:\n  a: One.  # c\n  b: |\n    Two.\nversion: 1.10"),
    ("s.yaml", "{name: s, sections: {a: One., b: 010}}"),
    ("s.yaml", "name: s\ninstructions: |\n  ## a\n  One.\n\n  ## b\n  Two.\npriority: 2\n"),
    ("s.md", "---\nname: s\n---\n\n## a\nOne.\n\n## b\nTwo."),
]


@given(st.sampled_from(SOURCES), st.sampled_from("abc"), st.text("ab :#-'\"\n\té中{", max_size=20))
def test_a_revised_skill_reads_back_as_it_was_tested(source, name, text):
    skill = parse_skill(source[1], Findings(Path(source[0])))
    try:
        new = revised(skill, name, f"{editable(skill).get(name, '')}\nNew{text}")
    except InputError:
        assume(False)
    again = parse_skill(new.source, Findings(Path(source[0])))
    assert again.sections == new.sections
    assert again.priority == skill.priority
    whole = "\n".join(editable(new).values())
    assert all(old in whole for old in editable(skill).values())
    assert f"New{text}".split() == whole[whole.index("New") :].split()[: len(f"New{text}".split())]
