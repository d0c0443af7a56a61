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


def parts_named(values: Iterable[object]) -> set[str] | None:
    """The parts that these values name; None if one of them is no word for a split."""
    words = {str(value).strip().casefold() for value in values} - _NO_SPLIT
    return {_PART_OF[word] for word in words} if words <= set(_PART_OF) else None


def names_parts(values: Iterable[object]) -> bool:
    return bool(parts_named(values))


def joined(pieces: Sequence[Splits | None], *, axis: int) -> Splits | None:
    """Several splits of the same nodes (axis 0), or the same splits of more nodes (axis 1)."""
    found = [vars(piece) for piece in pieces if piece]
    if not found:
        return None
    return Splits(**{p: np.concatenate([masks[p] for masks in found], axis) for p in names.PARTS})


def from_columns(columns: Mapping[str, Column], where: Where) -> Splits | None:
    """One "split" column of words, or one column of truth values for each part."""
    if "split" in columns:
        codes, found = _decode(columns["split"], _PART_OF, _NO_SPLIT, where)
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
    column: Column, meanings: Mapping[str, str], nothing: frozenset[str], where: Where
) -> tuple[Array, list[str | None]]:
    encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
    codes = arrays.to_numpy(encoded.indices)
    words = [(word or "").strip().casefold() for word in encoded.dictionary.tolist()]
    for code, word in enumerate(words):
        if word not in meanings and word not in nothing:
            raise InputError(
                f"{where(int((codes == code).argmax()))}: {quoted(word)} does not name a split.",
                f"write {', '.join(meanings)} or nothing, or rename the column",
            )
    return codes, [*map(meanings.get, words), None]
