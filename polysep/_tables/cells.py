"""What one cell holds: a number, nothing, or text."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable

MARKS = (".", ",")

# "none" and "-" may be the names of classes, so they only stand for a missing number.
_MISSING = frozenset(("", "?", "na", "n/a", "nan", "null", "<na>"))
_NO_NUMBER = frozenset(("none", "-", "–", "—", "--", "."))
_CURRENCIES = "$€£¥"
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")
SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|[A-Z/0]+!)")


def tidy(cell: str) -> str:
    """The cell without its padding, and with accents and spaces spelled one way."""
    cell = cell.strip().strip("\0\x1a\ufeff")  # the last two: DOS's end of file, a repeated mark
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ")


def loosely(cell: str) -> str:
    """A key under which spellings of the same word are equal."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING or SPREADSHEET_ERROR.fullmatch(cell) is not None


def lacks_number(cell: str) -> bool:
    return is_missing(cell) or cell.lower() in _NO_NUMBER


@functools.cache
def _number_pattern(mark: str) -> re.Pattern[str]:
    point, groups = re.escape(mark), "[,' ’]" if mark == "." else "[.' ’]"
    return re.compile(
        rf"(?P<sign>[-+]?)(?:[{_CURRENCIES}] ?)?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:{groups}\d{{3}})+|\d*)(?:{point}(?P<fraction>\d*))?"
        rf"(?:[eE](?P<exponent>[-+]?\d{{1,4}}))? ?(?P<unit>[%{_CURRENCIES}]?)",
        re.ASCII,
    )


def to_number(cell: str, mark: str) -> float | None:
    """The finite number that a cell spells with this decimal mark, if any. 85% is 0.85."""
    if not cell.isascii():
        cell = cell.replace("−", "-")
        if not any(unicodedata.category(character) == "No" for character in cell):  # as in 10²
            cell = unicodedata.normalize("NFKC", cell)
    found = _number_pattern(mark).fullmatch(cell)
    if found is None or not (found["whole"] or found["fraction"]):
        return None
    whole = found["whole"] if found["whole"].isdigit() else re.sub(r"\D", "", found["whole"])
    exponent = int(found["exponent"] or 0) - 2 * (found["unit"] == "%")
    number = float(f"{found['sign']}{whole}.{found['fraction'] or 0}e{exponent}")
    return number if math.isfinite(number) else None


def is_number(cell: str) -> bool:
    if _PLAIN_NUMBER.fullmatch(cell):
        return True
    return any(to_number(cell, mark) is not None for mark in MARKS)


def is_text(cell: str) -> bool:
    return not is_number(cell) and not lacks_number(cell)


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that is a number under one mark only."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in MARKS if to_number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None
