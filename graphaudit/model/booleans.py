"""The ways to write true and false, as mappings from a word in lower case to its value."""

# What programs write. These cannot be mistaken for an id or a column name.
LITERALS = {"true": True, "false": False}
# What people write as well, in a spreadsheet or a YAML file.
WORDS = LITERALS | {"yes": True, "no": False}
# XML Schema's boolean type, which GraphML and GEXF use, allows exactly these four.
XML = LITERALS | {"1": True, "0": False}
# A boolean array as NumPy, pandas or R saves it, perhaps after a cast to numbers.
IN_ARRAYS = XML | {"1.0": True, "0.0": False}
# Every spelling, for a column that is already known to be boolean, such as `train_mask`.
ALL = WORDS | IN_ARRAYS


def spellings(value: bool, words: dict[str, bool]) -> tuple[str, ...]:
    """Return those of `words` that mean `value`."""
    return tuple(word for word, meaning in words.items() if meaning is value)
