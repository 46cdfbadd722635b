"""A metric of the tickets suite, and an example of writing one."""

import re

TEAMS = re.compile(r"\b(billing|shipping|technical|account|other)\b")


def first_team_named(output, expected):
    """The right team counts in a sentence too, but a list of every team is no answer."""
    named = TEAMS.findall(output.lower())
    if not named or len(set(named)) > 2:
        return False, "names no one team"
    return named[0] == expected, f"chose {named[0]}"
