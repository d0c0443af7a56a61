"""The ways to write true and false, as mappings from a word in lower case to its value."""

# What programs write. Only these mark a value as boolean where it could also be a column's name or
# a class, as "no" and 1 could.
LITERALS = {"true": True, "false": False}
# Every spelling, for a value that is known to be boolean or that has no other use.
WORDS = LITERALS | {"yes": True, "no": False, "1": True, "0": False, "1.0": True, "0.0": False}


def spellings(value: bool) -> tuple[str, ...]:
    """Return the words that mean `value`."""
    return tuple(word for word, meaning in WORDS.items() if meaning is value)
