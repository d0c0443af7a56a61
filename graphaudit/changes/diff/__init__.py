"""The differences between two versions of a dataset, in the graph and in the stored cells."""
