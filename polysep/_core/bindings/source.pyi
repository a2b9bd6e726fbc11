from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]

class RowSource: ...

def empty_block(columns: int, rows: int) -> _Floats: ...
def hinge_rows(description: tuple[Any, ...], block: _Floats, count: int) -> _Floats: ...
def factor_rows(
    curve: tuple[_Floats, _Floats, _Floats],
    mapping: tuple[float, float],
    with_classes: bool,
    block: _Floats,
    count: int,
) -> _Floats: ...
def cut_values(
    values: _Floats, weights: _Floats, rows: float, side: int, grain: float, overhang: float
) -> float: ...
