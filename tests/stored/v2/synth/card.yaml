# Written by graphaudit synth.
description: "graphaudit 0.2.0 synth: uniform, homophily=0.7, classes=2, nodes=20, degree=2.0, seed=0"
directed: false
missing: "none"
label_type: "classes"
label_case: "keep"
exact_ids: true
edges: "edges.parquet"
labels: "labels.parquet"
