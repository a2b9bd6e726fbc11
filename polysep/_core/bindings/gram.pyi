from typing import Any

KERNEL_NAMES: tuple[str, ...]

def gram(X: Any, Y: Any, kernel: tuple[str, int, float, float], out: Any, threads: int) -> None: ...
