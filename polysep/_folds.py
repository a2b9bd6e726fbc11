"""Seeded folds for cross-validation."""

from typing import Any

import numpy as np

from polysep._parameters import check_integer


def stratified_folds(
    codes: np.ndarray, count: int, seed: int | None = 0, weight: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold, from 0 to ``count - 1``, with every class spread evenly.

    Rows of weight zero get -1 and do not move the others. With ``seed=None`` nothing is shuffled,
    and the folds are those of scikit-learn's ``StratifiedKFold``. For a regression, pass zeros.
    """
    if weight is not None and not weight.all():
        folds = np.full(len(codes), -1)
        folds[weight > 0] = stratified_folds(codes[weight > 0], count, seed)
        return folds
    rows = np.arange(len(codes))
    order = rows if seed is None else np.argsort(_scrambled(len(codes), seed))
    # Classes go in order of appearance, so that their names do not matter.
    first_row = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first_row, codes, rows)
    order = order[np.argsort(first_row[codes[order]], kind="stable")]
    dealt = rows % count
    if seed is None:
        dealt = dealt[np.lexsort((dealt, first_row[codes[order]]))]
    folds = np.empty_like(rows)
    folds[order] = dealt
    return folds


def check_splits(
    cv: Any,
    X: Any,
    y: np.ndarray,
    groups: Any,
    codes: np.ndarray,
    weight: np.ndarray | None,
    seed: int | None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows from a number of stratified folds, a splitter, or pairs of rows."""
    if hasattr(cv, "get_n_splits") or (hasattr(cv, "split") and not isinstance(cv, str)):
        cv = cv.split(X, y, groups)
    elif groups is not None:
        raise ValueError("groups are only used when cv is a splitter, such as GroupKFold")
    elif isinstance(cv, str) or not np.iterable(cv):
        count = check_integer("cv", 5 if cv is None else cv, 2)
        rows = len(codes) if weight is None else np.count_nonzero(weight)
        if count > rows:
            raise ValueError(f"cv={count} needs that many rows; got n_samples={rows}")
        folds = stratified_folds(codes, count, seed, weight)
        cv = ((folds != fold, folds == fold) for fold in range(count))
    splits = [(_rows(train, len(y)), _rows(test, len(y))) for train, test in cv]
    if not splits:
        raise ValueError("cv gave no splits")
    return splits


def _rows(chosen: Any, count: int) -> np.ndarray:
    try:
        return np.arange(count)[np.asarray(chosen)]
    except IndexError as error:
        raise ValueError(f"cv must give row numbers or masks of {count} rows: {error}") from None


def _scrambled(count: int, seed: int) -> np.ndarray:
    """SplitMix64, which repeats on every NumPy version and spares importing ``numpy.random``."""
    state = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state += np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state ^ (state >> np.uint64(31))
