"""The leak tests on the feature columns, and the decision between an error and a warning."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import Struct, structs

from graphaudit.errors import listed, quoted
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.leaks.candidates import Candidate, date_offsets, feature_candidates
from graphaudit.leaks.conditions import Contains, OneOf, Presence, Range, word_flags
from graphaudit.leaks.formulas import find_formulas, is_banded_target
from graphaudit.leaks.markers import Marker, MarkerTest, strongest
from graphaudit.leaks.pairs import pair_leaks
from graphaudit.leaks.predictability import prediction_message
from graphaudit.leaks.results import COLUMN_RULE, SUSPICION_RULE, Leak, LeakAudit
from graphaudit.leaks.revisions import copy_revision
from graphaudit.model.columns import RawColumn
from graphaudit.model.graph import Graph

ERROR, WARNING = RULES = (COLUMN_RULE, SUSPICION_RULE)
_MIN_LOOKUP_SCORE = 0.9  # the share of the baseline's error that a copy of the label removes
_COPY_CORRELATION = 0.9  # from here on, a marker is a copy of its class even if it is not pure
_MIN_WORD_RECALL = 0.3
# For an error in a stored bag of words. An honest word marks 58% of a class of Cora, and is pure
# among its four largest classes.
_MIN_BAG_OF_WORDS_RECALL = 2 / 3
_NODES_PER_CODE = 4  # whole numbers that repeat this often may be codes, whose order means nothing
# A column is one of many if at least this number of others have this share of its correlation.
_MIN_PEERS, _PEER_RATIO = 2, 0.6
# Up to this many columns stand out if all others have at most this share of their strength.
_MAX_STANDOUTS, _STANDOUT_RATIO = 3, 0.5
_STANDOUT_PRECISION = 0.95  # suffices for an error, in a column that stands out
_MIN_SUSPICIOUS_CORRELATION, _MIN_SUSPICIOUS_RECALL = 0.6, 0.3
_MIN_SUSPICIOUS_SCORE = 0.6  # of the lookup table, for a regression target
_MAX_FLAGS = 8  # that count as a few
_CLOSE_PEER_RATIO = 0.8  # peers this strong explain why a measurement has a pure tail
# Among this many classes, one with fewer sampled nodes than this is often a narrow group, such as
# a genre with one album. Both are judgements.
_MANY_CLASSES, _SMALL_CLASS_SIZE = 5, 50
_MANY_GROUPS = 10  # a set of this many values lists groups rather than states; also a judgement


class _Scan(Struct, frozen=True, eq=False):
    """What one column shows on its own."""

    candidate: Candidate
    markers: list[Marker]
    score: float  # of the lookup table from its values to the label


def audit_columns(graph: Graph, test: MarkerTest) -> LeakAudit:
    """Test each feature column. An error in reading the features is left to the caller."""
    if graph.features is None:
        return LeakAudit(not_run=dict.fromkeys(RULES, "the graph has no features"))
    if not test.has_enough_data:
        reason = "too few nodes are outside the majority class"
        return LeakAudit(not_run=dict.fromkeys(RULES, reason))
    features = graph.features.read()
    candidates = feature_candidates(features, test.sample)
    offsets = date_offsets(graph, [candidate.column for candidate in candidates], test.nodes)
    scans = list(parallel.ordered_map(partial(_scan, test=test), [*candidates, *offsets]))
    leaks: list[Leak] = []
    named: set[str] = set()
    for step in (_copies, _formulas, _flags_together, partial(_standouts, named=named)):
        for leak in sorted(step(scans, test), key=_most_serious_first):
            if not named.issuperset(leak.columns):
                leaks.append(leak)
                named.update(leak.columns)
    leaks += pair_leaks(_pairable_columns(scans, leaks), test)
    names = [column.name for column in features.raw.columns] + [*features.columns_by_name()]
    return LeakAudit(
        leaks=tuple(sorted(leaks, key=_most_serious_first)),
        columns=tuple(dict.fromkeys(names)),
        untested=features.raw.unexamined,
    )


def _pairable_columns(scans: list[_Scan], leaks: list[Leak]) -> dict[RawColumn, list[Marker]]:
    """Return the markers of each whole column that is no error yet, and not a word."""
    proven = {name for leak in leaks if leak.is_error for name in leak.columns}
    return {
        candidate.column: scan.markers
        for scan in scans
        if (candidate := scan.candidate).source == candidate.column.name
        and not (candidate.is_word or candidate.source in proven)
    }


def _most_serious_first(leak: Leak) -> tuple[bool, float, tuple[str, ...]]:
    return not leak.is_error, -leak.strength, leak.columns


def _scan(candidate: Candidate, test: MarkerTest) -> _Scan:
    column = candidate.column
    is_missing = column.is_missing
    values = np.where(is_missing, np.nan, column.values)
    markers = [] if candidate.is_derived else test.presence_markers(is_missing)
    if not column.has_codes:
        markers += test.range_markers(values)
    if column.has_codes or _may_be_codes(values[~is_missing]):
        markers += test.set_markers(values)
    # Categories that seldom repeat may be short texts.
    has_words = column.kind == "text" or (
        column.has_codes and not _may_be_codes(values[~is_missing], 0)
    )
    if has_words and not is_missing.all():
        flags, words = word_flags(column)
        counts = flags.sum(axis=0)
        markers += test.flag_markers(
            flags, lambda word: Contains(words[word], int(counts[word])), _MIN_WORD_RECALL
        )
    score = 0.0
    # With two classes and no missing values, a good lookup table implies a marker.
    is_worth_scoring = markers or test.sample.class_count != 2 or is_missing.any()
    if test.lookup.has_enough_data and is_worth_scoring:
        score = test.lookup.score_column(values, is_missing if is_missing.any() else None)
    return _Scan(candidate, markers, score)


def _may_be_codes(values: Array, min_distinct: int = 4) -> bool:
    """Return whether the values are whole numbers that repeat often."""
    if (values != values.round()).any():
        return False
    distinct = np.count_nonzero(np.diff(np.sort(values))) + 1
    return bool(min_distinct <= distinct <= len(values) / _NODES_PER_CODE)


def _copies(scans: list[_Scan], test: MarkerTest) -> Iterator[Leak]:
    """Yield the columns that are leaks however strong the other columns are."""
    target = test.sample.numbers
    for scan in scans:
        column, source = scan.candidate.column, (scan.candidate.source,)
        markers = [m for m in scan.markers if not _is_tentative(m, column, test)]
        is_copy, best = scan.score >= _MIN_LOOKUP_SCORE, strongest(markers)
        if is_copy:
            if best is None or test.sample.class_count != 2 or target is not None:
                leak = _lookup_leak(ERROR, scan)  # no single marker tells the whole story
            else:
                leak = _marker_leak(ERROR, best, scan.candidate, test)
            yield structs.replace(leak, revision=copy_revision(scan.candidate))
        elif best is not None and any(_is_decisive(marker, scan.candidate) for marker in markers):
            yield _marker_leak(ERROR, best, scan.candidate, test)
        elif target is not None and is_banded_target(column, target):
            message = f"Each value of {column.name} stands for its own interval of the target."
            revision = copy_revision(scan.candidate)
            yield Leak(rule=ERROR, message=message, strength=1, columns=source, revision=revision)


def _is_decisive(marker: Marker, candidate: Candidate) -> bool:
    """Return whether a marker gives its class away with a condition that is not a matter of degree.

    An honest measurement can have a pure tail. A category, a word, a missing value or any value
    but the default is pure because of how it was recorded.
    """
    covers = (
        _word_covers_class(marker, candidate)
        if _is_word(marker, candidate)
        else marker.covers_class
    )
    if not ((marker.is_pure and covers) or marker.correlation >= _COPY_CORRELATION):
        return False
    return not _is_matter_of_degree(marker, candidate.column)


def _is_matter_of_degree(marker: Marker, column: RawColumn) -> bool:
    """Return whether a marker is on numbers that also vary among the nodes that it leaves out."""
    if column.has_codes or not isinstance(marker.condition, Range | OneOf):
        return False
    others = column.values[~marker.condition.holds(column) & ~column.is_missing]
    return bool(len(others) and others.min() < others.max())


def _is_tentative(marker: Marker, column: RawColumn, test: MarkerTest) -> bool:
    """Return whether honest data often has such a marker, so that it is at most a warning.

    Some word or range often fits one small class of many. So do many small groups, such as authors
    or devices, that each keep to one class. A flag or a copy of the class says more.
    """
    sample, condition = test.sample, marker.condition
    value_count = len(condition.values) if isinstance(condition, OneOf) else 0
    if sample.class_count >= _MANY_CLASSES and sample.class_sizes[marker.label] < _SMALL_CLASS_SIZE:
        is_common = not (value_count == 1 and marker.correlation == 1)
    else:
        is_common = value_count >= _MANY_GROUPS and marker.correlation < _COPY_CORRELATION
    return is_common and not isinstance(condition, Presence) and not _is_flag(marker, column)


def _word_covers_class(marker: Marker, candidate: Candidate) -> bool:
    """Return whether a word marks more of its class than honest words do.

    The best of thousands of words looks better than it is: WebKB has one at exactly half.
    """
    min_recall = _MIN_BAG_OF_WORDS_RECALL if candidate.is_word else 0
    return marker.clearly_covers_class and marker.recall >= min_recall


def _is_word(marker: Marker, candidate: Candidate) -> bool:
    return candidate.is_word or isinstance(marker.condition, Contains)


def _formulas(scans: list[_Scan], test: MarkerTest) -> Iterator[Leak]:
    if (target := test.sample.numbers) is not None:
        columns = [scan.candidate.column for scan in scans if not scan.candidate.is_derived]
        yield from find_formulas(columns, target, test.sample.label_name or "target")


def _flags_together(scans: list[_Scan], test: MarkerTest) -> Iterator[Leak]:
    """Yield the few columns that each mark a part of a class, and together most of it."""
    flags: dict[int, list[tuple[Marker, Candidate]]] = {}
    for scan in scans:
        if scan.candidate.is_word or scan.candidate.is_derived:
            continue
        best = {m.label: m for m in scan.markers[::-1] if _is_flag(m, scan.candidate.column)}
        for label, marker in best.items():
            flags.setdefault(label, []).append((marker, scan.candidate))
    for label, parts in flags.items():
        parts.sort(key=lambda part: (-part[0].recall, part[1].source))
        del parts[_MAX_FLAGS:]
        names = tuple(candidate.source for _, candidate in parts)
        is_flagged = _any_flag([(marker, candidate.column) for marker, candidate in parts])
        for union in test.mask_markers(is_flagged, Presence(True)) if len(parts) > 1 else ():
            if union.label == label and union.is_leak:
                wholes = [(marker, c.whole) for marker, c in parts if c.whole is not None]
                is_exact = len(wholes) == len(parts)
                effect = test.exact_effect(label, _any_flag(wholes)) if is_exact else union.effect
                message = f"A flag in any of {listed(names)} {effect}."
                yield Leak(rule=ERROR, message=message, strength=union.recall, columns=names)


def _any_flag(flags: list[tuple[Marker, RawColumn]]) -> Array:
    return np.asarray(np.any([marker.condition.holds(column) for marker, column in flags], axis=0))


def _is_flag(marker: Marker, column: RawColumn) -> bool:
    """Return whether a marker is precise, and means that a column leaves its usual value."""
    if marker.precision < _STANDOUT_PRECISION or isinstance(marker.condition, Contains):
        return False
    others = column.values[~marker.condition.holds(column)]
    return 2 * len(others) > len(column.values) and len(np.unique(others)) == 1


def _standouts(scans: list[_Scan], test: MarkerTest, named: set[str]) -> Iterator[Leak]:
    """Yield the columns that are leaks, or suspicious, because the others are much weaker.

    The columns that are already `named` are left out of the comparison, so a leak hides no other.
    """
    scans = [scan for scan in scans if scan.candidate.source not in named]
    correlations: dict[int, dict[str, float]] = {}
    pure_recalls: dict[int, dict[str, float]] = {}
    for scan in scans:
        source = scan.candidate.key
        for marker in scan.markers:
            by_source = correlations.setdefault(marker.label, {})
            by_source[source] = max(by_source.get(source, 0), marker.correlation)
            by_source = pure_recalls.setdefault(marker.label, {})
            by_source[source] = max(by_source.get(source, 0), marker.recall * marker.is_pure)
    scores = {scan.candidate.key: scan.score for scan in scans if not scan.candidate.is_derived}
    for scan in scans:
        candidate = scan.candidate
        by_rule: dict[str | None, list[Marker]] = {}
        for marker in scan.markers:
            strengths = correlations[marker.label], pure_recalls[marker.label]
            rule = _relative_rule(marker, candidate, *strengths, column_count=len(scores))
            if rule == ERROR and _is_tentative(marker, candidate.column, test):
                rule = WARNING
            by_rule.setdefault(rule, []).append(marker)
        for rule in RULES:
            if (best := strongest(by_rule.get(rule, []))) is not None:
                yield _marker_leak(rule, best, candidate, test)
        if (
            not scan.markers
            and scan.score >= _MIN_SUSPICIOUS_SCORE
            and _stands_out(scan.score, scores, len(scores))
        ):
            yield _lookup_leak(WARNING, scan)


def _relative_rule(
    marker: Marker,
    candidate: Candidate,
    correlations: dict[str, float],
    pure_recalls: dict[str, float],
    column_count: int,
) -> str | None:
    """Return the rule that a marker breaks, given every column's strength for the same class."""
    stands_out = _stands_out(marker.correlation, correlations, column_count)
    if _is_word(marker, candidate):
        if marker.is_pure and _word_covers_class(marker, candidate):
            return ERROR
        return WARNING if marker.is_leak and stands_out else None
    # A measurement that overlaps with other classes is judged by its peers, so it needs some.
    is_clear = marker.is_pure or marker.correlation >= _COPY_CORRELATION
    is_comparable = (
        is_clear or column_count > _MIN_PEERS or not _is_matter_of_degree(marker, candidate.column)
    )
    is_alone = is_comparable and not _has_peers(marker, correlations, _PEER_RATIO)
    if marker.is_leak and (is_alone or stands_out):
        return ERROR
    if marker.is_leak and not is_comparable:
        return WARNING
    if stands_out and marker.correlation >= _MIN_SUSPICIOUS_CORRELATION:
        return ERROR if marker.covers_class and marker.precision >= _STANDOUT_PRECISION else WARNING
    if not marker.is_pure:
        return None
    # A value that exists for only one class was probably recorded because of the outcome.
    if marker.condition == Presence(True):
        return WARNING
    has_close_peers = _has_peers(marker, correlations, _CLOSE_PEER_RATIO)
    if has_close_peers and _is_matter_of_degree(marker, candidate.column):
        return None
    # Much of a majority class can be pure without saying much about the others.
    is_large = min(marker.recall, marker.correlation) >= _MIN_SUSPICIOUS_RECALL
    return WARNING if is_large and _stands_out(marker.recall, pure_recalls, column_count) else None


def _has_peers(marker: Marker, correlations: dict[str, float], ratio: float) -> bool:
    """Return whether several other columns have this share of a marker's correlation."""
    return sum(other >= ratio * marker.correlation for other in correlations.values()) > _MIN_PEERS


def _stands_out(strength: float, strengths: dict[str, float], column_count: int) -> bool:
    """Return whether only a few columns, and under a third of all, come near this strength."""
    near = sum(other > _STANDOUT_RATIO * strength for other in strengths.values())
    return near <= min(_MAX_STANDOUTS, column_count // 3)


def _marker_leak(rule: str, marker: Marker, candidate: Candidate, test: MarkerTest) -> Leak:
    effect, condition = marker.effect, marker.condition
    if candidate.whole is not None and not isinstance(condition, Contains):
        effect = test.exact_effect(marker.label, condition.holds(candidate.whole))
    message = condition.describe(candidate.column) + f" {effect}."
    return Leak(rule=rule, message=message, strength=marker.recall, columns=(candidate.source,))


def _lookup_leak(rule: str, scan: _Scan) -> Leak:
    message = prediction_message(quoted(scan.candidate.column.name), scan.score)
    return Leak(rule=rule, message=message, strength=scan.score, columns=(scan.candidate.source,))
