"""Times polysep beside its peers in one run, and prints each ratio beside its target."""

import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Row:
    group: str
    job: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float
    note: str

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds


ROWS = []
REMARKS = []


def best_time(call, budget):
    """The best of as many runs as fit in the budget, and a result."""
    best, spent = math.inf, 0.0
    while spent < budget:
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds), spent + seconds
    return best, result


def pytest_addoption(parser):
    parser.addoption("--budget", type=float, default=0.5, help="seconds of repeats for each side")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("POLYSEP_DATA"):
        pytest.skip("POLYSEP_DATA is not set")
    return Path(os.environ["POLYSEP_DATA"])


@pytest.fixture
def race(benchmark, request):
    """race(job, ours, peers, target, check): time `ours` and each of the named `peers`.

    check(our result, a peer's result) asserts that our answer is as good, and may return a note.
    """
    budget = request.config.getoption("--budget")

    def run(job, ours, peers, target, check, group=""):
        timings = {name: best_time(call, budget) for name, call in peers.items()}
        time.sleep(0.2)  # the peers' threads keep spinning for a while
        first, answer = best_time(ours, budget / 20)
        repeats = max(1, int(1e-4 / first))
        rounds = max(2, min(200, int(budget / first / repeats)))
        benchmark.pedantic(ours, rounds=rounds, iterations=repeats)
        notes = {name: check(answer, result) for name, (_, result) in timings.items()}
        peer = min(timings, key=lambda name: timings[name][0])
        seconds = benchmark.stats.stats.min
        ROWS.append(Row(group, job, seconds, peer, timings[peer][0], target, notes[peer] or ""))

    return run


@pytest.fixture
def remark():
    """remark(text): print a measurement that is not a race, such as peak memory."""
    return REMARKS.append


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    write("| Job | polysep | Fastest peer | Its time | Ratio | Target | Note |")
    write("|---|---|---|---|---|---|---|")
    groups = defaultdict(list)
    for row in ROWS:
        groups[row.group].append(row.ratio)
        verdict = "" if row.ratio >= row.target else " (missed)"
        write(
            f"| {row.job} | {duration(row.seconds)} | {row.peer} | {duration(row.peer_seconds)} "
            f"| {row.ratio:.1f}x | {row.target:.2g}x{verdict} | {row.note} |"
        )
    for group, ratios in groups.items():
        if group:
            write(f"{group}: geometric mean {math.prod(ratios) ** (1 / len(ratios)):.1f}x")
    for text in REMARKS:
        write(text)
