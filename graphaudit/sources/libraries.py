"""Load datasets from the catalogues of PyG and OGB, named `pyg:Class/name` and `ogb:name`."""

import csv
import inspect
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphaudit.errors import (
    DownloadError,
    GraphAuditError,
    UsageError,
    import_extra,
    quoted,
    suggestion,
)
from graphaudit.options import ReadOptions
from graphaudit.readers import read_errors
from graphaudit.sources import cache, download, registry
from graphaudit.sources.cards import CardFile, FileSpec


def pyg_dataset(source: str, *, offline: bool) -> Any:
    """Load a PyG dataset into the cache's pyg folder, honouring the mirror and --offline."""
    class_name, _, name = source.removeprefix("pyg:").partition("/")
    datasets = import_extra("torch_geometric.datasets", "pyg", source)
    classes = {known.casefold(): known for known in datasets.__all__}
    if class_name.casefold() not in classes:
        usage = "write pyg:Class/name, as in pyg:Planetoid/Cora"
        hint = suggestion(class_name, classes.values(), usage)
        raise UsageError(f"PyG has no dataset class {quoted(class_name)}.", hint)
    dataset_class = getattr(datasets, classes[class_name.casefold()])
    if ".." in name or "/" in name or "\\" in name:
        raise UsageError(f"{quoted(name)} is not a dataset's name.", "write pyg:Class/name")
    root = cache.home() / "pyg" / dataset_class.__name__
    arguments = [str(root)] if "root" in inspect.signature(dataset_class).parameters else []
    if name:
        arguments.append(name)
    try:
        with redirect_stdout(sys.stderr):
            return _restrict_downloads(dataset_class, source, offline)(*arguments)
    except (GraphAuditError, MemoryError):
        raise
    except Exception as error:
        _remove_pointers(root)
        detail = download.redact_url(str(error).partition("\n")[0]) or type(error).__name__
        raise DownloadError(
            f"PyG could not load {source}: {detail}.",
            "check the name in PyG's documentation; graphaudit fetch lists pinned benchmarks",
        ) from error


def _remove_pointers(root: Path) -> None:
    """Delete and report downloaded Git LFS or git-annex pointers, which PyG would keep."""
    pointers = {
        path: pointer for path in root.rglob("*") if (pointer := read_errors.read_pointer(path))
    }
    for path in pointers:
        path.unlink()
    for path, pointer in pointers.items():
        read_errors.reject_pointer(f"PyG's download {path.name}", pointer, DownloadError)


def _restrict_downloads(cls: type, source: str, offline: bool) -> type:
    """Return a subclass whose URLs point at the mirror, or that refuses to download."""
    downloaders = [base for base in inspect.getmro(cls) if "download" in vars(base)]
    if len(downloaders) < 2:  # only the abstract method of PyG's Dataset
        return cls
    strings = {key: value for key, value in inspect.getmembers(cls) if isinstance(value, str)}
    urls = {
        key: download.mirror_location(url) for key, url in strings.items() if url.startswith("http")
    }
    overrides: dict[str, Any] = {
        key: f"file://{location.absolute()}" if isinstance(location, Path) else location
        for key, location in urls.items()
    }
    from_folder = any(isinstance(location, Path) for location in urls.values())
    # A class without a url attribute cannot be pointed at the mirror.
    if (offline and not from_folder) or (download.mirror() and not urls):

        def refuse(self: Any) -> None:
            raise DownloadError(
                f"{source} is not in the cache, and PyG would have to reach its host.",
                "run the command once without --offline and without GRAPHAUDIT_MIRROR",
            )

        overrides["download"] = refuse
    return type(cls.__name__, (cls,), overrides)


def ogb_card(source: str) -> CardFile:
    """Build a card from the ogb package's list of datasets.

    The files go through our downloader and reader. ogb's loader would prompt on stdin and
    unpickle its cache, and importing it asks the package index for newer versions.
    """
    name = source.removeprefix("ogb:").casefold().replace("_", "-")
    name = name if name.startswith("ogbn-") else f"ogbn-{name}"
    if (pinned := registry.find(name)) is not None:
        return pinned
    package = find_spec("ogb")
    origin = package.origin if package else None
    if origin is None:
        origin = inspect.getfile(import_extra("ogb", "ogb", source))  # says how to install it
    with (Path(origin).parent / "nodeproppred" / "master.csv").open() as file:
        rows = {row.pop(""): row for row in csv.DictReader(file)}
    if name not in rows["url"]:
        hint = suggestion(name, rows["url"], f"use one of {', '.join(rows['url'])}")
        raise UsageError(f"OGB has no node-classification dataset {quoted(name)}.", hint)
    folder, url = rows["download_name"][name], rows["url"][name].replace("http:", "https:")
    return CardFile(
        name=name,
        files={"edges": FileSpec(filename=f"{folder}.zip", urls=(url,), member=folder)},
        options=ReadOptions(directed=rows["add_inverse_edge"][name] != "True"),
        address=source,
        store=name,
        reader="ogb",
    )
