edges: https://data.example/edges.csv
labels: https://data.example/nodes.csv
label_col: team
feature_cols: [age, zone]
category_cols: zone
