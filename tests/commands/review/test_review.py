"""The `review` command compares a person's grades with the judge's."""

import csv
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from judging import JUDGE, asserting
from server import judged


@pytest.fixture
def graded(project):
    asserting(project, 10, "alpha", "beta")
    project.server.script = judged(lambda call: f"alpha {call.skilled}")
    project.compare(*JUDGE, "--out", "run")
    return project


def read_sheet():
    """Returns the rows of the review sheet: a title, a header and one row for each item."""
    with Path("run/review.csv").open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_review_samples_items_for_a_person_to_grade(graded):
    assert graded.run("review", "run", "--sample", 20, "--json").json["ungraded"] == 20


def test_the_sheet_hides_the_arms_and_the_judge_s_evidence(graded):
    graded.run("review", "run", "--sample", 20)
    _, _, *rows = read_sheet()
    assert not {"bare", "skill", "generic", "seen"} & {cell for row in rows for cell in row}
    assert {row[-1] for row in rows} == {"alpha True", "alpha False"}


@pytest.fixture
def reviewed(graded):
    """A person grades 20 items, and differs from the judge on one. Returns their rows."""
    graded.run("review", "run", "--sample", 20)
    title, header, *rows = read_sheet()
    for row in rows:
        row[1] = "Y" if row[2] == "alpha" else "n"
    wrong = next(row for row in rows if row[1] == "Y")
    wrong[1] = "no"
    with Path("run/review.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([title, header, *rows])
    return rows


@pytest.mark.usefixtures("reviewed")
def test_a_larger_sample_keeps_a_person_s_grades(graded):
    found = graded.run("review", "run", "--sample", 30, "--json").json
    assert found["graded"] == 20
    assert found["ungraded"] == 10
    assert found["judge_too_lenient"] == 1


def test_review_reports_kappa_with_its_interval(graded, reviewed):
    found = graded.run("review", "run", "--sample", 30, "--json").json
    yes = sum(row[1] == "Y" for row in reviewed) / 20
    luck = yes * (yes + 0.05) + (1 - yes) * (0.95 - yes)
    assert found["kappa"] == pytest.approx((0.95 - luck) / (1 - luck))
    assert 0.3 < found["kappa_ci"][0] < found["kappa"] < found["kappa_ci"][1] < 1


@pytest.mark.usefixtures("reviewed")
def test_a_rerun_keeps_a_person_s_grades(graded):
    graded.run("review", "run", "--sample", 30)
    graded.compare(*JUDGE, "--out", "run")
    assert "95% of 20 items" in graded.run("review", "run").out


def test_review_asks_on_a_terminal(graded):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nhuh\nn\nq\n")
    command = [sys.executable, "-m", "skilleval", "review", "run", "--sample", "3"]
    subprocess.run(command, stdin=theirs, stdout=theirs, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert graded.run("review", "run", "--json").json["graded"] == 2
