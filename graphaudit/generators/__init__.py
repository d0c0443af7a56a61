"""The papers' synthetic graph models, by name."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.generators import random_graphs, rewiring
from graphaudit.generators.synthetic_graph import SyntheticGraph

MODELS: dict[str, Callable[..., SyntheticGraph]] = {
    "sbm": random_graphs.sbm,
    "uniform": random_graphs.uniform,
    "add-edges": rewiring.add_edges,
    "configuration": rewiring.configuration,
    "attachment": random_graphs.attachment,
    "in-out": random_graphs.in_out,
}


def choose_model(name: str, given: Mapping[str, Any]) -> Callable[..., SyntheticGraph]:
    """Return the generator of this name, after checking that it takes the given parameters."""
    if (model := MODELS.get(name.lower().replace("_", "-"))) is None:
        raise UsageError(
            f"{quoted(name)} is not a model.", suggestion(name, MODELS, f"use {', '.join(MODELS)}")
        )
    parameters = dict(list(inspect.signature(model).parameters.items())[1:])

    def as_option(key: str) -> str:
        return "a SOURCE" if key == "source" else f"--{key.replace('_', '-')}"

    hint = f"{name} takes {', '.join(map(as_option, parameters))}"
    if unknown := set(given) - set(parameters):
        raise UsageError(f"{name} does not take {as_option(min(unknown))}.", hint)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in given:
            raise UsageError(f"{name} needs {as_option(key)}.", hint)
    return model
