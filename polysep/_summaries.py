"""The numbers about a model that both the reports and the pictures show."""

from typing import Any

import numpy as np


def innermost(model: Any) -> Any:
    """The estimator inside a standardisation or a search."""
    inner = vars(model).get("estimator_") or vars(model).get("best_estimator_")
    return model if inner is None else innermost(inner)


def rmse(truth: np.ndarray, predicted: Any) -> float:
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))


def confusion(classes: np.ndarray, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """How many rows of each actual class (down) went to each predicted class (across)."""
    pairs = np.searchsorted(classes, truth) * len(classes) + np.searchsorted(classes, predicted)
    return np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)


def score_grid(search: Any) -> tuple[list[Any], list[Any], np.ndarray]:
    """A search's values of C and of gamma, and its mean scores with a row for each C."""
    points = [(each["C"], each.get("gamma", "")) for each in search.cv_results_["params"]]
    Cs, gammas = (
        sorted(set(axis), key=lambda value: (isinstance(value, str), value))
        for axis in zip(*points, strict=True)
    )
    scores = np.full((len(Cs), len(gammas)), np.nan)
    for (C, gamma), score in zip(points, search.cv_results_["mean_test_score"], strict=True):
        scores[Cs.index(C), gammas.index(gamma)] = score
    return Cs, gammas, scores


def short(value: Any, digits: int = 3) -> str:
    """A number to so many digits, or whole if it has more. A word stays as it is."""
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if 10 ** (digits - 1) <= value < 1e7 else f"{value:.{digits}g}"
