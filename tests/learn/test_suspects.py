import numpy as np
import pytest
from support.graphs import with_labels

import graphaudit


def flipped(name):
    graph, random = graphaudit.load(name), np.random.default_rng(0)
    y, at = graph.labels.copy(), random.permutation(graph.nodes)[: graph.nodes // 10]
    y[at] = (y[at] + random.integers(1, len(graph.classes), len(at))) % len(graph.classes)
    return graph, at, graphaudit.suspects(with_labels(graph, y))


@pytest.mark.parametrize(
    ("name", "f1"), [("cora", 0.78), ("cora-ml", 0.78), ("amazon-photo", 0.87)]
)
def test_flipped_labels_are_found(mirror, name, f1):
    graph, wrong, found = flipped(name)
    hits = np.isin(found.nodes, wrong)
    assert 2 * hits.sum() / (len(wrong) + len(found)) >= f1
    assert found.estimated_share == pytest.approx(0.1, abs=0.025)
    assert found.scores.mean() == pytest.approx(hits.mean(), abs=0.07)
    assert np.mean(found.suggested[hits] == graph.labels[found.nodes[hits]]) > 0.85
    first = found.to_dict()["suspects"][0]
    assert first["score"] == found.scores.max() and first["label"] != first["suggested"]


def test_shuffled_labels_name_nobody():
    graph = graphaudit.load("cora")
    found = graphaudit.suspects(
        with_labels(graph, np.random.default_rng(0).permutation(graph.labels))
    )
    assert (found.estimated_share, len(found)) == (None, 0) and "cannot tell" in found.render()


def test_actor_cannot_tell(mirror):
    assert not graphaudit.suspects("actor").can_tell
    assert "cannot tell" in graphaudit.check("actor", label_noise=True).not_run["label-noise"]
