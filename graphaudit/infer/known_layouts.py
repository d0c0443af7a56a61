"""Edges and labels whose roles a format fixes: Planetoid, OGB, LINQS and Geom-GCN."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphaudit.infer import bundle
from graphaudit.infer.tables import Labels, Links
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.layouts import ogb


def of_planetoid(inputs: Mapping[str, Any]) -> Links:
    from graphaudit.readers.layouts.planetoid import read_planetoid

    edges, nodes = read_planetoid(inputs)
    return Links(edges=edges, labels=Labels(nodes=nodes), directed=False)


def of_ogb_folder(folder: Folder, options: ReadOptions, *, with_labels: bool) -> Links:
    if (named := ogb.binary_arrays(folder)) is not None:
        links = bundle.links_of_bundle(named, options, with_labels=with_labels)
    else:
        titles = {"source": "column 1", "target": "column 2"}
        links = Links(edges=ogb.csv_edges(folder), titles=titles)
        if with_labels:
            nodes = ogb.csv_nodes(folder, options)
            labels = Labels(nodes=nodes, titles={"label": nodes.table.columns[0]})
            links = replace(links, labels=labels)
    if links.labels is None:
        return links
    nodes = ogb.with_splits(links.labels.nodes, folder, options.label_col)
    return replace(links, labels=replace(links.labels, nodes=nodes))


def with_inline_features(labels: Labels, file: File, *, has_header: bool) -> Labels:
    from graphaudit.readers.layouts.inline import InlineFeatures

    features = InlineFeatures(file.name, file, has_header)
    return replace(labels, nodes=replace(labels.nodes, features=features))
