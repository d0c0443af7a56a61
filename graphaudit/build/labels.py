"""Encoding label values as classes, missing labels or regression targets.

The rules see only the distinct values and their counts, so every engine shares them.
"""

import re
import unicodedata
from dataclasses import replace

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.errors import Candidate, InputError, listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.targets import UNLABELLED, label_type
from graphaudit.options import ReadOptions

# Integers look like a regression target if they exceed this count and this mean gap.
_MAX_CLASSES, _MAX_CLASS_GAP = 30, 20
# These numbers often stand for a missing label.
_SENTINELS = (-9, -99, -100, -128, -999, -1000, -9999, -99999, 99, 255, 999, 9999, 65535, 99999)
# A column looks like names if it has this many labels, and this many for each labelled node.
_MIN_NAMES, _MIN_NAME_SHARE = 5, 0.9


class LabelEncoding(Struct, frozen=True, eq=False):
    """The class and the regression target of each distinct label value."""

    classes: tuple[str, ...]
    labels: Array  # for each value, its index into `classes` or UNLABELLED
    targets: Array | None = None  # for each value, its regression target or NaN
    notes: tuple[str, ...] = ()


def encode_labels(
    nodes: NodeTable, values: Array, counts: Array, options: ReadOptions
) -> LabelEncoding:
    """Encode the distinct label values, given the number of nodes that have each."""
    if nodes.is_regression and options.label_type is None:
        options = replace(options, label_type="quantity")
    encoding = _encode(nodes.name, values, counts, options, nodes.class_names)
    labelled, classes = int(counts[encoding.labels != UNLABELLED].sum()), len(encoding.classes)
    is_guess = nodes.label_in_doubt and options.label_type is None and options.bins is None
    if is_guess and classes >= max(_MIN_NAMES, _MIN_NAME_SHARE * labelled):
        raise InputError(
            f"{nodes.name} has {classes:,} different labels for {labelled:,} nodes, so "
            f"column {quoted(nodes.table.columns[nodes.label])} looks like names, not classes.",
            "choose the classes with --labels or --label-col, or give --label-type classes",
        )
    if options.label_type is None and options.bins is None and 2 < classes <= labelled // 4:
        _refuse_totals_row(nodes.name, encoding, counts)
    return encoding


def _refuse_totals_row(name: str, encoding: LabelEncoding, counts: Array) -> None:
    """Refuse a label that occurs once and equals the number of other rows, as in a totals row."""
    is_labelled = encoding.labels != UNLABELLED
    sizes = np.bincount(encoding.labels[is_labelled], counts[is_labelled])
    totals = {str(int(sizes.sum()) - 1), str(int(counts.sum()) - 1)}
    for label in np.flatnonzero(sizes == 1):
        if encoding.classes[label] in totals:
            raise InputError(
                f"{name} has one row with the label {encoding.classes[label]}, which is the number "
                "of its other rows.",
                "remove that row of counts or totals, from the edges too; if it is a node, give "
                "--label-type classes",
            )


def _encode(
    name: str, values: Array, counts: Array, options: ReadOptions, class_names: tuple[str, ...]
) -> LabelEncoding:
    """Encode numbers as classes or regression targets, and pass text on to `_encode_text`."""
    guess = missing_values.NO_GUESSING not in options.missing
    declared = [text for text in options.missing if text != missing_values.NO_GUESSING]
    as_classes = options.label_type == "classes"
    spellings: list[str] = []  # as classes, 01 and 1 differ, and so do 1.1 and 1.10
    if values.dtype.kind in "iuf":
        numbers, is_missing = values, np.isnan(values)
    else:
        texts = [unicodedata.normalize("NFC", str(value).strip()) for value in values.tolist()]
        words = [text for text in declared if not names.is_number(text)]
        parsed = _parse_numbers(_blank_out(texts, words), guess)
        if parsed is None:
            return _encode_text(name, _blank_out(texts, declared), counts, options, guess)
        numbers, is_missing = parsed
        if as_classes:
            spellings = ["0" if text == "-0" else text for text in texts]  # Arrow's text for -0.0
    for text in filter(names.is_number, declared):
        if text in spellings:
            is_missing = is_missing | (np.array(spellings) == text)
        else:
            is_missing = is_missing | (numbers == float(text.replace(",", ".")))
    present = numbers[~is_missing]
    if np.isinf(present).any():
        raise InputError(f"{name} has an infinite label.", "leave the cell empty instead")
    is_integer = bool((present == np.floor(present)).all())
    notes: tuple[str, ...] = ()
    if (numbers == -1).any():  # unlabelled, unless the labels are ±1 or others are negative too
        others = present[present != -1]
        is_signed = set(others[:2].tolist()) == {1} and (others == 1).all()
        if len({spellings[i] for i in np.flatnonzero(numbers == 1)} if spellings else ()) > 1:
            is_signed = False
        if guess and (is_integer or as_classes) and not is_signed and not (others < 0).any():
            is_missing = is_missing | (numbers == -1)
        if is_missing[numbers == -1].any():
            notes = ("Label -1 is read as unlabelled; --missing none makes it a class.",)
        elif is_integer or as_classes:
            notes = ("Label -1 is read as a class; --missing -1 makes it unlabelled.",)
    distinct = distinct_values(numbers[~is_missing])
    if guess and not as_classes:
        _refuse_sentinel(name, distinct)
    is_regression = options.label_type == "quantity" or options.bins is not None
    if is_regression or (not is_integer and options.label_type is None):
        targets = np.where(is_missing, np.nan, numbers)
        return _encode_regression(targets, counts, options.bins, notes)
    if options.label_type is None:
        _refuse_regression_target(name, distinct)
    if spellings and any(
        spellings[i] != _format_number(numbers[i]) for i in np.flatnonzero(~is_missing)
    ):
        return _encode_spellings(spellings, numbers, is_missing, notes)
    labels = np.where(is_missing, UNLABELLED, distinct.searchsorted(numbers))
    classes = list(map(_format_number, distinct.tolist()))
    if is_integer and classes and distinct[0] >= 0 and distinct[-1] < len(class_names):
        classes = [class_names[int(value)] for value in distinct]
    return LabelEncoding(tuple(classes), labels.astype(label_type(len(distinct))), notes=notes)


def _format_number(number: float) -> str:
    return str(int(number) if number == int(number) else number)


def _encode_spellings(
    texts: list[str], numbers: Array, is_missing: Array, notes: tuple[str, ...]
) -> LabelEncoding:
    """Return one class for each spelling of a number, in numeric order."""
    pairs = sorted({(numbers[i], texts[i]) for i in np.flatnonzero(~is_missing)})
    index = {text: i for i, (_, text) in enumerate(pairs)}
    labels = np.array([index.get(text, UNLABELLED) for text in texts], label_type(len(index)))
    return LabelEncoding(tuple(index), labels, notes=notes)


def _blank_out(texts: list[str], missing: list[str]) -> list[str]:
    folded = {text.casefold() for text in missing}
    return ["" if text.casefold() in folded else text for text in texts] if folded else texts


def _parse_numbers(texts: list[str], guess: bool) -> tuple[Array, Array] | None:
    """Return the texts as numbers and a mask of the missing ones, or None for other text."""
    missing_words = missing_values.WORDS if guess else {""}
    is_missing = [text.lower() in missing_words for text in texts]
    cells = ["0" if is_blank else text for text, is_blank in zip(texts, is_missing, strict=True)]
    try:
        numbers = np.array(list(map(float, cells)))
        if "_" in "".join(cells) or np.isnan(numbers).any():
            return None
        if (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():  # keep all 64 bits
            exact = [int(cell if cell.lstrip("-").isdecimal() else float(cell)) for cell in cells]
            numbers = np.array(exact, np.int64)
    except (ValueError, OverflowError):
        return None
    return numbers, np.array(is_missing, bool)


def _refuse_sentinel(name: str, values: Array) -> None:
    """Refuse a sentinel far from the other sorted values, such as PyTorch's ignore_index, -100."""
    for extreme, others in ((values[:1], values[1:]), (values[-1:], values[:-1])):
        if not len(others) or extreme[0] not in _SENTINELS:
            continue
        if abs(extreme[0]) > 4 * np.abs(others).max() + 4 or (extreme[0] <= -99 and others[0] >= 0):
            raise InputError(
                f"{name} has the label {extreme[0]:g} beside labels from {others[0]:g} to "
                f"{others[-1]:g}, so it may stand for a missing label.",
                f"give --missing {extreme[0]:g} if it is missing, or --missing none if it is not",
            )


def _refuse_regression_target(name: str, values: Array) -> None:
    count = len(values)
    if count > _MAX_CLASSES and float(values[-1]) - float(values[0]) > _MAX_CLASS_GAP * count:
        raise InputError(
            f"The labels in {name} look like a regression target: {count:,} different numbers "
            f"from {int(values[0]):,} to {int(values[-1]):,}.",
            "give --bins 5 for quantile classes, or --label-type quantity or classes",
        )


def _encode_regression(
    targets: Array, counts: Array, bins: int | None, notes: tuple[str, ...]
) -> LabelEncoding:
    """Return regression targets, with quantile classes if `bins` is given. Bins are [low, high)."""
    known = ~np.isnan(targets)
    if bins is None or not known.any():
        return LabelEncoding((), np.where(known, 0, UNLABELLED).astype(np.int8), targets, notes)
    order = np.flatnonzero(known)[targets[known].argsort()]
    ranks = counts[order].cumsum()
    cut_ranks = np.arange(1, bins) * (ranks[-1] - 1) / bins
    below, above = (
        targets[order[ranks.searchsorted(rank, "right")]]
        for rank in (np.floor(cut_ranks), np.ceil(cut_ranks))
    )
    quantiles = below + (above - below) * (cut_ranks % 1)
    used, labels = np.unique(quantiles.searchsorted(targets[known], "right"), return_inverse=True)
    starts = [targets[order[0]], *quantiles]
    classes = np.full(len(targets), UNLABELLED, label_type(len(used)))
    classes[known] = labels
    return LabelEncoding(tuple(f"from {starts[i]:g}" for i in used), classes, targets, notes)


def _encode_text(
    name: str, texts: list[str], counts: Array, options: ReadOptions, guess: bool
) -> LabelEncoding:
    """Return one class for each distinct text, after refusing those that look like mistakes."""
    words = {text.casefold() for text in texts} - missing_values.WORDS
    is_boolean = words <= set(booleans.LITERALS)
    guessed = missing_values.WORDS if is_boolean else missing_values.UNAMBIGUOUS
    missing_words = guessed if guess else set()
    texts = ["" if text.casefold() in missing_words else text for text in texts]
    distinct = sorted(set(texts) - {""})
    if options.bins is not None or options.label_type == "quantity":
        non_numeric = [text for text in distinct if not re.fullmatch(r"[-+\d.eE]+", text)]
        raise InputError(
            f"The labels in {name} are not all numbers: {listed(non_numeric or distinct, 3)}.",
            "write decimals with a point, and name missing values with --missing",
        )
    ambiguous = [text for text in distinct if text.casefold() in missing_values.AMBIGUOUS_LABELS]
    if guess and ambiguous:
        raise InputError(
            f"{name} has the label {quoted(ambiguous[0])}, which may be a class or a missing "
            "label.",
            f"give --missing {quoted(ambiguous[0].replace('none', 'None'))} if it is missing, "
            "or --missing none if it is a class",
        )
    if options.label_type is None:
        _refuse_lists(name, distinct)
        _refuse_words_among_numbers(name, texts, counts)
    spellings: dict[str, list[str]] = {}
    for text in distinct:
        key = text if options.label_case == "keep" else _fold(text)
        spellings.setdefault(key, []).append(text)
    for group in spellings.values():
        if len(group) > 1 and options.label_case is None and not is_boolean:
            raise InputError(
                f"{name} has labels that differ only in letter case, Unicode form or a final "
                f"full stop: {listed(group)}.",
                "give --label-case fold if they are one class, or --label-case keep if not",
            )
    index = {text: label for label, group in enumerate(spellings.values()) for text in group}
    labels = np.array([index.get(text, UNLABELLED) for text in texts], label_type(len(spellings)))
    return LabelEncoding(tuple(group[0] for group in spellings.values()), labels)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _refuse_words_among_numbers(name: str, texts: list[str], counts: Array) -> None:
    """Refuse words that occur once among numbers: they are more often headers than classes."""
    rows = [(text, count) for text, count in zip(texts, counts.tolist(), strict=True) if text]
    words = [(text, count) for text, count in rows if not names.is_number(text)]
    each_occurs_once = words and all(count == 1 for _, count in words)
    if each_occurs_once and sum(count for _, count in rows) > 2 * len(words):
        raise InputError(
            f"{name} has {quoted(min(words)[0])} among labels that are otherwise numbers.",
            "remove it, name it with --missing, or give --label-type classes if it is a class",
        )


def _refuse_lists(name: str, labels: list[str]) -> None:
    """Refuse cells that look like several labels: "[1, 2]", or "a;b" beside "a" and "b"."""
    known = set(labels)
    for text in labels:
        parts = [part.strip() for part in re.split(r"[;|,]", text)]
        bracketed = text[0] in "[{" and text[-1] in "]}"
        if len(parts) > 1 and (bracketed or known.issuperset(parts) or names.is_number(text)):
            raise InputError(
                f"{name} has the label {quoted(text)}, which looks like several labels in one "
                f"cell{' or a number with a comma' if names.is_number(text) else ''}.",
                "give --label-type multi if it is; --label-type classes takes each cell as it is",
            ).offering([] if names.is_number(text) else [Candidate({"label_type": "multi"})])


def has_equal_binned_values(encoding: LabelEncoding, codes: Array) -> bool:
    """Return whether binned values such as 1 and 1.0 are equal, so that a node may count twice."""
    if encoding.targets is None or not encoding.classes:
        return False
    targets = encoding.targets[codes]
    targets = targets[~np.isnan(targets)]
    return len(distinct_values(targets)) < len(targets)


def factorize(name: str, column: Column) -> tuple[Array, Array]:
    """Return the distinct values of a column, and each row's index into them, which is its code."""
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
