"""`signal --predictions`, in the forms in which models' answers are saved."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import graphaudit

RNG = np.random.default_rng(0)
IDS = np.array([f"n{index}" for index in RNG.permutation(400)])
EDGES = pd.DataFrame({"src": RNG.choice(IDS, 1500), "dst": RNG.choice(IDS, 1500)})
CODES, NAMES = np.arange(400) % 3, np.array(["ant", "bee", "cow"])
PARTS = np.repeat(["train", "valid", "test"], [200, 80, 120])
PREDICTED_CODES = np.where(CODES == 2, 0, CODES)  # right but for every cow


def run(predictions, labels=NAMES[CODES], parts=PARTS):
    nodes = pd.DataFrame({"id": IDS, "label": labels})
    nodes = nodes if parts is None else nodes.assign(split=parts)
    return graphaudit.signal(EDGES, nodes, predictions=predictions)


def saved(table):
    table.sample(frac=1, random_state=0).to_csv("p.csv", index=False)
    return "p.csv"


ONE_HOT = pd.DataFrame(np.eye(3)[PREDICTED_CODES], columns=NAMES)
FORMS = {
    "names by row": lambda: NAMES[PREDICTED_CODES],
    "numbers by row": lambda: PREDICTED_CODES,
    "scores by row": lambda: np.eye(3)[PREDICTED_CODES],
    "dict": lambda: dict(zip(IDS[::-1], NAMES[PREDICTED_CODES][::-1], strict=True)),
    "series": lambda: pd.Series(NAMES[PREDICTED_CODES], IDS)[::-1],
    "beside the truth": lambda: saved(
        pd.DataFrame({"label": NAMES[CODES], "id": IDS, "pred": NAMES[PREDICTED_CODES]})
    ),
    "scores by column name": lambda: saved(ONE_HOT[NAMES[::-1]].add_prefix("prob_").assign(id=IDS)),
    "test nodes only": lambda: saved(
        pd.DataFrame({"id": IDS, "mine": NAMES[PREDICTED_CODES]})[280:]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_score(form):
    result = run(FORMS[form]())
    assert result.scores["predictions"] == pytest.approx(2 / 3)
    by_class = {g.name: (g.nodes, g.predictions) for g in result.breakdown if g.by == "class"}
    assert by_class == {"ant": (40, 1), "bee": (40, 1), "cow": (40, 0)}
    assert "Your model is ahead" in result.render()


def test_each_breakdown_adds_up_to_the_score():
    result = run(PREDICTED_CODES)
    for by in ("class", "degree", "local homophily"):
        groups = [group for group in result.breakdown if group.by == by]
        assert sum(g.nodes * g.simple for g in groups) / 120 == pytest.approx(result.scores["all"])


def test_scores_for_two_classes_and_for_a_regression_target():
    truth, scores = np.random.default_rng(1).normal(size=(2, 400))
    scores += truth
    assert run(scores, 1 * (truth > 0)).scores["predictions"] == pytest.approx(
        roc_auc_score(truth[280:] > 0, scores[280:])
    )
    result = run(scores, truth).scores["predictions"]
    assert result == pytest.approx(r2_score(truth[280:], scores[280:]))


def test_roc_auc_on_one_split_is_neither_a_mean_nor_split_by_class():
    truth, scores = np.random.default_rng(1).normal(size=(2, 400))
    result = run(scores + truth, 1 * (truth > 0))
    assert {group.by for group in result.breakdown} == {"degree", "local homophily"}
    assert "Scores on one split" in result.render() and "Means over" not in result.render()


def test_without_splits_the_predicted_nodes_are_the_test_nodes():
    assert (
        run(dict(zip(IDS[:90], NAMES[PREDICTED_CODES], strict=False)), parts=None).test_nodes == 90
    )


@pytest.mark.parametrize(
    ("predictions", "words"),
    [
        (PREDICTED_CODES[:50], "50 rows and no ids"),
        (["dog"] * 400, "predicts 'dog'"),
        (np.ones((400, 4)), "4 scores"),
        ({"unknown": "ant"}, "match no node"),
        (pd.DataFrame({"id": IDS, "a": 0.1, "b": 0.2, "c": 0.7}), "not evident"),
    ],
)
def test_refusals(predictions, words):
    with pytest.raises(graphaudit.GraphAuditError, match=words):
        run(predictions)


PROBABILITY = np.where(CODES == 0, 0.9, 0.2) + RNG.random(400) / 20  # that a node is churn
PREDICTED = np.where(PROBABILITY > 0.5, "churn", "stay")
ONE_WRONG = np.append("stay", PREDICTED[1:])  # on a training node


def bare(matrix):
    pd.DataFrame(matrix).to_csv("p.csv", index=False)
    return "p.csv"


def bundled():
    np.savez("p.npz", ids=IDS, probs=np.column_stack([PROBABILITY, 1 - PROBABILITY]))
    return "p.npz"


@pytest.mark.parametrize(
    "form",
    [
        lambda: saved(pd.DataFrame({"id": IDS, "p_churn": PROBABILITY})),
        lambda: saved(pd.DataFrame({"id": IDS, "pred": PREDICTED, "score": PROBABILITY})),
        lambda: saved(
            pd.DataFrame(
                {"id": IDS, "label": ONE_WRONG, "score": np.maximum(PROBABILITY, 1 - PROBABILITY)}
            )
        ),
        lambda: bare(np.column_stack([PROBABILITY, 1 - PROBABILITY])),
        lambda: bare(1 - PROBABILITY),
        bundled,
    ],
)
def test_scores_are_given_to_the_right_one_of_two_classes(form):
    assert run(form(), PREDICTED).scores["predictions"] == 1


def test_a_missing_prediction_keeps_the_split():
    assert run(dict(zip(IDS[:-1], PREDICTED_CODES, strict=False))).test_nodes == 119
    with pytest.raises(graphaudit.GraphAuditError, match="half of the test nodes"):
        run(dict(zip(IDS[:200], PREDICTED_CODES, strict=False)))


SPLITS = np.array([np.random.default_rng(seed).permutation(PARTS) for seed in range(5)])


def on_five_splits(predictions, **options):
    masks = {part: part == SPLITS for part in ("train", "valid", "test")}
    nodes = pd.DataFrame({"id": IDS, "label": NAMES[CODES]})
    return graphaudit.signal(EDGES, nodes, splits=masks, predictions=predictions, **options)


@pytest.mark.parametrize("missing", [0, 8])
def test_predictions_that_fit_several_splits_need_one_to_be_named(missing):
    memorised = pd.Series(NAMES[np.where(SPLITS[3] == "train", CODES, 0)], IDS)[missing:]
    with pytest.raises(graphaudit.GraphAuditError, match=r"(?s)5 of the 5 splits.*--split K"):
        on_five_splits(memorised)
    result = on_five_splits(memorised, split=4)
    held_out = CODES[missing:][SPLITS[3, missing:] == "test"]
    assert result.scores["predictions"] == pytest.approx(np.mean(held_out == 0))
    assert result.splits.startswith("the dataset's split 4")


@pytest.mark.parametrize("parts", [["test"], ["valid", "test"]])
def test_predictions_for_held_out_nodes_single_out_their_split(parts):
    held_out = pd.Series(NAMES[PREDICTED_CODES], IDS)[np.isin(SPLITS[3], parts)]
    assert on_five_splits(held_out).splits == "the dataset's split 4"


def test_rows_of_zeros_are_no_predictions():
    scores = np.eye(3)[PREDICTED_CODES] * (SPLITS[1] == "test")[:, None]
    assert on_five_splits(scores).splits == "the dataset's split 2"


SEEDS = np.column_stack([PREDICTED_CODES, CODES, PREDICTED_CODES])


def with_ids(matrix, prefix):
    return saved(pd.DataFrame(matrix).add_prefix(prefix).assign(id=IDS))


@pytest.mark.parametrize("labels", [CODES, NAMES[CODES]], ids=["numbered", "named"])
@pytest.mark.parametrize(
    "form",
    [
        lambda: SEEDS,
        lambda: SEEDS.astype(float),
        lambda: np.ones((400, 3)),
        lambda: bare(SEEDS),
        lambda: with_ids(SEEDS, "pred_"),
        lambda: dict(zip(IDS, SEEDS.tolist(), strict=True)),
        lambda: np.column_stack([PREDICTED_CODES, PROBABILITY, 1 - PROBABILITY]),
    ],
)
def test_predicted_classes_are_not_read_as_class_scores(form, labels):
    with pytest.raises(graphaudit.GraphAuditError, match="whole numbers"):
        run(form(), labels)


VOTES = 4 * np.eye(3, dtype=int)[PREDICTED_CODES] + 2
POINTS = VOTES + np.arange(400)[:, None] % 7
TRUTH = pd.DataFrame(np.eye(3, dtype=int)[CODES], columns=NAMES).assign(id=IDS)


@pytest.mark.parametrize(
    "form",
    [
        lambda: VOTES,
        lambda: with_ids(POINTS, "score_"),
        lambda: saved(pd.DataFrame(POINTS, columns=NAMES).assign(id=IDS)),
        lambda: saved(TRUTH.join((0.7 * ONE_HOT + 0.1).add_prefix("prob_"))),
        lambda: saved(TRUTH.join(ONE_HOT.add_prefix("pred_"))),
        lambda: saved(TRUTH.assign(prediction=NAMES[PREDICTED_CODES])),
    ],
)
def test_whole_number_scores_are_accepted_and_true_labels_are_passed_over(form):
    assert run(form()).scores["predictions"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (lambda: np.column_stack([PROBABILITY, PROBABILITY**2]), "two runs"),
        (
            lambda: with_ids(np.column_stack([PROBABILITY, 1 - PROBABILITY, PROBABILITY]), "prob_"),
            "not evident",
        ),
        (lambda: np.where(np.arange(400) % 9, CODES == 0, -1), "predicts '-1'"),
        (lambda: saved(pd.DataFrame({"id": np.arange(400)})), "not evident"),
    ],
)
def test_what_only_resembles_scores_of_two_classes_is_refused(form, words):
    with pytest.raises(graphaudit.GraphAuditError, match=words):
        run(form(), PREDICTED)


@pytest.mark.parametrize(
    "columns",
    [
        {"is_churn": 1 * (PROBABILITY > 0.5)},
        {"is_stay": PROBABILITY < 0.5},
        {"pred_0": 1 * (PREDICTED == "stay")},
        {"churn_risk": PROBABILITY},
        {"p_not_churn": 1 - PROBABILITY},
        {"pred": PREDICTED, "confidence": 100 * np.maximum(PROBABILITY, 1 - PROBABILITY)},
    ],
)
def test_a_lone_column_belongs_to_the_class_that_it_names(columns):
    assert run(saved(pd.DataFrame({"id": IDS, **columns})), PREDICTED).scores["predictions"] == 1


def test_true_labels_beside_scores_that_resemble_a_confidence_are_refused():
    noise = 0.5 + np.random.default_rng(2).random(400) / 2
    with pytest.raises(graphaudit.GraphAuditError, match="equals the true labels"):
        run(saved(pd.DataFrame({"id": IDS, "label": PREDICTED, "score": noise})), PREDICTED)


def test_true_labels_beside_large_scores_do_not_improve_them():
    noise = 1 + np.random.default_rng(2).random(400)
    result = run(saved(pd.DataFrame({"id": IDS, "label": PREDICTED, "score": noise})), PREDICTED)
    expected = roc_auc_score(PREDICTED[280:] == "stay", noise[280:])
    assert result.scores["predictions"] == pytest.approx(expected)


@pytest.mark.parametrize("header", ["id,prediction", "prediction", "id,ant,bee,cow", "id,score"])
def test_a_header_without_rows_is_refused(header, tmp_path):
    (tmp_path / "p.csv").write_text(f"{header}\n")
    pd.read_csv("p.csv").to_parquet("p.parquet")
    for empty in ("p.csv", "p.parquet", pd.read_csv("p.csv"), [], {}):
        with pytest.raises(graphaudit.GraphAuditError, match="holds no predictions"):
            run(empty)


def test_two_runs_logits_are_not_the_scores_of_two_classes():
    logits = 6 * PROBABILITY[:, None] - 3 + np.random.default_rng(3).normal(0, 0.2, (400, 2))
    with pytest.raises(graphaudit.GraphAuditError, match="rise and fall together"):
        run(logits, PREDICTED)


def test_a_column_may_name_its_class_by_the_stem():
    labels = np.where(PREDICTED == "churn", "churned", "retained")
    file = saved(pd.DataFrame({"id": IDS, "churn_probability": PROBABILITY}))
    assert run(file, labels).scores["predictions"] == 1


def test_the_true_labels_may_stand_beside_a_column_of_any_name():
    labels = 1 * (PREDICTED == "churn")
    file = saved(pd.DataFrame({"id": IDS, "label": labels, "p_churn": 1 - PROBABILITY}))
    assert run(file, labels).scores["predictions"] == 0
