"""Pictures of numbers about a model: a loss history, a search's scores, a confusion table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from polysep._plots import style
from polysep._plots.scene import Scene
from polysep._summaries import confusion, score_grid, short


def has_history(model: Any) -> bool:
    return getattr(model, "loss_history_", None) is not None


def choose(model: Any, kind: str) -> Callable[[Any, Any], None]:
    if kind == "loss" and has_history(model):
        return draw_loss
    if kind == "loss":
        raise ValueError("there is no loss history: fit with solver='gd' and keep_history=True")
    if hasattr(model, "cv_results_"):
        return draw_search
    if hasattr(model, "degree_scores_"):
        return draw_degrees
    raise ValueError("this model has no search to draw; to draw its fit, pass X and y")


def draw_loss(ax: Any, model: Any) -> None:
    losses = np.asarray(model.loss_history_)
    ax.plot(np.arange(len(losses)), losses, color=style.colour(1), lw=1.4)
    if len(losses) > 1000:  # most of the fall comes in the first steps
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(0, len(losses))
    positive = losses[losses > 0]
    if len(positive) and positive.max() > 30 * positive.min():
        ax.set_yscale("log", nonpositive="mask")
    ax.grid(alpha=0.25)
    ax.set(xlabel="step", ylabel="loss")
    ax.set_title(f"Descent: loss {model.loss_:.4g} after {model.n_iter_:,} steps")


def _heat_map(
    ax: Any, values: np.ndarray, across: Sequence[str], up: Sequence[str], form: str, **options: Any
) -> Any:
    image = ax.imshow(values, aspect="auto", **options)
    size = min(10.0, 150 / max(values.shape))
    ticks = {"fontsize": max(size, 6), **style.LITERAL}
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, across)) > 60 else {}
    ax.set_xticks(range(len(across)), list(map(style.literal, across)), **ticks, **slant)
    ax.set_yticks(range(len(up)), list(map(style.literal, up)), **ticks)
    for (row, column), value in np.ndenumerate(values if size >= 5 else []):
        if value and np.isfinite(value):
            ink = "black" if np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1)) > 0.5 else "white"
            small = min(size, 90 / len(across)) if form != "d" else size
            ax.text(column, row, format(value, form), ha="center", va="center", c=ink, size=small)
    return image


def draw_search(ax: Any, model: Any) -> None:
    Cs, gammas, scores = score_grid(model)
    # A few hopeless corners would otherwise take up the whole colour scale.
    floor = np.nanquantile(scores, 0.25)
    across, up = list(map(short, gammas)), list(map(short, Cs))
    image = _heat_map(ax, scores, across, up, ".3f", cmap="viridis", origin="lower", vmin=floor)
    best = model.best_params_
    corner = gammas.index(best.get("gamma", gammas[0])) - 0.5, Cs.index(best["C"]) - 0.5
    ax.add_patch(Rectangle(corner, 1, 1, fill=False, ec="black", lw=3, clip_on=False, zorder=5))
    scoring = getattr(model, "estimator_", model).scoring or "accuracy"
    scoring = scoring if isinstance(scoring, str) else "score"
    ax.figure.colorbar(image, ax=ax, extend="min", label=f"cross-validated {scoring}")
    point = ", ".join(f"{name} = {short(value)}" for name, value in best.items())
    ax.set(
        xlabel="gamma" if "gamma" in best else "",
        ylabel="C",
        title=f"Best: {model.best_score_:.4f} at {point}",
    )


def draw_degrees(ax: Any, model: Any) -> None:
    means, errors = model.degree_scores_.T
    degrees = range(len(means))
    looks = {"color": style.colour(1), "marker": "o", "capsize": 3}
    ax.errorbar(degrees, means, errors, label="mean and standard error", **looks)
    ring = {"s": 220, "facecolors": "none", "edgecolors": style.COLOURS[5], "linewidths": 2}
    ax.scatter([model.degree_], [means[model.degree_]], label="chosen", **ring)
    ax.grid(alpha=0.25)
    ax.set(xticks=degrees, xlabel="degree", ylabel="cross-validated accuracy")
    ax.set_title(f"Degree {model.degree_} is the simplest within one standard error of the best")


def draw_confusion(ax: Any, scene: Scene) -> None:
    """Many classes and many features have no faithful plane, so count the mistakes instead."""
    counts = confusion(scene.model.classes_, scene.y, scene.predicted)
    _heat_map(ax, counts, scene.class_names, scene.class_names, "d", cmap="Blues")
    name = scene.label_name or "class"
    ax.set(xlabel=f"predicted {name}", ylabel=f"actual {name}")
    ax.set_title(f"{np.trace(counts):,} of {len(scene.y):,} right")
