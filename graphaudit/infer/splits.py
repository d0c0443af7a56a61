"""Train, validation and test sets from the forms in which files keep them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from graphaudit import budget
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.graph import Splits
from graphaudit.model.table import Where
from graphaudit.readers.formats.masks import splits_of


def parts_named(values: Iterable[object]) -> set[str]:
    return {names.PART_OF_WORD.get(str(value).strip().casefold(), "") for value in values} - {""}


def has_words(values: Iterable[object]) -> bool:
    return any(str(value).strip().casefold() not in missing_values.IN_SPLITS for value in values)


def mostly_names_parts(values: Iterable[object]) -> bool:
    """Whether this is a column of splits. A stray word in it is an error when it is read."""
    words = [
        word
        for value in values
        if (word := str(value).strip().casefold()) not in missing_values.IN_SPLITS
    ]
    return 2 * sum(word in names.PART_OF_WORD for word in words) > len(words)


def joined(pieces: Sequence[Splits | None], *, axis: int) -> Splits | None:
    """Several splits of the same nodes (axis 0), or the same splits of more nodes (axis 1)."""
    found = [vars(piece) for piece in pieces if piece]
    if not found:
        return None
    budget.claim(sum(mask.size for masks in found for mask in masks.values()), "Reading the splits")
    return Splits(**{p: np.concatenate([masks[p] for masks in found], axis) for p in names.PARTS})


def from_columns(
    columns: Mapping[str, Column], where: Where, seen: set[str] | None = None
) -> Splits | None:
    """One column of truth values for each part, or one of words.

    Words under the role "split" must all name a part or none. Under "set", any other word is none.
    `seen` gathers the words of a column that comes in batches.
    """
    if role := next((role for role in ("split", "set") if role in columns), None):
        nothing = missing_values.IN_SPLITS if role == "split" else None
        codes, words = _decode(columns[role], names.PART_OF_WORD, nothing, where)
        _refuse_two_test_parts(codes, words, set() if seen is None else seen, where)
        found = [names.PART_OF_WORD.get(word) for word in words]
        masks = {p: np.array([part == p for part in found], bool)[codes] for p in names.PARTS}
    else:
        truths = booleans.spellings(True, booleans.ALL)
        falsehoods = missing_values.WORDS | set(booleans.spellings(False, booleans.ALL))
        decoded = {p: _decode(column, truths, falsehoods, where) for p, column in columns.items()}
        masks = {
            p: np.array([word in truths for word in words], bool)[codes]
            for p, (codes, words) in decoded.items()
        }
    return splits_of("", masks, len(next(iter(columns.values())))) if columns else None


def _refuse_two_test_parts(codes: Array, words: list[str], seen: set[str], where: Where) -> None:
    for code, word in enumerate(words):
        if names.PART_OF_WORD.get(word) != "test":
            continue
        seen.add(word)
        if (held := seen & set(names.HOLDOUT)) and (tested := seen - held):
            raise InputError(
                f"{where(int((codes == code).argmax()))}: the split has both "
                f"{quoted(min(tested))} and {quoted(min(held))}, and either may be its test part.",
                "write test for the test part, and valid or nothing for the other",
            )


def _decode(
    column: Column, meanings: Collection[str], nothing: frozenset[str] | None, where: Where
) -> tuple[Array, list[str]]:
    """Each row's index into the distinct words, and those words."""
    encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
    codes = arrays.to_numpy(encoded.indices)
    words = [(word or "").strip().casefold() for word in encoded.dictionary.tolist()]
    for code, word in enumerate(words):
        if nothing is not None and word not in meanings and word not in nothing:
            raise InputError(
                f"{where(int((codes == code).argmax()))}: {quoted(word)} does not name a split.",
                f"write {', '.join(meanings)} or nothing, or rename the column",
            )
    return codes, words
