"""What label values mean: a class, a missing label, or a quantity.

The rules see only the distinct values and their counts, so every engine shares them.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphaudit.errors import InputError, listed, quoted
from graphaudit.graph import UNLABELLED, Array, distinct_values, label_type
from graphaudit.options import ReadOptions
from graphaudit.readers import arrays, names
from graphaudit.readers.arrays import Column
from graphaudit.readers.raw import Where

NO_GUESSING = "none"  # --missing none
_ALWAYS_MISSING = {"nan", "null", "\\n", "<na>"}
_MAYBE_MISSING = {"unknown", "na", "n/a", "#n/a", "none", "?", "-", "-1", "unlabelled", "unlabeled"}
_MAYBE_MISSING |= set(names.SPREADSHEET_ERRORS)
# Integers look like a quantity when there are this many, this far apart on average.
_QUANTITY_VALUES, _QUANTITY_GAP = 30, 20


@dataclass(frozen=True, eq=False)
class Meaning:
    classes: tuple[str, ...]
    labels: Array  # for each value, its index into `classes` or UNLABELLED
    targets: Array | None = None  # for each value, its quantity or NaN
    notes: tuple[str, ...] = ()


def multi_label(place: str, value: object) -> InputError:
    return InputError(
        f"{place} gives a node several labels ({quoted(value)}), and the measures need one.",
        "keep one label for each node, or audit each label as a column of its own",
    )


def single_labels(column: Column, where: Where) -> Column:
    """One value for each row, from plain, one-hot or one-item-list labels."""
    column = column if arrays.is_numpy(column) and column.ndim == 2 else arrays.plain(column)
    if not arrays.is_numpy(column) and hasattr(column, "value_lengths"):
        return _from_lists(column, where)
    if not arrays.is_numpy(column) or column.ndim == 1:
        return column
    if column.dtype.kind not in "biuf":
        raise multi_label(where(0), column[0].tolist())
    ones = column == 1
    odd = ((column != 0) & ~ones & ~np.isnan(column)).any(axis=1) | (ones.sum(axis=1) > 1)
    if (row := arrays.first_true(odd)) is not None:
        raise multi_label(where(row), column[row].tolist())
    return np.where(ones.any(axis=1), ones.argmax(axis=1), np.nan)


def _from_lists(column: Column, where: Where) -> Column:
    rows = column.tolist()
    if all(len(row or ()) <= 1 for row in rows):
        return arrays.column_of([row[0] if row else None for row in rows])
    try:
        return single_labels(arrays.lists_to_matrix(column), where)
    except ValueError:
        row = next(at for at, values in enumerate(rows) if len(values or ()) > 1)
        raise multi_label(where(row), rows[row]) from None


def distinct(name: str, column: Column) -> tuple[Array, Array]:
    """The distinct values, and each row's index into them."""
    if not arrays.is_numpy(column):
        import pyarrow as pa

        try:
            encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
        except pa.ArrowException as error:
            raise InputError(
                f"{name} has labels of type {column.type}.",
                "choose a column of numbers or text with --label-col",
            ) from error
        texts = [value or "" for value in encoded.dictionary.tolist()]
        return np.array(texts, object), arrays.to_numpy(encoded.indices)
    if column.dtype.kind == "i" and len(column):
        low = int(column.min())
        if int(column.max()) - low < max(len(column), 1024):  # no sort needed
            offsets = np.subtract(column, low, dtype=np.int64)
            present = np.bincount(offsets) > 0
            return np.flatnonzero(present) + low, (present.cumsum() - 1).take(offsets)
    values = np.unique(column)
    return values, np.asarray(values.searchsorted(column))


def interpret(
    name: str, values: Array, counts: Array, options: ReadOptions, class_names: tuple[str, ...] = ()
) -> Meaning:
    """Give each distinct value its meaning. `counts` says how many rows have it."""
    guess = NO_GUESSING not in options.missing
    declared = [text for text in options.missing if text != NO_GUESSING]
    if values.dtype.kind in "iuf":
        numbers, absent = values, np.isnan(values)
    else:
        texts = [unicodedata.normalize("NFC", str(value).strip()) for value in values.tolist()]
        folded = {text.casefold() for text in declared}
        texts = ["" if text.casefold() in folded else text for text in texts]
        parsed = _numbers(texts, guess)
        # As classes, 1.1 and 1.10 are two.
        if parsed is None or (
            options.label_type == "classes" and (parsed[0] != np.floor(parsed[0])).any()
        ):
            return _text_classes(name, texts, options, guess)
        numbers, absent = parsed
    for text in filter(names.is_number, declared):
        absent = absent | (numbers == float(text.replace(",", ".")))
    present = numbers[~absent]
    if np.isinf(present).any():
        raise InputError(f"{name} has an infinite label.", "leave the cell empty instead")
    whole = bool((present == np.floor(present)).all())
    notes: tuple[str, ...] = ()
    if (numbers == -1).any():
        others = present[present != -1]
        signs = set(others[:2].tolist()) == {1} and (others == 1).all()
        if guess and whole and not signs and not (others < 0).any():
            absent = absent | (numbers == -1)
        if absent[numbers == -1].any():
            notes = ("Label -1 is read as unlabelled; --missing none makes it a class.",)
        elif whole:
            notes = ("Label -1 is read as a class; --missing -1 makes it unlabelled.",)
    kept = distinct_values(numbers[~absent])
    quantity = options.label_type == "quantity" or options.bins is not None
    if quantity or (not whole and options.label_type is None):
        return _quantity(np.where(absent, np.nan, numbers), counts, options.bins, notes)
    if options.label_type is None:
        _refuse_quantity(name, kept)
    labels = np.where(absent, UNLABELLED, kept.searchsorted(numbers))
    shown = [int(value) if whole else value for value in kept.tolist()]
    if whole and shown and shown[0] >= 0 and shown[-1] < len(class_names):
        shown = [class_names[value] for value in shown]
    return Meaning(tuple(map(str, shown)), labels.astype(label_type(len(kept))), notes=notes)


def _numbers(texts: list[str], guess: bool) -> tuple[Array, Array] | None:
    """The texts as numbers and which are missing, if this is a numeric column."""
    blanks = names.NOT_A_NUMBER if guess else {""}
    absent = np.array([text.casefold() in blanks for text in texts], bool)
    cells = ["0" if gap else text for text, gap in zip(texts, absent, strict=True)]
    finite = (cell for cell in cells if cell.casefold().lstrip("+-") not in ("inf", "infinity"))
    if not all(names.is_number(cell) and "," not in cell for cell in finite):
        return None
    whole = [re.sub(r"\.0*$", "", cell) for cell in cells]
    try:
        return np.array(list(map(int, whole)), np.int64), absent
    except ValueError:
        return np.array(list(map(float, cells))), absent
    except OverflowError:
        return None


def _refuse_quantity(name: str, values: Array) -> None:
    count = len(values)
    if count > _QUANTITY_VALUES and float(values[-1]) - float(values[0]) > _QUANTITY_GAP * count:
        raise InputError(
            f"The labels in {name} look like a quantity: {count:,} different numbers from "
            f"{int(values[0]):,} to {int(values[-1]):,}.",
            "give --bins 5 for quantile classes, or --label-type quantity or classes",
        )


def _quantity(targets: Array, counts: Array, bins: int | None, notes: tuple[str, ...]) -> Meaning:
    """Quantile classes: a value's class is the number of cut points at or below it."""
    known = ~np.isnan(targets)
    if bins is None or not known.any():
        return Meaning((), np.where(known, 0, UNLABELLED).astype(np.int8), targets, notes)
    order = np.flatnonzero(known)[targets[known].argsort()]
    ranks = counts[order].cumsum()
    places = np.arange(1, bins) * (ranks[-1] - 1) / bins
    below, above = (
        targets[order[ranks.searchsorted(rank, "right")]]
        for rank in (np.floor(places), np.ceil(places))
    )
    cuts = below + (above - below) * (places % 1)
    used, labels = np.unique(cuts.searchsorted(targets[known], "right"), return_inverse=True)
    starts = [targets[order[0]], *cuts]
    found = np.full(len(targets), UNLABELLED, label_type(len(used)))
    found[known] = labels
    return Meaning(tuple(f"from {starts[at]:g}" for at in used), found, targets, notes)


def _text_classes(name: str, texts: list[str], options: ReadOptions, guess: bool) -> Meaning:
    truths = {text.casefold() for text in texts} - names.NOT_A_NUMBER <= {"true", "false"}
    blanks = (names.NOT_A_NUMBER if truths else _ALWAYS_MISSING) if guess else set()
    texts = ["" if text.casefold() in blanks else text for text in texts]
    found = sorted(set(texts) - {""})
    if options.bins is not None or options.label_type == "quantity":
        odd = [text for text in found if not re.fullmatch(r"[-+\d.eE]+", text)] or found
        raise InputError(
            f"The labels in {name} are not all numbers: {listed(odd, 3)}.",
            "write decimals with a point, and name missing values with --missing",
        )
    if guess and (doubtful := [text for text in found if text.casefold() in _MAYBE_MISSING]):
        raise InputError(
            f"{name} has the label {quoted(doubtful[0])}, which may be a class or a missing label.",
            f"give --missing {quoted(doubtful[0].replace('none', 'None'))} if it is missing, "
            "or --missing none if it is a class",
        )
    if options.label_type is None:
        _refuse_lists(name, found)
    spellings: dict[str, list[str]] = {}
    for text in found:
        spellings.setdefault(text if options.label_case == "keep" else text.casefold(), []).append(
            text
        )
    for group in spellings.values():
        if len(group) > 1 and options.label_case is None and not truths:
            raise InputError(
                f"{name} has labels that differ only in letter case: {listed(group)}.",
                "give --label-case fold if they are one class, or --label-case keep if not",
            )
    index: dict[Any, int] = {t: at for at, group in enumerate(spellings.values()) for t in group}
    labels = np.array([index.get(text, UNLABELLED) for text in texts], label_type(len(spellings)))
    return Meaning(tuple(group[0] for group in spellings.values()), labels)


def _refuse_lists(name: str, found: list[str]) -> None:
    """Cells such as "a;b" beside "a" and "b", or "[1, 2]", are several labels."""
    known = set(found)
    for text in found:
        parts = [part.strip() for part in re.split(r"[;|,]", text)]
        bracketed = text[0] in "[{" and text[-1] in "]}"
        if len(parts) > 1 and (bracketed or known.issuperset(parts) or names.is_number(text)):
            raise InputError(
                f"{name} has the label {quoted(text)}, which looks like several labels in one "
                f"cell{' or a number with a comma' * names.is_number(text)}.",
                "the measures need one label a node; --label-type classes takes each cell as it is",
            )
