"""How a search scores a classifier."""

from typing import Any

import numpy as np

from polysep._checks import check_column, check_weights
from polysep._labels import encode_labels


def _accuracy(right: np.ndarray, truth: np.ndarray, weight: np.ndarray | None) -> float:
    return np.count_nonzero(right) / len(right) if weight is None else right @ weight / weight.sum()


def _balanced_accuracy(right: np.ndarray, truth: np.ndarray, weight: np.ndarray | None) -> float:
    codes = encode_labels(truth, len(truth))[1]
    totals = np.bincount(codes, weight)
    hits = np.bincount(codes, right if weight is None else right * weight)
    return (hits[totals > 0] / totals[totals > 0]).mean()


_FROM_PREDICTIONS = {"accuracy": _accuracy, "balanced_accuracy": _balanced_accuracy}


class Scorer:
    """``of_hits`` is set for a score that needs only to know which predictions are right."""

    def __init__(self, scoring: Any) -> None:
        scoring = "accuracy" if scoring is None else scoring
        if not (isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be None, a name or a callable; got {scoring!r}")
        self.of_hits = _FROM_PREDICTIONS.get(scoring) if isinstance(scoring, str) else None
        self._function = scoring
        if isinstance(scoring, str) and self.of_hits is None:
            try:
                from sklearn.metrics import get_scorer
            except ImportError:
                raise ValueError(
                    f"scoring={scoring!r} needs scikit-learn; without it, use "
                    f"{', '.join(map(repr, _FROM_PREDICTIONS))} or a callable"
                ) from None
            self._function = get_scorer(scoring)

    def of_model(self, model: Any, X: Any, y: Any, sample_weight: Any) -> float:
        if self.of_hits is None:
            weights = {} if sample_weight is None else {"sample_weight": sample_weight}
            return float(self._function(model, X, y, **weights))
        if self.of_hits is _accuracy:
            return model.score(X, y, sample_weight)
        predicted = np.asarray(model.predict(X))
        truth, weight = (
            check_column(y, len(predicted)),
            check_weights(sample_weight, len(predicted)),
        )
        return float(self.of_hits(predicted == truth, truth, weight))
