"""A new description changes its own bytes in a skill's file, and no others."""

import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skilleval.core.errors import InputError
from skilleval.inputs.description import with_description, write_description
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill

NEW = "New words."
BODY = "# Rule\ndescription: in the body  \n\n---\nGo."


def saved(folder, text, name="SKILL.md"):
    path = Path(folder, name)
    path.write_bytes(text.encode())
    return load_skill(Findings(path))


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("description: Old.", f"description: {NEW}"),
        ("description:   Old é.  # why", f"description:   {NEW}  # why"),
        ("description: Old\n  and more.", f"description: {NEW}"),
        ("description: 'Old.'", f'description: "{NEW}"'),
        ('"description": "Old."', f'"description": "{NEW}"'),
        ("description: >-\n  Old\n\n  more.\n\n# kept", f'description: "{NEW}"\n\n# kept'),
        ("description: |\n  Old.\n  name: no key", f'description: "{NEW}"'),
        ("description:", f'description: "{NEW}"'),
        ("description: Use when: asked.\n  More.\n# kept", f'description: "{NEW}"\n# kept'),
        ("description: Mends bug #12 now.", f'description: "{NEW}"'),
        ("description: [TODO]", f'description: "{NEW}"'),
        ("tags: a: b\ndescription: Old.", f'tags: a: b\ndescription: "{NEW}"'),
        ("tags:\n  description: a\ndescription: a", f"tags:\n  description: a\ndescription: {NEW}"),
    ],
)
def test_only_the_description_changes_in_front_matter(tmp_path, old, new, mark, line_end):
    def file(entry):
        text = f"\n--- \nname: s\n{entry}\nlicense:  MIT\n---\n{BODY}"
        return mark + text.replace("\n", line_end)

    assert with_description(saved(tmp_path, file(old)), NEW) == file(new).encode()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("SKILL.md", "Go.", f'---\ndescription: "{NEW}"\n---\nGo.'),
        ("SKILL.md", "---\n---\nGo.", f'---\ndescription: "{NEW}"\n---\nGo.'),
        ("SKILL.md", "---\nname: s\n---\nGo.", f'---\nname: s\ndescription: "{NEW}"\n---\nGo.'),
        (
            "s.yaml",
            "name: s\ninstructions: Go.",
            f'name: s\ninstructions: Go.\ndescription: "{NEW}"',
        ),
        (
            "s.yaml",
            "# c\nname: s\nsections:\n  description: Go.\ndescription: >\n  Old.\n",
            f'# c\nname: s\nsections:\n  description: Go.\ndescription: "{NEW}"\n',
        ),
        (
            "s.yaml",
            '{"name": "s", "description": "Old.", "instructions": "Go."}',
            f'{{"name": "s", "description": "{NEW}", "instructions": "Go."}}',
        ),
        (
            "s.yaml",
            "{name: s, instructions: Go.}",
            f'{{"description": "{NEW}", name: s, instructions: Go.}}',
        ),
    ],
)
def test_other_layouts_take_a_description(tmp_path, name, old, new):
    assert with_description(saved(tmp_path, old, name), NEW) == new.encode()


PIECES = [*"ab :#'\"\\-[]{}&*!|%@`,?é😀", "no", "null", "1.10", ": ", " #"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool))
def test_a_strict_reader_gets_back_whatever_was_written(description):
    with tempfile.TemporaryDirectory() as folder:
        skill = saved(folder, "---\ndescription: Old.\nname: s\n---\nGo.")
        head = with_description(skill, description).decode().split("\n")[1:3]
    assert yaml.safe_load("\n".join(head)) == {"description": description, "name": "s"}


def test_a_description_that_another_key_refers_to_is_refused(tmp_path):
    skill = saved(tmp_path, "---\nname: s\ndescription: &text Old.\nlicense: *text\n---\nGo.")
    with pytest.raises(InputError, match="without changing something else"):
        with_description(skill, NEW)


def test_a_link_stays_a_link_and_the_file_keeps_its_permissions(tmp_path):
    real = Path(saved(tmp_path, "---\ndescription: Old.\n---\nGo.", "real.md").path)
    real.chmod(0o640)
    (tmp_path / "SKILL.md").symlink_to(real)
    write_description(load_skill(Findings(tmp_path / "SKILL.md")), NEW)
    assert NEW in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_read_only_file_is_refused(tmp_path):
    skill = saved(tmp_path, "---\ndescription: Old.\n---\nGo.")
    Path(skill.path).chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        with_description(skill, NEW)
