"""Generated classes, and independent answers for a boundary."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.optimize import linprog


def noisy_classes(rng, rows, noise=0.1, x=None):
    """Points in the unit square, of class +1 over a cubic and -1 under it."""
    x = rng.uniform(size=rows) if x is None else x
    t, y = (x - x.min()) / np.ptp(x), rng.uniform(size=rows)
    curve = 0.8 - 2 * t + 3.5 * t**2 - 2 * t**3
    return np.column_stack([x, y]), np.where(y + rng.normal(0, noise, rows) > curve, 1, -1)


def basis(x, degree):
    """Orthogonal columns that span the polynomials on x."""
    distinct = np.unique(x)
    t = 2 * (x - distinct[0]) / (np.ptp(x) or 1) - 1
    return np.linalg.qr(chebvander(t, min(degree, len(distinct) - 1)))[0] * np.sqrt(len(x))


def optimal_loss(terms, y, z, margin=0.0, weight=None):
    """The least mean hinge loss, from HiGHS on the dual program."""
    weight = np.ones(len(y)) if weight is None else weight
    result = linprog(
        z * y - margin,
        A_eq=(z[:, None] * terms).T,
        b_eq=np.zeros(terms.shape[1]),
        bounds=np.column_stack([0 * weight, weight]),
    )
    assert result.success
    return -result.fun / weight.sum()


def widest_gap(terms, y, z):
    """The greatest distance that a curve can keep from every point."""
    result = linprog(
        np.r_[np.zeros(terms.shape[1]), -1],
        A_ub=np.column_stack([z[:, None] * terms, np.ones(len(y))]),
        b_ub=z * y,
        bounds=(None, None),
    )
    assert result.success
    return -result.fun


def hinge(model, X, labels, weight=None):
    """A model's loss, recomputed from its curve."""
    z = np.where(labels == model.above_, 1, -1)
    shortfall = model.margin_ + z * (model.boundary(X[:, :-1]) - X[:, -1])
    return np.average(shortfall.clip(0), weights=weight)


def read_equation(text, **columns):
    """The values of a printed equation."""
    return eval(text.partition("=")[2].replace("^", "**"), columns)
