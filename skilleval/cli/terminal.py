"""Talk with the person at the terminal, on standard error, and open their editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from skilleval.cli.output import say
from skilleval.core.errors import InputError
from skilleval.core.text import visible
from skilleval.inputs.findings import Findings


class Terminal:
    def __init__(self) -> None:
        self.editor = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()

    def say(self, text: str) -> None:
        say(text)

    def ask(self, question: str) -> str | None:
        """Return the line that was typed, or None after Ctrl-D."""
        while True:
            print(question, end=" ", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
            if not line:
                say("")
                return None
            if visible(line) == line:
                return line.strip()
            # An arrow key would leave its escape sequence in a case.
            say("That line holds an arrow key or another control key. Type it again without.")

    def edit(self, text: str) -> str:
        """Open the text in the editor, and return what was saved."""
        from skilleval.inputs.text_file import read_text

        with tempfile.TemporaryDirectory(prefix="skilleval-") as folder:
            file = Path(folder, "case.yaml")
            file.write_text(text, encoding="utf-8")
            try:
                words = shlex.split(self.editor, posix=os.name != "nt")
                ended = subprocess.run([*words, str(file)], check=False)
            except (OSError, ValueError) as error:
                message = f"The editor '{self.editor}' cannot be started: {error}."
                raise InputError(f"{message} Set $EDITOR, or type the edit here with t.") from None
            saved = read_text(Findings(file))
        # Some editors end with an error code although they saved, so a change is never thrown away.
        if ended.returncode and saved == text:
            raise InputError(f"The editor '{self.editor}' ended with the code {ended.returncode}.")
        return saved
