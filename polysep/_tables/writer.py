"""Writes a table's rows again as CSV, with more columns. Users' text stays text."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace

import numpy as np

from polysep._core.bindings.scan import number_labels
from polysep._core.formats.csv_rows import number_rows, plain_rows
from polysep._tables.cells import is_number
from polysep._tables.records import Body, Text
from polysep._tables.sheet import Sheet

_ROWS_AT_ONCE = 2**12


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # csv would leave a lone \r unquoted
    is_formula = len(cell) > 1 and cell[0] in "=+-@\t" and not is_number(cell)
    return f"'{cell}" if is_formula else cell


def _is_tidy(text: str) -> bool:
    return text.isprintable() and unicodedata.is_normalized("NFC", text)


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
        rows, source = np.full(len(lines), None), sheet.source
        text = source if sheet.has_row_a_line and isinstance(source, Text) else None
        if text:
            rows[:] = self._plain_rows(Body(text, sheet.sample[0].line, in_utf8=True), sheet, lines)
        left = np.flatnonzero(~rows.astype(bool))
        places = dict(zip(lines[left].tolist(), left.tolist(), strict=True))
        for line, cells in text.records_at(places) if text else sheet.rows:
            if line in places:
                rows[places[line]] = self.row(cells[: sheet.width])
        return rows

    def _plain_rows(self, body: Body, sheet: Sheet, lines: np.ndarray) -> list[str | None]:
        """None for a line that needs tidying, quotes or a guard against formulas."""
        marks = (body.source.delimiter + body.source.quote + self.mark + self.delimiter).encode()
        rows = plain_rows(body.raw, body.edges()[lines - body.line], sheet.width, marks)
        return [row if row and (row.isascii() or _is_tidy(row)) else None for row in rows]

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
