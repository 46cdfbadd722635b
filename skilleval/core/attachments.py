"""Tell images and PDFs by their content, so that a model can be shown them as they are."""

import base64
import hashlib
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from skilleval.core.contents import Files, is_binary, link_target, plain_files, unpack
from skilleval.core.records import replace

Kind = Literal["image", "PDF"]

PDF = "application/pdf"
# With these limits, a request stays within what the large providers take.
MOST_IMAGE_BYTES = 5_000_000
MOST_BYTES_A_CASE = 14_000_000

# Where a format marks its end, a file that was cut short does not count.
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n.*IEND", re.DOTALL),
    "image/jpeg": re.compile(rb"\xff\xd8\xff.*\xff\xd9", re.DOTALL),
    "image/gif": re.compile(rb"GIF8[79]a.{0,1024}\x00", re.DOTALL),
    "image/webp": re.compile(rb"RIFF.{4}WEBPVP8", re.DOTALL),
    PDF: re.compile(rb"%PDF-\d\.\d.*%%EOF", re.DOTALL),
}
_LABELS = {
    "image/png": "PNG image",
    "image/jpeg": "JPEG image",
    "image/gif": "GIF image",
    "image/webp": "WebP image",
    PDF: "PDF",
}
# Providers scale a large image down to about this. A page also has its text.
_TOKENS_AN_IMAGE = 1500
_TOKENS_A_PAGE = 2000
_PAGE = re.compile(rb"/Type\s*/Page\b")
_OBJECT_STREAM = re.compile(rb"/ObjStm\b(.{0,400}?stream\r?\n)?", re.DOTALL)
_MOST_STREAMS = 500
_MOST_BYTES_OF_A_STREAM = 1_000_000


@dataclass(frozen=True)
class Attachment:
    """An image or a PDF that goes with a message."""

    name: str
    media_type: str
    sha256: str
    # This is a rough count of what it adds to a prompt.
    tokens: int = 0
    # This is the content in base64. It is empty in a stored transcript.
    data: str = ""

    @property
    def kind(self) -> Kind:
        return "PDF" if self.media_type == PDF else "image"

    @property
    def label(self) -> str:
        return _LABELS[self.media_type]

    @property
    def mention(self) -> str:
        """Return what stands for it among a case's text files. This wording is in cache keys."""
        return f"(attached {self.label})"

    def as_reference(self) -> "Attachment":
        """Return only what identifies it. That is all that cache keys and transcripts need."""
        return Attachment(self.name, self.media_type, self.sha256)


def media_type_of(data: bytes) -> str | None:
    """Return the type of an image or a PDF that models take, and None for any other file."""
    for media_type, signature in _SIGNATURES.items():
        if signature.match(data):
            return media_type
    return None


def attachment_of(name: str, content: str) -> Attachment | None:
    """Return a case's file as an attachment, or None if it is neither an image nor a PDF."""
    # A PDF may be all ASCII, and is then held as text.
    if not (is_binary(content) or content.startswith("%PDF-")):
        return None
    nameless = _read(content)
    return nameless and replace(nameless, name=name)


def attachments_in(files: Files) -> tuple[Attachment, ...]:
    if not files:
        return ()
    found = (attachment_of(name, content) for name, content in plain_files(files).items())
    return tuple(each for each in found if each)


def describe_file(name: str, content: str) -> str:
    """Name a file with its type and size, as in "chart.png (PNG image, 12 kB)"."""
    if name.endswith("/") or link_target(content):
        return name
    if attachment := attachment_of(name, content):
        label = attachment.label
    else:
        label = "binary" if is_binary(content) else "text"
    return f"{name} ({label}, {size_in_words(len(unpack(content)))})"


def size_in_words(size: int) -> str:
    if size < 1000:
        return "1 byte" if size == 1 else f"{size} bytes"
    if size < 999_500:
        return f"{size / 1000:.0f} kB"
    return f"{size / 1_000_000:.1f} MB"


@lru_cache(maxsize=256)
def _read(content: str) -> Attachment | None:
    """Every trial of a case shares what this returns."""
    data = unpack(content)
    media_type = media_type_of(data)
    if media_type is None:
        return None
    tokens = _TOKENS_A_PAGE * _pages_in(data) if media_type == PDF else _TOKENS_AN_IMAGE
    sha256 = hashlib.sha256(data).hexdigest()
    return Attachment("", media_type, sha256, tokens, base64.b64encode(data).decode())


def _pages_in(pdf: bytes) -> int:
    """Count a PDF's pages, also where their records are compressed. It serves estimates only."""
    pages = len(_PAGE.findall(pdf))
    for found in islice(_OBJECT_STREAM.finditer(pdf), _MOST_STREAMS):
        compressed = pdf[found.end() : found.end() + _MOST_BYTES_OF_A_STREAM]
        with suppress(zlib.error):
            records = zlib.decompressobj().decompress(compressed, _MOST_BYTES_OF_A_STREAM)
            pages += len(_PAGE.findall(records))
    return max(1, pages)
