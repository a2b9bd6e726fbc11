"""Numbers and text as C99 constants."""

import numpy as np


def c_string(text: str) -> str:
    """A UTF-8 string literal in which no character can end it, or start a trigraph or a $name."""
    if "\0" in text:
        raise ValueError(f"a C string cannot hold {text!r}")
    characters = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?$' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(characters)}"'


def c_array(declaration: str, items: list[str], per_line: int) -> str:
    items = items or ["0"]  # C has no empty arrays
    lines = (", ".join(items[at : at + per_line]) for at in range(0, len(items), per_line))
    return f"{declaration}[{len(items)}] = {{\n    " + ",\n    ".join(lines) + "\n};"


def c_table(name: str, values: np.ndarray) -> str:
    """A private array of the values, row after row. ``repr`` keeps every bit."""
    kind, per_line = ("double", 4) if values.dtype.kind == "f" else ("long", 12)
    items = list(map(repr, values.ravel().tolist()))
    return c_array(f"static const {kind} $p_{name}", items, per_line)


def c_constants(**sizes: int) -> str:
    return "enum { " + ", ".join(f"$P_{name} = {size}" for name, size in sizes.items()) + " };"
