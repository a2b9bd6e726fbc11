"""A polynomial boundary, and a regression of any kind."""

from typing import Any

import numpy as np

from polysep._plots import style
from polysep._plots.scene import Scene
from polysep._summaries import innermost

_STEPS = 400


def draw_boundary(ax: Any, scene: Scene, band: float | None) -> None:
    """With several x columns, f(x) itself goes across, and the curve becomes the diagonal."""
    model, inputs, up = scene.model, scene.X[:, :-1], scene.X[:, -1]
    is_plane = inputs.shape[1] == 1
    if band is not None and not is_plane:
        raise ValueError("a band can be drawn for two features only")
    across = inputs[:, 0] if is_plane else model.boundary(inputs)
    x = np.linspace(*style.padded(across), _STEPS)
    curve = model.boundary(x) if is_plane else x
    bottom, top = style.padded(up)

    upper = scene.classes.index(model.above_)
    for side, edge in ((upper, top), (1 - upper, bottom)):
        ax.fill_between(x, curve.clip(bottom, top), edge, color=style.colour(side), alpha=0.1, lw=0)
    style.draw_classes(ax, scene, across, up)
    ax.plot(x, curve, color=style.INK, lw=1.8, label="boundary", zorder=5)
    if model.margin_ > 0:
        _draw_tube(ax, x, curve, model.margin_, "margin")
    if band is not None:
        low, high = model.confidence_band(scene.X, scene.y, x, level=band)
        ax.fill_between(
            x, low, high, color=style.INK, alpha=0.16, lw=0, label=f"{100 * band:g}% band"
        )
    name = scene.name(inputs.shape[1])
    ax.set(xlim=(x[0], x[-1]), ylim=(bottom, top), ylabel=name)
    ax.set_xlabel(
        scene.name(0) if is_plane else f"{name} on the boundary, given the other features"
    )
    ax.set_title(f"Boundary of degree {model.degree_}: {scene.summary()}")


def _draw_tube(ax: Any, x: np.ndarray, curve: np.ndarray, reach: float, name: str) -> None:
    for side, label in ((reach, name), (-reach, None)):
        ax.plot(x, curve + side, color=style.INK, lw=0.9, ls="--", label=label, zorder=5)


def draw_regression(ax: Any, scene: Scene) -> None:
    """With several features, the prediction goes across, and a perfect fit is the diagonal."""
    model, target = scene.model, scene.label_name or "y"
    is_plane = scene.X.shape[1] == 1
    across = scene.X[:, 0] if is_plane else scene.predicted
    x = np.linspace(*style.padded(across), _STEPS)
    curve = model.predict(x[:, None]) if is_plane else x
    looks = {"color": style.colour(1), "linewidths": 0, **style.point_style(len(scene.shown))}
    ax.scatter(across[scene.shown], scene.y[scene.shown], label="data", zorder=3, **looks)
    line = "fit" if is_plane else "perfect prediction"
    ax.plot(x, curve, color=style.INK, lw=1.8, label=line, zorder=5)
    if epsilon := getattr(innermost(model), "epsilon", 0):
        _draw_tube(ax, x, curve, epsilon, "±ε")
    ax.set(xlim=(x[0], x[-1]), ylim=style.padded(scene.y), ylabel=target)
    ax.set_xlabel(scene.name(0) if is_plane else f"predicted {target}")
    if hasattr(model, "equation"):
        title = f"Polynomial of degree {model.degree_}"
    else:
        title = "Support vector regression"
    ax.set_title(f"{title}: {scene.summary()}")
