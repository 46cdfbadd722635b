"""The HTML report leads from each finding to its evidence, in a real browser."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import pytest
from browsing import NASTY, chromium, open_page
from playwright.sync_api import expect
from repository import write_evals, write_skill
from server import MARK
from sharing import shared_run

from skilleval.commands.report.page import saved_result, shown_run, shown_stage
from skilleval.core.records import replace
from skilleval.render.blocks import RankedCell, RankedRow, Ranking, Title
from skilleval.render.html.browser_data import browser_data
from skilleval.render.html.document import html_page
from skilleval.render.html.gallery import Gallery
from skilleval.runs.folder import RunFolder

# One worker starts the browser once.
pytestmark = pytest.mark.xdist_group("browser")
browser = pytest.fixture(scope="module")(chromium)
DESKTOP = {"width": 1200, "height": 800}
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def tab(browser, tmp_path_factory):
    """A new tab costs more than most of these tests do, so they share one."""
    blank = tmp_path_factory.mktemp("blank") / "report.html"
    blank.write_text("")
    return open_page(browser, blank)


@pytest.fixture
def visit(project, tab):
    """Opens report.html. No test may cause an error or a request."""
    page, trouble = tab
    trouble.clear()

    def visit(address="", size=DESKTOP):
        page.set_viewport_size(size)
        page.goto((project.folder / "report.html").as_uri() + address)
        return page

    yield visit
    assert trouble == []


def write_page(project):
    assert project.run("report", "run", "--out", "report.html").code == 0


def open_cases(page):
    return page.locator(".case[open] > summary > :first-child")


def overflowing(page):
    """Names what runs past the right edge of the screen, or has to be scrolled sideways."""
    return page.evaluate("""[...document.querySelectorAll("main *")].filter((each) =>
        each.getBoundingClientRect().right > innerWidth
        || (getComputedStyle(each).overflowX === "auto" && each.scrollWidth > each.clientWidth + 1)
    ).map((each) => each.outerHTML.slice(0, 80))""")


# The address


@shared_run
def compared(project):
    """The skill mends 54 cases, and breaks six."""
    project.suite(60)
    project.server.script = lambda call: "yes" if call.skilled != (call.number % 10 == 9) else "no"
    project.compare("--out", "run", "--repeats", 1)
    write_page(project)


@pytest.mark.usefixtures("compared")
def test_a_reload_keeps_the_filters_and_the_open_case(visit):
    page = visit()
    page.fill("#search", "question 1")
    page.select_option("#stratum", "edge")
    page.select_option("#outcome", "up")
    page.select_option("#pair", label="skill against generic")
    page.locator(".case > summary").nth(1).click()

    page.reload()

    expect(page.locator("#search")).to_have_value("question 1")
    expect(page.locator("select option:checked")).to_have_text(
        ["edge", "Rose", "skill against generic"]
    )
    expect(page.locator(".case")).to_have_count(3)
    expect(open_cases(page)).to_have_text(["c16"])


@pytest.mark.usefixtures("compared")
def test_an_address_shows_a_case_that_is_not_among_the_first_fifty(visit):
    page = visit("#case=c58")
    expect(open_cases(page)).to_have_text(["c58"])
    expect(open_cases(page)).to_be_in_viewport()


@pytest.mark.usefixtures("compared")
def test_back_closes_a_case_and_keeps_the_filter(visit):
    page = visit()
    page.select_option("#outcome", "down")
    page.locator(".case > summary").first.press("Enter")
    expect(open_cases(page)).to_have_count(1)

    page.go_back()

    expect(open_cases(page)).to_have_count(0)
    expect(page.locator(".case")).to_have_count(6)


@pytest.mark.usefixtures("compared")
def test_a_closed_case_leaves_the_address(visit):
    page = visit("#case=c9&case=c19")
    page.locator(".case > summary").first.click()
    assert page.url.endswith("#case=c19")


@pytest.mark.usefixtures("compared")
def test_an_address_from_another_report_shows_every_case(visit):
    page = visit("#stratum=none&outcome=constructor&arm=none&case=none")
    expect(page.locator("#count")).to_contain_text("60 of 60")


@pytest.mark.usefixtures("compared")
def test_on_a_phone_the_worst_case_is_two_taps_away_and_its_arms_stack(visit):
    page = visit(size=PHONE)
    page.click("#to-cases")
    worst = page.locator(".case > summary").first
    expect(worst).to_be_in_viewport()
    worst.click()

    boxes = [arm.bounding_box() for arm in page.locator(".arms section").all()]
    assert len({box["y"] for box in boxes}) == 3
    assert overflowing(page) == []


@pytest.mark.usefixtures("compared")
def test_a_rerun_s_history_fits_a_phone_and_its_long_list_is_folded(project, visit):
    project.skill(rule="Guess.")
    project.compare("--out", "run", "--repeats", 1, "--arms", "bare,skill")
    write_page(project)
    page = visit(size=PHONE)
    expect(page.locator("svg.history")).to_be_visible()
    expect(page.locator(".rest li").first).to_be_hidden()
    assert overflowing(page) == []


@pytest.mark.usefixtures("compared")
def test_past_its_room_a_page_keeps_every_score_and_says_what_it_left_out():
    folder = RunFolder.open(Path("run"))
    data = browser_data(shown_run(folder, saved_result(folder)), Gallery(), room=1)
    trials = [trial for case in data["cases"] for trial in case["trials"]]
    assert sum(trial["score"] is not None for trial in trials) == 180
    assert sum(bool(trial["output"]) for trial in trials) == 3
    assert "left out for size" in data["note"]


# A gate


@shared_run
def failed_gate(project):
    """An edit to SKILL.md and to two of its files breaks the cases 1 and 4."""
    write_skill(project, "old", f"Follow the {MARK}.\n\nWeigh each parcel.")
    project.write("old/references/rates.md", "Heavy costs 5.\nLight costs 1.\n")
    project.write("old/references/gone.md", "Old advice.\n")
    project.write("old/references/same.md", "Good advice.\n")
    write_skill(project, "new", f"Follow the {MARK}.\n\nGuess <img src=x> the weight.")
    project.write("new/references/rates.md", "Heavy costs 9.\nLight costs 1.\n")
    project.write("new/references/same.md", "Good advice.\n")
    write_evals(project, "new/evals/evals.json", 6)
    project.server.script = lambda call: (
        "no" if "Guess" in call.system and call.number in (1, 4) else "yes"
    )
    assert project.run("gate", "new", "--against", "old", *project.model, "--out", "run").code == 1
    write_page(project)


@pytest.mark.usefixtures("failed_gate")
def test_a_gate_shows_the_diff_of_each_file_that_changed(visit):
    page = visit()
    expect(page.locator(".file > summary")).to_have_text(
        ["SKILL.md +1 -1", "references/rates.md +1 -1", "references/gone.md +0 -1 (deleted)"]
    )
    expect(page.locator(".added")).to_have_text(
        ["+ Guess <img src=x> the weight.", "+ Heavy costs 9."]
    )


@pytest.mark.usefixtures("failed_gate")
def test_the_cases_that_fell_stand_beside_the_diff(visit):
    page = visit()
    expect(page.locator(".fallen a")).to_have_text(['"parcel 1" (id 1)', '"parcel 4" (id 4)'])
    diff, cases = (part.bounding_box() for part in page.locator(".edit > section").all())
    assert diff["y"] == cases["y"]


@pytest.mark.usefixtures("failed_gate")
def test_a_case_that_fell_opens_on_its_answers(visit):
    page = visit()
    page.get_by_role("link", name="(id 4)").click()
    expect(open_cases(page)).to_have_text(["4"])
    expect(open_cases(page)).to_be_in_viewport()


@pytest.mark.usefixtures("failed_gate")
def test_a_gate_fits_a_phone(visit):
    assert overflowing(visit(size=PHONE)) == []


def diff_of(project, *arguments):
    """Gates with one round, and returns the lines that the page shows as removed and as added."""
    project.run("gate", *arguments, *project.model, "--repeats", 1, "--out", "run")
    page = project.run("report", "run", "--format", "html").out
    return re.findall(r'<span class="(?:added|removed)">(.*?)</span>', page)


def test_a_first_file_is_the_only_change_in_the_diff(project):
    for folder in ("old", "new"):
        write_skill(project, folder)
    project.write("new/guide.md", "Advice.")
    write_evals(project, "new/evals/evals.json", 2)
    assert diff_of(project, "new", "--against", "old") == ["+ Advice."]


def test_the_diff_of_a_skill_on_offer_is_that_of_its_text(project):
    write_skill(project, "old", "Weigh it.")
    write_skill(project, "new", "Guess it.")
    write_evals(project, "new/evals/evals.json", 2)
    lines = diff_of(project, "new", "--against", "old", "--delivery", "offer")
    assert lines == ["- Weigh it.", "+ Guess it."]


# An ablation


@shared_run
def ablated(project):
    body = f"## Rules\n{MARK} <b>\n### Detail\nA fine point.\n## Tone\nPlain.\n## End\nStop."
    write_skill(project, "parcels", body)
    write_evals(project, "parcels/evals/evals.json", 8)
    flags = ("--sections", "rules,tone+end", "--repeats", 1, "--out", "run")
    result = project.run("ablate", "parcels", *project.model, *flags)
    assert result.code == 0, result.err
    write_page(project)


@pytest.mark.usefixtures("ablated")
def test_a_section_s_row_opens_its_text_with_that_of_its_subsections(visit):
    page = visit()
    text = page.locator(".section pre").first
    expect(text).to_be_hidden()
    page.get_by_role("button", name="rules").first.press("Enter")
    expect(text).to_be_visible()
    expect(text).to_have_text(f"## Rules {MARK} <b> ### Detail A fine point.")


@pytest.mark.usefixtures("ablated")
def test_a_row_of_joined_sections_opens_them_all_on_a_phone(visit):
    page = visit(size=PHONE)
    page.get_by_role("button", name="tone+end").first.click()
    expect(page.locator(".section pre:visible")).to_have_text("## Tone Plain. ## End Stop.")
    assert overflowing(page) == []


# A matrix


@shared_run
def matrix(project):
    """The skill `helper` mends every case for one target, and breaks every case for the other."""
    project.suite(12)
    project.write("idle.yaml", {"name": "idle", "sections": {"tone": "Be calm."}})
    plan = {"suite": "suite.yaml", "skills": ["idle.yaml", "skill.yaml"]}
    project.write("matrix.yaml", plan | {"targets": ["helped", "hurt"]})
    project.server.script = lambda call: (
        "yes" if call.skilled == (call.body["model"] == "helped") else f"no, {call.body['model']}"
    )
    flags = ("--api-base", project.server.url, "--repeats", 1, "--out", "run")
    result = project.run("matrix", "matrix.yaml", *flags, as_json=True)
    write_page(project)
    return {cell["target"]: Path(cell["run"]) for cell in result.json["domains"]["quiz"]["cells"]}


@pytest.mark.usefixtures("matrix")
def test_a_cell_opens_its_comparison_and_its_cases(visit):
    page = visit()
    page.get_by_role("link", name="WORSE").click()
    page.locator(".case > summary").first.click()

    expect(page.locator("h1:visible")).to_have_text("helper for hurt, on quiz")
    expect(page.locator(".answer:visible")).to_contain_text("hurt scores 0% with it")
    expect(page.locator(".arms h3")).to_have_text(["bare: 100%", "helper: 0%"])
    expect(page.locator(".trial pre").last).to_have_text("no, hurt")


@pytest.mark.usefixtures("matrix")
def test_a_cell_s_other_arms_open_on_request(visit):
    page = visit()
    page.get_by_role("link", name="WORSE").click()
    page.locator(".case > summary").first.click()
    page.click(".others > summary")
    expect(page.locator(".others h3")).to_have_text(["idle: 100%"])


@pytest.mark.usefixtures("matrix")
def test_the_comparison_follows_the_menu_of_arms(visit):
    page = visit()
    page.get_by_role("link", name="WORSE").click()
    page.select_option("#pair", label="idle against bare")
    expect(page.locator("h1:visible")).to_have_text("idle for hurt, on quiz")


@pytest.mark.usefixtures("matrix")
def test_a_matrix_fits_a_phone(visit):
    assert overflowing(visit(size=PHONE)) == []


def test_a_damaged_stage_is_named_and_the_others_open(project, matrix, visit):
    (matrix["hurt"] / "trials.jsonl").write_text("damaged\n")
    write_page(project)
    page = visit()

    warning = f"The report in stages/{matrix['hurt'].name} is left out. Its files are damaged"
    expect(page.locator(".callout", has_text=warning)).to_be_visible()
    expect(page.locator(".missing")).to_have_count(2)
    page.get_by_role("link", name="better").click()
    expect(page.locator(".case")).to_have_count(12)


def test_a_stage_that_links_out_of_the_run_is_not_read(project, matrix):
    shutil.move(matrix["hurt"], "elsewhere")
    matrix["hurt"].symlink_to(project.folder / "elsewhere")
    page = project.run("report", "run", "--format", "html").out
    assert "leads out of the run" in page
    assert "no, hurt" not in page


def test_a_stage_whose_rows_name_an_unknown_arm_is_named(project, matrix):
    rows = [trial | {"arm": "other"} for trial in project.trials(matrix["hurt"])]
    (matrix["hurt"] / "trials.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "Its files are damaged." in project.run("report", "run", "--format", "html").out


# A ranking


def test_an_audit_s_row_opens_that_skill_s_cases(project, visit):
    for name, body in (("good", MARK), ("idle", "Be calm.")):
        write_skill(project, f"skills/{name}", body, name)
        write_evals(project, f"skills/{name}/evals/evals.json", 2)
    project.run("audit", "skills", *project.model, "--repeats", 1, "--yes", "--out", "run")
    write_page(project)
    page = visit(size=PHONE)
    assert overflowing(page) == []

    page.get_by_role("link", name="idle").click()
    page.locator(".case > summary").first.click()

    expect(page.locator(".arms section").last).to_contain_text("Be calm.")


def write_ranking(rows):
    """Writes the run with a page of the test's own, whose rows are a name, a gain and a stage."""
    ranked = [
        RankedRow([RankedCell(name), RankedCell(str(gain), gain)], stage=stage)
        for name, gain, stage in rows
    ]
    folder = RunFolder.open(Path("run"))
    blocks = [Title("All"), Ranking(["skill", "gain"], ranked)]
    run = replace(shown_run(folder, saved_result(folder)), blocks=blocks)
    Path("report.html").write_text("".join(html_page(run, partial(shown_stage, folder))), "utf-8")


@pytest.fixture
def ranking(matrix):
    helped = matrix["helped"].name
    hurt = matrix["hurt"].name
    write_ranking([("b", 9, helped), ("d", None, None), ("a", 100, None), ("c", -20, hurt)])


def names(page):
    return page.locator(".ranking td:first-child:visible")


@pytest.mark.usefixtures("ranking")
def test_numbers_sort_as_numbers_with_unknown_ones_last(visit):
    page = visit()
    page.get_by_role("button", name="gain").click()
    expect(names(page)).to_have_text(["c", "b", "a", "d"])
    page.get_by_role("button", name="gain").click()
    expect(names(page)).to_have_text(["a", "b", "c", "d"])


@pytest.mark.usefixtures("ranking")
def test_the_keyboard_sorts_by_text_and_a_reload_keeps_the_order(visit):
    page = visit()
    page.get_by_role("button", name="skill").press("Enter")
    page.keyboard.press("Space")
    page.reload()
    expect(names(page)).to_have_text(["d", "c", "b", "a"])


@pytest.mark.usefixtures("ranking")
def test_a_stage_is_built_only_when_its_row_is_clicked(visit):
    page = visit()
    assert page.locator(".forest, .case:visible").count() == 0
    page.get_by_role("cell", name="-20").click()
    expect(page.locator("h1:visible")).to_contain_text("hurt")
    expect(page.locator(".case")).to_have_count(12)


@pytest.mark.usefixtures("ranking")
def test_a_reload_keeps_the_stage_its_filter_and_its_case(visit):
    page = visit()
    page.get_by_role("link", name="c", exact=True).click()
    page.select_option("#stratum", "edge")
    page.locator(".case > summary").first.click()

    page.reload()

    expect(page.locator("h1:visible")).to_contain_text("hurt")
    expect(page.locator(".case")).to_have_count(3)
    expect(open_cases(page)).to_have_text(["c5"])


@pytest.mark.parametrize("by_link", [False, True])
@pytest.mark.usefixtures("ranking")
def test_the_way_back_from_a_stage_keeps_the_order_and_the_focus(visit, by_link):
    page = visit("#sort=gain&order=up")
    page.get_by_role("link", name="b", exact=True).press("Enter")
    expect(page.locator(".ranking")).to_be_hidden()

    if by_link:
        page.click("#back")
    else:
        page.go_back()

    expect(names(page)).to_have_text(["c", "b", "a", "d"])
    expect(page.get_by_role("link", name="b", exact=True)).to_be_focused()


@pytest.mark.usefixtures("matrix")
def test_a_long_ranking_has_a_filter_that_the_address_holds(visit):
    write_ranking([(f"skill-{number}", number, None) for number in range(21)])
    page = visit()
    page.fill(".find", "SKILL-2")
    page.reload()
    expect(names(page)).to_have_text(["skill-2", "skill-20"])


def test_a_stage_s_name_stays_text(matrix, visit):
    name = NASTY.replace("/", "").replace("\x00", "") + '"&a=b%20'
    matrix["hurt"].rename(f"run/stages/{name}")
    write_ranking([(NASTY, 1, name)])
    page = visit(size=PHONE)
    assert overflowing(page) == []
    page.click(".ranking a")
    expect(page.locator(".case")).to_have_count(12)
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("name", ["../../elsewhere", "{folder}/elsewhere", "..", "", "a\x00"])
def test_a_stage_s_name_cannot_lead_out_of_the_run(project, matrix, name):
    shutil.copytree(matrix["hurt"], "elsewhere")
    write_ranking([("a", 1, name.format(folder=project.folder))])
    page = Path("report.html").read_text("utf-8")
    assert "is left out." in page
    assert "no, hurt" not in page


@pytest.mark.usefixtures("ranking")
def test_an_address_with_an_unknown_stage_says_so(visit):
    page = visit("#stage=<img src=x>")
    expect(page.locator(".callout:visible")).to_have_text(
        "This file has no report named <img src=x>."
    )
