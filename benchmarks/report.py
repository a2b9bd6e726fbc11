"""Writes the latest result of every benchmark into docs/benchmarks.md, with a chart."""

import json
import math
import platform
import statistics
from collections import defaultdict
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build/benchmarks.json"
PAGE = ROOT / "docs/benchmarks.md"
MARK = "<!-- benchmarks/report.py writes everything below. -->"
TITLES = {
    "test_rbf": "RBF fits and predictions",
    "test_polynomial": "Polynomial boundaries",
    "test_linear": "Linear and polynomial kernels",
    "test_sparse": "Sparse linear fits",
    "test_estimators": "Other formulations, probabilities and tuning",
    "test_gram": "Kernel matrices",
    "test_osqp": "OSQP",
    "test_formats": "Files",
    "test_command_line": "Command line",
    "test_embedding": "Embedding",
    "test_dask": "Dask",
    "test_sweep": "Sweep: support vector machines",
    "test_sweep_curves": "Sweep: polynomial boundaries and regression",
    "test_sweep_interfaces": "Sweep: model files, command line and C API",
}
PACKAGES = "numpy scipy scikit-learn scikit-learn-intelex libsvm-official numba osqp pandas dask"
SHOWN = 15  # a longer sweep is given by group, and by its slowest cells


def remember(tests, cpu):
    known = json.loads(RESULTS.read_text())["tests"] if RESULTS.exists() else {}
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({"cpu": cpu, "tests": known | tests}))


def ratio(row):
    return row["peer_seconds"] / row["seconds"]


def duration(seconds):
    unit, size = next(u for u in (("s", 1), ("ms", 1e-3), ("µs", 0)) if seconds >= u[1])
    return f"{float(f'{seconds / (size or 1e-6):.3g}'):g} {unit}"


def table(rows):
    yield "| Job | polysep | Fastest peer | Ratio | Target | Peak MB, ours / peer's | Note |"
    yield "|---|--:|--:|--:|--:|--:|---|"
    for row in rows:
        over = "" if row["peer_finished"] else "over "
        missed = "" if ratio(row) >= row["target"] else ", **missed**"
        sizes = row["megabytes"], row["peer_megabytes"]
        memory = " / ".join("–" if size is None else f"{size:.0f}" for size in sizes)
        yield (
            f"| {row['job']} | {duration(row['seconds'])} "
            f"| {row['peer']}, {over}{duration(row['peer_seconds'])} | {over}{times(ratio(row))} "
            f"| {row['target']:.2g}x{missed} | {memory} | {row['note']} |"
        )


def groups_of(rows, finished=True):
    groups = defaultdict(list)
    for row in rows:
        if row["group"] and row["peer_finished"] == finished:
            groups[row["group"]].append(ratio(row))
    return groups


def times(value):
    return f"{value:.{2 if value < 1 else 1}f}x"


def section(tests, most=math.inf):
    rows = shown = [row for test in tests for row in test["rows"]]
    if len(rows) > most:
        yield f"Of {len(rows):,} cells, the {most} lowest and any other miss; then every group.\n"
        ranked = enumerate(sorted(rows, key=ratio))
        shown = [row for rank, row in ranked if rank < most or ratio(row) < row["target"]]
    if rows:
        yield from table(shown)
        yield ""
    for group, ratios in groups_of(rows).items():
        yield (
            f"- {group}: geometric mean {times(statistics.geometric_mean(ratios))}, "
            f"from {times(min(ratios))} to {times(max(ratios))}"
        )
    for group, ratios in groups_of(rows, finished=False).items():
        yield f"- {group}, {len(ratios)} with every peer stopped: over {times(min(ratios))}"
    yield from (f"- {text}" for test in tests for text in test["remarks"])


def machine(cpu):
    import cpuinfo  # comes with pytest-benchmark

    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    versions = ", ".join(f"{p} {installed[p]}" for p in PACKAGES.split() if p in installed)
    chip = cpuinfo.get_cpu_info()
    return (
        f"{chip['brand_raw']} (family {chip.get('family')}), {cpu['threads']} threads, "
        f"{cpu['isa']} kernels; {platform.system()}, Python {platform.python_version()}; "
        f"{versions}."
    )


def draw(groups, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1 + 0.32 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for line, ratios in enumerate(groups.values()):
        axes.plot(ratios, [line] * len(ratios), "o", color="#0072B2", alpha=0.45, markersize=5)
        axes.plot(statistics.geometric_mean(ratios), line, "|", color="black", markersize=14)
    axes.axvline(1, color="#D55E00", linewidth=1)
    axes.set(xscale="log", yticks=range(len(groups)), yticklabels=groups)
    axes.set_xlabel("Times as fast as the fastest peer (a dot for each job; | geometric mean)")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x", alpha=0.3)
    axes.invert_yaxis()
    figure.savefig(path, dpi=100)


def main():
    results = json.loads(RESULTS.read_text())
    by_file = {name: [] for name in TITLES}
    for test, found in results["tests"].items():
        by_file[Path(test.partition("::")[0]).stem].append(found)
    lines = [MARK, "", "## Results", "", machine(results["cpu"]), ""]
    lines += ["![Speed ratios by kind of job](images/speed.png)", ""]
    for name, tests in by_file.items():
        if tests:
            most = SHOWN if name.startswith("test_sweep") else math.inf
            lines += [f"### {TITLES[name]}", "", *section(tests, most), ""]
    PAGE.write_text(PAGE.read_text("utf-8").partition(MARK)[0] + "\n".join(lines), "utf-8")
    rows = [row for tests in by_file.values() for test in tests for row in test["rows"]]
    polynomial = [ratio(row) for test in by_file["test_polynomial"] for row in test["rows"]]
    groups = ({TITLES["test_polynomial"]: polynomial} if polynomial else {}) | groups_of(rows)
    draw(groups, ROOT / "docs/images/speed.png")


if __name__ == "__main__":
    main()
