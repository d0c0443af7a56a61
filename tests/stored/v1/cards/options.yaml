name: shop
description: A toy.
licence: CC0
files: {edges: ../data/follows.csv, labels: {path: ../data/users.csv}}
features: ../data/features.npy
splits: ../data/splits.csv
source_col: 2
target_col: followed
weight_col: count
id_col: user
label_col: team
header: both
missing: [unknown, "010"]
label_type: classes
label_case: fold
exact_ids: yes
literal_quotes: No
directed: true
reader: auto
