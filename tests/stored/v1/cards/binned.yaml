ages:
  edges: ../data/edges.csv
  labels: ../data/users.csv
  id_col: user
  label_col: age
  label_type: quantity
  bins: 3
  missing: 20
  directed: no
  prepare: no-isolated-nodes
