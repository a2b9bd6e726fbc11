import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]

def solve_block(
    K: _Floats,
    target: _Floats,
    bound: _Floats,
    split: bool,
    beta: _Floats,
    tol: float,
    max_iter: int,
    memory: float,
    threads: int,
) -> tuple[str, int]: ...
def solve_definite(A: _Floats, x: _Floats) -> bool: ...
