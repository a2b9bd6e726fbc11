"""Proof that a hard margin does not exist.

It is a ray of multipliers along which the dual grows without end: it has the signs of the bounds,
adds up to zero, gives w = 0, and has a positive product with the targets. For two classes, that is
a point in the convex hulls of both.
"""

import numpy as np
from scipy.optimize import nnls

from polysep._osqp.curvature import Curvature, curvature_of
from polysep._osqp.dual import Dual
from polysep._osqp.kernels import KernelRows
from polysep._osqp.selection import largest

_ROUNDING = 1e-13


def _find_ray(curvature: Curvature, target: np.ndarray, sign: np.ndarray) -> np.ndarray | None:
    """A checked ray on as few of these rows as their rank allows, or None."""
    gain = target - target.mean()
    if not gain.any():
        return None
    gain /= np.abs(gain).max()
    equations = np.vstack([curvature.features().T, np.ones(len(sign)), gain]) * sign
    wanted = np.zeros(len(equations))
    wanted[-1] = 1
    try:
        weights = nnls(equations, wanted, maxiter=20 * len(sign))[0]
    except RuntimeError:  # out of iterations
        return None
    # Weights that are only noise would name rows that the proof does not need.
    for cut in (1e-6, 0):
        kept = weights > cut * weights.max()
        ray = np.zeros(len(sign))
        ray[kept] = np.abs(np.linalg.lstsq(equations[:, kept], wanted, rcond=None)[0])
        ray *= sign / ray.sum()
        if abs(ray.sum()) <= _ROUNDING and ray @ gain > 1e-9 and curvature.annuls(ray):
            return ray
    return None


def _nearly_cancels(curvature: Curvature, beta: np.ndarray) -> bool:
    """Whether w is small beside the terms that it is the sum of."""
    small = 1e-3 * beta**2 @ curvature.diagonal + curvature.noise * np.abs(beta).sum() ** 2
    return bool(beta @ curvature.times(beta) <= small)


def refute(kernel: KernelRows, dual: Dual, members: np.ndarray, is_stuck: bool) -> bool:
    """Looks for a ray among the members if one seems near, and leaves it in `dual.beta`."""
    members = members[np.isinf(dual.bound[members]) & (is_stuck | (dual.beta[members] != 0))]
    members = members[largest(np.abs(dual.beta[members]), kernel.largest_block)]
    if len(members) < 2:
        return False
    curvature = curvature_of(kernel, members)
    if not (is_stuck or _nearly_cancels(curvature, dual.beta[members])):
        return False
    ray = _find_ray(curvature, dual.target[members], np.sign(dual.bound[members]))
    if ray is None:
        return False
    dual.beta[:] = 0
    dual.beta[members] = ray
    return True
