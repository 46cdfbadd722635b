"""Bytes on disk to text, however the file was saved."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from skilleval.core.text import closest, shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAVE_AS = 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'


def read_text(findings: Findings, limit: int = MAX_BYTES) -> str:
    findings.opened.append(findings.path)
    try:
        data = findings.source.read(findings.path, limit + 1)
    except FileNotFoundError:
        raise findings.fatal(None, "No such file.", _sibling(findings.path)) from None
    except (OSError, ValueError) as error:
        raise findings.fatal(None, f"It cannot be read: {error}.") from None
    if len(data) > limit:
        message = f"The file's size is over the limit of {limit // 1_000_000} MB."
        raise findings.fatal(None, message, "Split it.")
    return to_text(data, findings)


def to_text(data: bytes, findings: Findings) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise findings.fatal(None, "This is a workbook or an archive, not text.", _SAVE_AS)
    text = _decode(data, findings).replace("\r\n", "\n").replace("\r", "\n")
    # A mark also stands mid-file where two files were joined; DOS ended files with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a\0")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise findings.fatal(line, "This is binary data, not text.", _SAVE_AS)
    return text


def _decode(data: bytes, findings: Findings) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and data[:200].count(0) > len(data[:200]) // 8:
        encoding = "utf-16-be" if data[:200:2].count(0) > data[1:200:2].count(0) else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    if encoding is None and (legacy := _legacy_encoding(data)):
        with suppress(UnicodeDecodeError):
            text = data.decode(legacy)
            sample = shorten(text.split("\n")[line - 1])
            message = f"The file is not UTF-8, so it was read as {legacy}: '{sample}'."
            findings.warn(line, message, f"If that looks wrong: {_SAVE_AS}")
            return text
    raise findings.fatal(line, f"The text is not valid {(encoding or 'utf-8').upper()}.", _SAVE_AS)


def _legacy_encoding(data: bytes) -> str | None:
    """What Windows saves in the West or in China, where the bytes have that shape."""
    runs = re.findall(rb"[\x80-\xff]+", data)
    if sum(map(_is_utf8, runs)) * 2 >= len(runs):
        return None  # UTF-8 with damage in it: any other reading would garble the rest.
    if sum(len(run) == 1 for run in runs) * 2 > len(runs) and max(map(len, runs)) <= 4:
        return "windows-1252"
    return "gb18030" if sum(len(run) % 2 for run in runs) * 10 <= len(runs) else None


def _is_utf8(run: bytes) -> bool:
    return run.decode(errors="ignore").encode() == run


def _sibling(path: Path) -> str:
    with suppress(OSError):
        if near := closest(path.name, tuple(sorted(file.name for file in path.parent.iterdir()))):
            return f"Did you mean '{path.with_name(near)}'?"
    return "Check the path."
