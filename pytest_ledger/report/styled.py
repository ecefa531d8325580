"""Lines for a terminal, as pieces of text with a style that can be shown or left out."""

from collections.abc import Iterable

# A style is words that rich and pytest's writer both know: `bold red`, `green`, or none.
Piece = tuple[str, str]
Line = list[Piece]


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)
