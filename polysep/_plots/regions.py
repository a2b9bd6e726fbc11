"""An SVM's regions, margins and support vectors."""

from typing import Any

import numpy as np

from polysep._checks import dense
from polysep._plots import style
from polysep._plots.scene import Scene
from polysep._summaries import innermost

_GRID = 300
_FILL = 0.12


def _levels(scene: Scene) -> list[tuple[list[int], str, dict[str, Any]]]:
    """The scores to draw a line at. A one-class model has no margins."""
    boundary = ([0], "boundary", {"lw": 1.8, "ls": "-"})
    margins = ([-1, 1], "margin", {"lw": 0.9, "ls": "--"})
    return [boundary, margins] if hasattr(scene.model, "classes_") else [boundary]


def _title(scene: Scene) -> str:
    kernel = innermost(scene.model).kernel
    return f"SVM, {kernel if isinstance(kernel, str) else 'custom'} kernel: {scene.summary()}"


def draw_plane(ax: Any, scene: Scene) -> None:
    """Two features: the plane, tinted by the class that the model gives each point."""
    limits = [style.padded(column) for column in scene.X.T]
    xs, ys = np.meshgrid(*(np.linspace(*ends, _GRID) for ends in limits))
    points = np.column_stack([xs.ravel(), ys.ravel()])
    style.draw_classes(ax, scene, *scene.X.T)
    style.draw_support(ax, scene, *dense(scene.model.support_vectors_).T)
    if len(scene.classes) == 2:
        scores = scene.model.decision_function(points).reshape(xs.shape)
        # With probabilities, a row goes to the likelier class, whatever the sign of its score.
        sides = scores
        if hasattr(scene.model, "predict_proba"):
            sides = scene.model.predict_proba(points)[:, 1].reshape(xs.shape) - 0.5
        reach = np.abs(sides).max() + 1
        ax.contourf(xs, ys, sides, [-reach, 0, reach], colors=style.COLOURS[:2], alpha=_FILL)
        for heights, (levels, name, line) in zip((sides, scores), _levels(scene), strict=False):
            looks = {"colors": style.INK, "linewidths": line["lw"], "linestyles": line["ls"]}
            ax.contour(xs, ys, heights, levels, zorder=5, **looks)
            ax.plot([], [], color=style.INK, label=name, **line)
    else:
        predicted = scene.model.predict(points).reshape(xs.shape)
        for at, label in enumerate(scene.classes):
            inside = (predicted == label).astype(float)
            ax.contourf(xs, ys, inside, [0.5, 1.5], colors=[style.colour(at)], alpha=_FILL)
            ax.contour(xs, ys, inside, [0.5], colors=style.INK, linewidths=1.0, zorder=5)
    ax.set(xlim=limits[0], ylim=limits[1], xlabel=scene.name(0), ylabel=scene.name(1))
    ax.set_title(_title(scene))


def draw_scores(ax: Any, scene: Scene) -> None:
    """Any number of features: each row's score, against the feature that follows it best.

    A slice or a projection of the space would show points on the wrong side of their boundary.
    """
    model, X = scene.model, scene.X
    scores = model.decision_function(X)
    is_dense = isinstance(X, np.ndarray)
    if is_dense:
        spread = np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf)
        column = int(np.argmax(np.abs((scores - scores.mean()) @ X) / spread))
    across = X[:, column] if is_dense else np.arange(1, len(scores) + 1)
    style.draw_classes(ax, scene, across, scores)
    vectors = model.support_vectors_
    if is_dense and vectors.shape[1:] == X.shape[1:] and vectors.shape[0]:
        vectors = dense(vectors)
        style.draw_support(ax, scene, vectors[:, column], model.decision_function(vectors))
    for levels, name, line in _levels(scene):
        for level, label in zip(levels, (name, None), strict=False):
            ax.axhline(level, color=style.INK, label=label, zorder=5, **line)
    bottom, top = style.padded(np.append(scores, _levels(scene)[-1][0]))
    for side, edge in enumerate((bottom, top)):
        ax.axhspan(0, edge, color=style.colour(side), alpha=_FILL, lw=0)
    ax.set(xlim=style.padded(across), ylim=(bottom, top), title=_title(scene))
    ax.set_xlabel(scene.name(column) if is_dense else "row")
    ax.set_ylabel("score, from all the features" if X.shape[1] > 1 else "score")
