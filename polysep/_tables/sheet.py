"""Finds the title, the header and the data among a file's rows."""

import csv
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from polysep._tables.cells import is_number, is_text, loosely, tidy, to_number
from polysep._tables.records import Record, Source, Text, first_rows

_SUMMARIES = (
    r"(grand |sub|class |column )?(totals?|sum|average|avg|mean|median|m(in|ax)imum)"
    r"|st(d|andard)?\.? ?dev(iation)?"
)
_SUMMARY = rf"(?i)\W*({_SUMMARIES})\b\W*"
STATISTIC = rf"(?i)\W*({_SUMMARIES}|min|max|count|std|sd|(high|low)(est)?)\b\W*"  # or a name
_MOST_SUMMARIES = 8
_SAY_WHICH = "say which with --header or --no-header"


@dataclass
class Sheet:
    source: Source
    names: list[str]  # "column 3" where the file gives none
    named: list[bool]
    sample: list[Record]  # the first rows of data
    is_long: bool  # whether more rows follow them
    notes: list[str]
    ends_empty: bool  # whether an empty column may follow the last, with no header to tell
    percentages: set[int] = field(default_factory=set)  # the columns found to hold them
    has_row_a_line: bool = False  # once it is known that no row runs over several lines

    @property
    def width(self) -> int:
        return len(self.names)

    @functools.cached_property
    def rows(self) -> list[Record]:
        """Every row of data."""
        first = self.sample[0].line
        rows = [record for record in self.source.records() if record.line >= first]
        self.note_comments()
        if summaries := _pop_summaries(rows):
            self.notes.append(f"skipped totals or averages below the data: {list_lines(summaries)}")
        return rows

    def note_comments(self) -> None:
        lines = sorted(line for line in self.source.comments if line > self.sample[0].line)
        note = f"skipped comments among the data: {list_lines(lines)}"
        if lines and note not in self.notes:
            self.notes.append(note)

    @functools.cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            columns.setdefault(loosely(name), []).append(at)
        return columns

    def columns_named(self, name: str) -> list[int]:
        """The columns with exactly this name or, failing that, with it in any letter case."""
        alike = self._columns_by_key.get(loosely(name), [])
        return [at for at in alike if self.names[at] == tidy(name)] or alike

    def sampled(self, column: int) -> Iterator[str]:
        return (cells[column] for _, cells in self.sample if column < len(cells))

    def describe(self, column: int) -> str:
        name = f" ({self.names[column]})" if self.named[column] else ""
        return f"column {column + 1}{name}"


def list_lines(lines: list[int], most: int = 8) -> str:
    rest = f" and {len(lines) - most} more" if len(lines) > most else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:most]))}{rest}"


def filled_width(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _pop_summaries(rows: list[Record]) -> list[int]:
    """Remove last rows that open with a word such as "Total", unless that is a common value."""
    words: list[str] = []
    for row in range(len(rows) - 1, max(1, len(rows) - 1 - _MOST_SUMMARIES), -1):
        at, word = next((at, cell) for at, cell in enumerate(rows[row].cells) if cell)
        if not re.fullmatch(STATISTIC, word) or any(
            c[at : at + 1] == [word] for _, c in rows[:row]
        ):
            break
        words.append(word)
    # Max may be the last student, unless he follows a summary or stands beside Min.
    if not {"min", "max"} <= set(map(loosely, words)):
        while words and not re.fullmatch(_SUMMARY, words[-1]):
            words.pop()
    return [rows.pop().line for _ in words][::-1]


class _Shape:
    """The width and the numeric columns that most of the first rows share."""

    def __init__(self, records: list[Record]) -> None:
        rows = [cells for _, cells in records if any(map(is_number, cells))]
        if not rows:
            raise ValueError("found no rows with numbers" if records else "the file has no rows")
        widths = Counter(len(cells) for cells in reversed(rows))  # a tie goes to the later rows
        self.width = widths.most_common(1)[0][0]
        self.rows = [cells for cells in rows if len(cells) == self.width]
        self.numeric = [
            at
            for at, column in enumerate(zip(*self.rows, strict=True))
            if sum(map(is_number, column)) >= max(1, sum(map(is_text, column)))
        ]
        others = set(range(self.width)).difference(self.numeric)
        self.words = {at: {cells[at] for cells in self.rows} - {""} for at in others}

    def numbers(self, cells: list[str]) -> list[int]:
        return [at for at in self.numeric if at < len(cells) and is_number(cells[at])]

    def texts(self, cells: list[str]) -> list[int]:
        return [at for at in self.numeric if at < len(cells) and is_text(cells[at])]

    def is_data(self, cells: list[str]) -> bool:
        return 2 * len(self.numbers(cells)) > len(self.numeric) and not self.texts(cells)

    def has_known_word(self, cells: list[str]) -> bool:
        """Whether a cell, such as a label, also stands in its column among the data."""
        return any(at < len(cells) and cells[at] in words for at, words in self.words.items())

    def is_title(self, cells: list[str], spaced: bool) -> bool:
        if spaced and len(cells) != self.width:
            lacks_index = len(cells) == self.width - 1 and counts_rows([r[0] for r in self.rows])
            return any(map(is_text, cells)) and not lacks_index
        is_lone = self.width > 1 and sum(map(bool, cells)) == 1 and any(map(is_text, cells))
        return is_lone and not (self.has_known_word(cells) and len(cells) == self.width)

    def could_be_names(self, cells: list[str]) -> bool:
        """Whether a first row of numbers, such as years, counts up and ends unlike the others."""
        numbers = [to_number(cells[at], ".") for at in self.numbers(cells)]
        steps = {b - a for a, b in itertools.pairwise(filter(None, numbers))}
        last = [row[-1] for row in self.rows[1:]]
        return steps == {1} and cells[-1] not in last and 4 * len(set(last)) <= len(last)


def _find_header(records: list[Record], shape: _Shape, spaced: bool) -> Record | None:
    """The fullest row of names above the data. Refuses a first row that could be either."""
    above = itertools.takewhile(lambda record: not shape.is_data(record.cells), records)
    candidates = [
        record
        for record in above
        if shape.texts(record.cells)
        and not shape.numbers(record.cells)
        and not shape.is_title(record.cells, spaced)
    ]
    # A row such as "absent, absent, fail" is data, though a column may be named "pass".
    candidates = [record for record in candidates if not shape.has_known_word(record.cells)] or [
        record for record in candidates[:1] if len(set(record.cells)) == len(record.cells)
    ]
    if candidates:
        return max(candidates, key=lambda record: (len(set(record.cells) - {""}), record.line))
    line, cells = next(record for record in records if not shape.is_title(record.cells, spaced))
    if texts := shape.texts(cells):
        raise ValueError(
            f"line {line}, column {texts[0] + 1}: {cells[texts[0]]!r} is not a number, but other "
            f"cells there look like data, so it could be a header or data; {_SAY_WHICH}"
        )
    if shape.could_be_names(cells):
        raise ValueError(f"line {line} could be a header of numbers or data; {_SAY_WHICH}")
    return None


def _check_single_column(records: list[Record], start: Record) -> None:
    """A name over cells such as 60,5 reads just like a title over two columns."""
    above = [cells for line, cells in records if line == start.line - 1]
    below = (",".join(cells) for line, cells in records if line >= start.line)
    if above and len(above[0]) == 1 and all(re.fullmatch(r"-?\d+(,\d+)?", row) for row in below):
        raise ValueError(
            f"line {start.line - 1} could name one column with decimal commas, or be a title over "
            "two columns; say which with --delimiter ';' or --no-header"
        )


def _commented_header(source: Source, first: Record) -> list[str]:
    """Names in a comment just above the data, as NumPy and gnuplot write them."""
    comment = source.comments.get(first.line - 1, "")
    if not isinstance(source, Text) or not comment.startswith("#"):
        return []
    try:
        names = [tidy(name) for name in next(source.split(iter([comment.lstrip("# ")])), [])]
    except csv.Error:
        return []
    return names if len(names) == len(first.cells) and not any(map(is_number, names)) else []


def _fit_header(header: Record, sample: list[Record], width: int) -> list[str]:
    names = header.cells
    if len(names) == width - 1 and counts_rows([cells[0] for _, cells in sample]):
        return ["", *names]  # R gives the row numbers no name
    if len(names) < width:
        line = next(line for line, cells in sample if filled_width(cells) == width)
        raise ValueError(
            f"line {header.line} has {len(names)} names, but line {line} has {width} cells. Quote "
            "cells that hold the delimiter, such as decimal commas, and start a title with #"
        )
    return names


def counts_rows(column: list[str]) -> bool:
    """Whether the cells are whole numbers that only go up, as a data frame's index does."""
    if not all(cell.isdecimal() and len(cell) < 19 for cell in column):
        return False
    return all(int(a) < int(b) for a, b in itertools.pairwise(column)) and len(column) > 2


def find_sheet(source: Source, header: bool | None) -> Sheet:
    """Lay out the source. `header` says whether there is a row of names; None finds out."""
    unread = source.records()
    records = list(first_rows(unread))
    shape, spaced = _Shape(records), source.delimiter == " "
    start = next((r for r in records if not shape.is_title(r.cells, spaced)), None)
    if start is None:
        raise ValueError("found no rows of data")
    heading = None
    if source.names is None and header is not False:
        heading = start if header else _find_header(records, shape, spaced)
    if header is None and heading is None and source.delimiter == "," and shape.width == 2:
        _check_single_column(records, start)
    first_line = heading.line + 1 if heading else start.line
    sample = [record for record in records if record.line >= first_line]
    if not sample:
        raise ValueError("found no rows below the header")

    width = max(map(filled_width, shape.rows))
    if heading:
        names = _fit_header(heading, sample, width)
    else:
        names = source.names or (_commented_header(source, start) if header is None else [])
    width = max(width, filled_width(names))
    names = (names + [""] * width)[:width]
    notes = list(source.notes)
    if titles := [record.line for record in records if record.line < (heading or start).line]:
        notes.append(f"skipped a title above the table: {list_lines(titles)}")
    shown = [name or f"column {at + 1}" for at, name in enumerate(names)]
    is_long, ends_empty = next(unread, None) is not None, shape.width > width and not any(names)
    return Sheet(source, shown, list(map(bool, names)), sample, is_long, notes, ends_empty)
