name: shop
files:
  edges: ../data/shop/edges.csv
  labels: ../data/shop/nodes.csv
source_col: src
target_col: dst
id_col: id
label_col: team
weight_col: amount
feature_cols:
- rest
category_cols:
- zone
