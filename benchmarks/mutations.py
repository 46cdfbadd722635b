"""Change a sample in one place and keep it well formed, so that it gets past the parser."""

import json
from contextlib import suppress

import yaml

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 1e308, 10**99, 10**400, "", " ", "\0", "\ud83d", "é😀", "NaN"),
    *([], {}, [[]], [None], [{}], {"a": {}}, {"": None}, "x" * 300, "é" * 200, "9" * 5000),
    *(".", "..", "../..", "/", "a/b", "*", "**", "a\\b", "a\nb", "~", "file://", "file://*"),
    *("(", "[", "\\", "(x{9999}){9999}", "(.*)*(.*)*(.*)*(.*)*(.*)*(.*)*!", "{{", "{{a.b}}", "{%"),
]


def _parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def _write_lines(records):
    return "\n".join(map(json.dumps, records if isinstance(records, list) else [records]))


def _parse_yaml(text):
    return yaml.load(text, _LOADER)


def _write_yaml(tree):
    return yaml.dump(tree, Dumper=_DUMPER, sort_keys=False, allow_unicode=True)


def _parse_markdown(text):
    _, head, body = text.split("---\n", 2)
    return {"head": _parse_yaml(head), "body": body}


def _write_markdown(parts):
    return f"---\n{_write_yaml(parts['head'])}---\n{parts['body']}"


def _language_of(text):
    """Return the functions that parse such a text, and that write it again."""
    if text.startswith("---\n"):
        return _parse_markdown, _write_markdown
    if text.startswith("{") and "}\n{" in text:
        return _parse_lines, _write_lines
    if text.startswith(("{", "[")):
        return json.loads, json.dumps
    return _parse_yaml, _write_yaml


def _places_in(tree):
    """Yield each list or mapping with each of its keys."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from _places_in(tree[key])


class Mutator:
    """It moves the keys and values of all the samples about, and puts in odd ones."""

    def __init__(self, samples):
        self._pairs = [("a", "a")]
        for text in samples:
            with suppress(Exception):
                tree = _language_of(text)[0](text)
                self._pairs += [(key, owner[key]) for owner, key in _places_in(tree)]

    def mutated(self, text, random):
        """Return the text with one value changed, or None if it has no structure to keep."""
        # An earlier change to its bytes may have broken it in any way.
        with suppress(Exception):
            parse, write = _language_of(text)
            tree = parse(text)
            self._change(*random.choice(list(_places_in(tree))), random)
            return write(tree).encode()
        return None

    def _change(self, owner, key, random):
        other_key, other_value = random.choice(self._pairs)
        odd = random.choice(_ODD_VALUES)
        match random.randrange(8):
            case 0:
                del owner[key]
            case 1:
                owner[key] = other_value
            case 2:
                owner[key] = [owner[key], owner[key]]
            case 3 if isinstance(owner, dict):
                owner[other_key] = random.choice([other_value, odd])
            case 4 if isinstance(owner, dict):
                owner[str(odd)] = owner.pop(key)
            case 5 if isinstance(owner[key], str):
                place = random.randint(0, len(owner[key]))
                owner[key] = owner[key][:place] + str(odd) + owner[key][place:]
            case _:
                owner[key] = odd
