edges:
  url: https://data.example/get/archive
  fallbacks: [https://copy.example/toy.zip]
  name: toy.zip
  member: edges.csv
  size: 306
  sha256: 9bc4061d1776c6098244edd91695396ba7366b502d5f35eb073a85171432d1cc
labels:
  url: https://data.example/users.csv
  aliases: people.csv
  about: 300
  git_blob: a0c0a658d2530d77fa7e04fd8ee2fdd7818d837b
id_col: user
label_col: team
label_case: fold
missing: unknown
prepare: labelled-largest-component
counts: {nodes: 17, edges: 33, classes: 2}
published: {platonov2022: {nodes: 17}}
published_fill: 0
manual: Ask for people.csv.
cite: [platonov2022]
tested_on: layout
store: ignored
