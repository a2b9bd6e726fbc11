import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]

def minimise(
    A: NDArray[np.floating],
    threshold: _Floats,
    cost: _Floats,
    *,
    curvature: _Floats | None = None,
    slope: _Floats | None = None,
    guess: _Floats | None = None,
    tolerance: float = 1e-9,
    max_iter: int = -1,
    threads: int = 1,
) -> tuple[str, _Floats, _Floats, float, int]: ...
