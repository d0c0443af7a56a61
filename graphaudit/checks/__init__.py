"""The CI gate: rules that turn a graph and its measures into findings."""
