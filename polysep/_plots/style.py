"""What all pictures share: colours, markers, the legend, and text that stays text."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from polysep._plots.scene import Scene
from polysep._text import printable

FIGURE: dict[str, Any] = {"figsize": (7.2, 5.4), "layout": "constrained"}
# Okabe and Ito's palette for colour-blind readers. Each class also has a shape of its own.
COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#777777")
MARKERS = "o^sDvP*<>"
INK = "#222222"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_TEXT = 90


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


@contextlib.contextmanager
def canvas(ax: Any) -> Iterator[Any]:
    """The axes, or new ones. On leaving, they get a legend and their words are made literal."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(**FIGURE).subplots()
    yield ax
    ax.spines[["top", "right"]].set_visible(False)
    texts = [ax.title, ax.xaxis.label, ax.yaxis.label]
    if legend := _add_legend(ax):
        texts += [legend.get_title(), *legend.get_texts()]
    for text in texts:
        text.set(text=literal(text.get_text()), **LITERAL)


def literal(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _add_legend(ax: Any) -> Any:
    handles, labels = ax.get_legend_handles_labels()
    if not 1 < len(handles) <= 32:
        return None
    options = {"fontsize": "small", "columnspacing": 1.2, "handletextpad": 0.5}
    if ax.figure.get_layout_engine() is None:  # nothing would make room for it outside
        legend = ax.legend(handles, labels, **options)
    else:
        lines = -(-sum(len(label) + 7 for label in labels) // 100)
        columns = -(-len(labels) // lines)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12), "frameon": False}
        legend = ax.legend(handles, labels, ncols=columns, **place, **options)
    for handle in legend.legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set(sizes=[36], alpha=1)
    return legend


def point_style(count: int) -> dict[str, Any]:
    """Smaller and fainter marks in a crowd."""
    size = float(np.clip(500 / np.sqrt(count), 5, 36))
    return {"s": size, "alpha": 0.9 if count < 1000 else 0.5, "rasterized": count > 2000}


def draw_classes(ax: Any, scene: Scene, across: np.ndarray, up: np.ndarray) -> None:
    """The sampled rows by class, with a cross on each mistake."""
    truth, across, up = scene.y[scene.shown], across[scene.shown], up[scene.shown]
    style = point_style(len(truth))
    for at, (label, marker) in enumerate(zip(scene.classes, itertools.cycle(MARKERS))):
        name = scene.class_names[at]
        if name == str(label) and scene.label_name and len(scene.classes) <= 3:
            name = f"{scene.label_name} = {name}"
        rows = truth == label
        name = f" {name}" if name.startswith("_") or not name else name  # or the legend drops it
        looks = {"marker": marker, "color": colour(at), "linewidths": 0, "zorder": 3}
        ax.scatter(across[rows], up[rows], label=name, **looks, **style)
    if (wrong := truth != scene.predicted[scene.shown]).any():
        width = 1.0 if len(truth) < 1000 else 0.4
        style["s"] *= 2
        looks = {"marker": "x", "color": INK, "linewidths": width, "zorder": 4}
        ax.scatter(across[wrong], up[wrong], label="mistake", **looks, **style)


def draw_support(ax: Any, scene: Scene, across: np.ndarray, up: np.ndarray) -> None:
    style = point_style(len(scene.shown))
    style["s"] *= 3.6
    step = round(len(scene.y) / len(scene.shown))
    looks = {"facecolors": "none", "edgecolors": INK, "zorder": 2.5}
    width = 0.7 if len(scene.shown) < 1000 else 0.25
    ax.scatter(
        across[::step], up[::step], label="support vector", linewidths=width, **looks, **style
    )


def padded(values: np.ndarray) -> tuple[float, float]:
    """The range of the values, with some room on each side."""
    low, high = float(values.min()), float(values.max())
    room = 0.06 * (high - low) or 0.05 * abs(low) or 1.0
    return low - room, high + room
