"""Users' text, made safe for a terminal."""

import re

# Control characters, and those that reorder the text around them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` on one line, with escapes for what a terminal would act on."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} ..."
