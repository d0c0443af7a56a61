"""Splitting texts into words."""

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Arrow, Sparse


def word_counts(texts: Arrow) -> tuple[Sparse, Arrow]:
    """Return how often each text (row) has each word (column), and the words in sorted order.

    A word is a run of letters, marks and digits, in lower case. For a raw column, pass its
    `categories`: the row of a node is then its code.
    """
    from pyarrow import compute
    from scipy import sparse

    spaced = compute.replace_substring_regex(compute.utf8_lower(texts), r"[^\pL\pM\pN ]+", " ")
    pieces = compute.ascii_split_whitespace(spaced)
    tokens = pieces.flatten()
    is_word = arrays.to_numpy(compute.binary_length(tokens)) > 0
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), arrays.list_lengths(pieces))[is_word]
    encoded = tokens.filter(arrays.to_arrow(is_word)).dictionary_encode()
    order = arrays.to_numpy(compute.sort_indices(encoded.dictionary)).astype(np.int64)
    columns = arrays.inverse_permutation(order)[arrays.to_numpy(encoded.indices)]
    ones = np.ones(len(rows), np.float32)
    counts = sparse.csr_array((ones, (rows, columns)), shape=(len(texts), len(order)))
    return counts, encoded.dictionary.take(arrays.to_arrow(order))
