"""Turn the bytes of a file into text, however it was saved."""

from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.files import is_file, read_start
from skilleval.core.text import closest, shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.nearby import skill_meant_by

_SAVE_AS = 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'
# A zip archive such as .xlsx starts with the first, and an old .xls with the second.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(findings: Findings, limit: int = MAX_BYTES) -> str:
    findings.opened.append(findings.path)
    try:
        data = findings.contents.get(findings.path)
        if data is None:
            data = read_start(findings.path, limit + 1)
    except FileNotFoundError:
        raise findings.fatal(None, "No such file.", _suggest_sibling(findings.path)) from None
    except (OSError, ValueError) as error:
        raise findings.fatal(None, f"It cannot be read: {error}.") from None
    if len(data) > limit:
        message = f"The file's size is over the limit of {limit // 1_000_000} MB."
        raise findings.fatal(None, message, "Split it.")
    return to_text(data, findings)


def text_if_readable(path: Path) -> str:
    """Return a file's text, or an empty one. Its faults are reported where it is loaded."""
    # Opening a pipe would wait for a writer.
    if is_file(path):
        with suppress(InputError):
            return read_text(Findings(path))
    return ""


def to_text(data: bytes, findings: Findings) -> str:
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise findings.fatal(None, "This is a workbook or an archive, not text.", _SAVE_AS)
    text = _decode(data, findings).replace("\r\n", "\n").replace("\r", "\n")
    # A byte order mark also stands where two files were joined. DOS ended files with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a\0")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise findings.fatal(line, "This is binary data, not text.", _SAVE_AS)
    return text


def encoding_of(data: bytes, findings: Findings) -> str:
    # UTF-16 with no mark can be valid UTF-8 too, but it has NULs.
    if b"\0" not in data.rstrip(b"\0"):
        with suppress(UnicodeDecodeError):
            data.decode()
            return "utf-8"
    import chardet

    encoding = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
    )["encoding"]
    if encoding is None:
        raise findings.fatal(None, "This is binary data, not text.", _SAVE_AS)
    return encoding


def _decode(data: bytes, findings: Findings) -> str:
    encoding = encoding_of(data, findings)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise findings.fatal(line, f"The text is not valid {encoding.upper()}.", _SAVE_AS) from None
    if not encoding.lower().startswith("utf"):
        _warn_of_guess(text, encoding.lower(), findings)
    return text


def _warn_of_guess(text: str, encoding: str, findings: Findings) -> None:
    """Show the first line that depends on the encoding, since a legacy one can only be guessed."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.isascii():
            message = f"The file is not UTF-8, so it was read as {encoding}: '{shorten(line)}'."
            findings.warn(
                number, message, f"If that looks wrong: {_SAVE_AS}", kind="guessed_encoding"
            )
            return


def _suggest_sibling(path: Path) -> str:
    with suppress(OSError):
        if near := closest(path.name, tuple(sorted(file.name for file in path.parent.iterdir()))):
            return f"Did you mean '{path.with_name(near)}'?"
        if not path.suffix and (skill := skill_meant_by(path)):
            return f"Did you mean '{skill}'?"
    return "Check the path."
