edges: https://data.example/by-hand/edges.csv
labels: ../data/users.csv
id_col: user
label_col: team
label_case: keep
missing: none
