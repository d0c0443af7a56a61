"""Escape the user's text so that it is safe to print."""

import re

# Control characters, and those that reorder text or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Escape the characters that could move a cursor, start a line or break an encoding."""
    if text.isprintable():  # nearly all text, and much quicker to tell than by the pattern
        return text
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_ci_commands(line: str) -> str:
    """Insert a space into ::, ##[ and ##vso[ where a CI runner would take them as a command."""
    return re.sub(r"^(\s*:)(?=:)|(##)(?=(vso)?\[)", r"\1\2 ", line)
