"""Sizes past which input is refused. docs/inputs.md lists them for users."""

NODES = 2**30  # two node numbers and two direction bits share one signed 64-bit key
LEAST_WEIGHT, GREATEST_WEIGHT = 1e-75, 1e75  # products of four stay within float64
LINE_BYTES = 16 * 2**20
SETTINGS_BYTES = 2**20
YAML_DEPTH = 20
ARCHIVE_MEMBERS = 100_000

# Compressed data may expand freely to this size, and past it by no more than this ratio.
FREE_EXPANSION_BYTES = 256 * 2**20
EXPANSION_RATIO = 500

# A header may claim this many nodes freely, and more only if the file has the bytes to match.
FREE_CLAIMED_NODES = 10**7
CLAIMED_NODES_PER_BYTE = 100

CHAIN_ROWS = 50 * 10**6  # in the join of a chain's two relations
PROJECTED_PAIRS = 50 * 10**6  # under --projection pairs
SET_LABELS = 4096
PERIODS = 1000

EXACT_TRIANGLE_EDGES = 3 * 10**6  # in a larger graph, clustering is estimated from a sample
