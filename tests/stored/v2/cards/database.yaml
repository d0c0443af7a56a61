name: bank
files:
  labels: ../data/bank.sqlite#users
id_col: id
node_type: user
label_col: team
relations:
  pays:
    edges: ../data/bank.sqlite#pays
    source_col: payer
    target_col: payee
    from: user
    to: user
  uses:
    edges: ../data/bank.sqlite#uses
    source_col: user_id
    target_col: device_id
    from: user
    to: device
