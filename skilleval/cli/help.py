"""Print a command's help with its example last, where it is seen, and on one line."""

import copy
from typing import Any

from typer.core import TyperCommand

_EXAMPLE = "Example: "


class CommandWithExample(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        text, _, example = (self.help or "").partition(_EXAMPLE)
        without_example = copy.copy(self)
        without_example.help = text.strip()
        TyperCommand.format_help(without_example, ctx, formatter)
        if example:
            print(f"\n {_EXAMPLE}{example.strip()}")
