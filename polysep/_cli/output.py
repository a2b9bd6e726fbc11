"""Where the commands' words and files go."""

import contextlib
import json
import math
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from polysep._atomic import replacing
from polysep._text import printable

_PICTURE_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp", "eps", "tif", "tiff")


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line).rstrip())


def tell(kind: str, message: str) -> None:
    """Write a note, a warning or an error to stderr."""
    print(f"polysep: {kind}:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def say_json(facts: dict[str, Any]) -> None:
    print(json.dumps(_plain(facts), allow_nan=False))


def _plain(value: Any) -> Any:
    """Lists for arrays, and text for the infinities that JSON lacks."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _same_file(first: str, second: str) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_outputs(inputs: Sequence[str], outputs: Sequence[str | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would destroy a file."""
    paths = [path for path in outputs if path is not None]
    for at, path in enumerate(paths):
        if any(_same_file(path, other) for other in inputs):
            raise ValueError(f"{path} is an input and would be overwritten; choose another name")
        if any(_same_file(path, other) for other in paths[:at]):
            raise ValueError(f"{path} is named for two outputs; choose another name for one")
        if not path or os.path.isdir(path):
            raise ValueError(f"{path!r} is not a file's name, so nothing can be written to it")
        if not os.path.isdir(folder := os.path.dirname(path) or "."):
            raise ValueError(f"cannot write {path}: there is no folder {folder}")


def _picture_format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower() or "png"


def check_pictures(*paths: str | None) -> None:
    for path in filter(None, paths):
        if _picture_format(path) not in _PICTURE_FORMATS:
            raise ValueError(f"{path}: a picture's name ends in .{', .'.join(_PICTURE_FORMATS)}")
        import polysep._plots  # noqa: F401  (it says what to install if matplotlib is missing)


@contextlib.contextmanager
def picture(path: str) -> Iterator[Any]:
    """Axes to draw on, which are then saved. No window or display is involved."""
    from matplotlib.figure import Figure

    from polysep._plots.style import FIGURE

    figure = Figure(**FIGURE)
    yield figure.subplots()
    with replacing(path) as file:
        figure.savefig(file, format=_picture_format(path), dpi=130)


@contextlib.contextmanager
def progress_bar(shown: bool | None) -> Iterator[Any]:
    """A function of (done, total) that draws a bar on stderr; by default only on a terminal."""
    shown = sys.stderr.isatty() if shown is None else shown
    drawn = ""

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        bar = f"\r[{'#' * (30 * done // total):<30}] {100 * done // total:3}%"
        if shown and bar != drawn:
            print(drawn := bar, end="", file=sys.stderr, flush=True)

    try:
        draw(0, 1)
        yield draw
        draw(1, 1)
    finally:
        if shown:
            print(file=sys.stderr)
