"""What label values mean: a class, a missing label, or a quantity.

The rules see only the distinct values and their counts, so every engine shares them.

A column of labels, in any form, as its distinct values and each row's index into them.
"""

import re
import unicodedata
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.table import Where
from graphaudit.model.targets import UNLABELLED, label_type
from graphaudit.options import ReadOptions

# Integers look like a quantity when there are this many, this far apart on average.
_QUANTITY_VALUES, _QUANTITY_GAP = 30, 20
_STAND_INS = (-9, -99, -100, -128, -999, -1000, -9999, -99999, 99, 255, 999, 9999, 65535, 99999)
_FEWEST_NAMES = 5


class Meaning(Struct, frozen=True, eq=False):
    classes: tuple[str, ...]
    labels: Array  # for each value, its index into `classes` or UNLABELLED
    targets: Array | None = None  # for each value, its quantity or NaN
    notes: tuple[str, ...] = ()


def interpret(nodes: NodeTable, values: Array, counts: Array, options: ReadOptions) -> Meaning:
    """Give each distinct value its meaning. `counts` says how many nodes have it."""
    meaning = _meaning(nodes.name, values, counts, options, nodes.class_names)
    labelled, classes = int(counts[meaning.labels != UNLABELLED].sum()), len(meaning.classes)
    is_guess = nodes.label_in_doubt and options.label_type is None and options.bins is None
    if is_guess and classes >= max(_FEWEST_NAMES, 0.9 * labelled):
        raise InputError(
            f"{nodes.name} has {classes:,} different labels for {labelled:,} nodes, so "
            f"column {quoted(nodes.table.columns[nodes.label])} looks like names, not classes.",
            "choose the classes with --labels or --label-col, or give --label-type classes",
        )
    if options.label_type is None and options.bins is None and 2 < classes <= labelled // 4:
        _refuse_total(nodes.name, meaning, counts)
    return meaning


def _refuse_total(name: str, meaning: Meaning, counts: Array) -> None:
    """A label that stands once, and is the number of the other rows, is a count or a total."""
    known = meaning.labels != UNLABELLED
    sizes = np.bincount(meaning.labels[known], counts[known])
    totals = {str(int(sizes.sum()) - 1), str(int(counts.sum()) - 1)}
    for at in np.flatnonzero(sizes == 1):
        if meaning.classes[at] in totals:
            raise InputError(
                f"{name} has one row with the label {meaning.classes[at]}, which is the number "
                "of its other rows.",
                "remove that row of counts or totals, from the edges too; if it is a node, give "
                "--label-type classes",
            )


def _meaning(
    name: str, values: Array, counts: Array, options: ReadOptions, class_names: tuple[str, ...]
) -> Meaning:
    guess = missing_values.NO_GUESSING not in options.missing
    declared = [text for text in options.missing if text != missing_values.NO_GUESSING]
    as_classes = options.label_type == "classes"
    written: list[str] = []  # as classes, 01 and 1 are two, and so are 1.1 and 1.10
    if values.dtype.kind in "iuf":
        numbers, absent = values, np.isnan(values)
    else:
        texts = [unicodedata.normalize("NFC", str(value).strip()) for value in values.tolist()]
        words = [text for text in declared if not names.is_number(text)]
        parsed = _numbers(_without(texts, words), guess)
        if parsed is None:
            return _text_classes(name, _without(texts, declared), counts, options, guess)
        numbers, absent = parsed
        if as_classes:
            written = ["0" if text == "-0" else text for text in texts]  # Arrow's text for -0.0
    for text in filter(names.is_number, declared):
        if text in written:
            absent = absent | (np.array(written) == text)
        else:
            absent = absent | (numbers == float(text.replace(",", ".")))
    present = numbers[~absent]
    if np.isinf(present).any():
        raise InputError(f"{name} has an infinite label.", "leave the cell empty instead")
    whole = bool((present == np.floor(present)).all())
    notes: tuple[str, ...] = ()
    if (numbers == -1).any():
        others = present[present != -1]
        signs = set(others[:2].tolist()) == {1} and (others == 1).all()
        if len({written[at] for at in np.flatnonzero(numbers == 1)} if written else ()) > 1:
            signs = False
        if guess and (whole or as_classes) and not signs and not (others < 0).any():
            absent = absent | (numbers == -1)
        if absent[numbers == -1].any():
            notes = ("Label -1 is read as unlabelled; --missing none makes it a class.",)
        elif whole or as_classes:
            notes = ("Label -1 is read as a class; --missing -1 makes it unlabelled.",)
    kept = distinct_values(numbers[~absent])
    if guess and not as_classes:
        _refuse_stand_in(name, kept)
    quantity = options.label_type == "quantity" or options.bins is not None
    if quantity or (not whole and options.label_type is None):
        return _quantity(np.where(absent, np.nan, numbers), counts, options.bins, notes)
    if options.label_type is None:
        _refuse_quantity(name, kept)
    if written and any(written[at] != _plainly(numbers[at]) for at in np.flatnonzero(~absent)):
        return _as_written(written, numbers, absent, notes)
    labels = np.where(absent, UNLABELLED, kept.searchsorted(numbers))
    shown = list(map(_plainly, kept.tolist()))
    if whole and shown and kept[0] >= 0 and kept[-1] < len(class_names):
        shown = [class_names[int(value)] for value in kept]
    return Meaning(tuple(shown), labels.astype(label_type(len(kept))), notes=notes)


def _plainly(number: float) -> str:
    return str(int(number) if number == int(number) else number)


def _as_written(texts: list[str], numbers: Array, absent: Array, notes: tuple[str, ...]) -> Meaning:
    """One class for each way to write a number, in the order of the numbers."""
    found = sorted({(numbers[at], texts[at]) for at in np.flatnonzero(~absent)})
    index = {text: at for at, (_, text) in enumerate(found)}
    labels = np.array([index.get(text, UNLABELLED) for text in texts], label_type(len(index)))
    return Meaning(tuple(index), labels, notes=notes)


def _without(texts: list[str], missing: list[str]) -> list[str]:
    folded = {text.casefold() for text in missing}
    return ["" if text.casefold() in folded else text for text in texts] if folded else texts


def _numbers(texts: list[str], guess: bool) -> tuple[Array, Array] | None:
    """The texts as numbers and which are missing, if this is a numeric column."""
    blanks = missing_values.WORDS if guess else {""}
    absent = [text.lower() in blanks for text in texts]
    cells = ["0" if gap else text for text, gap in zip(texts, absent, strict=True)]
    try:
        numbers = np.array(list(map(float, cells)))
        if "_" in "".join(cells) or np.isnan(numbers).any():
            return None
        if (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():  # keep all 64 bits
            exact = [int(cell if cell.lstrip("-").isdecimal() else float(cell)) for cell in cells]
            numbers = np.array(exact, np.int64)
    except (ValueError, OverflowError):
        return None
    return numbers, np.array(absent, bool)


def _refuse_stand_in(name: str, values: Array) -> None:
    """A round number far from all the other labels, such as torch's -100, often means none."""
    for odd, others in ((values[:1], values[1:]), (values[-1:], values[:-1])):
        if not len(others) or odd[0] not in _STAND_INS:
            continue
        if abs(odd[0]) > 4 * np.abs(others).max() + 4 or (odd[0] <= -99 and others[0] >= 0):
            raise InputError(
                f"{name} has the label {odd[0]:g} beside labels from {others[0]:g} to "
                f"{others[-1]:g}, so it may stand for a missing label.",
                f"give --missing {odd[0]:g} if it is missing, or --missing none if it is not",
            )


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


def _text_classes(
    name: str, texts: list[str], counts: Array, options: ReadOptions, guess: bool
) -> Meaning:
    truths = {text.casefold() for text in texts} - missing_values.WORDS <= set(booleans.LITERALS)
    blanks = (missing_values.WORDS if truths else missing_values.UNAMBIGUOUS) if guess else set()
    texts = ["" if text.casefold() in blanks else text for text in texts]
    found = sorted(set(texts) - {""})
    if options.bins is not None or options.label_type == "quantity":
        odd = [text for text in found if not re.fullmatch(r"[-+\d.eE]+", text)] or found
        raise InputError(
            f"The labels in {name} are not all numbers: {listed(odd, 3)}.",
            "write decimals with a point, and name missing values with --missing",
        )
    if guess and (
        doubtful := [text for text in found if text.casefold() in missing_values.AMBIGUOUS_LABELS]
    ):
        raise InputError(
            f"{name} has the label {quoted(doubtful[0])}, which may be a class or a missing label.",
            f"give --missing {quoted(doubtful[0].replace('none', 'None'))} if it is missing, "
            "or --missing none if it is a class",
        )
    if options.label_type is None:
        _refuse_lists(name, found)
        _refuse_stray_words(name, texts, counts)
    spellings: dict[str, list[str]] = {}
    for text in found:
        spellings.setdefault(text if options.label_case == "keep" else _loosely(text), []).append(
            text
        )
    for group in spellings.values():
        if len(group) > 1 and options.label_case is None and not truths:
            raise InputError(
                f"{name} has labels that differ only in letter case or in how they are typed: "
                f"{listed(group)}.",
                "give --label-case fold if they are one class, or --label-case keep if not",
            )
    index: dict[Any, int] = {t: at for at, group in enumerate(spellings.values()) for t in group}
    labels = np.array([index.get(text, UNLABELLED) for text in texts], label_type(len(spellings)))
    return Meaning(tuple(group[0] for group in spellings.values()), labels)


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _refuse_stray_words(name: str, texts: list[str], counts: Array) -> None:
    """A word that stands once among numbers is more often a title or a remark than a class."""
    rows = [(text, count) for text, count in zip(texts, counts.tolist(), strict=True) if text]
    words = [(text, count) for text, count in rows if not names.is_number(text)]
    lone = words and all(count == 1 for _, count in words)
    if lone and sum(count for _, count in rows) > 2 * len(words):
        raise InputError(
            f"{name} has {quoted(min(words)[0])} among labels that are otherwise numbers.",
            "remove it, name it with --missing, or give --label-type classes if it is a class",
        )


def _refuse_lists(name: str, found: list[str]) -> None:
    """Cells such as "a;b" beside "a" and "b", or "[1, 2]", are several labels."""
    known = set(found)
    for text in found:
        parts = [part.strip() for part in re.split(r"[;|,]", text)]
        bracketed = text[0] in "[{" and text[-1] in "]}"
        if len(parts) > 1 and (bracketed or known.issuperset(parts) or names.is_number(text)):
            raise InputError(
                f"{name} has the label {quoted(text)}, which looks like several labels in one "
                f"cell{' or a number with a comma' if names.is_number(text) else ''}.",
                "give --label-type multi if it is; --label-type classes takes each cell as it is",
            )


def _multi_label(place: str, value: object) -> InputError:
    return InputError(
        f"{place} gives a node several labels ({quoted(value)}).",
        "give --label-type multi if that is meant",
    )


def single_labels(column: Column, where: Where) -> Column:
    """One value for each row, from plain, one-hot or one-item-list labels."""
    column = column if arrays.is_numpy(column) and column.ndim == 2 else arrays.plain(column)
    if not arrays.is_numpy(column) and hasattr(column, "value_lengths"):
        return _from_lists(column, where)
    if not arrays.is_numpy(column):
        if str(column.type) not in ("halffloat", "float", "double"):
            return column
        return column.cast("float64").to_numpy(zero_copy_only=False)  # with NaN for null
    if column.ndim == 1:
        return column.astype(np.float64, copy=False) if column.dtype.kind == "f" else column
    if column.dtype.kind not in "biuf":
        raise _multi_label(where(0), column[0].tolist())
    ones = column == 1
    odd = ((column != 0) & ~ones & ~np.isnan(column)).any(axis=1) | (ones.sum(axis=1) > 1)
    if (row := arrays.first_true(odd)) is not None:
        raise _multi_label(where(row), column[row].tolist())
    return np.where(ones.any(axis=1), ones.argmax(axis=1), np.nan)


def _from_lists(column: Column, where: Where) -> Column:
    rows = arrays.python_values(column)
    if all(len(row or ()) <= 1 for row in rows):
        return arrays.column_of([row[0] if row else None for row in rows])
    try:
        return single_labels(arrays.lists_to_matrix(column), where)
    except ValueError:
        row = next(at for at, values in enumerate(rows) if len(values or ()) > 1)
        raise _multi_label(where(row), rows[row]) from None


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
        budget.claim(
            footprint.DISTINCT_TEXT_LABEL * len(encoded.dictionary), f"Reading the labels of {name}"
        )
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
