"""Finding a column by its name. With several candidates, ask and never guess."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from graphaudit.errors import InputError, listed, quoted, suggestion
from graphaudit.kernels import arrays
from graphaudit.model import missing_values, names
from graphaudit.model.table import Table


def named(name: str, columns: Sequence[str], wanted: str, option: str) -> int:
    """The column that the user named, by name in any case or by position from 1."""
    for spelling in (str, str.casefold, names.key):
        found = [at for at, title in enumerate(columns) if spelling(title) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{name} has {len(found)} columns named {quoted(wanted)}.",
                f"give {option} the column's position, counting from 1",
            )
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1
    raise InputError(
        f"{name} has no column {quoted(wanted)}; it has {listed(columns, 20)}.",
        suggestion(wanted, columns, f"give {option} one of those, or a position from 1"),
    )


def is_named(columns: Sequence[str], wanted: str) -> bool:
    """Whether a column has this name, in any of the spellings that `named` accepts."""
    return bool(matching(columns, [names.key(wanted)]))


def only(name: str, columns: Sequence[str], candidates: list[int], role: str, option: str) -> int:
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        message = f"{name} has several columns that could be the {role}: "
        message += f"{listed([columns[at] for at in candidates], 20)}."
    else:
        message = f"{name} has no column for the {role}; it has {listed(columns, 20)}."
    raise InputError(message, f"name the column with {option}")


def matching(columns: Sequence[str], spellings: Iterable[str]) -> list[int]:
    keys = set(spellings)
    return [at for at, title in enumerate(columns) if names.key(title) in keys]


def label_spellings(wanted: str | None) -> Sequence[str]:
    return names.LABELS if wanted is None else [names.key(wanted)]


def choose_label(
    name: str, columns: Sequence[str], candidates: list[int], wanted: str | None
) -> int:
    if wanted is not None:
        return named(name, columns, wanted, "--label-col")
    known = [at for at in matching(columns, names.LABELS) if at in candidates]
    known = [at for at in known if columns[at] != ":LABEL"]  # in Neo4j, a node's type
    place = [at for at in matching(columns, ("x", "y")) if at in candidates]
    if len(place) == 2 and len(candidates) > 2:  # then y is probably a coordinate
        known = [at for at in known if at not in place]
    return only(name, columns, known or candidates, "label", "--label-col")


def given(table: Table, wanted: str | None, option: str) -> int | None:
    return None if wanted is None else named(table.name, table.columns, wanted, option)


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
    columns: Sequence[str], values: Callable[[int], Iterable[Iterable[object]]]
) -> dict[str, int]:
    """`values` gives a column's values in batches, for names such as "set" that leave a doubt."""
    if words := matching(columns, names.SPLIT):
        return {"split": words[0]}
    masks = {part: at for part, forms in names.MASKS.items() for at in matching(columns, forms)}
    if "train" in masks:
        return masks
    found = (at for at in matching(columns, names.MAYBE_SPLIT) if _is_split(values(at)))
    return next(({"set": at} for at in found), {})


def _is_split(batches: Iterable[Iterable[object]]) -> bool:
    """Whether it names train and another part, or train and nothing else."""
    parts: set[str] = set()
    for number, batch in enumerate(map(list, batches)):
        parts |= parts_named(batch)
        if "train" in parts and (len(parts) > 1 or mostly_names_parts(batch)):
            return True
        if number == 0 and not parts and has_words(batch):
            return False
    return False


def table_splits(table: Table) -> dict[str, int]:
    def values(at: int) -> Iterator[list[object]]:
        yield table.sample(at)
        if not table.is_on_spark:
            for part in table.parts([at]):
                yield arrays.to_arrow(part().columns[0]).unique().tolist()

    return split_columns(table.columns, values)


def mostly_distinct(values: Sequence[object], share: float) -> bool:
    return len(set(map(str, values))) > share * len(values)


def is_display_name(values: Sequence[object]) -> bool:
    """Whether values under "label" are names for drawing, as in Gephi and GML, and not classes."""
    are_blank = not any(values) and 0 not in values
    return are_blank or (len(values) > 2 and mostly_distinct(values, 0.9))
