"""Does what a page advises: finds the commands that it prints, and runs them as a shell would."""

import os
import re
import subprocess
from pathlib import Path

# A command runs to the end of its line, after nothing but a label or an indent.
COMMAND = re.compile(r"^(?: +|[^`\n]*?: )((?:\(cd .* && )?skilleval [a-z].*)$", re.MULTILINE)
# This stands in for the program. It prints the folder and the words that the shell gives it.
_SHOW_WORDS = """skilleval() { printf '%s\\0' "$PWD" "$@"; }"""


def commands_in(text):
    return COMMAND.findall(text)


def advice_in(result):
    """Returns the paragraph that starts with "Next:", and the commands in it."""
    (paragraph,) = re.findall(r"^Next:.*?(?=\n\n|\Z)", result.out, re.MULTILINE | re.DOTALL)
    return " ".join(paragraph.split()), commands_in(paragraph)


def run_as_printed(project, line):
    shell = subprocess.run(
        ["sh", "-c", f"{_SHOW_WORDS}\n{line}"], capture_output=True, text=True, check=True
    )
    folder, *words, _ = shell.stdout.split("\0")
    before = Path.cwd()
    os.chdir(folder)
    try:
        result = project.run(*words)
    finally:
        os.chdir(before)
    # A gate that fails has still run.
    assert result.code in ((0, 1) if words[0] == "gate" else (0,)), (line, result.text)
    return result


def follow(project, result, advice=None):
    """Runs the commands of a "Next" that holds the words `advice`, or else all on the page."""
    if advice is None:
        lines = commands_in(f"{result.out}\n{result.err}")
    else:
        text, lines = advice_in(result)
        assert advice in text
    assert lines, result.text
    return {line: run_as_printed(project, line) for line in lines}


def the_one(outcomes, words):
    """Returns what the one command with these words in it printed."""
    (result,) = [result for line, result in outcomes.items() if words in line]
    return result
