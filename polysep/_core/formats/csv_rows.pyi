import numpy as np
from numpy.typing import NDArray

def number_rows(X: NDArray[np.float64], marks: bytes) -> list[str]: ...
def plain_rows(
    text: bytes, starts: NDArray[np.intp], cells: int, marks: bytes
) -> list[str | None]: ...
