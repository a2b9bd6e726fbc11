"""Reads the DATA argument, which is a table or a LIBSVM file."""

import argparse
import os
import re
from typing import Any

from polysep._checks import dense
from polysep._cli.output import tell
from polysep._tables.columns import find_features, find_label
from polysep._tables.sheet import Sheet, list_lines
from polysep._tables.table import Table, naming, open_sheet, tabulate, whole_if_possible

COMPRESSED = (b"\x1f\x8b", b"BZh")  # only LIBSVM's files may be
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_TABLE_OPTIONS = ("features", "label", "header", "names", "delimiter", "decimal", "sheet")
_LIBSVM_ROW = r"[-+.\w]+[ \t]+(qid|\d+):[^\s:,;]+([ \t]+\d+:|[ \t]*(#|$))"


def add_data_arguments(parser: argparse.ArgumentParser, features: str, label: str) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, text, ARFF, xlsx or LIBSVM file")
    add = parser.add_argument_group("reading DATA").add_argument
    add("--features", metavar="A,B", help=f"columns, by name or by number from 1 ({features})")
    add("--label", metavar="C", help=f'a column, or a rule such as "G3>=10" ({label})')
    add("--drop-missing", action="store_true", help="skip rows with a missing or non-numeric cell")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--names", metavar="A,B,C", help="names for all the columns, in place of a header")
    add("--delimiter", metavar="CHAR", help="one character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--sheet", metavar="NAME", help="the sheet of an xlsx workbook")
    add("--format", choices=["table", "libsvm"], help="needed only for LIBSVM data from a pipe")


def is_libsvm(args: argparse.Namespace) -> bool:
    if args.format or not os.path.isfile(args.data):  # a look into a pipe would use it up
        return bool(args.format == "libsvm")
    with open(args.data, "rb") as file:
        head = file.read(2**16)
    if head.startswith(COMPRESSED):
        return True
    lines = map(str.strip, head.decode("ascii", "ignore").replace("\0", "").splitlines())
    rows = (line for line in lines if not re.fullmatch(r"[-+.\d]*\s*(#.*)?", line))
    return re.match(_LIBSVM_ROW, next(rows, "")) is not None


def read_sheet(args: argparse.Namespace) -> Sheet:
    delimiter = _DELIMITERS.get(args.delimiter, args.delimiter)
    names = None if args.names is None else args.names.split(",")
    return open_sheet(args.data, args.header, names, delimiter, args.sheet)


def read_libsvm_table(
    args: argparse.Namespace, first_index: int | None = None, least_columns: int = 0
) -> tuple[Table, int]:
    """A LIBSVM file as a table without names, and the index of its first feature."""
    from polysep._formats.libsvm_data import read_entries

    for option in _TABLE_OPTIONS:
        if getattr(args, option) is not None:
            raise ValueError(f"--{option} is for tables, and {args.data} is a LIBSVM file")
    entries = read_entries(args.data, None, "auto" if first_index is None else first_index == 0)
    table = Table(entries.table(least_columns), whole_if_possible(entries.leading), [], "label")
    return table, entries.first_index


def tell_notes(table: Table) -> None:
    for note in table.notes:
        tell("note", note)
    if count := len(table.dropped):
        rows = "1 row" if count == 1 else f"{count} rows"
        tell(
            "note",
            f"dropped {rows} with a missing or non-numeric cell: {list_lines(table.dropped)}",
        )


def read_training_data(args: argparse.Namespace, labelled: bool) -> tuple[Table, dict[str, Any]]:
    """The data, and what `predict` must remember about their columns."""
    memo: dict[str, Any] = {}
    if is_libsvm(args):
        table, memo["first_index"] = read_libsvm_table(args)
    else:
        with naming(args.data):
            sheet = read_sheet(args)
            label = find_label(sheet, args.label) if labelled or args.label else None
            features = find_features(sheet, args.features, label)
            table = tabulate(sheet, features, label, args.decimal, args.drop_missing)
        memo["columns"] = [column + 1 for column in features]
        memo["width"] = sheet.width
        memo["named"] = all(sheet.named[column] for column in features)
        memo["percentages"] = [column in sheet.percentages for column in features]
        if label:
            memo["label"] = {
                "column": label.column + 1,
                "name": label.name,
                "comparison": label.comparison,
                "value": label.value,
            }
    tell_notes(table)
    return table, memo


def column_ranges(X: Any) -> list[list[float]]:
    """Each column's least value, then each column's greatest."""
    ends = X.min(axis=0), X.max(axis=0)
    return [dense(end).ravel().tolist() for end in ends]
