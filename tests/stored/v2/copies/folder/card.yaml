name: shop
edges: edges.csv
source_col: src
target_col: dst
weight_col: amount
feature_cols:
- age
- zone
labels: nodes.csv
id_col: id
label_col: team
category_cols:
- zone
header: both
