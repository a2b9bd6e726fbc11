"""Reads a long table's clean lines in compiled code, with the result of the csv module."""

import codecs
import io
import itertools
import re
from typing import Any, NamedTuple

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats import clean_rows
from polysep._tables.cells import is_missing, tidy
from polysep._tables.columns import Label
from polysep._tables.contents import decode
from polysep._tables.records import Record, Text
from polysep._tables.sheet import STATISTIC, Sheet
from polysep._threads import thread_count

LONGEST_LABEL = 256
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class CleanRows(NamedTuple):
    X: np.ndarray
    labels: Any
    lines: np.ndarray
    others: list[Record]  # the rows that need a closer look


def read_if_clean(
    sheet: Sheet, features: list[int], label: Label | None, text_label: bool, mark: str
) -> CleanRows | None:
    """None if most lines are irregular, or if some cannot be understood one at a time."""
    source = sheet.source
    if not isinstance(source, Text) or source.delimiter not in ",;\t| ".replace(mark, ""):
        return None
    raw = source.contents.raw
    if b"\0" in raw[:64]:  # the compiled code takes a byte for each digit, unlike UTF-16
        raw = source.contents.whole.encode()
    start = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
    first = next(itertools.islice(_LINE.finditer(raw, start), sheet.sample[0].line - 1, None))

    roles = np.full(sheet.width, clean_rows.SKIP, dtype=np.intp)
    roles[features] = range(len(features))
    label_type = "f8"
    if label:
        roles[label.column] = clean_rows.TEXT_LABEL if text_label else clean_rows.NUMBER_LABEL
    if label and text_label:
        longest = max(len(cell.encode()) for cell in sheet.sampled(label.column))
        label_type = f"S{min(8 * (longest // 4 + 2), LONGEST_LABEL)}"
    line_end = "\r" if first[0].endswith(b"\r") else "\n"
    marks = (source.delimiter + source.quote + mark + line_end).encode()
    found = clean_rows.read_clean_rows(raw, first.start(), marks, roles, label_type, thread_count())
    if found is None:
        return None
    X, labels, irregular = found
    if text_label:
        labels[irregular] = b""
        codes, firsts = number_labels(labels)
        names = list(map(tidy, decode(b"\n".join(labels[firsts].tolist())).split("\n")))
        labels = np.array(names).take(codes)
        if missing := [code for code, name in enumerate(names) if is_missing(name)]:
            irregular |= np.isin(codes, missing)
    lines = np.arange(len(X)) + sheet.sample[0].line
    others: list[Record] | None = []
    end = len(raw)
    if irregular.any():
        if irregular.mean() > 0.5:
            return None
        edges = _line_edges(raw, first.start(), line_end, len(X))
        spans = zip(edges[:-1][irregular].tolist(), edges[1:][irregular].tolist(), strict=True)
        others = _split_each(source, b"".join(raw[a:b] for a, b in spans), lines[irregular])
        X, labels, lines = (part.compress(~irregular, axis=0) for part in (X, labels, lines))
        end = int(edges[lines[-1] - sheet.sample[0].line + 1])
    tail = raw[max(0, end - 4096 - 32 * sheet.width) : end]
    if others is None or _may_end_in_summary(sheet, tail, others):
        return None
    sheet.note_comments()
    return CleanRows(X, labels if label else None, lines, others)


def _line_edges(raw: bytes, start: int, line_end: str, count: int) -> np.ndarray:
    """Where each line starts, and where the last one ends."""
    ends = np.flatnonzero(np.frombuffer(raw, np.uint8, offset=start) == ord(line_end))
    return np.r_[start, ends + start + 1, len(raw)][: count + 1]


def _split_each(source: Text, raw: bytes, numbers: np.ndarray) -> list[Record] | None:
    """None if a cell runs over several lines, or if the line ends are mixed."""
    try:
        lines = io.StringIO(decode(raw), newline="").readlines()
        if len(lines) != len(numbers):
            return None
        numbered = zip(numbers.tolist(), lines, strict=True)
        return [record for line in numbered for record in source.records_in([line])]
    except ValueError:
        return None


def _may_end_in_summary(sheet: Sheet, tail: bytes, others: list[Record]) -> bool:
    last_clean = b"".join(tail.rstrip().splitlines()[-1:]).decode("ascii", "ignore")
    openings = [last_clean, *(next(filter(None, cells)) for _, cells in others[-1:])]
    words = {found[1] for opening in openings if (found := re.match(STATISTIC, opening))}
    return not last_clean or not words <= set(sheet.sampled(0))
