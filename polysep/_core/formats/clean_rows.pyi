from typing import Any

import numpy as np
from numpy.typing import NDArray

SKIP: int
NUMBER_LABEL: int
TEXT_LABEL: int

def read_clean_rows(
    text: bytes, start: int, marks: bytes, roles: NDArray[np.intp], label_type: str, threads: int
) -> tuple[NDArray[np.float64], NDArray[Any], NDArray[np.bool_]] | None: ...
