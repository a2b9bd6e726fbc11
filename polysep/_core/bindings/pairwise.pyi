import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]

def rest_scores(values: _Floats, classes: int) -> _Floats: ...
def couple(
    values: _Floats, slopes: _Floats, offsets: _Floats, classes: int, threads: int
) -> _Floats: ...
def sigmoids(
    values: _Floats, counts: NDArray[np.intp], weights: _Floats, threads: int
) -> tuple[_Floats, _Floats]: ...
