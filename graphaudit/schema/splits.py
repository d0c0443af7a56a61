"""Train, validation and test sets from the forms in which files keep them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.graph import Splits
from graphaudit.model.raw import Where

_NO_SPLIT = names.NOT_A_NUMBER | {"unlabeled", "unlabelled", "unused", "other"}
_PART_OF = {word: part for part, words in names.PARTS.items() for word in words}


def parts_named(values: Iterable[object]) -> set[str] | None:
    """The parts that these values name; None if one of them is no word for a split."""
    words = {str(value).strip().casefold() for value in values} - _NO_SPLIT
    return {_PART_OF[word] for word in words} if words <= set(_PART_OF) else None


def names_parts(values: Iterable[object]) -> bool:
    return bool(parts_named(values))


def from_arrays(name: str, parts: Mapping[str, Array], nodes: int) -> Splits | None:
    """Masks in either orientation, or arrays of node numbers, by "train", "validation", "test"."""
    if not parts:
        return None
    masks = {part: _masks(f"{name}: {part}", array, nodes) for part, array in parts.items()}
    count = max(len(mask) for mask in masks.values())
    if any(len(mask) not in (1, count) for mask in masks.values()):
        raise InputError(
            f"{name} has different numbers of train, validation and test masks.",
            "give each split all of its masks",
        )
    none = np.zeros((1, nodes), bool)
    return Splits(**{p: np.broadcast_to(masks.get(p, none), (count, nodes)) for p in names.PARTS})


def _masks(name: str, array: Array, nodes: int) -> Array:
    array = np.atleast_2d(array)
    if array.ndim == 2 and array.dtype.kind in "biuf":
        if nodes in array.shape and np.isin(array, (0, 1)).all():
            return (array if array.shape[1] == nodes else array.T).astype(bool)
        if array.dtype.kind != "b" and ((array >= 0) & (array < nodes)).all():
            array = array.reshape(1, -1) if 1 in array.shape else array
            masks = np.zeros((len(array), nodes), bool)
            np.put_along_axis(masks, array.astype(np.int64), True, axis=1)
            return masks
    raise InputError(
        f"{name} is neither a mask over {nodes} nodes nor a list of their numbers.",
        "check that the splits belong to this graph; to name nodes by id, give a table",
    )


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
    return from_arrays("", masks, len(next(iter(columns.values())))) if columns else None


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
