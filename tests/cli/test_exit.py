"""The program ends quickly, and loses nothing that way."""

from conftest import finish
from providers import ONCE

METRIC = """
notes = open("notes.txt", "w")

def grade(output):
    notes.write("graded\\n")
    return 1
"""


def test_a_file_that_a_user_s_metric_left_open_is_written_out(project):
    project.write("mine.py", METRIC)
    project.suite(1, metrics={"mine": {"type": "python", "function": "mine.py:grade"}})
    finish(project.spawn("compare", "skill.yaml", "suite.yaml", *project.model, *ONCE))
    assert (project.folder / "notes.txt").read_text() == "graded\n" * 2
