"""The aggregates equal a brute-force computation, and no own label or later row reaches them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from msgspec import structs
from scipy import sparse

from graphaudit.aggregates import sources, statistics
from graphaudit.aggregates.aggregator import Aggregates, Cutoffs
from graphaudit.aggregates.columns import AggregateTable, Column, joined
from graphaudit.build.edges import EdgeRows, merge_edge_rows
from graphaudit.kernels import bits
from graphaudit.kernels.keys import pack
from graphaudit.kernels.runs import pair_keys
from graphaudit.learn.canonical import canonical_form
from graphaudit.model.attributes import EdgeAttributes, SharedAttributes
from graphaudit.model.columns import RawColumn, RawColumns
from graphaudit.model.features import FeatureMatrix, HeldFeatures
from graphaudit.model.graph import Graph, Origin, Task
from graphaudit.model.links import DatedRows, Relations, RowCounts, SharedNeighbours
from graphaudit.model.targets import Classification, MultiLabel, Regression

NODES, DEVICES, ROWS, DAYS = 24, 7, 50, 6
CLASSES = ("a", "b", "c")


def with_gaps(random, values):
    return np.where(random.random(len(values)) < 0.15, np.nan, values)


def numbers(random, count):
    """Return numbers of very different sizes, which a subtraction of floats would not survive."""
    values = random.choice([-2, 0, 1, 3.3], count) * 10.0 ** random.integers(-12, 12, count)
    return with_gaps(random, values.astype(np.float32).astype(float))


def shared_neighbours(members, devices, count):
    keys = pair_keys(devices, members)
    distinct, first = np.unique(keys, return_index=True)
    return SharedNeighbours(
        keys=distinct,
        shared_ids=np.arange(count),
        counts=RowCounts(rows=len(keys)),
        repeated=np.delete(keys, first),
    )


class World:
    """A random database of transfers between users, and of their logins on devices."""

    def __init__(self, seed, kind):
        random = np.random.default_rng(seed)
        self.tables = {
            name: {
                "source": random.integers(NODES - 2, size=ROWS),
                "target": random.integers(targets, size=ROWS),
                "time": with_gaps(random, random.integers(DAYS, size=ROWS)),
                "amount": numbers(random, ROWS),
            }
            for name, targets in (("transfers", NODES // 2), ("logins", DEVICES))
        }
        self.age, self.country = numbers(random, NODES), random.integers(-1, 2, NODES)
        self.price = numbers(random, DEVICES)
        self.known = random.permutation(NODES)[: NODES * 2 // 3]
        self.rows = random.permutation(NODES)[: random.choice([3, NODES])]
        self.cutoffs = with_gaps(random, random.choice([*range(DAYS), np.inf], NODES))
        self.label_times = with_gaps(random, random.integers(DAYS, size=NODES))
        self.target = {
            "classes": Classification(random.integers(-1, 3, NODES), CLASSES),
            "regression": Regression(numbers(random, NODES)),
            "multi-label": MultiLabel(CLASSES, bits.packed(random.random((NODES, 3)) < 0.4)),
        }[kind]
        for table in self.tables.values():
            table["duration"] = np.abs(numbers(random, ROWS))

    def graph(self):
        relations = {}
        for name, table in self.tables.items():
            source, target, times, amounts, durations = table.values()
            if name == "transfers":
                keys = pack(source, target)
                links = merge_edge_rows(EdgeRows(keys.copy(), None))
            else:
                keys = pair_keys(target, source)
                prices = SharedAttributes("devices", (RawColumn("price", "number", self.price),))
                links = shared_neighbours(source, target, DEVICES)
                links = replace(links, shared_attributes=prices)
            columns = (
                RawColumn("amount", "number", amounts),
                RawColumn("duration", "number", durations),
            )
            relations[name] = replace(
                links,
                dated=DatedRows(keys, None, times, False),
                attributes=EdgeAttributes(name, keys, columns, times),
            )
        raw = (
            RawColumn("age", "number", self.age),
            RawColumn("country", "category", self.country, pa.array(["FR", "NZ"])),
        )
        features = FeatureMatrix(np.zeros((NODES, 2)), ("age", "country"), raw=RawColumns(raw))
        routes = {"transfers": ("user", "user"), "logins": ("user", "device", "user")}
        return Graph(
            origin=Origin(name="shop"),
            ids=np.arange(NODES),
            links=Relations(relations, routes),
            task=Task(target=self.target, features=HeldFeatures(features)),
        )

    def table(self, timing):
        label_times = self.label_times if timing == "label times" else None
        cutoffs = None if timing == "static" else Cutoffs(self.cutoffs, label_times)
        aggregates = Aggregates(self.graph(), self.rows, directed=["transfers"], cutoffs=cutoffs)
        return joined([aggregates.label_free(), aggregates.of_labels(self.known)])

    def brute_force(self, column, node, timing):
        """Return one cell, from lists of the rows and walks that the node can see."""
        cutoff = np.inf if timing == "static" else self.cutoffs[node]
        is_shared = column.relation == "logins"
        table = self.tables[column.relation]
        attribute = "duration" if "duration" in (column.source, column.weight) else "amount"
        rows = [
            (source, target, amount)
            for source, target, time, amount in zip(
                *(table[key] for key in ("source", "target", "time", attribute)), strict=True
            )
            if (time <= cutoff or cutoff == np.inf) and (is_shared or source != target)
        ]
        backward = [(target, source, amount) for source, target, amount in rows]
        if not is_shared:
            rows = {"out": rows, "in": backward, None: rows + backward}[column.direction]
            backward = rows
        reached = {target for source, target, _ in rows if source == node}
        groups = [{other for group, other, _ in backward if group == middle} for middle in reached]
        neighbours = list(reached)
        if is_shared or column.hops == 2:
            neighbours = [other for group in groups for other in group - {node}]
        amounts = [amount for source, _, amount in rows if source == node]
        known = [
            other
            for other in neighbours
            if other in self.known
            and self.target.labelled[other]
            and (timing != "label times" or self.label_times[other] <= cutoff or cutoff == np.inf)
        ]
        class_index = CLASSES.index(column.category) if column.category in CLASSES else 0
        if column.weight is not None:
            walks = [(target, weight) for source, target, weight in rows if source == node]
            if is_shared:
                members = {(group, other) for group, other, _ in backward if other != node}
                walks = [
                    (other, weight)
                    for middle, weight in walks
                    for group, other in members
                    if group == middle
                ]
            walks = [(other, weight) for other, weight in walks if other in known and weight > 0]
            if not walks:
                return np.nan
            others, weights = map(np.array, zip(*walks, strict=True))
            return np.average(
                self.target.perfect_predictions(others)[:, class_index], weights=weights
            )
        counted = {"neighbour": neighbours, "own": reached, "row": amounts, "labelled": known}
        if column.source in counted:
            return len(counted[column.source])
        labels = self.target.perfect_predictions(np.array(known, int))
        countries = self.country[neighbours]
        values = {
            "age": self.age[neighbours],
            "country": countries[countries >= 0] == (column.category == "NZ"),
            attribute: amounts,
            "price": self.price[list(reached)] if is_shared else None,
            "label": labels[:, class_index],
            "neighbour_degree": list(map(len, groups)),
            "own_members": list(map(len, groups)),
        }[column.source]
        values = np.array([value for value in values if not np.isnan(value)], float)
        if column.statistic in ("sum", "count"):
            return values.sum()
        reduce = {"mean": np.mean, "share": np.mean, "max": np.max, "min": np.min, "spread": np.ptp}
        return reduce[column.statistic](values) if len(values) else np.nan


KINDS = ["classes", "regression", "multi-label"]
TIMINGS = ["static", "cutoffs", "label times"]


def row_by_name(world, timing, node):
    table = world.table(timing)
    return dict(zip(table.names, table.values[list(world.rows).index(node)], strict=True))


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("seed", range(6))
def test_every_column_equals_brute_force(seed, timing):
    world = World(seed, KINDS[seed % 3])
    table = world.table(timing)
    assert table.values.dtype == np.float32
    assert {
        "transfers_out_amount_max",
        "transfers_2hop_labelled_count",
        "transfers_in_neighbour_country_NZ_share",
        "logins_neighbour_age_spread",
        "logins_neighbour_age_min",
        "logins_own_price_mean",
        "logins_row_count",
    } <= set(table.names)
    weighted = {
        (column.relation, column.direction, column.weight)
        for column in table.columns
        if column.weight
    }
    assert weighted == {
        ("logins", None, "duration"),
        *(("transfers", direction, "duration") for direction in (None, "out", "in")),
    }
    for column, values in zip(table.columns, table.values.T, strict=True):
        expected = [world.brute_force(column, node, timing) for node in world.rows]
        np.testing.assert_allclose(values, expected, rtol=1e-5, err_msg=column.name)


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_own_label_never_changes_a_row(kind, timing):
    for seed in range(4):
        world = World(seed, kind)
        node = world.rows[0]
        world.known = np.union1d(world.known, [node])
        before, order = row_by_name(world, timing, node), np.arange(NODES)
        if kind == "regression":
            world.target = Regression(np.where(order == node, 1e300, world.target.values))
        else:
            order[node] = (world.target.hashes() != world.target.hashes()[node]).argmax()
            world.target = world.target.take(order)
        np.testing.assert_equal(row_by_name(world, timing, node), before)


@pytest.mark.parametrize("seed", range(6))
def test_later_rows_and_labels_never_change_a_row(seed):
    world, other = World(seed, "regression"), World(seed + 100, "regression")
    node = world.rows[0]
    world.cutoffs[node] = cutoff = DAYS // 2
    before = row_by_name(world, "label times", node)
    for name, table in world.tables.items():
        added = other.tables[name] | {"time": other.tables[name]["time"] + cutoff + 1}
        is_past = table["time"] <= cutoff
        world.tables[name] = {key: np.append(added[key], table[key][is_past]) for key in table}
    is_later = world.label_times > cutoff
    world.target = Regression(np.where(is_later, other.target.values, world.target.values))
    np.testing.assert_equal(row_by_name(world, "label times", node), before)


@pytest.mark.parametrize("timing", TIMINGS)
def test_relations_without_rows_give_counts_of_zero(timing):
    world = World(0, "regression")
    for table in world.tables.values():
        table.update({key: values[:0] for key, values in table.items()})
    table = world.table(timing)
    assert (table.where(lambda column: column.statistic == "count").values == 0).all()
    assert np.isnan(table.where(lambda column: column.statistic != "count").values).all()


def plain_graph(links, target):
    ids = np.arange(len(target.labels))
    return Graph(origin=Origin(name="plain"), ids=ids, links=links, task=Task(target=target))


def by_name(table):
    return dict(zip(table.names, table.values.T, strict=True))


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_device_with_100_000_users_needs_no_projection(is_cut):
    users = np.arange(100_000)
    links = shared_neighbours(users, np.zeros_like(users), 1)
    links = replace(links, dated=DatedRows(links.keys, None, users * 1.0, False))
    graph = plain_graph(links, Regression(users * 1.0))
    aggregates = Aggregates(graph, cutoffs=Cutoffs(users * 1.0) if is_cut else None)
    columns = by_name(aggregates.of_labels(users))
    assert columns["label_max"][[1, -1]].tolist() == [0 if is_cut else 99_999, 99_998]
    assert columns["label_mean"][-1] == 49_999
    assert columns["labelled_count"][10] == (10 if is_cut else 99_999)


def test_weights_count_as_an_edge_attribute():
    rows = EdgeRows(pack(np.array([0, 0, 2, 1]), np.array([1, 2, 0, 1])), np.array([2.0, 3, 7, 9]))
    graph = plain_graph(merge_edge_rows(rows), Regression(np.zeros(3)))
    columns = by_name(Aggregates(graph, directed=[None]).label_free())
    assert columns["weight_sum"].tolist() == [12, 2, 10]
    np.testing.assert_equal(columns["out_weight_max"], [3, np.nan, 7])


def test_weights_weight_the_known_labels():
    rows = EdgeRows(pack(np.array([0, 0, 2, 1]), np.array([1, 2, 0, 1])), np.array([2.0, 3, 5, 9]))
    graph = plain_graph(merge_edge_rows(rows), Classification(np.array([0, 1, 0]), ("a", "b")))
    columns = by_name(Aggregates(graph, directed=[None]).of_labels(np.arange(3)))
    np.testing.assert_allclose(columns["label_b_share_by_weight"], [0.2, 0, 0])
    np.testing.assert_allclose(columns["out_label_b_share_by_weight"], [0.4, np.nan, 0])


def test_only_a_few_rarely_negative_numbers_serve_as_weights():
    keys = np.arange(100)
    columns = [
        RawColumn("refunded", "number", keys - 2.0),
        RawColumn("balance", "number", keys - 50.0),
        RawColumn("day", "date", keys * 1.0),
    ]
    chosen = sources.weight_sources(EdgeAttributes("calls", keys, tuple(columns)))
    assert [source.name for source in chosen] == ["refunded"]
    columns += [RawColumn(f"x{power}", "number", keys ** float(power)) for power in range(1, 7)]
    chosen = sources.weight_sources(EdgeAttributes("calls", keys, tuple(columns)))
    assert len(chosen) == sources.MAX_WEIGHTS


def test_many_classes_are_pooled():
    nodes = np.arange(300)
    star = merge_edge_rows(EdgeRows(pack(np.zeros(299, int), nodes[1:]), None))
    graph = plain_graph(star, Classification(nodes, tuple(map(str, nodes))))
    shares = Aggregates(graph).of_labels(nodes).where(lambda column: column.statistic == "share")
    assert len(shares.columns) == 2 * statistics.MAX_CLASSES
    assert shares.where(lambda column: column.hops == 1).values[0].sum() == pytest.approx(1)


@pytest.mark.parametrize("density", [0.2, 1])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_wide_matrix_gives_its_principal_components(storage, density):
    random = np.random.default_rng(0)
    matrix = random.random((120, 90)) * (random.random((120, 90)) < density)
    scaled = matrix / (matrix.std(0) if density == 1 else np.linalg.norm(matrix, axis=1)[:, None])
    expected = np.linalg.svd(scaled - scaled.mean(0))[0].T[: sources.COMPONENTS]
    components = sources.feature_sources(FeatureMatrix(storage(matrix)))
    for component, scores in zip(components, expected, strict=True):
        assert abs(np.corrcoef(component.values, scores)[0, 1]) == pytest.approx(1)
    assert sources.feature_sources(FeatureMatrix(storage(np.zeros((120, 90))))) == []


def test_a_wide_matrix_of_low_rank_gives_no_components_of_rounding_error():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(120, 2)) @ random.normal(size=(2, 90))
    assert len(sources.feature_sources(FeatureMatrix(matrix))) == 2


def test_sources_are_bounded_and_ignore_the_column_order():
    values = np.random.default_rng(0).normal(size=(sources.MAX_SOURCES + 9, 20))
    columns = [RawColumn(f"x{index}", "number", row) for index, row in enumerate(values)]
    names = [source.name for source in sources.column_sources(columns)]
    assert len(names) == sources.MAX_SOURCES
    assert [source.name for source in sources.column_sources(columns[::-1])] == names


def test_the_canonical_order_keeps_the_features_names():
    random, graph = np.random.default_rng(0), World(0, "classes").graph()
    names = "age", "country", "vector", "vector"
    features = FeatureMatrix(random.random((NODES, 4)), names, raw=graph.features.raw_columns())
    graph = graph.with_features(HeldFeatures(features))
    canonical = canonical_form(graph)
    expected = by_name(Aggregates(graph, canonical.nodes).label_free())
    columns = by_name(Aggregates(canonical.graph).label_free())
    assert columns.keys() == expected.keys()
    for source in ("age_max", "country_NZ_share", "vector_2_mean"):
        name = f"logins_neighbour_{source}"
        np.testing.assert_equal(columns[name], expected[name])


def test_names_are_distinct():
    column = Column(group="edge_attributes", relation="a", source="b_c", statistic="max")
    columns = column, structs.replace(column, relation="a_b", source="c")
    assert AggregateTable(columns, np.zeros((1, 2))).names == ["a_b_c_max", "a_b_c_max_2"]
