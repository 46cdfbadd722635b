"""Write docs/commands.md from the command line's own help: `make docs`."""

import re
from pathlib import Path

from typer.main import get_command

from skilleval.cli.main import build_app

PAGE = Path(__file__).with_name("commands.md")
HEAD = """\
# Commands

<!-- Written by `make docs`. Edit the help in skilleval/cli/. -->

| exit code | meaning |
| --- | --- |
| 0 | done, whatever the verdict |
| 1 | a gate or a check failed |
| 2 | bad input or usage, a missing key included |
| 3 | the run is incomplete: the provider, the budget, or over 5% of an arm unscored |
| 130 | interrupted |

With `--json`, standard output is the result and nothing else; progress and warnings go to standard
error. Every command takes `--debug`, which shows tracebacks.
"""
SHARED = """\
## Shared flags

Their defaults may stand in `skilleval.toml`, or under `[tool.skilleval]` in `pyproject.toml`, in
the working folder or above it within the repository. Paths there are relative to that file. A flag
wins over the file.

```toml
model = "anthropic/claude-haiku-4-5"
max-cost = 2.0
reasoning-effort = "low"
extra-body = { top_p = 0.9 }
```

A header cannot stand in a file, because its value is a secret.
"""


def table(parameters):
    rows = ["| | |", "| --- | --- |"]
    for each in parameters:
        is_option = each.param_type_name == "option"
        name = each.opts[0] if is_option else (each.metavar or each.name).upper()
        shown = is_option and each.show_default and each.default not in (None, False, [], ())
        text = f"{each.help} Default: `{each.default}`." if shown else each.help
        rows.append(f"| `{name}` | {text} |")
    return "\n".join(rows) + "\n"


def reference():
    parts, shared = [HEAD], []
    for name, command in get_command(build_app()).commands.items():
        common = [each for each in command.params if each.rich_help_panel]
        own = [each for each in command.params if each not in common and each.name != "debug"]
        own = [each for each in own if not each.hidden]
        text = re.sub(r"Example: (.*)", r"```sh\n\1\n```", command.help)
        parts += [f"## {name}\n", f"{text}\n", table(own)]
        if common:
            shared = shared or common
            parts.append("It also takes the [shared flags](#shared-flags).\n")
    return "\n".join([*parts, SHARED, table(shared)])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
