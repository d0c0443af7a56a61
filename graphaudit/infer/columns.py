"""Finding a column by its name. Where several columns fit, the user is asked to choose."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.kernels import arrays
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.table import Table
from graphaudit.options.parsed import NO_COLUMN


def named(table_name: str, columns: Sequence[str], wanted: str, option: str) -> int:
    """Return the column that the user named, by its name in any case or by position from 1."""
    for normalise in (str, str.casefold, names.key):
        key = normalise(wanted)
        matches = [position for position, name in enumerate(columns) if normalise(name) == key]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"{table_name} has {len(matches)} columns named {quoted(wanted)}.",
                f"give {option} the column's position, counting from 1",
            )
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1
    raise InputError(
        f"{table_name} has no column {quoted(wanted)}; it has {listed(columns, 20)}.",
        suggestion(wanted, columns, f"give {option} one of those, or a position from 1"),
    )


def split_at_commas(values: Sequence[str], whole_names: Sequence[str]) -> list[str]:
    """Split an option's values into column names. A column's whole name is never split."""
    pieces: list[str] = []
    for value in values:
        pieces += [value] if value in whole_names else map(str.strip, value.split(","))
    return [piece for piece in pieces if piece]


def says_none(columns: Sequence[str], values: Sequence[str]) -> bool:
    """Return whether an option's only value is "none", and no column has that name."""
    return list(values) == [NO_COLUMN] and NO_COLUMN not in columns


def only(
    table_name: str, columns: Sequence[str], candidates: list[int], role: str, option: str
) -> int:
    """Return the one candidate for a role. With several or none, ask for `option`."""
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        message = f"{table_name} has several columns that could be the {role}: "
        message += f"{listed([columns[position] for position in candidates], 20)}."
    else:
        message = f"{table_name} has no column for the {role}; it has {listed(columns, 20)}."
    raise InputError(message, f"name the column with {option}")


def matching(columns: Sequence[str], spellings: Iterable[str]) -> list[int]:
    """Return the columns whose names, normalised by `names.key`, are among the spellings."""
    keys = set(spellings)
    return [position for position, name in enumerate(columns) if names.key(name) in keys]


def label_spellings(label_col: str | None) -> Sequence[str]:
    """Return the normalised names that a label column may have, given `--label-col`."""
    return names.LABELS if label_col is None else [names.key(label_col)]


def choose_label(
    table_name: str, columns: Sequence[str], candidates: list[int], label_col: str | None
) -> int:
    """Return the column of `--label-col`, the one with a standard name, or the only candidate."""
    if label_col is not None:
        return named(table_name, columns, label_col, "--label-col")
    excluded = [column for column in candidates if columns[column] == ":LABEL"]  # Neo4j's type
    coordinates = [column for column in matching(columns, ("x", "y")) if column in candidates]
    if len(coordinates) == 2 and len(candidates) > 2:
        excluded += coordinates
    standard = [
        column
        for column in matching(columns, names.LABELS)
        if column in candidates and column not in excluded
    ]
    return only(table_name, columns, standard or candidates, "label", "--label-col")


def mostly_distinct(values: Sequence[object], share: float) -> bool:
    """Return whether the number of distinct values is over `share` of all the values."""
    return len(set(map(str, values))) > share * len(values)


def are_display_names(values: Sequence[object]) -> bool:
    """Return whether a "label" column holds captions for drawing, as in Gephi, and not classes."""
    are_blank = not any(values) and 0 not in values
    return are_blank or (len(values) > 2 and mostly_distinct(values, 0.9))


# Split columns


def _words(values: Iterable[object]) -> list[str]:
    words = (str(value).strip().casefold() for value in values)
    return [word for word in words if word not in missing_values.IN_SPLITS]


def has_words(values: Iterable[object]) -> bool:
    """Return whether any value is other than those that put a node in no part of a split."""
    return bool(_words(values))


def parts_named(values: Iterable[object]) -> set[str]:
    """Return the parts of a split that these values name."""
    return {names.PART_OF_WORD[word] for word in _words(values) if word in names.PART_OF_WORD}


def mostly_names_parts(values: Iterable[object]) -> bool:
    """Return whether this is a split column. Any other word in it is refused when it is read."""
    words = _words(values)
    return 2 * sum(word in names.PART_OF_WORD for word in words) > len(words)


def split_columns(
    columns: Sequence[str], batches_of: Callable[[int], Iterable[Iterable[object]]]
) -> dict[str, int]:
    """Return the columns that hold a split, by role, as `SplitColumns` has them.

    `batches_of` gives a column's values. They decide for an unclear name such as "set".
    """
    if word_columns := matching(columns, names.SPLIT):
        return {"split": word_columns[0]}
    masks: dict[str, int] = {}
    for part, forms in names.MASKS.items():
        for column in matching(columns, forms):
            if part not in masks or not _is_bare_word(columns[column]):
                masks[part] = column
    if "train" in masks and not (
        is_doubtful_mask(columns, masks) and not _are_booleans(batches_of(masks["train"]))
    ):
        return masks
    unclear = matching(columns, names.MAYBE_SPLIT)
    return next(({"set": column} for column in unclear if _is_split(batches_of(column))), {})


def _is_bare_word(name: str) -> bool:
    return names.key(name) in names.PARTS["train"]


def is_doubtful_mask(columns: Sequence[str], roles: Mapping[str, int]) -> bool:
    """Return whether a split is only a column such as "training", which may be an attribute."""
    return list(roles) == ["train"] and _is_bare_word(columns[roles["train"]])


def _are_booleans(batches: Iterable[Iterable[object]]) -> bool:
    """Return whether the first values are all booleans or missing."""
    words = _words(next(iter(batches), ()))
    return all(word in booleans.WORDS for word in words)


def _is_split(batches: Iterable[Iterable[object]]) -> bool:
    """Return whether the values name the training set, and either another part or little else."""
    parts: set[str] = set()
    for number, batch in enumerate(map(list, batches)):
        parts |= parts_named(batch)
        if "train" in parts and (len(parts) > 1 or mostly_names_parts(batch)):
            return True
        if number == 0 and not parts and has_words(batch):
            return False
    return False


def table_splits(table: Table) -> dict[str, int]:
    """Return `split_columns` for a table. It is read only as far as that needs."""

    def batches_of(column: int) -> Iterator[list[object]]:
        yield table.sample(column)
        if not table.is_on_spark:
            for batch in table.batches([column]):
                yield arrays.to_arrow(batch).unique().tolist()

    return split_columns(table.columns, batches_of)
