"""Train, validation and test sets from the forms in which files keep them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.graph import Splits
from graphaudit.model.table import Where
from graphaudit.readers.formats.masks import splits_of

_NO_SPLIT = names.NOT_A_NUMBER | {"unlabeled", "unlabelled", "unused", "other"}
_PART_OF = {word: part for part, words in names.PARTS.items() for word in words}


def parts_named(values: Iterable[object]) -> set[str]:
    return {_PART_OF.get(str(value).strip().casefold(), "") for value in values} - {""}


def has_words(values: Iterable[object]) -> bool:
    return any(str(value).strip().casefold() not in _NO_SPLIT for value in values)


def mostly_names_parts(values: Iterable[object]) -> bool:
    """Whether this is a column of splits. A stray word in it is an error when it is read."""
    words = [word for value in values if (word := str(value).strip().casefold()) not in _NO_SPLIT]
    return 2 * sum(word in _PART_OF for word in words) > len(words)


def joined(pieces: Sequence[Splits | None], *, axis: int) -> Splits | None:
    """Several splits of the same nodes (axis 0), or the same splits of more nodes (axis 1)."""
    found = [vars(piece) for piece in pieces if piece]
    if not found:
        return None
    return Splits(**{p: np.concatenate([masks[p] for masks in found], axis) for p in names.PARTS})


def from_columns(columns: Mapping[str, Column], where: Where) -> Splits | None:
    """One column of truth values for each part, or one of words.

    Words under the role "split" must all name a part or none. Under "set", any other word is none.
    """
    if role := next((role for role in ("split", "set") if role in columns), None):
        nothing = _NO_SPLIT if role == "split" else None
        codes, found = _decode(columns[role], _PART_OF, nothing, where)
        masks = {part: np.array([word == part for word in found])[codes] for part in names.PARTS}
    else:
        truths = dict.fromkeys(("true", "1", "1.0", "yes"), "yes")
        falsehoods = names.NOT_A_NUMBER | {"false", "0", "0.0", "no"}
        decoded = {p: _decode(column, truths, falsehoods, where) for p, column in columns.items()}
        masks = {
            p: np.array(list(map(bool, found)))[codes] for p, (codes, found) in decoded.items()
        }
    return splits_of("", masks, len(next(iter(columns.values())))) if columns else None


def _decode(
    column: Column, meanings: Mapping[str, str], nothing: frozenset[str] | None, where: Where
) -> tuple[Array, list[str | None]]:
    encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
    codes = arrays.to_numpy(encoded.indices)
    words = [(word or "").strip().casefold() for word in encoded.dictionary.tolist()]
    for code, word in enumerate(words):
        if nothing is not None and word not in meanings and word not in nothing:
            raise InputError(
                f"{where(int((codes == code).argmax()))}: {quoted(word)} does not name a split.",
                f"write {', '.join(meanings)} or nothing, or rename the column",
            )
    return codes, [*map(meanings.get, words), None]
