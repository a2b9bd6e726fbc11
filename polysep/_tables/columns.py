"""Picks the feature columns and the label by name, number or rule."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from polysep._tables.cells import is_number, is_text, tidy
from polysep._tables.sheet import Sheet, counts_rows

type Columns = str | int | Sequence[str | int]

# Each comparison, and the sign of its opposite.
COMPARISONS = {
    ">=": (operator.ge, "<"),
    "<=": (operator.le, ">"),
    "==": (operator.eq, "!="),
    "!=": (operator.ne, "=="),
    ">": (operator.gt, "<="),
    "<": (operator.lt, ">="),
}


@dataclass(frozen=True)
class Label:
    """A column, which a comparison such as `>= 10` may turn into ones and zeros."""

    column: int
    name: str
    comparison: str = ""
    value: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.comparison} {self.value}".strip()

    def class_names(self) -> list[str]:
        """What 0 and 1 stand for, if the label is a comparison."""
        if not self.comparison:
            return []
        return [f"{self.name} {COMPARISONS[self.comparison][1]} {self.value}", str(self)]


def find_column(sheet: Sheet, wanted: str | int) -> int:
    found = sheet.columns_named(wanted) if isinstance(wanted, str) else []
    if len(found) > 1:
        numbers = " and ".join(str(at + 1) for at in found)
        raise ValueError(f"columns {numbers} are all named {wanted!r}; choose one by its number")
    if found:
        return found[0]
    if not re.fullmatch(r"\s*-?\d{1,18}\s*", str(wanted)):
        if not any(sheet.named):
            raise ValueError(f"no column is named {wanted!r}: there is no header, so use numbers")
        from difflib import get_close_matches

        close = "".join(f" (but {n!r} is)" for n in get_close_matches(str(wanted), sheet.names, 1))
        raise ValueError(
            f"no column is named {wanted!r}{close}; there are {', '.join(sheet.names[:100])}"
        )
    number = int(wanted)
    if not 1 <= abs(number) <= sheet.width:
        raise ValueError(f"there is no column {number}: they are numbered 1 to {sheet.width}")
    return number - 1 if number > 0 else sheet.width + number


def find_label(sheet: Sheet, wanted: str | int | None) -> Label:
    comparison = value = ""
    if isinstance(wanted, str) and not sheet.columns_named(wanted):
        spelled = wanted.replace("≥", ">=").replace("≤", "<=")
        if rule := re.fullmatch(r"(.+?)\s*([<>=!]=|[<>=])\s*([^<>=]+)", spelled):
            wanted, comparison, value = rule[1], rule[2].replace("==", "="), tidy(rule[3])
            comparison = "==" if comparison == "=" else comparison
            if comparison not in ("==", "!=") and not is_number(value):
                raise ValueError(f"the label's threshold {value!r} is not a number")
    column = find_column(sheet, -1 if wanted is None else wanted)
    if wanted is None and sheet.ends_empty:
        sheet.notes.append(f"the last column is empty, so the label is column {column + 1}")
    return Label(column, sheet.names[column], comparison, value)


def find_features(sheet: Sheet, wanted: Columns | None, label: Label | None) -> list[int]:
    if wanted is None:
        return _numeric_columns(sheet, label)
    if isinstance(wanted, str):
        wanted = [wanted] if sheet.columns_named(wanted) else wanted.split(",")
    elif isinstance(wanted, int):
        wanted = [wanted]
    columns = [column for each in wanted for column in _expand(sheet, each)]
    if not columns:
        raise ValueError("no feature was chosen")
    seen = set()
    for column in columns:
        if label and column == label.column:
            raise ValueError(
                f"{sheet.describe(column)} is both a feature and the label; "
                "choose another label with --label"
            )
        if column in seen:
            raise ValueError(f"{sheet.describe(column)} is chosen twice")
        seen.add(column)
    return columns


def _expand(sheet: Sheet, wanted: str | int) -> Sequence[int]:
    """One column, or a range of numbers such as 2-5."""
    span = re.fullmatch(r"\s*(\d+)-(\d+)\s*", str(wanted))
    if span is None or sheet.columns_named(str(wanted)):
        return [find_column(sheet, wanted)]
    first, last = (find_column(sheet, int(number)) for number in span.groups())
    if first > last:
        raise ValueError(f"the range of columns {wanted} runs backwards")
    return range(first, last + 1)


def _numeric_columns(sheet: Sheet, label: Label | None) -> list[int]:
    """Every column but the label that holds numbers. The notes name the others."""
    columns = []
    left_out: dict[str, list[str]] = {}
    for column in range(sheet.width):
        if label and column == label.column:
            continue
        if not (reason := _why_not_a_feature(sheet, column)):
            columns.append(column)
        elif sheet.named[column] or reason != "empty columns":
            left_out.setdefault(reason, []).append(sheet.names[column])
    sheet.notes += [f"left out {reason}: {', '.join(names)}" for reason, names in left_out.items()]
    if not columns:
        raise ValueError(f"no column of numbers is left for a feature among {sheet.names}")
    return columns


def _why_not_a_feature(sheet: Sheet, column: int) -> str:
    cells = list(sheet.sampled(column))
    if any(map(is_number, cells)):
        is_index = column == 0 and any(sheet.named) and not sheet.named[0] and counts_rows(cells)
        return "row numbers" if is_index else ""
    if texts := list(filter(is_text, cells)):
        # Measurements with a unit, such as "12 kg", are refused as numbers rather than passed over.
        has_unit = all(re.fullmatch(r"[-+]?\d[\d.,]* \D{1,12}", text) for text in texts)
        return "" if has_unit else "columns of text"
    later = (cell for _, cells in sheet.rows for cell in cells[column : column + 1])
    return "" if any(map(is_number, later)) else "empty columns"
