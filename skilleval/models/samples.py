"""Make small images and a PDF, each with a question that only a model that sees it can answer."""

import re
import struct
import zlib
from functools import cache

from msgspec import Struct

from skilleval.core.attachments import Kind, attachments_in
from skilleval.core.calls import Message
from skilleval.core.contents import pack

# Each gets the same question, so a model that sees nothing would have to guess all three.
_COLOURS = {"green": (0, 170, 0), "yellow": (255, 255, 0), "red": (255, 0, 0)}
_COLOUR_QUESTION = "Which colour fills this image? Answer with one English word."
_PIXELS_A_SIDE = 224
_NUMBER = "4817"
_NUMBER_QUESTION = "Which number stands in this document? Answer with its digits alone."


class Sample(Struct, frozen=True):
    question: Message
    # This says what the file holds, for an error message.
    description: str
    right_word: str
    wrong_words: tuple[str, ...] = ()

    def is_answered_by(self, answer: str) -> bool:
        words = set(re.findall(r"[a-z]+|\d+", answer.lower().replace(",", "")))
        return self.right_word in words and words.isdisjoint(self.wrong_words)


@cache
def samples_of(kind: Kind) -> list[Sample]:
    if kind == "PDF":
        question = _question(_NUMBER_QUESTION, "sample.pdf", _pdf(f"The number is {_NUMBER}."))
        return [Sample(question, f"the number in a PDF that says {_NUMBER}", _NUMBER)]
    samples = []
    for colour, rgb in _COLOURS.items():
        question = _question(_COLOUR_QUESTION, "sample.png", _png(rgb))
        others = tuple(other for other in _COLOURS if other != colour)
        samples.append(Sample(question, f"the colour of a plain {colour} image", colour, others))
    return samples


def _question(text: str, name: str, data: bytes) -> Message:
    return Message("user", text, attachments=attachments_in({name: pack(data)}))


def _png(rgb: tuple[int, int, int]) -> bytes:
    """Return a square image in one colour."""
    # These are the width, the height, 8 bits a channel, RGB, and three default methods.
    header = struct.pack(">IIBBBBB", _PIXELS_A_SIDE, _PIXELS_A_SIDE, 8, 2, 0, 0, 0)
    # A row starts with the number of its filter, and 0 is none.
    row = b"\0" + bytes(rgb) * _PIXELS_A_SIDE
    chunks = {b"IHDR": header, b"IDAT": zlib.compress(row * _PIXELS_A_SIDE), b"IEND": b""}
    image = b"\x89PNG\r\n\x1a\n"
    for name, body in chunks.items():
        checksum = zlib.crc32(name + body)
        image += struct.pack(">I", len(body)) + name + body + struct.pack(">I", checksum)
    return image


def _pdf(line: str) -> bytes:
    """Return a document of one page with one line on it."""
    drawing = f"BT /F1 28 Tf 40 90 Td ({line}) Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 400 200] /Contents 4 0 R "
        "/Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body = "%PDF-1.4\n"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n"
    return f"{body}{index}{trailer}%%EOF\n".encode()
