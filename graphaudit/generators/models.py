"""The generators by name."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.generators import blocks, directed, rewiring
from graphaudit.generators.sample import Draw

MODELS: dict[str, Callable[..., Draw]] = {
    "sbm": blocks.sbm,
    "uniform": blocks.uniform,
    "add-edges": rewiring.add_edges,
    "configuration": rewiring.configuration,
    "attachment": directed.attachment,
    "in-out": directed.in_out,
}


def choose_model(name: str, given: Mapping[str, Any]) -> Callable[..., Draw]:
    """The generator, once it is clear that these are its parameters."""
    if (model := MODELS.get(name.lower().replace("_", "-"))) is None:
        raise UsageError(
            f"{quoted(name)} is not a model.", suggestion(name, MODELS, f"use {', '.join(MODELS)}")
        )
    parameters = dict(list(inspect.signature(model).parameters.items())[1:])

    def shown(key: str) -> str:
        return "a SOURCE" if key == "source" else f"--{key.replace('_', '-')}"

    hint = f"{name} takes {', '.join(map(shown, parameters))}"
    if unknown := set(given) - set(parameters):
        raise UsageError(f"{name} does not take {shown(min(unknown))}.", hint)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in given:
            raise UsageError(f"{name} needs {shown(key)}.", hint)
    return model
