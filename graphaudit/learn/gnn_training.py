"""Full-batch training. The step is chosen on validation nodes; test nodes are scored once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from graphaudit import progress
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn.gnn_models import aggregators, as_tensor, network_for
from graphaudit.learn.metrics import Score, accuracy, metric_for
from graphaudit.learn.plan import Run, Training
from graphaudit.learn.preprocessing import on_one_scale
from graphaudit.model.graph import Graph

_VALIDATE_EVERY = 2


def device() -> tuple[str, int | None]:
    """The device to train on, and a GPU's free memory."""
    return ("cuda", torch.cuda.mem_get_info()[0]) if torch.cuda.is_available() else ("cpu", None)


def train(
    graph: Graph,
    features: Matrix,
    models: list[str],
    splits: list[list[Array]],
    training: Training,
    *,
    scale: bool,
) -> Iterator[tuple[str, list[Run], list[Score]]]:
    """Each model's runs, and their scores on test nodes."""
    where = device()[0]
    with progress.task("Training", len(models) * len(splits) * training.steps) as advance:
        for model in models:
            matrices = [as_tensor(m, where) for m in aggregators(graph, model, training.network)]
            runs = []
            for number, split in enumerate(splits):
                inputs = as_tensor(on_one_scale(features, split[0]) if scale else features, where)
                with torch.random.fork_rng():  # the caller's random state is left as it was
                    torch.manual_seed(training.seed + number)
                    network = network_for(
                        model, len(matrices), inputs.shape[1], len(graph.classes), training
                    )
                    runs.append(
                        _fit(network.to(where), inputs, matrices, graph, split, training, advance)
                    )
            yield model, [run for run, _ in runs], [score for _, score in runs]


def _fit(
    network: Any,
    inputs: Any,
    matrices: list[Any],
    graph: Graph,
    split: list[Array],
    training: Training,
    advance: progress.Advance,
) -> tuple[Run, Score]:
    train_nodes, validation, test = split
    labels = graph.labels.astype(np.int64)
    score = metric_for(graph).score
    rows, answers = (
        torch.tensor(part, device=inputs.device) for part in (train_nodes, labels[train_nodes])
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=training.learning_rate, fused=True)
    best, kept = -1.0, np.zeros((graph.nodes, len(graph.classes)), np.float32)
    best_at = training.steps
    for remaining in reversed(range(training.steps)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(
            network.train()(inputs, matrices)[rows], answers
        ).backward()
        optimiser.step()
        if remaining % _VALIDATE_EVERY == 0:
            with torch.no_grad():
                logits = np.nan_to_num(network.eval()(inputs, matrices).cpu().numpy())
            if (found := score(logits[validation], labels[validation]).value) > best:
                best, kept, best_at = found, logits, remaining
        advance(1)
        if training.patience and best_at - remaining >= training.patience:
            advance(remaining)
            break
    tested, hits = score(kept[test], labels[test]), accuracy(kept[test], labels[test])
    return Run(validation=best, test=tested.value, accuracy=hits.value), tested
