"""Reads a long table's clean lines in compiled code, with the result of the csv module."""

import io
import re
from typing import Any, NamedTuple

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats import clean_rows
from polysep._tables.cells import is_missing, tidy
from polysep._tables.columns import Label
from polysep._tables.contents import decode
from polysep._tables.records import Body, Record, Text
from polysep._tables.sheet import STATISTIC, Sheet
from polysep._threads import thread_count

LONGEST_LABEL = 256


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
    body = Body(source, sheet.sample[0].line, in_utf8=False)
    found = _scan(sheet, body, features, label, text_label, mark)
    if found is None:
        return None
    X, labels, irregular = found
    if text_label:
        labels = _decode_labels(labels, irregular)
    lines = np.arange(len(X)) + body.line
    others: list[Record] | None = []
    end = len(body.raw)
    if irregular.any():
        if irregular.mean() > 0.5:
            return None
        edges, places = body.edges(), np.flatnonzero(irregular)
        spans = zip(edges[places].tolist(), edges[places + 1].tolist(), strict=True)
        others = _split_each(source, b"".join(body.raw[a:b] for a, b in spans), lines[places])
        X, labels, lines = (part.compress(~irregular, axis=0) for part in (X, labels, lines))
        end = int(edges[lines[-1] - body.line + 1])
    tail = body.raw[max(0, end - 4096 - 32 * sheet.width) : end]
    if others is None or _may_end_in_summary(sheet, tail, others):
        return None
    sheet.note_comments()
    sheet.has_row_a_line = True
    return CleanRows(X, labels if label else None, lines, others)


def _scan(
    sheet: Sheet, body: Body, features: list[int], label: Label | None, text_label: bool, mark: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    roles = np.full(sheet.width, clean_rows.SKIP, dtype=np.intp)
    roles[features] = range(len(features))
    label_type = "f8"
    if label:
        roles[label.column] = clean_rows.TEXT_LABEL if text_label else clean_rows.NUMBER_LABEL
    if label and text_label:
        longest = max(len(cell.encode()) for cell in sheet.sampled(label.column))
        label_type = f"S{min(8 * (longest // 4 + 2), LONGEST_LABEL)}"
    marks = (body.source.delimiter + body.source.quote + mark + body.line_end).encode()
    return clean_rows.read_clean_rows(
        body.raw, body.start, marks, roles, label_type, thread_count()
    )


def _decode_labels(labels: np.ndarray, irregular: np.ndarray) -> np.ndarray:
    """The labels as text. A row whose label is missing is marked as irregular."""
    labels[irregular] = b""
    codes, firsts = number_labels(labels)
    names = list(map(tidy, decode(b"\n".join(labels[firsts].tolist())).split("\n")))
    if missing := [code for code, name in enumerate(names) if is_missing(name)]:
        irregular |= np.isin(codes, missing)
    return np.array(names).take(codes)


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
