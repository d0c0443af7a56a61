"""The size limits above which input is refused. docs/inputs.md lists them for users."""

NODES = 2**30  # two node indices and two direction bits share one signed 64-bit key
LEAST_WEIGHT, GREATEST_WEIGHT = 1e-75, 1e75  # a product of four weights stays within float64

# These are far above any real file's needs, and stop a damaged one from exhausting memory.
LINE_BYTES = 16 * 2**20  # one line of a text file
SETTINGS_BYTES = 2**20  # a card or a settings file
YAML_DEPTH = 20  # levels of nesting in a card
ARCHIVE_MEMBERS = 100_000  # files in one archive

# Compressed data may always expand to this size, and beyond it by at most this ratio.
FREE_EXPANSION_BYTES = 256 * 2**20
EXPANSION_RATIO = 500

# A header may always declare this many nodes, and more only if the file has the bytes to match.
FREE_CLAIMED_NODES = 10**7
CLAIMED_NODES_PER_BYTE = 100

CHAIN_ROWS = 50 * 10**6  # rows in the join of a metapath's two relations
PROJECTED_PAIRS = 50 * 10**6  # node pairs made by --projection pairs
SET_LABELS = 4096  # distinct labels of a multi-label target
PERIODS = 1000  # periods of --every

EXACT_TRIANGLE_EDGES = 3 * 10**6  # in a larger graph, clustering is estimated from a sample
