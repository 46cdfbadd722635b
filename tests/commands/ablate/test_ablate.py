"""The `ablate` command gives each section a verdict, and trims the skill."""

from pathlib import Path

import pytest
import yaml
from server import MARK, Fault, judged
from sharing import shared_run

FILLER = "Some filler that does nothing. " * 10


def verdicts(result):
    return {section["name"]: section["verdict"] for section in result.json["sections"]}


def ablate(project, *flags, skill="skill.yaml", as_json=True):
    arguments = (skill, "suite.yaml", *project.model, "--repeats", 1, *flags)
    return project.run("ablate", *arguments, as_json=as_json)


@pytest.fixture(autouse=True)
def _ruled(project):
    project.suite(40)
    project.server.script = lambda call: "yes" if call.skilled else "no"


@shared_run
def four_sections(project):
    """Ablates a skill with one section for each verdict."""

    def script(call):
        if "FLIP" not in call.system and call.number < 12:
            return "no" if call.number % 2 else "yes"
        return "yes" if call.skilled and ("POISON" not in call.system or call.number % 2) else "no"

    project.server.script = script
    project.skill(rule=MARK, filler=FILLER, poison="POISON", flip="FLIP")
    project.suite(
        72, metrics={"right": {"type": "exact"}, "short": {"type": "regex", "pattern": "."}}
    )
    return ablate(project)


def test_each_section_gets_its_verdict(four_sections):
    assert verdicts(four_sections) == {
        "rule": "needed",
        "filler": "removable",
        "poison": "harmful",
        "flip": "undecided",
    }


def test_the_calls_are_counted_beforehand(four_sections):
    assert "5 arms x 72 cases x 1 repeat = 360 calls: 0 cached, 360 to make" in four_sections.err


def test_a_section_s_row_is_corrected_for_the_number_of_sections(four_sections):
    row = four_sections.row("skill", arm="without:rule")
    assert row["delta"] == (-0.25)
    assert row["verdict"] == "worse"
    assert row["p_adjusted"] == 4 * row["p"]


def test_each_section_s_tokens_are_counted(four_sections):
    assert four_sections.json["sections"][1]["tokens"] == pytest.approx(len(FILLER) / 4, abs=5)


@pytest.mark.usefixtures("four_sections")
def test_the_screen_sums_up_the_verdicts_in_80_columns(project):
    screen = ablate(project, "--full", as_json=False)
    assert "Needed: rule. Harmful: poison. Removable: filler. Undecided: flip." in screen.text
    assert screen.out.count("  right") == 4
    assert max(len(line) for line in screen.out.splitlines() if ": skilleval " not in line) <= 80


@pytest.mark.usefixtures("four_sections")
def test_the_next_step_stands_before_a_table_without_intervals(project):
    text = ablate(project, as_json=False).text
    assert text.index("Next:") < text.index("without tokens change verdict")


def test_compare_s_skill_arm_is_reused(project):
    project.compare("--repeats", 1, "--arms", "bare,skill")
    assert ablate(project).json["calls"]["cached"] == 40


MARKDOWN = f"""\
---
name: doc   # stays
description: A folder.
---
# Title

## Rules
### Main
{MARK}
```
## fenced
```
### Side
Other words.

## Filler
{FILLER}
"""


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ((), ["rules", "filler"]),
        (("--depth", 3), ["rules/main", "rules/side", "filler"]),
        (("--sections", "rules/side+filler,rules"), ["rules/side+filler", "rules"]),
    ],
)
def test_markdown_is_dropped_by_heading(project, flags, names):
    project.write("doc/SKILL.md", MARKDOWN)
    found = verdicts(ablate(project, *flags, skill="doc"))
    assert list(found) == names
    assert [n for n in names if found[n] == "needed"] in (["rules"], ["rules/main"])


def test_a_misspelt_section_gets_a_suggestion(project):
    assert "Did you mean 'tone'?" in ablate(project, "--sections", "tonne").err


def test_a_suite_too_small_for_a_verdict_stops_before_any_call(project):
    project.suite(6)
    result = ablate(project)
    assert result.code == 2
    assert project.server.calls == []
    assert "18 calls" in result.err
    assert '"needed" takes at least 7 cases, "removable" at least 72' in result.err


def test_yes_runs_a_suite_too_small_for_a_verdict(project):
    project.suite(6)
    assert set(verdicts(ablate(project, "--yes")).values()) == {"undecided"}


def test_a_skill_of_one_section_is_refused_with_advice(project):
    project.suite(6)
    project.skill(only=MARK)
    assert "Split its text" in ablate(project).err


HEAD = "# Mine.\nname: helper\nsections:\n"
SHORT_SECTION = f"  # Why.\n  short: |\n    {MARK}\n"
REDUNDANT = f"{HEAD}  # Old.\n  long: |\n    {MARK}\n    {FILLER}\n{SHORT_SECTION}  end: Bye.\n"


@shared_run
def trimmed(project):
    """Trims a skill in which two sections hold the same rule."""
    project.write("skill.yaml", REDUNDANT)
    return ablate(project, "--trim", "short.yaml", "--out", "run")


def test_trim_keeps_one_of_two_sections_that_cover_for_each_other(trimmed):
    trim = trimmed.json["trim"]
    assert {row["delta"] for row in trimmed.json["comparisons"]} == {0}
    assert trim["removed"] == ["long", "end"]
    assert trim["kept"] == ["short"]
    assert trim["holds"] is True
    assert trim["tokens_saved"] > len(FILLER) / 4


@pytest.mark.usefixtures("trimmed")
def test_trim_writes_the_kept_text_with_its_comments():
    assert Path("short.yaml").read_text() == HEAD + SHORT_SECTION


@pytest.mark.usefixtures("trimmed")
def test_trim_leaves_the_original_alone():
    assert Path("skill.yaml").read_text() == REDUNDANT


def test_trim_counts_the_calls_of_every_stage(project, trimmed):
    assert trimmed.json["calls"]["made"] == len(project.server.calls)


@pytest.mark.usefixtures("trimmed")
def test_a_trim_is_confirmed_on_fresh_seeds(project):
    first = {trial["seed"] for trial in project.trials("run")}
    last = {trial["seed"] for trial in project.trials("run/stages/trim-final")}
    assert not first & last


@pytest.mark.usefixtures("trimmed")
def test_a_second_trim_makes_no_call(project):
    again = ablate(project, "--trim", "short.yaml", as_json=False)
    assert "Wrote short.yaml" in again.text
    assert "0 calls made" in again.text


@pytest.mark.parametrize(("later", "code"), [("no", 0), (Fault(400), 3)])
def test_a_trim_that_does_not_hold_on_fresh_seeds_is_not_written(project, later, code):
    project.skill(rule=MARK, filler=FILLER)
    ablate(project)
    project.server.script = lambda call: "yes" if "filler" in call.system else later
    result = ablate(project, "--trim", "short.yaml")
    assert result.code == code
    assert not (result.json["trim"] or {}).get("holds")
    assert not Path("short.yaml").exists()


def test_trim_writes_a_skill_md_folder_with_its_files(project):
    project.write("doc/SKILL.md", MARKDOWN)
    project.write("doc/references/a.md", "kept")
    ablate(project, "--trim", "lean", skill="doc")
    assert Path("lean/SKILL.md").read_text() == MARKDOWN.partition("\n## Filler")[0]
    assert Path("lean/references/a.md").read_text() == "kept"


def test_trim_writes_a_yaml_block_as_it_was(project):
    block = f"name: b\ninstructions: |\n  ## Rule\n  {MARK}\n"
    project.write("block.yaml", f"{block}  ## Filler\n  {FILLER}\nversion: 1.10\n")
    ablate(project, "--trim", "b.yaml", skill="block.yaml")
    assert Path("b.yaml").read_text() == f"{block}version: 1.10\n"


def test_trim_writes_a_yaml_flow_mapping_with_its_values_as_typed(project):
    project.write("flow.yaml", f"{{name: f, version: 1.10, sections: {{a: {MARK}, b: filler}}}}")
    ablate(project, "--trim", "f.yaml", skill="flow.yaml")
    written = yaml.safe_load(Path("f.yaml").read_text())
    assert written == {"name": "f", "version": "1.10", "sections": {"a": MARK}}


@pytest.mark.parametrize("target", ["skill.yaml", "suite.yaml", "short.md"])
def test_trim_overwrites_nothing_of_value(project, target):
    assert ablate(project, "--trim", target).code == 2
    assert project.server.calls == []


def test_trim_keeps_what_a_critical_case_needs(project):
    project.suite(80, lambda n: {"critical": n == 0})
    project.skill(rule=MARK, safety="SAFE")
    project.server.script = lambda c: (
        "yes" if c.skilled and (c.number or "SAFE" in c.system) else "no"
    )
    report = ablate(project, "--trim", "short.yaml", "--margin", 0.1).json
    assert report["sections"][1]["matters_for"] == ["the critical case c0"]
    assert not Path("short.yaml").exists()


def test_the_estimate_counts_the_judge_s_calls(project):
    project.suite(8, each=lambda n: {"assertions": ["yes"]}, metrics={})
    project.server.script = judged(lambda call: "yes")
    result = ablate(project, "--judge-model", "judge")
    assert "24 to make, and about 24 more by the judge" in result.err


def test_a_trimmed_skill_keeps_the_name_that_it_was_tested_under(project):
    project.write("triage/SKILL.md", f"Hello.\n## Rule\n{MARK}\n## Filler\nWords.\n")
    assert ablate(project, "--trim", "short", skill="triage").warned(
        "Not tested: the text of intro"
    )
    assert Path("short/SKILL.md").read_text().startswith('---\nname: "triage"\n---\nHello.')
