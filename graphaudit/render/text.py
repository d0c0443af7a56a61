"""Making users' text safe to print."""

import re

# Control characters, and those that reorder text or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Text that cannot move a cursor, start a new line or break an encoding."""
    if text.isprintable():  # nearly all text, and much quicker to tell than by the pattern
        return text
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def inert(line: str) -> str:
    """A CI runner would obey a line that starts with :: or holds ##[ or ##vso[."""
    return re.sub(r"^(\s*:)(?=:)|(##)(?=(vso)?\[)", r"\1\2 ", line)
