"""`synth` and `probe`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphaudit import manifest, storage
from graphaudit.api.opening import Request, load
from graphaudit.engines import choice
from graphaudit.errors import UsageError
from graphaudit.generators.models import choose_model
from graphaudit.model.graph import Graph
from graphaudit.options import OPTION_NAMES
from graphaudit.version import __version__

if TYPE_CHECKING:
    from graphaudit.reports.probe import Probe

_SOURCE_OPTIONS = (*OPTION_NAMES, "labels", "features", "splits", "offline")


@storage.protecting()
def synth(
    model: str,
    source: Any = None,
    *,
    output: str | os.PathLike[str] | None = None,
    seed: int = 0,
    features_from: Any = None,
    **parameters: Any,
) -> Graph:
    """Draw a graph from one of the papers' models and, with `output`, write it as a folder.

    The keywords are the model's parameters, such as `h_adj` and `li`, and the options for reading
    `source`. An existing folder is replaced only if it is empty, or an earlier draw to which
    nothing was added and in which nothing has changed.
    """
    given = {key: value for key, value in parameters.items() if value is not None}
    options = {key: given.pop(key) for key in _SOURCE_OPTIONS if key in given}
    generate = choose_model(model, given if source is None else {**given, "source": source})
    for key in {"nodes", "classes", "k"} & set(given):
        given[key] = int(given[key])  # so that 1e6 will do
    if seed < 0:
        raise UsageError(f"The seed cannot be {seed}.", "give a whole number of at least 0")
    folder = None if output is None else Path(output)
    if folder:
        paths = (Path(one) for one in (source, features_from) if isinstance(one, str | os.PathLike))
        if any(path.resolve().is_relative_to(folder.resolve()) for path in paths):
            raise UsageError(f"{folder} holds the source graph.", "give -o a new folder")
        manifest.check_replaceable(folder)
    recipe = [model, *(f"{key}={value}" for key, value in {**given, "seed": seed}.items())]
    if source is not None:
        given["source"] = load(source, **options)
        if given["source"].edges.weights is not None:
            raise UsageError("synth makes graphs without weights.", "leave out --weight-col")
        recipe.append(f"source={given['source'].name}")
    random = np.random.default_rng(seed)
    draw = generate(random, **given)
    if features_from is not None:
        donor = load(features_from, offline=options.get("offline"))
        draw = draw.with_features_from(donor, random)
        recipe.append(f"features_from={donor.name}")
    if folder:
        draw.write(
            folder, f"graphaudit {__version__} synth: {', '.join(recipe)}", options.get("name")
        )
    return draw.graph(options.get("name") or (folder.resolve().name if folder else model))


@storage.protecting()
def probe(
    source: Any,
    labels: Any = None,
    *,
    models: str | Sequence[str] | None = None,
    paper: bool = False,
    **options: Any,
) -> Probe:
    """Train small models, to see whether the graph and its direction help. Needs the pyg extra.

    `paper` starts from the full settings of Platonov et al. The keywords `width`, `layers`,
    `steps`, `learning_rate`, `dropout`, `runs`, `seed` and `random_splits` overrule single ones.
    """
    from graphaudit.learn.plan import PAPER, Settings
    from graphaudit.reports.probe import compute_probe, require_torch

    chosen = {
        key: value
        for key in Settings.__annotations__
        if (value := options.pop(key, None)) is not None
    }
    settings, request = Settings(**(PAPER if paper else {}) | chosen), Request(labels, options)
    require_torch()
    with request.open(request.source(source), choice.STATS, "probe") as engine:
        wanted = models.replace(",", " ").split() if isinstance(models, str) else list(models or ())
        return compute_probe(engine.graph("probe"), wanted, settings)
