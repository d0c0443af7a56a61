name: synth
edges: edges.parquet
source_col: src
target_col: dst
labels: nodes.parquet
id_col: id
label_col: label
missing:
- none
label_type: classes
label_case: keep
description: 'graphaudit 0.2.0 synth: uniform, homophily=0.7, classes=2, nodes=20,
  degree=2.0, seed=0'
exact_ids: true
directed: false
