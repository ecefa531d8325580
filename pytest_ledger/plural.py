"""A count with its noun, as notes and reports word it."""


def how_many(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
