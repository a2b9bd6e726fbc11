"""Users' own words, made safe to show."""

import unicodedata


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that no terminal or SVG obeys them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cs") else each for each in text
    )
