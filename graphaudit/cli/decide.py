"""The commands that test or use what a graph adds to a model: `signal`, `features` and `probe`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import graphaudit
from graphaudit.cli.audit import Config
from graphaudit.cli.console import print_notice, showing_progress
from graphaudit.cli.options import (
    InMemoryOptions,
    Labels,
    PaperOutput,
    ReportOutput,
    Source,
    Sources,
    Suite,
    is_single_source,
    output_options,
)
from graphaudit.cli.output import Output
from graphaudit.cli.parameters import option
from graphaudit.errors import UsageError

_training = partial(option, panel="Training")
_RANDOM_SPLITS_HELP = "Use random splits instead of the dataset's own."


def signal(
    sources: Sources = None,
    *,
    suite: Suite = None,
    predictions: Annotated[
        str | None,
        option("--predictions", "FILE", "Compare your model's predictions with the baselines."),
    ] = None,
    runs: Annotated[int | None, option("--runs", "N", "The number of splits. Default: 3.")] = None,
    seed: Annotated[
        int | None, option("--seed", "N", "The seed for splits and samples. Default: 0.")
    ] = None,
    random_splits: Annotated[bool, option("--random-splits", None, _RANDOM_SPLITS_HELP)] = False,
    config: Config = None,
    labels: Labels = None,
    options: InMemoryOptions,
    output: PaperOutput,
) -> None:
    """Test whether the graph helps to predict the label, and how.

    Examples:
      graphaudit signal cora
      graphaudit signal my-graph/ --predictions model.csv
      graphaudit signal cora actor minesweeper
    """
    output.validate()
    if is_single_source(sources, suite) and sources:
        with showing_progress():
            result = graphaudit.signal(
                sources[0],
                labels,
                predictions=predictions,
                runs=runs,
                seed=seed,
                random_splits=random_splits,
                config=config,
                **options,
            )
        output.write(result)
        return
    if predictions is not None:
        raise UsageError("--predictions belong to one graph.", "give one SOURCE")
    with showing_progress():
        table = graphaudit.signal_table(
            sources,
            labels,
            suite=suite,
            runs=runs,
            seed=seed,
            random_splits=random_splits,
            config=config,
            **options,
        )
    output.finish(table, table.failures, has_rows=bool(table.rows))


def features(
    source: Source,
    *,
    file: Annotated[
        Path | None, option("--output -o", "FILE", "The parquet, CSV or xlsx file to write.")
    ] = None,
    all_columns: Annotated[
        bool,
        option("--all-columns", None, "Also keep the columns that do not help in validation."),
    ] = False,
    seed: Annotated[
        int | None, option("--seed", "N", "The seed for the split and samples. Default: 0.")
    ] = None,
    random_splits: Annotated[
        bool, option("--random-splits", None, "Use signal's first random, stratified split.")
    ] = False,
    config: Config = None,
    labels: Labels = None,
    options: InMemoryOptions,
    output: Annotated[Output, output_options(formats=("text", "json"))],
) -> None:
    """Write leak-free graph features for your own model.

    Examples:
      graphaudit features my-graph/ -o features.parquet
      graphaudit features minesweeper --split 2 --all-columns -o features.csv
    """
    output.validate()
    if file is None:
        raise UsageError("features needs a file to write.", "give -o features.parquet")
    with showing_progress():
        result = graphaudit.features(
            source,
            labels,
            output=file,
            all_columns=all_columns,
            seed=seed,
            random_splits=random_splits,
            config=config,
            **options,
        )
    output.write(result)
    print_notice(f"Wrote {file}.")


def probe(
    source: Source,
    *,
    models: Annotated[
        str | None, option("--models", "NAMES", "Any of MLP,GCN,GraphSAGE,Dir-GCN,Dir-SAGE.")
    ] = None,
    paper: Annotated[
        bool,
        option(
            "--paper", None, "Use the paper's settings: width 512, 1000 steps at 3e-5, 10 runs."
        ),
    ] = False,
    dir_gnn: Annotated[
        bool, option("--dir-gnn", None, "Use the model and settings of Rossi et al. for chameleon.")
    ] = False,
    width: Annotated[int | None, _training("--width", "N", "Hidden units. Default: 64.")] = None,
    layers: Annotated[
        int | None, _training("--layers", "N", "Message-passing layers. Default: 2.")
    ] = None,
    steps: Annotated[int | None, _training("--steps", "N", "Training steps. Default: 100.")] = None,
    learning_rate: Annotated[
        float | None, _training("--learning-rate", "X", "Adam's learning rate. Default: 0.003.")
    ] = None,
    dropout: Annotated[
        float | None, _training("--dropout", "X", "The dropout rate. Default: 0.2.")
    ] = None,
    runs: Annotated[int | None, _training("--runs", "N", "Runs of each model. Default: 3.")] = None,
    seed: Annotated[
        int | None, _training("--seed", "N", "The seed for weights and splits. Default: 0.")
    ] = None,
    random_splits: Annotated[bool, _training("--random-splits", None, _RANDOM_SPLITS_HELP)] = False,
    config: Config = None,
    labels: Labels = None,
    options: InMemoryOptions,
    output: ReportOutput,
) -> None:
    """Train an MLP and small GNNs to test what the measures suggest.

    Examples:
      graphaudit probe cora
      graphaudit probe my-graph/ --features features.npy --runs 5
    """
    output.validate()
    with showing_progress():
        result = graphaudit.probe(
            source,
            labels,
            models=models,
            paper=paper,
            dir_gnn=dir_gnn,
            width=width,
            layers=layers,
            steps=steps,
            learning_rate=learning_rate,
            dropout=dropout,
            runs=runs,
            seed=seed,
            random_splits=random_splits,
            config=config,
            **options,
        )
    output.write(result)
