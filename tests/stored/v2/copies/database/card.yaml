name: bank
node_type: user
relations:
  pays:
    edges: pays.parquet
    source_col: payer
    target_col: payee
    from: user
    to: user
  uses:
    edges: uses.parquet
    source_col: user_id
    target_col: device_id
    from: user
    to: device
labels: nodes.parquet
id_col: id
label_col: team
