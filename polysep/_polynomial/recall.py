"""The threshold on a score that reaches a wanted recall."""

import numpy as np


def lift_for_recall(
    scores: np.ndarray, wanted: np.ndarray, weight: np.ndarray | None, recall: float
) -> float:
    """A threshold with that share of the wanted rows over it, and as few other rows as can be."""
    if weight is not None:
        scores, wanted, weight = scores[weight > 0], wanted[weight > 0], weight[weight > 0]
    order = np.argsort(-scores[wanted])
    found = np.arange(1, len(order) + 1) if weight is None else weight[wanted][order].cumsum()
    last = scores[wanted][order[np.searchsorted(found, recall * found[-1] * (1 - 1e-12))]]
    # Scores that only rounding tells apart stay on one side.
    spread = np.ptp(scores) or 1.0
    under = scores[scores < last - 1e-9 * spread]
    return float((last + under.max()) / 2 if len(under) else last - spread / 1000)
