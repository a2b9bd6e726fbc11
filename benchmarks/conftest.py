"""Times polysep beside its peers in one run, and prints each ratio beside its target."""

import os
from collections import defaultdict
from pathlib import Path

import pytest
import report
from timing import best_run, capped_run

import polysep

LEAST_PATIENCE = 1.5  # seconds
ROWS = defaultdict(list)  # by test
REMARKS = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--budget", type=float, default=0.3, help="seconds of repeats for each side")


def pytest_configure(config):
    config.addinivalue_line("markers", "brief: one of very many cells, on a share of the budget")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("POLYSEP_DATA"):
        pytest.skip("POLYSEP_DATA is not set")
    return Path(os.environ["POLYSEP_DATA"])


def time_ours(benchmark, ours, budget):
    timing = best_run(ours, 0)
    if timing.seconds > 3:
        return timing
    estimate = best_run(ours, budget / 20).seconds if timing.seconds < budget else timing.seconds
    repeats = max(1, int(1e-4 / estimate))
    if benchmark.stats is None:  # the fixture serves once in a test
        rounds = max(1, min(200, int(budget / estimate / repeats)))
        benchmark.pedantic(ours, rounds=rounds, iterations=repeats)
        timing.seconds = min(timing.seconds, estimate, benchmark.stats.stats.min)
    else:
        timing.seconds = min(timing.seconds, best_run(ours, budget).seconds)
    return timing


@pytest.fixture
def race(benchmark, request):
    """race(job, ours, peers, target, check): time `ours` and each of the named `peers`.

    check(our result, a peer's result) asserts that our answer is as good, and may return a note.
    `capped` peers run in another process, and are stopped at `patience` times our time, or else
    when they can no longer be the fastest. `variants` are other ways to run ours, for the note.
    Returns our result and the peers' by name.
    """
    budget = request.config.getoption("--budget")
    if request.node.get_closest_marker("brief"):
        budget /= 15

    def run(job, ours, peers, target, check, group="", capped=None, patience=None, variants=None):
        timing = time_ours(benchmark, ours, budget)
        others = {name: best_run(call, budget).seconds for name, call in (variants or {}).items()}
        rivals = {name: best_run(call, budget) for name, call in peers.items()}
        for name, call in (capped or {}).items():
            if patience:
                limit = max(patience * timing.seconds, LEAST_PATIENCE)
            else:
                limit = min(rival.seconds for rival in rivals.values())
            rivals[name] = capped_run(call, limit, max(budget, 0.1))
        results = {name: each.result for name, each in rivals.items() if each.result is not None}
        notes = {name: check(timing.result, result) for name, result in results.items()}
        peer = min(rivals, key=lambda name: rivals[name].seconds)
        best = rivals[peer]
        note = [notes.get(peer)] + [f"{way} {best.seconds / s:.1f}x" for way, s in others.items()]
        ROWS[request.node.nodeid].append(
            {
                "group": group,
                "job": job,
                "seconds": timing.seconds,
                "megabytes": timing.megabytes,
                "peer": peer,
                "peer_seconds": best.seconds,
                "peer_megabytes": best.megabytes,
                "peer_finished": best.finished,
                "target": target,
                "note": "; ".join(filter(None, note)),
            }
        )
        return timing.result, results

    return run


@pytest.fixture
def remark(request):
    """remark(text): print a measurement that is not a race."""
    return REMARKS[request.node.nodeid].append


def findings(test):
    return {"rows": ROWS.get(test, []), "remarks": REMARKS.get(test, [])}


def pytest_runtest_logfinish(nodeid):
    """After each test, so that a run that is cut short keeps what it has measured."""
    if nodeid in ROWS or nodeid in REMARKS:
        report.remember({nodeid: findings(nodeid)}, polysep.cpu_info())


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    for line in report.section([findings(test) for test in ROWS | REMARKS]):
        terminalreporter.write_line(line)
