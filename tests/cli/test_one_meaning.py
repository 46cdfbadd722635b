"""A flag means the same in every command, and every command or flag that we name exists."""

import ast
import re
from collections import defaultdict

import pytest
from conftest import ROOT
from typer.main import get_command

from skilleval.cli.main import build_app

COMMANDS = get_command(build_app()).commands
DAILY = ["audit", "compare", "gate", "show", "check", "init", "trigger", "ablate"]
# Each of these has one meaning, which its help has to put in the command's own terms.
WORDED_BY_COMMAND = {
    "--out": "It is where the command writes: a run's folder, or else its one file.",
    "--sample": "It takes only N: cases to run, or for `review`, items to grade.",
    "--sections": "It names the sections to work on: to drop, or to draft cases for.",
    "--study": "It chooses one of the command's own studies.",
}
OTHER_DEFAULTS = {
    "--out": "Released `setup` declares a file, which stands for the benchmark's name.",
    "--sample": "Nobody grades a whole run, so `review` has a number.",
    "--stop-early": "An audit pays for many skills, so it stops early unless told not to.",
    "--max-chars": "`evolve` starts from a skill, and so its limit depends on that.",
}


def options_of(command):
    return [each for each in COMMANDS[command].params if each.param_type_name == "option"]


def shared_flags():
    """Returns the flags that the help of more than one command lists, with those options."""
    found = defaultdict(list)
    for command in COMMANDS:
        for option in options_of(command):
            if not option.hidden:
                found[option.opts[0]].append(option)
    return {flag: options for flag, options in found.items() if len(options) > 1}


def flags_that_differ(trait):
    return {flag for flag, options in shared_flags().items() if len(set(map(trait, options))) > 1}


def test_a_flag_takes_the_same_kind_of_value_everywhere():
    def kind(option):
        return option.type.name, option.multiple, tuple(option.secondary_opts)

    assert flags_that_differ(kind) == set()


def test_the_help_of_a_flag_starts_with_the_same_sentence_everywhere():
    differing = flags_that_differ(lambda option: option.help.split(". ")[0].rstrip("."))
    assert differing == WORDED_BY_COMMAND.keys()


def test_a_flag_has_the_same_default_everywhere():
    assert flags_that_differ(lambda option: option.default) == OTHER_DEFAULTS.keys()


def test_help_lists_the_daily_commands_first(project):
    listed = re.findall(r"^│ ([a-z]+) ", project.run("--help").out, re.MULTILINE)
    assert listed[: len(DAILY)] == DAILY


def test_help_ends_with_its_example_on_one_line(project):
    example = COMMANDS["extract"].help.partition("Example: ")[2].strip()
    assert len(example) > 80
    assert project.run("extract", "--help").out.strip().endswith(example)


@pytest.mark.parametrize("flag", ["--table", "--from"])
def test_matrix_takes_a_table_under_both_names(project, flag):
    project.write("deltas.txt.csv", "domain,target,extractor,delta\nd,t,e,5\n")
    assert project.run("matrix", flag, "deltas.txt.csv", "--json").json["matrix"]["cells"] == 1


@pytest.mark.parametrize("flag", ["--rate", "--rubric"])
def test_check_rates_under_both_names(project, flag):
    assert "Rating a skill needs a model" in project.run("check", "skill.yaml", flag).err


def strings_in(tree):
    """Yields each string but the docstrings, with {} for every value in an f-string."""
    skipped = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            skipped.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(
                each.value if isinstance(each, ast.Constant) else "{}" for each in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


@pytest.fixture(scope="module")
def messages():
    """Holds each string of the source that may name a command or a flag, after its file."""
    found = [(name, command.help) for name, command in COMMANDS.items()]
    for file in sorted((ROOT / "skilleval").rglob("*.py")):
        source = file.read_text("utf-8")
        if re.search(r"--[a-z]|`skilleval |: skilleval |  skilleval ", source):
            found += [(file.name, text) for text in strings_in(ast.parse(source))]
    return found


def flags_of(command):
    return {name for option in options_of(command) for name in option.opts + option.secondary_opts}


def named_commands(messages):
    """Yields each command in backticks or at the end of a line, with the words after it."""
    quoted = rf"`(?:skilleval ([a-z]+)|({'|'.join(COMMANDS)})(?= --))([^`]*)`"
    for where, text in messages:
        for long, short, rest in re.findall(quoted, text):
            yield where, long or short, rest
        for command, rest in re.findall(r"(?:: |^  )skilleval ([a-z]+)(.*)", text):
            yield where, command, rest


def test_every_command_that_a_message_names_exists_with_its_flags(messages):
    named = list(named_commands(messages))
    assert len(named) > 30
    for where, command, rest in named:
        assert command in COMMANDS, where
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags_of(command), (where, command, rest)


def test_no_command_in_a_message_has_a_placeholder(messages):
    placeholder = re.compile(r"(?<![\w/.])[A-Z_]{3,}(?![\w/.])")
    assert [each for each in named_commands(messages) if placeholder.search(each[2])] == []


def test_every_flag_that_a_sentence_names_exists(messages):
    ours = {"--help", "--version"}.union(*map(flags_of, COMMANDS))
    unknown = set()
    for where, text in messages:
        # Other strings are the arguments of programs that we start.
        if re.search(r"[A-Za-z]+ [a-z]+ .*\.$", text.strip()):
            prose = re.sub(r"`[^`]*`", "", text)
            named = re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z](?![\w{-])", prose)
            unknown |= {(where, flag) for flag in named if flag not in ours}
    assert unknown == set()
