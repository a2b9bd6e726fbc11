"""Reads the rows of an xlsx file."""

import io
import warnings
from collections.abc import Iterator

from polysep._tables.cells import is_number, tidy
from polysep._tables.records import Record, Source, first_rows


class Workbook(Source):
    """One sheet of an xlsx file: the one named, or the first that holds a column of numbers."""

    def __init__(self, content: bytes, sheet: str | None) -> None:
        super().__init__()
        sheets = _read_sheets(content)
        if sheet is None:
            tables = [name for name, rows in sheets.items() if _rows_with_numbers(rows) > 1]
            sheet = (tables or list(sheets))[0]
            if len(tables) > 1:
                others = ", ".join(map(repr, tables[1:]))
                self.notes.append(f"read the sheet {sheet!r}, not {others}; choose with --sheet")
        if sheet not in sheets:
            raise ValueError(f"no sheet is named {sheet!r}; there are {', '.join(sheets)}")
        self.rows = sheets[sheet]

    def records(self) -> Iterator[Record]:
        width = max((len(row.cells) for row in self.rows), default=0)
        return (Record(line, cells + [""] * (width - len(cells))) for line, cells in self.rows)


def _read_sheets(content: bytes) -> dict[str, list[Record]]:
    try:
        import openpyxl
    except ImportError:
        raise ImportError('reading xlsx needs openpyxl: pip install "polysep[xlsx]"') from None
    sheets = {}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it skips
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers declare too few rows
                rows = (
                    [tidy("" if value is None else str(value)) for value in row]
                    for row in sheet.iter_rows(values_only=True)
                )
                sheets[sheet.title] = [Record(*row) for row in enumerate(rows, 1) if any(row[1])]
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(f"this is not a readable xlsx workbook ({error})") from error
    return sheets


def _rows_with_numbers(records: list[Record]) -> int:
    return sum(any(map(is_number, cells)) for _, cells in first_rows(iter(records)))
