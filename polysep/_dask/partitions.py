"""Runs a pass over the partitions as one Dask graph."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import dask
import numpy as np

from polysep._checks import check_column
from polysep._dask.inputs import Reader, line_up, whole_rows
from polysep._dask.parcel import Parcel
from polysep._dask.rows import ID_BITS, Rows

_FAN_IN = 8


class Partitions:
    """The data stay a graph: each pass reads or computes them again, unless they were persisted."""

    def __init__(self, X: Any, y: Any, weight: Any, reader: Reader, verbose: bool = False) -> None:
        X = whole_rows(X)
        self._inputs = line_up(X, y, weight)
        self.reader, self.verbose, self.passes = reader, verbose, 0
        self.count, self.columns = len(self._inputs), X.shape[1]
        self.lengths: list[int] = []
        self._checksums: list[int] = []

    def reduce[Result](
        self, task: Callable[[Rows], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        """One pass: ``task`` for each partition's rows that have weight, merged in their order."""
        parcel = Parcel(_Pass(self.reader, task, merge))
        job = dask.delayed(parcel)
        visit, combine = dask.delayed(_visit), dask.delayed(_combine)
        level = [visit(job, number, *inputs) for number, inputs in enumerate(self._inputs)]
        while len(level) > _FAN_IN:
            level = [
                combine(job, *level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)
            ]
        report = _combine(parcel, *dask.compute(*level))  # here, to spare one worker the whole
        self.passes += 1
        if self.verbose:
            print(f"[polysep] pass {self.passes} over {self.count} partitions", flush=True)
        if report.error:
            raise report.error
        self._check_unchanged(report)
        if not report.results:
            cause = "every sample_weight is zero" if any(self.lengths) else "X has 0 sample(s)"
            raise ValueError(f"{cause}, so no row is left")
        return report.results[0].content

    def _check_unchanged(self, report: _Report) -> None:
        if self._checksums and self._checksums != report.checksums:
            number = np.flatnonzero(np.not_equal(self._checksums, report.checksums))[0]
            raise ValueError(
                f"Partition {number} changed between two passes. A fit needs the same rows in "
                "the same order each time: seed what generates them, or persist() or store them."
            )
        self.lengths, self._checksums = report.lengths, report.checksums

    def row_numbers(self, ids: np.ndarray) -> np.ndarray:
        """The places in the whole of X."""
        starts = np.cumsum([0, *self.lengths])
        return starts[ids >> ID_BITS] + (ids & ((1 << ID_BITS) - 1))


@contextlib.contextmanager
def naming_partition(number: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In partition {number}, counting rows from its start: {error}") from None


class _Pass(NamedTuple):
    reader: Reader
    task: Callable[[Rows], Any]
    merge: Callable[[list[Any]], Any]


class _Report(NamedTuple):
    lengths: list[int]
    checksums: list[int]
    results: list[Parcel]  # one, or none if no row has weight
    error: Exception | None = None  # as a value, so that the first partition's is the one raised


def _visit(job: Parcel, number: int, X: Any, y: Any, weight: Any) -> _Report:
    reader, task, _ = job.content
    if not X.shape[0] and not len(y):
        return _Report([0], [0], [])
    try:
        with naming_partition(number):
            if not X.shape[0]:
                check_column(y, 0)  # raises: there are labels but no rows
            rows, checksum = reader.read(number, X, y, weight)
            return _Report([X.shape[0]], [checksum], [Parcel(task(rows))] if len(rows.ids) else [])
    except (ValueError, TypeError) as error:
        return _Report([], [], [], error)


def _combine(job: Parcel, *reports: _Report) -> _Report:
    for report in reports:
        if report.error:
            return report
    results = [result for report in reports for result in report.results]
    if len(results) > 1:
        results = [Parcel(job.content.merge([result.content for result in results]))]
    lengths = [length for report in reports for length in report.lengths]
    checksums = [checksum for report in reports for checksum in report.checksums]
    return _Report(lengths, checksums, results)
