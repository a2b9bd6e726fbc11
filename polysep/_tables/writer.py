"""Writes a table's rows again as CSV, with more columns. Users' text stays text."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats.csv_rows import number_rows, plain_rows
from polysep._tables.cells import is_number
from polysep._tables.records import Record
from polysep._tables.sheet import Sheet

_ROWS_AT_ONCE = 2**12


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # csv would leave a lone \r unquoted
    is_formula = len(cell) > 1 and cell[0] in "=+-@\t" and not is_number(cell)
    return f"'{cell}" if is_formula else cell


class CsvWriter:
    """Decimal commas go with semicolons. A row is a text without its line end."""

    def __init__(self, mark: str) -> None:
        self.mark, self.delimiter = mark, ";" if mark == "," else ","
        self._csv = csv.writer(SimpleNamespace(write=str), delimiter=self.delimiter)

    def row(self, cells: Iterable[str]) -> str:
        # One more cell keeps a lone empty one from being quoted.
        return self._csv.writerow([*map(_as_text, cells), ""]).removesuffix(f"{self.delimiter}\r\n")

    def array_rows(self, values: np.ndarray) -> list[str]:
        """For a table of floats, or a column of any type."""
        if values.dtype.kind == "f":
            numbers = np.asarray(values, np.float64).reshape(len(values), -1)
            return number_rows(numbers, (self.delimiter + self.mark).encode())
        codes, firsts = number_labels(values)
        texts = [self.row([str(value)]) for value in values[firsts].tolist()]
        return np.array(texts, object).take(codes).tolist()

    def sheet_rows(self, sheet: Sheet, lines: np.ndarray) -> np.ndarray:
        """The sheet's rows that start on these lines."""
        rows, body = np.full(len(lines), None), sheet.body
        if body:
            marks = (
                body.source.delimiter + body.source.quote + self.mark + self.delimiter
            ).encode()
            rows[:] = plain_rows(body.raw, body.edges()[lines - body.line], sheet.width, marks)
        left = np.flatnonzero(~rows.astype(bool))
        places = dict(zip(lines[left].tolist(), left.tolist(), strict=True))
        for line, cells in _records_at(sheet, places):
            rows[places[line]] = self.row(cells[: sheet.width])
        return rows

    def blocks(
        self, header: Sequence[str], rows: np.ndarray | None, columns: Sequence[np.ndarray]
    ) -> Iterator[str]:
        """The file's text: each of ``rows``, if any, and then the cells of ``columns``."""
        yield self.row(header) + "\n"
        for first in range(0, len(columns[0]), _ROWS_AT_ONCE):
            block = slice(first, first + _ROWS_AT_ONCE)
            parts = [] if rows is None else [rows[block].tolist()]
            parts += [self.array_rows(column[block]) for column in columns]
            yield "\n".join(map(self.delimiter.join, zip(*parts, strict=True))) + "\n"


def _records_at(sheet: Sheet, lines: dict[int, Any]) -> Iterable[Record]:
    if not lines:
        return ()
    if not sheet.body:
        return (record for record in sheet.rows if record.line in lines)
    source = sheet.body.source
    return source.records_in(
        line for line in enumerate(source.contents.lines(), 1) if line[0] in lines
    )
