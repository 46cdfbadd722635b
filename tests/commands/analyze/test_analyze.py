"""The `analyze` command reads trials from another harness."""

import json

import pytest
from sharing import shared_run

HEAD = "case,arm,score"


def analyze(project, rows, *flags, head=HEAD, name="t.csv"):
    project.write(name, "\n".join([head, *rows]))
    return project.run("analyze", name, *flags, "--json")


def sweep(cases=20, tail=""):
    return [
        f"{n},{arm},{int(arm == 'skill')}{tail}" for n in range(cases) for arm in ("bare", "skill")
    ]


@shared_run
def exported(project):
    """Exports the trials of a run to t.csv, and returns the run's report."""
    metrics = {"right": {"type": "exact"}, "edges": {"type": "contains", "strata": ["edge"]}}
    project.suite(30, lambda n: {"group": f"g{n // 2}"}, metrics=metrics)
    report = project.compare("--out", "run").json
    project.run("report", "run", "--out", "t.csv")
    return report


def test_an_exported_run_gives_the_same_comparisons(project, exported):
    again = project.run("analyze", "t.csv", "--json", "--out", "copy").json
    assert sorted(map(str, again["comparisons"])) == sorted(map(str, exported["comparisons"]))
    assert again["arms"]["skill"]["input_tokens"] == exported["arms"]["skill"]["input_tokens"]


@pytest.mark.usefixtures("exported")
def test_an_analyzed_table_is_saved_as_a_run_that_can_be_reported(project):
    project.run("analyze", "t.csv", "--json", "--out", "copy")
    assert "like them? Yes" in project.run("report", "copy").out
    assert project.run("report", "copy", "--out", "copy.html").code == 0


def test_tables_read_alike(project):
    rows = [("a", "bare", 0.25), ("a", "skill", 1), ("7", "bare", 0), ("7", "skill", 0.5)]
    plain = analyze(project, [f"{c},{a},{s}" for c, a, s in rows]).json["comparisons"]
    european = [f"{c};{a};{str(s).replace('.', ',')}\r" for c, a, s in reversed(rows)]
    head = "\ufeffResults\r\n\r\nCase;Arm;Score\r"
    assert analyze(project, european, head=head).json["comparisons"] == plain
    lines = [json.dumps({"case": c, "arm": a, "score": s == 1 or s}) for c, a, s in rows]
    assert analyze(project, lines, head="", name="t.jsonl").json["comparisons"] == plain
    assert plain[0]["delta"] == 0.625


@pytest.mark.parametrize(
    ("rows", "head", "words"),
    [
        (["a,bare,0", "a,skill,85"], HEAD, "t.csv:3: The score '85' is not a number in 0..1"),
        (["a,bare,-0.1", "a,skill,good"], HEAD, "t.csv:3: The score 'good'"),
        (["a,bare,0,1,x", "a,bare,1,1,y"], HEAD + ",repeat,model", "use --by model"),
        (["a,bare,0,edge", "a,skill,1,typical"], HEAD + ",stratum", "another stratum"),
        ([",bare,0"], HEAD, "has no case"),
        (["a,bare,0"], "case,arm,scores", "Did you mean 'score'"),
        (["a,bare,0"], HEAD, "only the arm 'bare'"),
        (["a,x,0", "a,y,1"], HEAD, "--baseline"),
        ([], HEAD, "no trials"),
    ],
)
def test_a_bad_table_is_refused_by_name(project, rows, head, words):
    result = analyze(project, rows, head=head)
    assert result.code == 2
    assert words in result.err


def test_unpaired_cases_and_uneven_repeats_are_named(project):
    result = analyze(project, [*sweep(), "lone,bare,1", "3,skill,0"])
    assert result.warned("1 case in bare and not in skill (lone)")
    assert result.warned("3 in skill has 2")
    row = result.row()
    assert row["cases"] == 20
    assert row["delta"] == 19.5 / 20
    assert row["verdict"] == "better"


def test_rows_that_a_harness_lost_cannot_make_a_verdict(project):
    row = analyze(project, [*sweep(8), *(f"hard{n},bare,1" for n in range(8))]).row()
    assert row["verdict"] == "inconclusive"
    assert row["held_back_by"] == "unscored"


def test_an_empty_score_is_unscored_and_not_zero(project):
    result = analyze(project, [*sweep(30), "x,bare,1", "x,skill,"])
    assert result.code == 0
    assert result.json["arms"]["skill"]["score"] == 1


def test_too_many_missing_scores_give_no_verdict(project):
    result = analyze(project, [*sweep(5), "x,bare,1", "x,skill,NA"])
    assert result.code == 3
    assert result.json["comparisons"] == []


def test_any_arm_can_be_named_as_the_baseline(project):
    rows = [f"{n},{arm},{int(arm == 'b')}" for n in range(9) for arm in "abc"]
    assert analyze(project, rows, "--baseline", "a").row("a", arm="b")["verdict"] == "better"
    assert "b is better than a" in project.run("analyze", "t.csv", "--baseline", "a").text


def test_an_arm_named_without_a_section_is_read_as_an_ablation(project):
    rows = [row.replace("bare", "without:x") for row in sweep()]
    assert analyze(project, rows).json["sections"][0]["verdict"] == "needed"


@pytest.fixture
def forty_models(project):
    """Writes t.csv with the same trials for each of 40 models, and returns its rows."""
    rows = [row for n in range(40) for row in sweep(6, f",m{n}")]
    project.write("t.csv", "\n".join([HEAD + ",model", *rows]))
    return rows


def test_groups_are_reported_apart_and_uncorrected(project, forty_models):
    groups = analyze(project, forty_models, "--by", "Model", head=HEAD + ",model").json["groups"]
    assert len(groups) == 40
    assert {group["comparisons"][0]["p_adjusted"] for group in groups.values()} == {2 / 64}
    assert "better in 40" in project.run("analyze", "t.csv", "--by", "model").text


@pytest.mark.usefixtures("forty_models")
def test_a_column_of_groups_that_is_not_used_is_named(project):
    assert project.run("analyze", "t.csv", "--json").warned("use --by model")


@pytest.mark.usefixtures("forty_models")
def test_a_misspelt_column_of_groups_gets_a_suggestion(project):
    assert "Did you mean 'model'?" in project.run("analyze", "t.csv", "--by", "modle").err


def test_a_group_with_one_arm_is_incomplete(project, forty_models):
    result = analyze(
        project, [*forty_models, "a,bare,1,odd"], "--by", "model", head=HEAD + ",model"
    )
    assert result.code == 3
    assert result.json["groups"]["odd"]["complete"] is False


@pytest.fixture
def confounded(project):
    """Analyzes a table with token counts, in which each arm had another model."""
    rows = [f"{row},0,{'big' if 'skill' in row else 'small'}" for row in sweep()]
    return analyze(project, rows, "--out", "run", head=HEAD + ",output_tokens,model")


def test_a_column_that_differs_between_the_arms_is_named(confounded):
    assert confounded.warned("also differ in 'model'")


@pytest.mark.usefixtures("confounded")
def test_a_table_with_usage_columns_can_be_exported_again(project):
    assert project.run("report", "run", "--format", "csv").code == 0


def test_a_table_with_decimal_commas_has_points_for_thousands(project):
    rows = ["caf\u00e9;bare;0,5;1.200;1,250", "cafe\u0301;skill;1;1 200;0,5"]
    report = analyze(project, rows, head="case;arm;score;input_tokens;cost").json
    assert report["cases"] == 1
    found = [(arm["input_tokens"], arm["cost"]) for arm in report["arms"].values()]
    assert found == [(1200, 1.25), (1200, 0.5)]
