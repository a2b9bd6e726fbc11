from collections.abc import Callable
from typing import Any

STATUS_NAMES: tuple[str, ...]

class Call:
    def __init__(self, threads: int, on_progress: Callable[..., object] | None = None) -> None: ...

class Borrowed:
    def __init__(self, table: Any) -> None: ...
