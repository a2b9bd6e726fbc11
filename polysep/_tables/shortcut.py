"""Reads a long, clean table in compiled code, with the result that the csv module would give."""

import codecs
import itertools
import re
from typing import Any

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats import clean_rows
from polysep._tables.cells import is_missing, tidy
from polysep._tables.columns import Label
from polysep._tables.contents import decode
from polysep._tables.records import Text
from polysep._tables.sheet import SUMMARY, Sheet
from polysep._threads import thread_count

LONGEST_LABEL = 256
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_if_clean(
    sheet: Sheet, features: list[int], label: Label | None, text_label: bool, mark: str
) -> tuple[np.ndarray, Any] | None:
    """X and the labels of rows on consecutive lines, or None if anything needs a closer look."""
    source = sheet.source
    if not isinstance(source, Text) or source.delimiter not in ",;\t| ".replace(mark, ""):
        return None
    raw = source.contents.raw
    if b"\0" in raw[:64]:  # the compiled code takes a byte for each digit, unlike UTF-16
        raw = source.contents.whole.encode()
    start = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
    lines = _LINE.finditer(raw, start)
    first = next(itertools.islice(lines, sheet.sample[0].line - 1, None))
    last_line = raw[-4096 - 32 * sheet.width :].rstrip().splitlines()[-1:]
    if not last_line or re.match(SUMMARY.encode(), last_line[0]):
        return None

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
    X, labels = found
    if not text_label:
        return X, labels if label else None
    codes, firsts = number_labels(labels)
    names = list(map(tidy, decode(b"\n".join(labels[firsts].tolist())).split("\n")))
    return None if any(map(is_missing, names)) else (X, np.array(names).take(codes))
