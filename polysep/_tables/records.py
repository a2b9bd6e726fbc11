"""Splits delimited text and ARFF files into numbered rows of cells."""

import codecs
import csv
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from polysep._tables.cells import SPREADSHEET_ERROR, is_number, tidy
from polysep._tables.contents import Contents

_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ARFF_START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\b", re.IGNORECASE)
_ARFF_NAME = r"""(?i)\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))"""


class Record(NamedTuple):
    line: int
    cells: list[str]


def first_rows(records: Iterator[Record]) -> Iterator[Record]:
    """The rows by which a table's layout is judged: fewer, where they are very wide."""
    cells = 0
    for count, record in enumerate(itertools.islice(records, _SAMPLE_ROWS), 1):
        yield record
        cells += len(record.cells)
        if cells > _SAMPLE_CELLS and count >= 10:
            return


class Source:
    """A file's rows that are neither empty nor comments."""

    delimiter = ""
    names: list[str] | None = None  # where the format declares them

    def __init__(self) -> None:
        self.comments: dict[int, str] = {}  # those passed so far, by line
        self.notes: list[str] = []

    def records(self) -> Iterator[Record]:
        raise NotImplementedError


class Text(Source):
    """Delimited text. A delimiter of " " stands for any run of spaces and tabs."""

    def __init__(self, contents: Contents, delimiter: str) -> None:
        super().__init__()
        self.contents, self.delimiter = contents, delimiter
        self.quote, self.comment = '"', ("#", "```")
        self.skipped_lines = 0

    def split(self, lines: Iterator[str]) -> Iterator[list[str]]:
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=True,
        )

    def records(self) -> Iterator[Record]:
        lines = enumerate(self.contents.lines(), 1)
        return self.records_in(itertools.islice(lines, self.skipped_lines, None))

    def records_at(self, numbers: Collection[int]) -> Iterator[Record]:
        """For lines that each hold a whole row."""
        lines = itertools.islice(enumerate(self.contents.lines(), 1), max(numbers, default=0))
        return self.records_in(line for line in lines if line[0] in numbers)

    def records_in(self, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
        start = 0  # of the record being read: inside its quotes, a line is never a comment

        def uncommented() -> Iterator[str]:
            nonlocal start
            for number, line in lines:
                bare = line.lstrip()
                if start or not bare.startswith(self.comment) or SPREADSHEET_ERROR.match(bare):
                    start = start or number
                    yield line
                else:
                    self.comments[number] = bare

        try:
            for cells in self.split(uncommented()):
                cells = list(map(tidy, cells))
                if any(cells):
                    yield Record(start, cells)
                start = 0
        except csv.Error as error:
            fault = "a stray or unclosed quote, or an endless cell"
            raise ValueError(f"line {start} has {fault} ({error})") from None


class Body:
    """A text's bytes from a numbered line on, for compiled code."""

    def __init__(self, source: Text, line: int, in_utf8: bool) -> None:
        raw = source.contents.raw
        if b"\0" in raw[:64] or (in_utf8 and not raw.isascii()):  # UTF-16 has two bytes a digit
            raw = source.contents.whole.encode()
        start = len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0
        first = next(itertools.islice(_LINE.finditer(raw, start), line - 1, None))
        self.source, self.raw, self.line, self.start = source, raw, line, first.start()
        self.line_end = "\r" if first[0].endswith(b"\r") else "\n"

    def edges(self) -> np.ndarray:
        """Where each line starts, and where the last one ends."""
        ends = np.flatnonzero(np.frombuffer(self.raw, np.uint8)[self.start :] == ord(self.line_end))
        return np.r_[self.start, ends + self.start + 1, len(self.raw)]


class Arff(Text):
    def __init__(self, contents: Contents) -> None:
        super().__init__(contents, ",")
        self.comment = ("%", "@")
        self.names = []
        for line in self.contents.lines():
            self.skipped_lines += 1
            if line.strip().lower().startswith("@data"):
                break
            if found := re.match(_ARFF_NAME, line):
                self.names.append("".join(found.groups("")))
        if re.search(r"(?m)(^|,) *'", contents.head):
            self.quote = "'"


def _split_quality(contents: Contents, delimiter: str) -> tuple[int, float]:
    """How many of the first rows split alike and hold a number, and the share of numbers there."""
    rows = []
    try:
        for _, cells in first_rows(Text(contents, delimiter).records()):
            if len(cells) > 1 and any(map(is_number, cells)):
                rows.append(cells)
    except ValueError:
        pass  # the rows before a bad quote still count
    if not rows:
        return 0, 0.0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    numbers = sum(is_number(cell) for cells in rows if len(cells) == width for cell in cells)
    return count, numbers / (count * width)


def _find_delimiter(contents: Contents) -> str:
    head = contents.head
    quality = {each: _split_quality(contents, each) for each in "\t;|, " if each in head}
    most = max((count for count, _ in quality.values()), default=0)
    viable = [each for each, (count, _) in quality.items() if count > 0.6 * most]
    if not viable:
        return next((each for each in "\t;" if each in head), ",")
    if viable[0] == "\t" and " " in viable:  # tabs that only line the columns up
        is_more_even, has_padding = (
            quality[" "][0] > quality["\t"][0],
            " \t" in head or "\t " in head,
        )
        if is_more_even or (has_padding and quality[" "] > quality["\t"]):
            return " "
    # Commas and spaces also occur within cells, so they come last, and compete on merit.
    return viable[0] if viable[0] in "\t;|" else max(viable, key=lambda each: quality[each][1])


def open_text(content: bytes, delimiter: str | None) -> Text:
    contents = Contents(content)
    if _ARFF_START.match(contents.head):
        return Arff(contents)
    declared = re.match(r'"?sep=(.)"?[\r\n]', contents.head)  # a first line meant for Excel
    source = Text(contents, delimiter or (declared[1] if declared else _find_delimiter(contents)))
    source.skipped_lines = 1 if declared else 0
    return source
