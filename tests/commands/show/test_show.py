"""The `show` command prints one case's answers in every arm."""

from server import MARK


def test_show_puts_arms_side_by_side_and_text_stays_text(project):
    nasty = "\x1b[2J[red]x[/oops]\x07\u202e:smile:"
    project.suite(2, lambda n: {"id": f"[b]{n}\x1b"}, name="[/]\x1b]0;x")
    project.server.script = lambda call: "yes" if call.skilled else nasty + "\ud83d"
    report = project.compare("--out", "run", as_json=False)
    shown = project.run("show", "run", "[b]0\x1b", "--repeat", 2)
    assert shown.code == 0
    assert any(
        all(arm in line for arm in ("bare", "generic", "skill")) for line in shown.out.split("\n")
    )
    for words in (r"\x1b[2J[red]x[/oops]", MARK, "repeat 2: 100%", "Expected: yes"):
        assert words in shown.out
    assert "repeat 1" not in shown.out
    assert not set("\x1b\x07\u202e") & set(shown.out + report.out)
    assert "Did you mean" in project.run("show", "run", "[b]0").err
    assert project.run("show", "nowhere", "c1").code == 2
