from typing import Any

import numpy as np
from numpy.typing import NDArray

class RowParser:
    line: int
    def __init__(self, leading: int, leading_name: str, max_index: int, line: int = 1) -> None: ...
    def feed(self, lines: str) -> None: ...
    def arrays(
        self,
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...

def format_rows(leading: NDArray[np.float64], matrix: Any) -> str: ...
