"""The compiled writing of CSV, against repr and the csv module."""

import numpy as np
import pytest

from polysep._tables.table import open_sheet, tabulate
from polysep._tables.writer import CsvWriter

PIECES = [*",;\t \"'=+-@#1.aé\xa0\u0301\u2003\ufeff中", '""', "-1", "1e5", "  "]


def test_numbers_are_written_as_repr_writes_them(rng):
    powers = np.r_[10.0 ** np.arange(-8, 18), 2.0 ** np.arange(-20, 60)]
    spread = rng.normal(size=20_000) * 10 ** rng.uniform(-6, 15, 20_000)
    halfway = (2 * rng.integers(2**40, 2**46, 2000) + 1) / 2.0 ** rng.integers(4, 12, 2000)
    short = [float(f"{value:.{1 + at % 16}g}") for at, value in enumerate(spread)]
    extremes = [0, -0.0, np.inf, np.nan, 5e-324, -2.2250738585072014e-308, np.finfo(float).max]
    neighbours = np.nextafter(powers, [[0], [np.inf]]).ravel()
    values = np.r_[powers, neighbours, spread, halfway, short, extremes]
    assert CsvWriter(".").array_rows(values) == list(map(repr, values.tolist()))
    assert CsvWriter(",").array_rows(np.array([[1.5, -2.5e-7]])) == ["1,5;-2,5e-07"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("delimiter", "mark"), [",.", ";.", ";,", "\t.", " .", " ,"])
def test_long_tables_are_repeated_as_short_ones_are(tmp_path, rng, delimiter, mark, end):
    def cell():
        text = "".join(rng.choice(PIECES, rng.integers(1, 4)))
        needs_quotes = set(text) & {delimiter, '"', "\t"} or not text.strip() or rng.random() < 0.3
        return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text

    rows = [["1", "a", f"-2{mark}50", "b"]] * 700 + [
        ["3", cell(), "+4", cell()] for _ in range(600)
    ]
    path = tmp_path / "table.txt"
    path.write_bytes(end.join(map(delimiter.join, rows)).encode())
    sheet = open_sheet(path, False, None, delimiter, None)
    lines = np.delete(tabulate(sheet, [0, 2], None, None, False).lines, [0, 900])
    assert sheet.has_row_a_line
    quick = CsvWriter(mark).sheet_rows(sheet, lines).tolist()
    sheet.has_row_a_line = False
    assert quick == CsvWriter(mark).sheet_rows(sheet, lines).tolist()
    assert quick[0] == ("1,a,-2.50,b" if mark == "." else "1;a;-2,50;b")
