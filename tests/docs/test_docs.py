"""The manual's reference is current, its links lead somewhere, and its files are valid."""

import re
import runpy

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["reference"](), "make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link, _ in links if not (page.parent / link).exists()] == []
    for link, anchor in (each for each in links if each[1]):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (link or page.name)).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
            link
        )


def test_the_example_files_pass_check(project):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/files.md").read_text("utf-8"), re.S)
    files = [project.write(f"{n}.yaml", block) for n, block in enumerate(blocks)]
    kinds = [(f["kind"], f["errors"]) for f in project.run("check", *files, "--json").json["files"]]
    assert kinds[:2] == [("skill", []), ("suite", [])]
