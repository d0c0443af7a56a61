from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from support import literal
from support.graphs import PATH, PATH_LABELS, edge_table, random_graph, reference, write_folder

import graphaudit
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.model.summaries import operators


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(16))
def test_against_explicit_products(seed):
    edges, labels, weights = random_graph(seed, rows=20 + 8 * seed)
    column, used = ("w", weights) if seed % 2 else (None, None)
    graph = graphaudit.load(edge_table(edges, weights), labels, weight_col=column)
    result, engine = graphaudit.directed(graph, hops=4), MemoryEngine(graph)
    engine.walks(2)
    assert (len(result.published.operators), len(result.strict.operators)) == (34, 8)
    for convention, scores in result.conventions.items():
        for name, found in scores.operators.items():
            arguments = edges, labels, used, operators(4)[name], convention == "strict"
            rows, _ = literal.operator_rows(*arguments)
            assert found == pytest.approx(literal.score(*arguments), abs=1e-12)
            assert scores.coverage[name] == len(rows)
            if convention == "strict" and len(rows):
                assert engine.concentration(name) == pytest.approx(np.square(rows.mean(0)).sum())


def test_chance_is_the_mean_over_all_shuffles():
    edges, labels = (
        [(0, 1), (0, 2), (2, 1), (3, 3), (3, 0), (4, 2), (1, 0)],
        np.array([0, 0, 0, 1, 1]),
    )
    for title, reading in graphaudit.directed(edges, labels).conventions.items():
        for name, factors in operators(2).items():
            scores = [
                literal.score(edges, np.array(y), None, factors, title == "strict")
                for y in set(permutations(labels))
            ]
            assert reading.chance[name] == pytest.approx(np.mean(scores))


def test_chance_of_long_walks_is_estimated_closely():
    edges, labels, _ = random_graph(0, nodes=300, rows=500, unlabelled=0)
    reading = graphaudit.directed(edges, labels, hops=4).published
    rows, counted = literal.operator_rows(edges, labels, None, ("At", "A", "At", "A"), False)
    own, pair = rows[np.arange(len(rows)), counted.nonzero()[0]].mean(), reading.chance["U"]
    assert reading.chance["AtAAtA"] == pytest.approx(own + (1 - own) * pair, abs=0.02)


def test_a_row_with_only_its_diagonal_is_empty_whatever_the_weights():
    edges = np.arange(400).reshape(-1, 2)
    weights = np.random.default_rng(0).random(200) * 10.0 ** np.arange(-100, 100, 1.0).clip(-12, 12)
    strict = graphaudit.directed(
        edge_table(edges, weights), np.arange(400) % 3, weight_col="w"
    ).strict
    assert [strict.coverage[name] for name in ("UU", "AtA", "AAt")] == [0, 0, 0]
    assert strict.operators["AAt"] is None


def test_walks_pass_through_unlabelled_nodes():
    strict = graphaudit.directed([(0, 2), (1, 2), (3, 4), (5, 4)], [0, 0, -1, 1, -1, 1]).strict
    assert (strict.operators["U"], strict.operators["AAt"], strict.coverage["AAt"]) == (None, 1, 4)


def test_reciprocity_and_compatibility():
    result = graphaudit.directed([(0, 1), (1, 0), (1, 2), (3, 2), (3, 3)], PATH_LABELS)
    assert result.reciprocity == 0.5
    assert result.compatibility == {"A": [[2 / 3, 1 / 3], [0, 1]], "At": [[1, 0], [0.5, 0.5]]}


@pytest.mark.parametrize(
    "row", reference("directed"), ids=lambda row: f"{row['name']}-{row['reading']}"
)
def test_reference_values(row, mirror):
    name, derived = row["name"], mirror.parent / "derived" / row["name"]
    scores = graphaudit.directed(derived if derived.exists() else name).conventions[row["reading"]]
    found = {**scores.operators, "gain": scores.gain}
    assert found == pytest.approx({key: float(row[key]) for key in found}, abs=1e-7)


def test_the_talks_table(cli, mirror):
    from graphaudit.sources import registry

    outcome = cli("directed", "--verify")
    assert outcome.code == 0 and "24 of 24 cells match" in outcome.out
    found = graphaudit.directed(mirror.parent / "derived" / "citeseer-full").published
    for key, printed in registry.card("citeseer-full").published["rossi2023"].items():
        assert round(found.operators.get(key) or getattr(found, key), 3) == printed


def share_claiming_a_gain(edges, labels, draws=200):
    random = np.random.default_rng(0)
    return np.mean(
        [graphaudit.directed(edges, random.permutation(labels)).verdict.gain for _ in range(draws)]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("nodes", "rows", "classes"), [(60, 60, 2), (300, 400, 5), (1000, 1500, 20)]
)
def test_shuffled_labels_seldom_give_a_gain(nodes, rows, classes):
    edges, labels, _ = random_graph(0, nodes, rows, classes, unlabelled=0)
    assert share_claiming_a_gain(edges, labels) <= 0.05


def test_two_hubs_with_random_labels_give_no_gain():
    edges = [(0, leaf) if leaf % 2 else (leaf, 1) for leaf in range(2, 2000)]
    assert share_claiming_a_gain(edges, np.arange(2000) % 5 == 0, draws=60) <= 0.05


def test_shuffled_cornell_seldom_gives_a_gain(mirror):
    graph = graphaudit.load("cornell")
    assert share_claiming_a_gain(np.column_stack(graph.edges.arcs()[:2]), graph.labels) <= 0.05


def test_actor_has_no_gain_despite_the_published_convention(mirror):
    result = graphaudit.directed("actor")
    assert round(result.published.gain, 3) == 0.346
    assert not result.verdict.gain and result.conclusion.startswith("No gain")


@pytest.mark.parametrize(
    ("best", "base", "ending"),
    [
        (0.82, 0.8, "(+2.5%), which is under the minimum gain of 3%."),
        (0.09899, 0.089, "(+11.2%), a difference of 0.0099, under the minimum of 0.01."),
    ],
)
def test_a_small_effect_names_the_threshold_that_it_missed(best, base, ending):
    result = graphaudit.directed("cora")
    assert result.verdict.reason == "effect"
    result.strict.operators.update({result.verdict.operator: best, result.verdict.against: base})
    assert result.conclusion.endswith(ending)


@pytest.mark.parametrize("seed", range(5))
def test_the_in_and_out_task_has_a_gain(seed):
    result = graphaudit.directed(graphaudit.synth("in-out", seed=seed))
    assert result.verdict.gain and result.verdict.operator in ("AtA", "AAt")
    assert result.strict.gain == pytest.approx(0.07, abs=0.025)


def test_a_high_score_on_few_rows_is_no_gain():
    random = np.random.default_rng(0)
    labels = np.arange(4000) % 2
    edges = np.column_stack([np.arange(200, 4000).repeat(2), random.integers(100, 200, 7600)])
    alike = np.column_stack([np.arange(100), (np.arange(100) + 2) % 100])
    verdict = graphaudit.directed(np.vstack([edges, alike]), labels).verdict
    assert not verdict.gain and verdict.reason == "coverage"


def test_notes_on_a_users_rows():
    def notes(edges):
        return " ".join(graphaudit.directed(edges, PATH_LABELS).notes)

    assert "assumes" in notes(PATH) and "smaller id to the larger" in notes(PATH)
    assert "both ways" in notes(PATH + [edge[::-1] for edge in PATH])
    assert "smaller id" not in notes([*PATH, (3, 0)])
    assert "smaller id" in notes([edge[::-1] for edge in PATH])
    for engine in ("memory", "duckdb"):
        result = graphaudit.directed(
            [("n9", "n10"), ("n1", "n2")], {"n9": 0, "n1": 1}, engine=engine
        )
        assert all("smaller id" in result.render(kind) for kind in ("csv", "latex", "json"))
    assert graphaudit.directed("cora").notes == ()


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_no_verdict_where_direction_is_only_the_order_of_the_ids(engine):
    random = np.random.default_rng(0)
    edges, labels = np.sort(random.integers(1000, size=(5000, 2))), np.arange(1000) // 200
    nearly = np.vstack([edges[:30, ::-1], edges[30:]])
    for rows in (edges, edges[:, ::-1], nearly):
        result = graphaudit.directed(rows, labels, engine=engine)
        assert not result.verdict.gain and result.conclusion.startswith("No verdict")
    write_folder("g", edges, labels)
    Path("g/card.yaml").write_text("edges: edges.csv\nlabels: labels.csv\ndirected: true")
    assert graphaudit.directed("g", engine=engine).verdict.gain


def test_unsupported_inputs_are_refused(cli):
    assert cli("directed", "pubmed").refused("does not record the direction")
    assert cli("directed", "cora", "--hops", 5).refused("1 to 4")
    assert cli("directed").refused("SOURCE")
