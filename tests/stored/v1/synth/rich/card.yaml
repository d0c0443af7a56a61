# Written by graphaudit synth.
description: "graphaudit 0.1.0 synth: add-edges, k=6, seed=0, source=data"
directed: false
missing: "none"
label_type: "classes"
label_case: "keep"
exact_ids: true
edges: "edges.parquet"
labels: "labels.parquet"
features: "features.npy"
splits: "splits.npz"
