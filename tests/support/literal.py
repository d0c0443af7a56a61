"""Reference implementations that follow each definition literally, on dense matrices."""

import numpy as np


def directed_matrix(edges, nodes, weights=None):
    matrix = np.zeros((nodes, nodes))
    np.add.at(matrix, tuple(np.asarray(edges).T), 1 if weights is None else weights)
    return np.sign(matrix) if weights is None else matrix


def undirected_matrix(edges, nodes, weights=None):
    matrix = directed_matrix(edges, nodes, weights)
    matrix = np.maximum(matrix, matrix.T) if weights is None else matrix + matrix.T
    np.fill_diagonal(matrix, 0)
    return matrix


def labelled_part(edges, labels, weights=None):
    """Return the adjacency matrix and the one-hot labels of the labelled nodes."""
    known = labels >= 0
    one_hot = (labels[known, None] == np.unique(labels[known])).astype(float)
    return undirected_matrix(edges, len(labels), weights)[known][:, known], one_hot


def entropy(shares):
    return -(shares[shares > 0] * np.log(shares[shares > 0])).sum()


def measures(edges, labels, weights=None, as_published=False):
    matrix, y = labelled_part(edges, labels, weights)
    degrees = matrix.sum(1)
    joint = y.T @ matrix @ y / matrix.sum()
    q, p, trace, linked = joint.sum(1), y.mean(0), np.trace(joint), degrees > 0
    r = np.diag(joint)[q > 0] / q[q > 0]
    walk = y[linked].T @ (matrix[linked] / degrees[linked, None]) @ y
    node_joint = walk / linked.sum()
    reported, u = (walk / len(y), p) if as_published else (node_joint, node_joint.sum(1))
    roots = np.sqrt(np.diag(joint)).sum() ** 2

    def information(table, row_shares, column_shares):
        is_positive = table > 0
        return (
            table[is_positive]
            * np.log(table[is_positive] / np.outer(row_shares, column_shares)[is_positive])
        ).sum() / entropy(row_shares)

    return {
        "h_edge": trace,
        "h_node": np.trace(reported),
        "h_class": np.maximum(r - p[q > 0], 0).sum() / (len(p) - 1),
        "h_bal": r.mean(),
        "h_bal_adj": (r.sum() - 1) / (len(r) - 1),
        "modularity": trace - q @ q,
        "h_adj": (trace - q @ q) / (1 - q @ q),
        "h_unb": (roots - 1) / (roots + 1 - 2 * trace),
        "li_edge": 2 - entropy(joint) / entropy(q),
        "li_node": information(reported, u, q),
        "li_node_mi": information(node_joint, node_joint.sum(1), node_joint.sum(0)),
    }


def operator_rows(edges, labels, weights, factors, strict):
    """Return the operator's non-zero rows among labelled nodes, normalised, and their mask."""
    a = directed_matrix(edges, len(labels), weights)
    if strict:
        np.fill_diagonal(a, 0)
    matrices = {"A": a, "At": a.T, "U": np.maximum(a, a.T) if weights is None else a + a.T}
    product = np.eye(len(a))
    for factor in factors:
        product = product @ matrices[factor]
    if strict:
        np.fill_diagonal(product, 0)
    product = product[labels >= 0][:, labels >= 0]
    counted = product.sum(1) > 0
    return product[counted] / product[counted].sum(1, keepdims=True), counted


def score(edges, labels, weights, factors, strict):
    """Return an operator's homophily: the mean share of a row's weight on its own class."""
    rows, counted = operator_rows(edges, labels, weights, factors, strict)
    known = labels[labels >= 0]
    return (rows * (known[counted, None] == known)).sum(1).mean() if len(rows) else None
