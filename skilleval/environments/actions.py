"""Read a short command from a model's reply."""


def first_line(action: str) -> str:
    """Return the command in lower case, without the quotes and chatter that models add."""
    for line in action.split("\n"):
        if line.strip() and not line.startswith("```"):
            words = line.strip(" >`*\"'.").lower().split()
            return " ".join(words)
    return ""
