"""Reads a long, clean table in compiled code, with the result that the csv module would give."""

import itertools
import re
from typing import Any

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats import clean_rows
from polysep._tables.cells import is_missing, tidy
from polysep._tables.columns import Label
from polysep._tables.records import Text
from polysep._tables.sheet import SUMMARY, Sheet
from polysep._threads import thread_count

_LONGEST_LABEL = 256


def read_if_clean(
    sheet: Sheet, features: list[int], label: Label | None, text_label: bool, mark: str
) -> tuple[np.ndarray, Any] | None:
    """X and the labels of rows on consecutive lines, or None if anything needs a closer look."""
    source = sheet.source
    if not isinstance(source, Text) or source.delimiter not in ",;\t| ".replace(mark, ""):
        return None
    text, lines = source.text, source.lines()
    above = "".join(itertools.islice(lines, sheet.sample[0].line - 1))
    last_line = text[-4096 - 32 * sheet.width :].rstrip().splitlines()[-1:]
    if not last_line or re.match(SUMMARY, last_line[0]):
        return None

    roles = np.full(sheet.width, clean_rows.SKIP, dtype=np.intp)
    roles[features] = range(len(features))
    label_type = "f8"
    if label:
        roles[label.column] = clean_rows.TEXT_LABEL if text_label else clean_rows.NUMBER_LABEL
    if label and text_label:
        longest = max(len(cell.encode()) for cell in sheet.sampled(label.column))
        label_type = f"S{min(8 * (longest // 4 + 2), _LONGEST_LABEL)}"
    line_end = "\r" if next(lines).endswith("\r") else "\n"
    marks = (source.delimiter + source.quote + mark + line_end).encode()
    found = clean_rows.read_clean_rows(
        text, len(above.encode()), marks, roles, label_type, thread_count()
    )
    if found is None:
        return None
    X, labels = found
    if not text_label:
        return X, labels if label else None
    codes, firsts = number_labels(labels)
    names = [tidy(labels[row].decode()) for row in firsts]
    return None if any(map(is_missing, names)) else (X, np.array(names).take(codes))
