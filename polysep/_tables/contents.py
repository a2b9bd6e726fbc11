"""A text file's lines, decoded no further than they are read."""

import functools
import io
import itertools
from collections.abc import Iterator

_HEAD_BYTES = 2**18


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # A sample of one character lets validity decide: by looks, "°C" in UTF-8 can pass for 1252.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match)[:16]:
        raise ValueError(
            "this is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark; "
            "save it as CSV or xlsx"
        )
    return str(match)


class Contents:
    """Decoding a long file takes as long as parsing it, and its numbers need no decoding."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        cuts = range(_HEAD_BYTES, len(raw), 2)  # even, and after ASCII, so between characters
        self._cut = next((at for at in cuts if raw[at - 2 : at].isascii()), len(raw))
        self.head = decode(raw[: self._cut])

    @functools.cached_property
    def whole(self) -> str:
        return decode(self.raw)

    def lines(self) -> Iterator[str]:
        head = io.StringIO(self.head, newline="").readlines()
        if self._cut == len(self.raw):
            yield from head
            return
        yield from head[:-1]  # the last may be cut short
        yield from itertools.islice(io.StringIO(self.whole, newline=""), len(head) - 1, None)
