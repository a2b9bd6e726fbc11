"""Pictures of fitted models."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

try:
    import matplotlib  # noqa: F401
except ImportError:
    raise ImportError('pictures need matplotlib: pip install "polysep[plot]"') from None

from polysep._plots import charts, curves, regions, style
from polysep._plots.scene import Scene, make_scene


def plot(
    model: Any,
    X: Any = None,
    y: Any = None,
    ax: Any = None,
    *,
    kind: Literal["fit", "loss", "tuning"] | None = None,
    band: float | bool | None = None,
    names: Sequence[str] | None = None,
) -> Any:
    """Draw a fitted model with the rows ``X`` and their labels ``y``, and return the axes.

    ``X`` may be a table from ``read_table``, which brings its labels and names with it. Otherwise
    the axes take their names from ``names``, a data frame's columns, or the model.

    ``kind="loss"`` draws the history of a descent, and ``kind="tuning"`` the scores of a search.
    Neither needs data, and without data the model decides between them. ``band`` adds a bootstrap
    confidence band to a boundary, at this level or, if True, at 95%.
    """
    if not hasattr(model, "_check_fitted"):
        raise TypeError(f"plot needs a polysep estimator; got {type(model).__name__}")
    model._check_fitted()
    if kind is None:
        kind = "fit" if X is not None else "loss" if charts.has_history(model) else "tuning"
    if kind not in ("fit", "loss", "tuning"):
        raise ValueError(f"kind must be 'fit', 'loss' or 'tuning'; got {kind!r}")
    if band not in (None, False) and (kind != "fit" or not hasattr(model, "above_")):
        raise ValueError("only the picture of a PolynomialBoundary can have a band")

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        if kind == "fit":
            scene = make_scene(model, X, y, names)
            with style.canvas(ax) as ax:
                _draw_fit(ax, scene, 0.95 if band is True else None if band is False else band)
        else:
            draw = charts.choose(model, kind)
            with style.canvas(ax) as ax:
                draw(ax, model)
    return ax


def _draw_fit(ax: Any, scene: Scene, band: float | None) -> None:
    columns = scene.X.shape[1]
    if hasattr(scene.model, "above_"):
        curves.draw_boundary(ax, scene, band)
    elif not scene.class_names:
        curves.draw_regression(ax, scene)
    elif columns == 2:
        regions.draw_plane(ax, scene)
    elif len(scene.class_names) == 2:
        regions.draw_scores(ax, scene)
    else:
        charts.draw_confusion(ax, scene)
