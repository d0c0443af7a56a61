# The benchmarks. docs/cards.md explains each key; a user's own card has the same form.
#
# URLs are pinned to a commit wherever the host allows it, and fallbacks serve the same bytes.
# A file without a hash is checked against `counts` once the graph is read.
# "(repository)" marks the licence of the repository that holds the files; none of them says
# whether it covers the data.

papers:
  platonov2022:
    title: Platonov et al. (2022), Table 1
    digits: 2
    isolated_nodes: score 0
  mironov2024:
    title: Mironov and Prokhorenkova (2024)
    digits: 4
    isolated_nodes: skipped
  rossi2023:
    title: Rossi (2023), effective homophily
    digits: 3
    directed: true

suites:
  table1: [cora, citeseer, pubmed, coauthor-cs, coauthor-physics, amazon-computers, amazon-photo,
    lastfm-asia, facebook, github, twitter-hate, ogbn-arxiv, ogbn-products, squirrel, chameleon,
    actor, flickr, deezer-europe, twitch-de, twitch-pt, genius, twitch-gamers, arxiv-year,
    snap-patents, wiki]
  directed: [citeseer-full, cora-ml, ogbn-arxiv, chameleon, squirrel, arxiv-year, snap-patents,
    roman-empire-directed]
  heterophilous: [roman-empire, amazon-ratings, minesweeper, tolokers, questions,
    chameleon-filtered, squirrel-filtered, texas, cornell, wisconsin]
  relations: [acm-heco, aminer-heco, freebase-heco, yelpchi, amazon-fraud, ogbn-mag]
  multilabel: [blogcatalog, dblp-multilabel, pcg, humloc, eukloc, ogbn-proteins]
  graphland: [hm-categories, pokec-regions, web-topics, tolokers-2, city-reviews, artnet-exp,
    web-fraud, hm-prices, avazu-ctr, city-roads-M, city-roads-L, twitch-views, artnet-views,
    web-traffic]

datasets:
  cora:
    description: Citations among machine-learning papers, by subject
    files:
      edges:
        path: cora.npz
    directed: true
    tested_on: real files
    licence: Apache-2.0 (the graphdatascience package)
    cite: [mccallum2000, sen2008]
    published:
      platonov2022: {nodes: 2708, edges: 5278, classes: 7, h_edge: 0.81, h_node: 0.83, h_class: 0.77, h_adj: 0.77, li_edge: 0.59, li_node: 0.61}
      mironov2024: {nodes: 2708, edges: 5278, classes: 7, h_edge: 0.8100, h_node: 0.8252, h_class: 0.7657, h_adj: 0.7711, h_unb: 0.9200}

  cora-planetoid:
    description: Cora with the Planetoid split, and without direction
    reader: planetoid
    files:
      graph:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.graph
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.graph"]
        size: 59847
        sha256: 58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d
      ally:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.ally
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.ally"]
        size: 47959
        sha256: 2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71
      ty:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.ty
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.ty"]
        size: 28135
        sha256: 41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad
      test_index:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.test.index
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.test.index"]
        size: 5000
        sha256: 297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875
      allx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.allx
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.allx"]
        size: 257305
        sha256: 9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543
      tx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.cora.tx
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.tx"]
        size: 148025
        sha256: b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [mccallum2000, sen2008, yang2016]

  citeseer:
    description: Citations among computer-science papers, by field
    reader: planetoid
    files:
      graph:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.graph
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.citeseer.graph"]
        size: 61987
        sha256: d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7
      ally:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.ally
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.citeseer.ally"]
        size: 55623
        sha256: f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95
      ty:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.ty
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.citeseer.ty"]
        size: 24135
        sha256: 55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce
      test_index:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.test.index
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.citeseer.test.index"]
        size: 5000
        sha256: 2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4
      allx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.allx
      tx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.citeseer.tx
    published_fill: 0
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [sen2008, yang2016]
    published:
      platonov2022: {nodes: 3327, edges: 4552, classes: 6, h_edge: 0.74, h_node: 0.71, h_class: 0.63, h_adj: 0.67, li_edge: 0.45, li_node: 0.43}
      mironov2024: {nodes: 3327, edges: 4552, classes: 6, h_edge: 0.7355, h_node: 0.7166, h_class: 0.6267, h_adj: 0.6707, h_unb: 0.8520}

  pubmed:
    description: Citations among diabetes papers, by type
    reader: planetoid
    files:
      graph:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.graph
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.pubmed.graph"]
        size: 471808
        sha256: 5b89f0036ca22909471f1e6558eb42fa06e0c730a577bde5b058b40638f81dc9
      ally:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.ally
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.pubmed.ally"]
        size: 224739
        sha256: 0c37bbe3b5014ec365e9d393cf4791925e5ed94fb194305d74f064a8d7b50f0e
      ty:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.ty
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.pubmed.ty"]
        size: 12135
        sha256: ee2e0d4819d9fbcc403689c3bf2e49face401b605932f093bc58ab6461130fdd
      test_index:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.test.index
        fallbacks: ["https://github.com/kimiyoung/planetoid/raw/master/data/ind.pubmed.test.index"]
        size: 6000
        sha256: b101d421688bbaecbd82e8a18f1e282378d6830f3a37666f28ebc47f844341b5
      allx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.allx
      tx:
        url: https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/ind.pubmed.tx
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [namata2012, yang2016]
    published:
      platonov2022: {nodes: 19717, edges: 44324, classes: 3, h_edge: 0.80, h_node: 0.79, h_class: 0.66, h_adj: 0.69, li_edge: 0.41, li_node: 0.40}
      mironov2024: {nodes: 19717, edges: 44324, classes: 3, h_edge: 0.8024, h_node: 0.7924, h_class: 0.6641, h_adj: 0.6860, h_unb: 0.7653}

  coauthor-cs:
    description: Co-authorship in computer science, by field
    files:
      edges:
        url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/ms_academic_cs.npz
        fallbacks: ["https://github.com/shchur/gnn-benchmark/raw/master/data/npz/ms_academic_cs.npz"]
        size: 12835626
        sha256: 933c745734e78908c7eb77172a673fee0503f30e26e5a99b36814d88534c42e3
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [shchur2018]
    published:
      platonov2022: {nodes: 18333, edges: 81894, classes: 15, h_edge: 0.81, h_node: 0.83, h_class: 0.75, h_adj: 0.78, li_edge: 0.65, li_node: 0.68}
      mironov2024: {nodes: 18333, edges: 81894, classes: 15, h_edge: 0.8081, h_node: 0.8320, h_class: 0.7547, h_adj: 0.7845, h_unb: 0.9582}

  coauthor-physics:
    description: Co-authorship in physics, by field
    files:
      edges:
        url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/ms_academic_phy.npz
        fallbacks: ["https://github.com/shchur/gnn-benchmark/raw/master/data/npz/ms_academic_phy.npz"]
        size: 16374005
        sha256: e4d68468eba5fb8f6b280ffd406bd53e6e4295ba1dd2967d6fe99b978e4b3375
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [shchur2018]
    published:
      platonov2022: {nodes: 34493, edges: 247962, classes: 5, h_edge: 0.93, h_node: 0.92, h_class: 0.85, h_adj: 0.87, li_edge: 0.72, li_node: 0.76}
      mironov2024: {nodes: 34493, edges: 247962, classes: 5, h_edge: 0.9314, h_node: 0.9153, h_class: 0.8474, h_adj: 0.8724, h_unb: 0.9480}

  amazon-computers:
    description: Computer goods bought together, by category
    files:
      edges:
        url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/amazon_electronics_computers.npz
        fallbacks: ["https://github.com/shchur/gnn-benchmark/raw/master/data/npz/amazon_electronics_computers.npz"]
        size: 31921488
        sha256: 736ba1d9fd85eac2da83a5ad25c463f04b0031a6ca01563f90a7099d9e8ffb2c
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [shchur2018, mcauley2015]
    published:
      platonov2022: {nodes: 13752, edges: 245861, classes: 10, h_edge: 0.78, h_node: 0.79, h_class: 0.70, h_adj: 0.68, li_edge: 0.53, li_node: 0.60}
      mironov2024: {nodes: 13752, edges: 245861, classes: 10, h_edge: 0.7772, h_node: 0.8017, h_class: 0.7002, h_adj: 0.6823, h_unb: 0.9055}

  amazon-photo:
    description: Photo goods bought together, by category
    files:
      edges:
        url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/amazon_electronics_photo.npz
        fallbacks: ["https://github.com/shchur/gnn-benchmark/raw/master/data/npz/amazon_electronics_photo.npz"]
        size: 17113960
        sha256: bdb1feb8e6ff42ee44024b04479145029c563fd42fc31bff80af20887ba0439a
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [shchur2018, mcauley2015]
    published:
      platonov2022: {nodes: 7650, edges: 119081, classes: 8, h_edge: 0.83, h_node: 0.84, h_class: 0.77, h_adj: 0.79, li_edge: 0.67, li_node: 0.70}
      mironov2024: {nodes: 7650, edges: 119081, classes: 8, h_edge: 0.8272, h_node: 0.8493, h_class: 0.7722, h_adj: 0.7850, h_unb: 0.9329}

  cora-ml:
    description: A larger Cora from the same crawl
    files:
      edges:
        url: https://raw.githubusercontent.com/abojchevski/sparse_smoothing/9add756987972991b50b4f1d87a00cd4e5e2f621/data/cora_ml.npz
        size: 1622498
        sha256: 46b98cabc9c22c09de0d30140fbf68d004b21d2f05e234feb96ba6e84ec7c86a
    directed: true
    tested_on: real files
    licence: not stated
    cite: [mccallum2000, bojchevski2018]
    published:
      rossi2023: {U: 0.810, UU: 0.767, h_eff_undirected: 0.810, A: 0.808, At: 0.833, AtA: 0.803, AAt: 0.779, h_eff_directed: 0.833}

  cora-full:
    description: The whole Cora crawl, with 70 topics
    files:
      edges:
        url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/cora_full.npz
        git_blob: 2478a176d63fe71090f4c21fe588bf5d381cad80
    directed: true
    tested_on: layout
    licence: MIT (repository)
    cite: [mccallum2000, bojchevski2018]

  citeseer-full:
    description: A larger, directed Citeseer
    files:
      edges:
        url: https://raw.githubusercontent.com/abojchevski/graph2gauss/240248289d38c22ba28ea8e56b7d6873e291499b/data/citeseer.npz
        git_blob: b611f48626e7f40fcc81a36b4f022979ea998b38
    directed: true
    tested_on: layout
    licence: MIT (repository)
    cite: [bojchevski2018]
    published:
      rossi2023: {U: 0.958, UU: 0.951, h_eff_undirected: 0.958, A: 0.954, At: 0.959, AtA: 0.971, AAt: 0.951, h_eff_directed: 0.971}

  dblp:
    description: Citations in DBLP, by research area
    files:
      edges:
        url: https://raw.githubusercontent.com/abojchevski/graph2gauss/240248289d38c22ba28ea8e56b7d6873e291499b/data/dblp.npz
        git_blob: 3e179a9ebf2968d9ad67544c8978bf4759e489d8
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [bojchevski2018]

  polblogs:
    description: Links among political blogs, by leaning
    files:
      edges:
        url: https://raw.githubusercontent.com/danielzuegner/gnn-meta-attack/982d900d05f19f0bd061b8d4988310bd7baa5f91/data/polblogs.npz
        size: 171030
        sha256: cd0983c2b1caa3bbe2703a4e316f97bb1dccd33f98800d3d8e4bbe51cc86941b
    directed: true
    tested_on: real files
    licence: unknown
    cite: [adamic2005]

  actor:
    description: Actors on the same Wikipedia page
    reader: geom-gcn
    files:
      edges:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/film/out1_graph_edges.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/film/out1_graph_edges.txt"]
        size: 323820
        sha256: 997cdce67ea9c29257d3ffe796328391931901cf823830affa453178b60e2c3e
      labels:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/film/out1_node_feature_label.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/film/out1_node_feature_label.txt"]
        size: 207718
        sha256: 1d5cdd094f8b91e770f6decfca85b35cf42f75d1efb51055fd6af16e11820ff8
      splits:
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_0.npz
          sha256: 4505a41d4e90abd94d1ec22571ce528b09ad7cf20d87f764aebd4177590767f5
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_1.npz
          sha256: 1871b0d24e3977c41e378fd24acc8025b63f86b77739be77a5b558d1287f207d
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_2.npz
          sha256: d26680e911ef3ecc9fc2a26d90c9d35028c63aadd7a5aea774649d1496c282cb
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_3.npz
          sha256: 6755ad5f6a0be8594b344af3d2261eed935b83b73c4d70136e1a7beea7f78cb0
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_4.npz
          sha256: 328fdca62b25074f21f2922518e042f24b3b8a1fc378f9dfb2cae36439aed902
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_5.npz
          sha256: 5b3161a8dc8de4b2e651ebd56d68e768d1377044895b325566117fe26ab81cb7
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_6.npz
          sha256: e251b38abd4d7931b5e9ae5aba99dcdf87f0be283bdf6e65421274a1c9ef1df6
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_7.npz
          sha256: 12164ef9f5620a2f12a387f4f2b8636859d42201101d6d32829ade62d5a98326
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_8.npz
          sha256: 405cd1f7f631f678119f8bf2405809e86614d532985beb59566fcf95abd35b3f
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/film_split_0.6_0.2_9.npz
          sha256: 505691c5d41bb37b20d085415dcdde2e8e68b5bc4e1feb2c0e361308002012bb
    directed: true
    tested_on: real files
    licence: not stated
    cite: [tang2009, pei2020]
    published:
      platonov2022: {nodes: 7600, edges: 26659, classes: 5, h_edge: 0.22, h_node: 0.22, h_class: 0.01, h_adj: 0.00, li_edge: 0.00, li_node: 0.00}
      mironov2024: {nodes: 7600, edges: 26659, classes: 5, h_edge: 0.2167, h_node: 0.2199, h_class: 0.0064, h_adj: 0.0028, h_unb: 0.0053}

  texas:
    description: Web pages of the University of Texas, by kind
    reader: geom-gcn
    files:
      edges:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/texas/out1_graph_edges.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/texas/out1_graph_edges.txt"]
        size: 2172
        sha256: 0fe85183243a78cbee9b85a684f8240963d04d1020d10e9cd2b8cfb25e33b476
      labels:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/texas/out1_node_feature_label.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/texas/out1_node_feature_label.txt"]
        size: 624308
        sha256: cf5a3ca346cdd1210b8342e22517fcbbdae658065b7a3145f59350e50e6236a3
      splits:
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_0.npz
          sha256: 7ba77bf7a8856fcc0ab15623a611b8cdce994e820f577da914123fb4f45272b0
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_1.npz
          sha256: 21cc244a96e3c51ad7993afb4dd227f90e467d82b964bb42d7d9fc500a6ef87f
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_2.npz
          sha256: b9e96a699ccf3a4c31ffbd03e52b25570889833425d20fa44e06c37b327cf61e
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_3.npz
          sha256: 1a7deeb1285009789d5e6045d7e39f7d019c9223d9a75a2b7ce5e26d33b51f63
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_4.npz
          sha256: b5419ff3fe31adcae66fdb085d4f47d0b188e9436ab59f438632af969aafc674
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_5.npz
          sha256: 68405fd1b9ff6105d99717220ecbd198785e338bf4a73abee722bbc9703d2667
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_6.npz
          sha256: 8ad78b973164e70e5ac0d282e79adcbc6006e373909fbdfd72a13131e09040b8
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_7.npz
          sha256: a84bcbf997365bddf5fdf72ed49dc7e435e475f8c6210f8cdee7c8581a2bd6df
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_8.npz
          sha256: 65ba65f296f91d40d2d7d3c9369b67415094a7e254c6eee48cd6d6531c586fdf
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/texas_split_0.6_0.2_9.npz
          sha256: 4306981d654ad8835c000c1f73fb6c1e60dfe99e26c13a6073f3b0f4cc3ce6ee
    directed: true
    tested_on: real files
    licence: not stated
    cite: [craven1998, pei2020]

  wisconsin:
    description: Web pages of the University of Wisconsin, by kind
    reader: geom-gcn
    files:
      edges:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/wisconsin/out1_graph_edges.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/wisconsin/out1_graph_edges.txt"]
        size: 3606
        sha256: ebd213511c88fce1eda450c2f920600c4b8cbb38f02384856bcc47c6ec1807ae
      labels:
        url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/new_data/wisconsin/out1_node_feature_label.txt
        fallbacks: ["https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/wisconsin/out1_node_feature_label.txt"]
        size: 856324
        sha256: a32b0aa38d42f0d36841e8a8cb646d197f0ff33a182ac75a2b4476aeed3c7e4b
      splits:
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_0.npz
          sha256: f66f641e191d35d491cd3b63d6c2cd93c4b436da398984b44c19a8d4d7e7b1a5
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_1.npz
          sha256: 534aeb97266bd5a85a8587adf8eebad3f2e001c1240610f24b62c0ad0c2466ee
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_2.npz
          sha256: 047a5b641778ec3a4c76055fd7f18ecb2424c0952f20dfff7e1b17749d8acbdd
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_3.npz
          sha256: 706c27b4c51d046c0316f1e915f093e4a1fff48b3436b3e7c421eab596a99e77
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_4.npz
          sha256: 7ee813605eec086457aaff022cf3837f2f893fcf8bd37e3a8d2ff0c80e4c4f87
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_5.npz
          sha256: 8094ac2bdaf2cbea8f7a48df66a0800c809b2fd5942740e6b0441b660d3a0dd5
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_6.npz
          sha256: c423a8deea9b18f9ecb6cfd703578e2159df167de01fe7e6195b88995010252d
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_7.npz
          sha256: 57ad808c8d4dd94dc4404124370bbcebb3dcc597c2bea6457bf05f220adf1527
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_8.npz
          sha256: 27d4d62a2a6aea2cdc399302237512ab0d64fb0c84e648112f97c5896274e42f
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/wisconsin_split_0.6_0.2_9.npz
          sha256: 3c149cd124a19021031609e0d7743a7be59aae4f88c8d38410138e8f06f5daaf
    directed: true
    tested_on: real files
    licence: not stated
    cite: [craven1998, pei2020]

  cornell:
    description: Web pages of Cornell, with the labels as corrected in 2022
    reader: geom-gcn
    files:
      edges:
        url: https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/cornell/out1_graph_edges.txt
        fallbacks: ["https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/cornell/out1_graph_edges.txt"]
        size: 1989
        sha256: 12dc60defc4f8a1f18499e3695bfd62ef0421f9b722297276e7f02dec7ae3dca
      labels:
        url: https://raw.githubusercontent.com/bingzhewei/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/cornell/out1_node_feature_label.txt
        fallbacks: ["https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/1124af17444d7fd09686504ec46caa3f39f4f632/new_data/cornell/out1_node_feature_label.txt"]
        size: 624308
        sha256: 38561ad44e29199a826ccef7f94f469b94a912076f83fbc453a69b8ac2b4b858
      splits:
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_0.npz
          sha256: 14022a1e19ec7fc0a07a2c06a785a2f9dc52809dbcd1c14fc318f7800675d73f
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_1.npz
          sha256: 5568fa27e968a724c92211bf97026a36a08893cf94b218043e49b4c973c35cfb
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_2.npz
          sha256: 763fc1f423395e4172617fa5b6bc0d7adad2241e5fedd1a4f0a098a67f9dc8e9
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_3.npz
          sha256: 4334321cd9ec42de9d51107fb9a6dc310512e0921bc1cff0f390301ee37315fa
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_4.npz
          sha256: 2b6b3ef396f4dc7fcdc276fb16b88bb87409b25879dd672b3a506eca844dd8d7
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_5.npz
          sha256: 1a40ef8b20aa9e1aa850e1abdaba3efac1f66c98ef2c6a59eadefa21136ece6b
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_6.npz
          sha256: bcddf4ab59eae4c7d47b8a6cec9025a54ec0e6d3f3bdcd7678e201f25ace4642
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_7.npz
          sha256: 2b497e12dfc123d7e7c9bb4fc4a82b5bee18409e109a3e3a04da439cacec964d
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_8.npz
          sha256: 5c4e110d252d7ad156b2e4cd34b6dbd1cecbcc1755f8d72e932cc2a54f2b643c
        - url: https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/f1fc0d14b3b019c562737240d06ec83b07d16a8f/splits/cornell_split_0.6_0.2_9.npz
          sha256: 80f1531807194d301affbf6f879a4ab4f56a19bdccb62d192e3ecd1b5275f052
    directed: true
    tested_on: real files
    licence: not stated
    cite: [craven1998, pei2020]

  chameleon:
    description: Wikipedia pages on chameleons, by traffic
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/chameleon_directed.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/chameleon_directed.npz"]
        size: 191520
        sha256: 34aea6b6888063544232100d53d4aa7e87e37953ec8dd3a7092afb25bb2f0328
    directed: true
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2021musae, pei2020]
    published:
      platonov2022: {nodes: 2277, edges: 31371, classes: 5, h_edge: 0.23, h_node: 0.25, h_class: 0.04, h_adj: 0.03, li_edge: 0.05, li_node: 0.06}
      rossi2023: {U: 0.248, UU: 0.331, h_eff_undirected: 0.331, A: 0.249, At: 0.274, AtA: 0.383, AAt: 0.335, h_eff_directed: 0.383}

  chameleon-filtered:
    description: Chameleon without its duplicate nodes
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/chameleon_filtered_directed.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/chameleon_filtered_directed.npz"]
        size: 69275
        sha256: 5a2d40701407188f1661d37a326484b49cc15251e0dedaa7bd380873dac80f21
    directed: true
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2021musae, platonov2023]

  squirrel:
    description: Wikipedia pages on squirrels, by traffic
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/squirrel_directed.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/squirrel_directed.npz"]
        size: 760119
        sha256: 3f0436486716cf77b651c372e54f6b4c2cc52262e7faeeab584a34b41bae2616
    directed: true
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2021musae, pei2020]
    published:
      platonov2022: {nodes: 5201, edges: 198353, classes: 5, h_edge: 0.22, h_node: 0.22, h_class: 0.03, h_adj: 0.01, li_edge: 0.00, li_node: 0.00}
      rossi2023: {U: 0.218, UU: 0.252, h_eff_undirected: 0.252, A: 0.219, At: 0.210, AtA: 0.257, AAt: 0.258, h_eff_directed: 0.258}

  squirrel-filtered:
    description: Squirrel without its duplicate nodes
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/squirrel_filtered_directed.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/squirrel_filtered_directed.npz"]
        size: 249855
        sha256: 0526e53252f0b052124f7390829c32e923d432acaf64206191a1144a07b39620
    directed: true
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2021musae, platonov2023]

  minesweeper:
    description: A grid of cells, by whether they hold a mine
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/minesweeper.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/minesweeper.npz"]
        size: 135045
        sha256: e664c8dacf1e8ac466c2c09ed4b237bd2c5541f47a6eae9c6092cb87f16412b3
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [platonov2023]
    published:
      mironov2024: {nodes: 10000, edges: 39402, classes: 2, h_edge: 0.6828, h_node: 0.6829, h_class: 0.0094, h_adj: 0.0094, h_unb: 0.0145}

  tolokers:
    description: Crowd workers who shared a task, by whether they were banned
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/tolokers.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/tolokers.npz"]
        size: 1329769
        sha256: dacf3ac94cec53d03cd2adb5255c08b33dee1656c33ca8164a464bd9450a1667
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [platonov2023]
    published:
      mironov2024: {nodes: 11758, edges: 519000, classes: 2, h_edge: 0.5945, h_node: 0.6344, h_class: 0.1801, h_adj: 0.0926, h_unb: 0.1016}

  roman-empire:
    description: The words of a Wikipedia article, by syntactic role
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/roman_empire.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/roman_empire.npz"]
        size: 20401489
        sha256: a58ba741d123bf892fe5c872138d07463d75a2e9012360b8dd78ac2d4766d428
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [platonov2023]
    published:
      mironov2024: {nodes: 22662, edges: 32927, classes: 18, h_edge: 0.0469, h_node: 0.0460, h_class: 0.0208, h_adj: -0.0468, h_unb: -0.4913}

  amazon-ratings:
    description: Goods bought together, by mean rating
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/amazon_ratings.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/amazon_ratings.npz"]
        size: 27744018
        sha256: 4c3a3e3b9d9f6cba0fede4625a00aad8c5721c1a36ed771367f446763241c7dd
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [platonov2023]
    published:
      mironov2024: {nodes: 24492, edges: 93050, classes: 5, h_edge: 0.3804, h_node: 0.3757, h_class: 0.1266, h_adj: 0.1402, h_unb: 0.2769}

  questions:
    description: Users who answered each other, by whether they stayed active
    files:
      edges:
        url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data/questions.npz
        fallbacks: ["https://github.com/yandex-research/heterophilous-graphs/raw/main/data/questions.npz"]
        size: 47369919
        sha256: 757ebd772bab1475c4dd951ca9e364400c6db161656cff9d21780ee874cf3074
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [platonov2023]
    published:
      mironov2024: {nodes: 48921, edges: 153540, classes: 2, h_edge: 0.8396, h_node: 0.8980, h_class: 0.0790, h_adj: 0.0207, h_unb: 0.0583}

  roman-empire-directed:
    description: Roman-empire with the direction of its edges
    files:
      edges:
        url: https://drive.usercontent.google.com/download?id=1atonwA1YqKMV3xWS7T04dRgfmDrsyRj8&confirm=t
        name: roman_empire_directed.npz
    counts: {nodes: 22662, edges: 32927, classes: 18}
    directed: true
    tested_on: layout
    licence: unknown
    cite: [platonov2023, rossi2023]
    published:
      rossi2023: {U: 0.046, UU: 0.365, h_eff_undirected: 0.365, A: 0.045, At: 0.042, AtA: 0.535, AAt: 0.609, h_eff_directed: 0.609}

  lastfm-asia:
    description: LastFM users in Asia, by country
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/datasets/cc0c850c1c1e8893eae91e4750d0bd5b387c0170/lasftm_asia/lastfm_asia_edges.csv
        size: 270447
        sha256: 548eacff61bff564ab5007831fa4a7a30e1a3956075ffd24e43310ed33555842
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/datasets/cc0c850c1c1e8893eae91e4750d0bd5b387c0170/lasftm_asia/lastfm_asia_target.csv
        size: 56482
        sha256: 91f19215f6eca8321feec038bd32900cf13fd4f7e041a9976cf202807c72ac16
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2020]
    published:
      platonov2022: {nodes: 7624, edges: 27806, classes: 18, h_edge: 0.87, h_node: 0.83, h_class: 0.77, h_adj: 0.86, li_edge: 0.74, li_node: 0.68}
      mironov2024: {nodes: 7624, edges: 27806, classes: 18, h_edge: 0.8739, h_node: 0.8332, h_class: 0.7656, h_adj: 0.8562, h_unb: 0.9746}

  deezer-europe:
    description: Deezer users in Europe, by gender
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/datasets/cc0c850c1c1e8893eae91e4750d0bd5b387c0170/deezer_europe/deezer_europe_edges.csv
        size: 1036676
        sha256: a4aabf57e3eb20d40d5df7c7d15142b20656d9ca8f77a083106c1ee81226e530
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/datasets/cc0c850c1c1e8893eae91e4750d0bd5b387c0170/deezer_europe/deezer_europe_target.csv
        size: 215148
        sha256: 9d5c5736e1d55361e9caa5ae4f96ea5f40c3a70a8cfaad332defac9d84c6b2c6
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [rozemberczki2020]
    published:
      platonov2022: {nodes: 28281, edges: 92752, classes: 2, h_edge: 0.53, h_node: 0.53, h_class: 0.03, h_adj: 0.03, li_edge: 0.00, li_node: 0.00}
      mironov2024: {nodes: 28281, edges: 92752, classes: 2, h_edge: 0.5251, h_node: 0.5299, h_class: 0.0304, h_adj: 0.0304, h_unb: 0.0310}

  facebook:
    description: Facebook pages that like each other, by kind
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/facebook_edges.csv
        size: 1882610
        sha256: 7c50d8f02a75cc0829577814a1fc14535164daa38d79c3612340c9e9cdbd4022
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/facebook_target.csv
        size: 1177912
        sha256: 7bd96eafea3c2ca40f44bfa9e73642194696c21e38c7b29ed409c32ad14075cd
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/facebook.json
        size: 2088766
        sha256: ea870537646a93642a0008d38aa9bfeff02018070ba97b1f3f469d9622626436
    label_col: page_type
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]
    published:
      platonov2022: {nodes: 22470, edges: 170823, classes: 4, h_edge: 0.89, h_node: 0.88, h_class: 0.82, h_adj: 0.82, li_edge: 0.62, li_node: 0.74}
      mironov2024: {nodes: 22470, edges: 170823, classes: 4, h_edge: 0.8853, h_node: 0.8834, h_class: 0.8195, h_adj: 0.8206, h_unb: 0.9033}

  github:
    description: GitHub developers, web or machine learning
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/git_edges.csv
        size: 3306139
        sha256: 34c57382246949d1b3b7fa641a8532672001ecae8e9558f0b3c113cc035bd781
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/git_target.csv
        size: 676528
        sha256: 3a8582f0c55d6f605df5f45bde28a90561be9517b40226c5e6bbce253679906a
    label_col: ml_target
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]
    published:
      platonov2022: {nodes: 37700, edges: 289003, classes: 2, h_edge: 0.85, h_node: 0.80, h_class: 0.38, h_adj: 0.38, li_edge: 0.13, li_node: 0.15}
      mironov2024: {nodes: 37700, edges: 289003, classes: 2, h_edge: 0.8453, h_node: 0.8011, h_class: 0.3778, h_adj: 0.3778, h_unb: 0.4969}

  twitch-de:
    description: German Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/DE_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/DE/musae_DE_edges.csv"]
        size: 1499865
        sha256: 54feaf3e3e70a485fe07f8611e4d2677841b97f77b8358204bcf4a48cc884d86
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/DE_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/DE/musae_DE_target.csv"]
        size: 338721
        sha256: 2188f58a093bb9db363d3eaf7c3a52c2adc8ff6b23cbcb4f53875f87061c0321
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/DE.json
        size: 1167905
        sha256: 7b39c42570f05cd46017c765df8d8a1bc03f19787c3eb0f9684f50a52476ae3a
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]
    published:
      platonov2022: {nodes: 9498, edges: 153138, classes: 2, h_edge: 0.63, h_node: 0.60, h_class: 0.14, h_adj: 0.14, li_edge: 0.02, li_node: 0.03}
      mironov2024: {nodes: 9498, edges: 153138, classes: 2, h_edge: 0.6322, h_node: 0.5958, h_class: 0.1394, h_adj: 0.1394, h_unb: 0.1566}

  twitch-pt:
    description: Portuguese Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/PTBR_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/PTBR/musae_PTBR_edges.csv"]
        size: 275216
        sha256: b72d93a3c8a82883771a2f3822fce229885fa0d40367fb105c0535fb36c773b9
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/PTBR_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/PTBR/musae_PTBR_target.csv"]
        size: 67878
        sha256: ecba7d1287e72ae7c3f42c922be475283288c0c67346245c72109690460444bd
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/PTBR.json
        size: 229853
        sha256: 5012dee29ca3ae57cbdb4f46279506e3b87ff79d8c43affcafd7576acb21f960
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]
    published:
      platonov2022: {nodes: 1912, edges: 31299, classes: 2, h_edge: 0.57, h_node: 0.59, h_class: 0.12, h_adj: 0.11, li_edge: 0.01, li_node: 0.02}
      mironov2024: {nodes: 1912, edges: 31299, classes: 2, h_edge: 0.5708, h_node: 0.5949, h_class: 0.1196, h_adj: 0.1069, h_unb: 0.1104}

  twitch-en:
    description: English Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/ENGB_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/ENGB/musae_ENGB_edges.csv"]
        size: 342162
        sha256: 5ea4d7f7267454e9523577eb2a9b4dcb7a22dd660a548240f01b815d08e0e3cc
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/ENGB_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/ENGB/musae_ENGB_target.csv"]
        size: 253352
        sha256: e9d51399878216d2dd662b0a152b602cccde7b5cbb8452cb91d9379f64114443
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/ENGB.json
        size: 893931
        sha256: d55948bd911ab28e0a89c4946562d5a8b363b9a7e4216e1a4986f37c74caa777
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]

  twitch-es:
    description: Spanish Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/ES_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/ES/musae_ES_edges.csv"]
        size: 563757
        sha256: 17801d2cc45fc4909a431ce7a190c0565d4af87b0548ca7705cf2bef7da4c884
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/ES_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/ES/musae_ES_target.csv"]
        size: 165932
        sha256: f843427bae58289100e78c6c211fa4a1ae0d5fbf2c665841df9e390b00dcffb5
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/ES.json
        size: 545027
        sha256: dec4b672183f9cb04524ee605b763cc14244ed88eb766147a3f954e9abe30d59
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]

  twitch-fr:
    description: French Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/FR_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/FR/musae_FR_edges.csv"]
        size: 1090900
        sha256: 9924263f7e8edaa7278dcbc37bd90c8712cb0ea1726d85e054a5588b7959f887
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/FR_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/FR/musae_FR_target.csv"]
        size: 234662
        sha256: dd0a9e7ba565cbb95ae66003892709742bd08c26387656e3e235fc25205663b4
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/FR.json
        size: 781777
        sha256: 490ff6a0afb0838fea1696980b14b3fcb9e8932d18e1f5172f066e45d97daa46
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]

  twitch-ru:
    description: Russian Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/RU_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/RU/musae_RU_edges.csv"]
        size: 351398
        sha256: fd307587a550289f746056ea12a7336171ab2053c9e08c42dba77499126ca5b2
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/RU_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/RU/musae_RU_target.csv"]
        size: 158570
        sha256: db7617528355be994352e491e7b25d060fed466d0d81c09cadd90fa10f15c071
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/RU.json
        size: 545943
        sha256: 7767f5d6fdb405cc5cd4267bd3dd0371cbd585ef3f3bec6b5d156880fe42e30a
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]

  twitch-tw:
    description: Taiwanese Twitch streamers, by explicit language
    files:
      edges:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/edges/ZHTW_edges.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/TW/musae_TW_edges.csv"]
        size: 581894
        sha256: 47c986023f1f434f76026ddfb3ab544be24849011400c99402083d06d3dfa017
      labels:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/target/ZHTW_target.csv
        fallbacks: ["https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/twitch/TW/musae_TW_target.csv"]
        size: 99672
        sha256: 65b75f23be40140d2e326813c3f81419f1a94aa1091acfc0279f0403be8165f7
      features:
        url: https://raw.githubusercontent.com/benedekrozemberczki/MUSAE/5f901232957b6c9985d750aac48cda39a4b24285/input/features/ZHTW.json
        size: 305776
        sha256: 9508cc55f4b891018f278df4cec40d622aba2b04c1bca9451fd9e8ce11321c7b
    id_col: new_id
    label_col: mature
    directed: false
    tested_on: real files
    licence: GPL-3.0 (repository)
    cite: [rozemberczki2021musae]

  twitch-gamers:
    description: Twitch users, by explicit content
    files:
      edges:
        url: https://snap.stanford.edu/data/twitch_gamers.zip
        member: large_twitch_edges.csv
      labels:
        url: https://snap.stanford.edu/data/twitch_gamers.zip
        member: large_twitch_features.csv
    id_col: numeric_id
    label_col: mature
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [rozemberczki2021twitch, lim2021]
    counts: {nodes: 168114, edges: 6797557, classes: 2}
    published:
      platonov2022: {nodes: 168114, edges: 6797557, classes: 2, h_edge: 0.55, h_node: 0.56, h_class: 0.09, h_adj: 0.09, li_edge: 0.01, li_node: 0.02}

  ogbn-arxiv:
    description: Citations among arXiv papers, by subject area
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
        member: arxiv
        fallbacks: ["http://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip"]
        size: 83058288
        sha256: 49f85c801589ecdcc52cfaca99693aaea7b8af16a9ac3f41dd85a5f3193fe276
    directed: true
    tested_on: layout
    licence: ODC-BY
    cite: [hu2020]
    published:
      platonov2022: {nodes: 169343, edges: 1157799, classes: 40, h_edge: 0.65, h_node: 0.64, h_class: 0.42, h_adj: 0.59, li_edge: 0.45, li_node: 0.53}
      rossi2023: {U: 0.635, UU: 0.548, h_eff_undirected: 0.635, A: 0.632, At: 0.675, AtA: 0.658, AAt: 0.556, h_eff_directed: 0.675}

  arxiv-year:
    description: The same citations, by quintile of year
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
        member: arxiv
        fallbacks: ["http://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip"]
        size: 83058288
        sha256: 49f85c801589ecdcc52cfaca99693aaea7b8af16a9ac3f41dd85a5f3193fe276
    store: ogbn-arxiv
    label_col: node_year
    bins: 5
    directed: true
    tested_on: layout
    licence: ODC-BY
    cite: [hu2020, lim2021]
    published:
      platonov2022: {nodes: 169343, edges: 1157799, classes: 5, h_edge: 0.22, h_node: 0.29, h_class: 0.07, h_adj: 0.01, li_edge: 0.04, li_node: 0.12}
      rossi2023: {U: 0.289, UU: 0.397, h_eff_undirected: 0.397, A: 0.310, At: 0.403, AtA: 0.487, AAt: 0.431, h_eff_directed: 0.487}

  ogbn-products:
    description: Goods bought together, by category
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
        member: products
        about: 1400000000
    directed: false
    tested_on: layout
    licence: Amazon's terms for its review data
    cite: [hu2020]
    counts: {nodes: 2449029, edges: 61859012, classes: 47}
    published:
      platonov2022: {nodes: 2449029, edges: 61859012, classes: 47, h_edge: 0.81, h_node: 0.82, h_class: 0.46, h_adj: 0.79, li_edge: 0.68, li_node: 0.70}

  ogbn-papers100M:
    description: Citations among 111 million papers, few of them labelled
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/papers100M-bin.zip
        member: papers100M-bin
        about: 57000000000
    counts: {nodes: 111059956, classes: 172}
    directed: true
    tested_on: layout
    licence: ODC-BY
    cite: [hu2020]

  genius:
    description: Genius users, by whether they were marked as spam
    files:
      edges:
        url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/genius.mat
        about: 39000000
        git_blob: a2b6744d8833ec15ab5c95cad77fc08ab815a8ff
    directed: false
    tested_on: layout
    licence: not stated
    cite: [lim2021genius, lim2021]
    published:
      platonov2022: {nodes: 421961, edges: 922868, classes: 2, h_edge: 0.59, h_node: 0.51, h_class: 0.02, h_adj: -0.05, li_edge: 0.00, li_node: 0.17}
      mironov2024: {nodes: 421961, edges: 922868, classes: 2, h_edge: 0.5932, h_node: 0.5087, h_class: 0.0229, h_adj: -0.0527, h_unb: -0.0705}

  penn94:
    description: Facebook friendships at Penn in 2005, by gender
    files:
      edges:
        url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/facebook100/Penn94.mat
        size: 7021246
        git_blob: 10f95de35049269ee41778c4aeb8e71bc98427bb
    directed: false
    tested_on: layout
    licence: not stated
    cite: [traud2012, lim2021]

  amherst41:
    description: Facebook friendships at Amherst in 2005, by gender
    files:
      edges:
        url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/facebook100/Amherst41.mat
        size: 333541
        sha256: 3108e4b2edb01be05c5a61147583a40e61012820fff7eebe621dd26018caaf00
    directed: false
    tested_on: real files
    licence: not stated
    cite: [traud2012, lim2021]

  reed98:
    description: Facebook friendships at Reed in 2005, by gender
    files:
      edges:
        url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/facebook100/Reed98.mat
        size: 70347
        sha256: d12ec74dc8c6e237385975b976c3709555a83629a1260be693fb688e3446070e
    directed: false
    tested_on: real files
    licence: not stated
    cite: [traud2012, lim2021]

  johns-hopkins55:
    description: Facebook friendships at Johns Hopkins in 2005, by gender
    files:
      edges:
        url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6/data/facebook100/Johns%20Hopkins55.mat
        size: 735150
        sha256: fc7243bf257155df03afbc397ab34b5f8eb8e75f40cd1603398e207a033ef50f
    directed: false
    tested_on: real files
    licence: not stated
    cite: [traud2012, lim2021]

  snap-patents:
    description: Citations among US patents, by quintile of year
    files:
      edges:
        url: https://drive.usercontent.google.com/download?id=1ldh23TSY1PwXia6dU0MYcpyEgX-w3Hia&confirm=t
        name: snap_patents.mat
    label_col: years
    bins: 5
    directed: true
    tested_on: layout
    licence: not stated
    cite: [leskovec2005, lim2021]
    counts: {nodes: 2923922, edges: 13972547, classes: 5}
    published:
      platonov2022: {nodes: 2923922, edges: 13972547, classes: 5, h_edge: 0.22, h_node: 0.21, h_class: 0.04, h_adj: -0.00, li_edge: 0.02, li_node: 0.00}
      rossi2023: {U: 0.221, UU: 0.372, h_eff_undirected: 0.372, A: 0.266, At: 0.271, AtA: 0.478, AAt: 0.522, h_eff_directed: 0.522}

  pokec:
    description: Pokec users, by gender
    files:
      edges:
        url: https://snap.stanford.edu/data/soc-pokec-relationships.txt.gz
        size: 132454730
        sha256: 1a23e0ec8a4e497752125f6b3f01696fea7fcdb696fa61d1e822faf4d0d69b14
      labels:
        url: https://snap.stanford.edu/data/soc-pokec-profiles.txt.gz
        size: 435512787
        sha256: d4c6b0151cfa3571a7864ea12b06a7c5367e33ecbfe20358cf5420d76e40bad9
    header: none
    literal_quotes: true
    id_col: 1
    label_col: 4
    directed: true
    tested_on: layout
    licence: not stated
    cite: [takac2012, lim2021]

  wiki:
    description: Links among Wikipedia pages, by quintile of views
    files:
      edges:
        url: https://drive.usercontent.google.com/download?id=14X7FlkjrlUgmnsYtPwdh-gGuFla4yb5u&confirm=t
        name: wiki_edges2M.pt
        about: 4900000000
      labels:
        url: https://drive.usercontent.google.com/download?id=1p5DlVHrnFgYm3VsNIzahSsvCD424AyvP&confirm=t
        name: wiki_views2M.pt
      features:
        url: https://drive.usercontent.google.com/download?id=1ySNspxbK-snNoAZM7oxiWGvOnTRdSyEK&confirm=t
        name: wiki_features2M.pt
    prepare: no-isolated-nodes
    manual: get wiki_edges2M.pt and wiki_views2M.pt, whose link is reported dead, from the authors of github.com/CUAI/Non-Homophily-Large-Scale or from someone who has a copy
    directed: true
    tested_on: layout
    licence: not stated
    cite: [lim2021]
    counts: {nodes: 1770981, edges: 242605360, classes: 5}
    published:
      platonov2022: {nodes: 1770981, edges: 242605360, classes: 5, h_edge: 0.38, h_node: 0.28, h_class: 0.17, h_adj: 0.15, li_edge: 0.06, li_node: 0.04}

  flickr:
    description: Images with common metadata, by kind
    files:
      edges:
        url: https://drive.usercontent.google.com/download?id=1crmsTbd1-2sEXsGwa2IKnIB7Zd3TmUsy&confirm=t
        name: adj_full.npz
      labels:
        url: https://drive.usercontent.google.com/download?id=1uxIkbtg5drHTsKt-PAsZZ4_yJmgFmle9&confirm=t
        name: class_map.json
      features:
        url: https://drive.usercontent.google.com/download?id=1join-XdvX3anJU_MLVtick7MgeAQiWIZ&confirm=t
        name: feats.npy
    manual: if Google Drive refuses, get https://data.dgl.ai/dataset/flickr.zip
    directed: false
    tested_on: layout
    licence: MIT (repository)
    cite: [zeng2020]
    counts: {nodes: 89250, edges: 449878, classes: 7}
    published:
      platonov2022: {nodes: 89250, edges: 449878, classes: 7, h_edge: 0.32, h_node: 0.32, h_class: 0.07, h_adj: 0.09, li_edge: 0.01, li_node: 0.01}
      mironov2024: {nodes: 89250, edges: 449878, classes: 7, h_edge: 0.3195, h_node: 0.3221, h_class: 0.0698, h_adj: 0.0941, h_unb: 0.2264}

  twitter-hate:
    description: Retweets among annotated Twitter users, by hateful conduct
    files:
      edges:
        name: users.edges
        aliases: [user.edges]
      labels:
        name: users_neighborhood_anon.csv
        aliases: [users_anon_neighborhood.csv]
    id_col: user_id
    label_col: hate
    missing: other
    prepare: labelled-largest-component
    manual: sign in at https://www.kaggle.com/datasets/manoelribeiro/hateful-users-on-twitter and download the archive with users.edges and users_neighborhood_anon.csv
    directed: true
    tested_on: layout
    licence: Kaggle's terms
    cite: [ribeiro2018]
    counts: {nodes: 2700, edges: 11934, classes: 2}
    published:
      platonov2022: {nodes: 2700, edges: 11934, classes: 2, h_edge: 0.78, h_node: 0.67, h_class: 0.50, h_adj: 0.55, li_edge: 0.23, li_node: 0.51}

  wikics:
    description: Links among Wikipedia pages on computer science, by branch
    files:
      edges:
        url: https://raw.githubusercontent.com/pmernyei/wiki-cs-dataset/f5207315d649377f936edb66d7d93f5342f01d81/dataset/data.json
        sha256: 9bf8cb3ef8eeae81b25e6ccbe0ea195600c205d7edf63ce04f2ec8d9c7dcb3d8
    directed: true
    tested_on: layout
    licence: MIT (repository)
    cite: [mernyei2020]

  airports-usa:
    description: Flights in the USA, by quartile of activity
    files:
      edges:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/usa-airports.edgelist
        size: 163188
        sha256: c73fec3eef27ed6d6ef4d8dfa7fd1604b959601a38d399eeaa1f87e8d8d58fc0
      labels:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/labels-usa-airports.txt
        size: 9531
        sha256: d4062ff3b3a67c3ae72b581bb68228433223e35d6f0b2d41844d197ad3772195
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [ribeiro2017]

  airports-europe:
    description: Flights in Europe, by quartile of activity
    files:
      edges:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/europe-airports.edgelist
        size: 40007
        sha256: bd202178d0d1253c15bd3c9a22cc2a25f630244bbef9060bc30adbf0a5e130f6
      labels:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/labels-europe-airports.txt
        size: 2295
        sha256: 92bace031cc02937ac9629d6c69387458e5d5016a7dab98490fbf33e392cec4e
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [ribeiro2017]

  airports-brazil:
    description: Flights in Brazil, by quartile of activity
    files:
      edges:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/brazil-airports.edgelist
        size: 6047
        sha256: 896b7bd460ad2da9160888d99bc9099ffe8ed7de3e410833889ea393831bcaa7
      labels:
        url: https://raw.githubusercontent.com/leoribeiro/struc2vec/77b4cc63e79a37b1496f340c7772d932038417ec/graph/labels-brazil-airports.txt
        size: 687
        sha256: 8f9d19f10192fbaeb91dfb46dd7eae0fef28bfe1272d41ab96a4494a0d06785f
    directed: false
    tested_on: real files
    licence: MIT (repository)
    cite: [ribeiro2017]

  email-eu-core:
    description: Email in a research institute, by department
    files:
      edges:
        url: https://snap.stanford.edu/data/email-Eu-core.txt.gz
      labels:
        url: https://snap.stanford.edu/data/email-Eu-core-department-labels.txt.gz
    counts: {nodes: 1005, edges: 16064, classes: 42}
    directed: true
    tested_on: layout
    licence: unknown
    cite: [yin2017]

  acm-heco:
    description: Papers by field, with their authors and subjects
    node_type: paper
    files:
      labels:
        url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/labels.npy
        size: 32280
        sha256: 019284b3e6a58fc8ebd432fb99aaaf183ad41dbf56b8ca7af0b56dca9dd844b5
      features:
        url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/p_feat.npz
        size: 495879
        sha256: 9e1019dfceaaabb19ee5b5f09de3147ffbaa818b43c3fc3f92bdfaf4ed5f02f4
      splits:
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/train_60.npy
          size: 1568
          sha256: 5b86f56415b84d1faa8c8f864cd37272589ec4ffff1b0ca347d4c39ee38dcc02
          name: train.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/val_60.npy
          size: 8128
          sha256: e234b6c1e19445ed6cc3694a273b943bbded8e847a9d0246f18d59f76fb8cd5d
          name: val.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/test_60.npy
          size: 8128
          sha256: 5181ccdeacc54b88ed53681ba9f2c789cc6d67a499f40a68ac6827a96932b976
          name: test.npy
    relations:
      author:
        to: author
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/pa.txt
          size: 128122
          sha256: e67385fc13c3b3b624d81de7eb6e4245d9aeafa063c5466c6fab0f151bcb84d6
      subject:
        to: subject
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/ps.txt
          size: 30181
          sha256: 3da7615ef5567c5f7f1ab9ec770c4b4b8b6a54790baa1cda3d4499329dfc22d5
    header: none
    directed: false
    tested_on: real files
    licence: not stated
    cite: [wang2021]

  aminer-heco:
    description: Papers by field, with their authors and references
    node_type: paper
    files:
      labels:
        url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/labels.npy
        size: 52640
        sha256: 51a0500d6f74ee8745fc2d0f85c38dcdba064878980b890d5a347f29d68b531d
      splits:
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/train_60.npy
          size: 2048
          sha256: 99a1d9510d177e6f68b68c7ffc4e69d7cb6118c53e8d343ac48ef4eeb2ae6ed5
          name: train.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/val_60.npy
          size: 8128
          sha256: 74fa03079f8117223a845764de01d66139ea9767385f8cfc58cc6d9b0d7cc65c
          name: val.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/test_60.npy
          size: 8128
          sha256: 0849876c17c16b23b64d7a7bf044ab7ae1012f5d18832583bd854af5d9dd5705
          name: test.npy
    relations:
      author:
        to: author
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/pa.txt
          size: 179759
          sha256: 6e644c162db67840a414483890fe052fafa4deb4a3c5fa5a31e9bf7d87236885
      reference:
        to: reference
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/aminer/pr.txt
          size: 613005
          sha256: 04238431ee02107b88883b689c9920d77a5a718aca39b85cf7aa77f77aad1e5f
    header: none
    directed: false
    tested_on: real files
    licence: not stated
    cite: [wang2021]

  freebase-heco:
    description: Films by genre, with their actors, directors and writers
    node_type: movie
    files:
      labels:
        url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/labels.npy
        size: 28064
        sha256: 2410a09263b9d82e4bc58c36e4499ae8c5e2aa09011f71f5bbb73fda43bcf1fe
      splits:
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/train_60.npy
          size: 1568
          sha256: c602957fafcbcceaafc0ed679aa2677a9d96e401cb678b51e87617304c271c6d
          name: train.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/val_60.npy
          size: 8128
          sha256: 49cd65ed8465889ed8d99cbb5af44d86ba580722d2ed33e4485b7600bf3a3071
          name: val.npy
        - url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/test_60.npy
          size: 8128
          sha256: ac1dc9e45d960b1410bc29eae0de3f2cc617b714906644100abc5e1cba80c92a
          name: test.npy
    relations:
      actor:
        to: actor
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/ma.txt
          size: 660514
          sha256: 058903c3ad171bbe4d9cf15d93f2aa5b3d2086ae0d2e0fd7b99e3e81632d1c5e
      director:
        to: director
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/md.txt
          size: 34279
          sha256: dbe17829c81248a4103f5e9cb7b1cab8aa1308ee28f1465b10ac893a897d772f
      writer:
        to: writer
        edges:
          url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/freebase/mw.txt
          size: 59861
          sha256: 866ff0bc4e263885f593ee72e4393445eb0d9f471db9eb2932780374b4467c9b
    header: none
    directed: false
    tested_on: real files
    licence: not stated
    cite: [wang2021]

  blogcatalog:
    description: Friendships among bloggers, by their groups
    files:
      edges:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/blogcatalog.mat
        size: 1255783
        sha256: d4f4fb89ce1ccd4b7e2a183386c000773cc9362cc61f1be5b246a6d9c259da8f
    label_col: group
    label_type: multi
    directed: false
    tested_on: real files
    licence: not stated
    cite: [zhao2023]

  dblp-multilabel:
    description: Co-authors, by their research areas
    files:
      edges:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/dblp/dblp.edgelist
        size: 702731
        sha256: 0473d2c379efa56245f9e468f31084951b8873bfc6726c68d45594d6a6b0e2c4
      labels:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/dblp/labels.txt
        size: 2870200
        sha256: 87047188907764bdbc7286fc672551014578d81ff3a0179da2f5588266fe2361
    first_id: 0
    label_type: multi
    directed: false
    tested_on: real files
    licence: not stated
    cite: [zhao2023]

  pcg:
    description: Interacting proteins, by their phenotypes
    files:
      edges:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/pcg_removed_isolated_nodes/edges_undir.csv
        size: 756584
        sha256: 43bd76942bb327f5bb76172987831915a405c4d68b84918a77b29212d5a725d2
      labels:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/pcg_removed_isolated_nodes/labels.csv
        size: 100223
        sha256: 6e13687788b68a667fc0c2ef8a28504cfe6dd454f6202d2176a863eb28874005
      features:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/pcg_removed_isolated_nodes/features.csv
        size: 1079977
        sha256: 75565f7c8ff4687ee2bcd6e387291a8a69858a9207b789f36ab5eb953c5ce3a3
    first_id: 0
    label_type: multi
    directed: false
    tested_on: real files
    licence: not stated
    cite: [zhao2023]

  humloc:
    description: Interacting human proteins, by their places in the cell
    files:
      edges:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/HumanGo/edge_list.csv
        size: 1819359
        sha256: 130a7add7b404f9a062baf1daba96a76f805abc543804be410d36ed3a9723305
      labels:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/HumanGo/labels.csv
        size: 173936
        sha256: bd1079a042f803784b3155d42cc94e27c3f8b1b80d50269aeb71a83297fdb9ec
      features:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/HumanGo/features.csv
        size: 1040549
        sha256: 5f15a5a3f7d042e6e3eb125f7cfc47d43f36044f22e98d9192529e24c60343f1
    source_col: prot1
    target_col: prot2
    first_id: 0
    label_type: multi
    directed: false
    tested_on: real files
    licence: not stated
    cite: [zhao2023]

  eukloc:
    description: Interacting proteins of eukaryotes, by their places in the cell
    files:
      edges:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/EukaryoteGo/edge_list.csv
        size: 1255256
        sha256: 4222dfa04ef0c0a5a09d76973755cd1cd4dbb819ee1981841f5d1512cc534552
      labels:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/EukaryoteGo/labels.csv
        size: 683408
        sha256: 139026614ad8c2afed62791cf3f1f218426b92d01b2fb6536dbcb4e26286005d
      features:
        url: https://raw.githubusercontent.com/Tianqi-py/MLGNC/e7f609fbc226cff5d4ec2a8eed114a4c2177b51f/data/EukaryoteGo/features.csv
        size: 2617213
        sha256: 59d8ca8c747ca918d1252f5dc9d813c75c076b7f2b7b515b24622b738b4c8b49
    source_col: prot1
    target_col: prot2
    first_id: 0
    label_type: multi
    directed: false
    tested_on: real files
    licence: not stated
    cite: [zhao2023]

  yelpchi:
    description: Reviews by whether they are spam, under three relations
    files:
      edges:
        url: https://data.dgl.ai/dataset/FraudYelp.zip
        member: YelpChi.mat
    directed: false
    tested_on: layout
    licence: not stated
    cite: [dou2020]
    counts: {nodes: 45954, classes: 2}

  amazon-fraud:
    description: Reviewers by whether they are fraudulent, under three relations
    files:
      edges:
        url: https://data.dgl.ai/dataset/FraudAmazon.zip
        member: Amazon.mat
    directed: false
    tested_on: layout
    licence: not stated
    cite: [dou2020]
    counts: {nodes: 11944, classes: 2}

  elliptic:
    description: Bitcoin transactions, illicit (1) or licit (2)
    files:
      edges:
        url: https://data.pyg.org/datasets/elliptic/elliptic_txs_edgelist.csv.zip
      labels:
        url: https://data.pyg.org/datasets/elliptic/elliptic_txs_classes.csv.zip
      features:
        url: https://data.pyg.org/datasets/elliptic/elliptic_txs_features.csv.zip
    id_col: txId
    label_col: class
    missing: unknown
    first_test_step: 35
    directed: true
    tested_on: layout
    licence: not stated
    cite: [weber2019]
    counts: {nodes: 203769, classes: 2}

  ogbn-mag:
    description: Papers by venue, with their citations, authors and fields
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/mag.zip
        member: mag
    directed: true
    tested_on: layout
    licence: ODC-BY
    counts: {nodes: 736389, classes: 349}
    cite: [hu2020]

  ogbn-proteins:
    description: Associated proteins, by their functions
    reader: ogb
    files:
      edges:
        url: https://snap.stanford.edu/ogb/data/nodeproppred/proteins.zip
        member: proteins
    directed: false
    tested_on: layout
    licence: CC0-1.0
    counts: {nodes: 132534}
    cite: [hu2020]

  hm-categories:
    description: Products bought together, by category
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/hm-categories.zip
        member: hm-categories
    label_type: classes
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 46563}

  pokec-regions:
    description: Users of a social network, by region
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/pokec-regions.zip
        member: pokec-regions
    label_type: classes
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 1632803}

  web-topics:
    description: Linked websites, by topic
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/web-topics.zip
        member: web-topics
    label_type: classes
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 2890331}

  tolokers-2:
    description: Crowd workers who share tasks, by whether they were banned
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/tolokers-2.zip
        member: tolokers-2
    label_type: classes
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 11758}

  city-reviews:
    description: Reviewers of the same places, by fraud
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/city-reviews.zip
        member: city-reviews
    label_type: classes
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 148801}

  artnet-exp:
    description: Friends in a network of artists, by explicit content
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/artnet-exp.zip
        member: artnet-exp
    label_type: classes
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 50405}

  web-fraud:
    description: Linked websites, by fraud
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/web-fraud.zip
        member: web-fraud
    label_type: classes
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 2890331}

  hm-prices:
    description: Products bought together, by price
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/hm-prices.zip
        member: hm-prices
    label_type: quantity
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 46563}

  avazu-ctr:
    description: Devices that visit the same sites, by click rate
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/avazu-ctr.zip
        member: avazu-ctr
    label_type: quantity
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 76269}

  city-roads-M:
    description: Road segments of a city, by travel speed
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/city-roads-M.zip
        member: city-roads-M
    label_type: quantity
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 57073}

  city-roads-L:
    description: Road segments of a larger city, by travel speed
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/city-roads-L.zip
        member: city-roads-L
    label_type: quantity
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 142257}

  twitch-views:
    description: Streamers who follow each other, by views
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/twitch-views.zip
        member: twitch-views
    label_type: quantity
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 168114}

  artnet-views:
    description: Friends in a network of artists, by views
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/artnet-views.zip
        member: artnet-views
    label_type: quantity
    directed: false
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 50405}

  web-traffic:
    description: Linked websites, by visitors
    files:
      edges:
        url: https://zenodo.org/records/16895532/files/web-traffic.zip
        member: web-traffic
    label_type: quantity
    directed: true
    tested_on: layout
    licence: not stated
    cite: [bazhenov2025]
    counts: {nodes: 2890331}

citations:
  adamic2005:
    type: inproceedings
    author: Lada A. Adamic and Natalie Glance
    title: "The Political Blogosphere and the 2004 {U.S.} Election: Divided They Blog"
    booktitle: International Workshop on Link Discovery
    year: 2005
  bazhenov2025:
    type: inproceedings
    author: Gleb Bazhenov and Oleg Platonov and Liudmila Prokhorenkova
    title: "{GraphLand}: Evaluating Graph Machine Learning Models on Diverse Industrial Data"
    booktitle: Advances in Neural Information Processing Systems, Datasets and Benchmarks Track
    year: 2025
  bojchevski2018:
    type: inproceedings
    author: Aleksandar Bojchevski and Stephan G{\"u}nnemann
    title: "Deep {G}aussian Embedding of Graphs: Unsupervised Inductive Learning via Ranking"
    booktitle: International Conference on Learning Representations
    year: 2018
  craven1998:
    type: inproceedings
    author: Mark Craven and Dan DiPasquo and Dayne Freitag and Andrew McCallum and Tom Mitchell and Kamal Nigam and Sean Slattery
    title: Learning to Extract Symbolic Knowledge from the {World Wide Web}
    booktitle: AAAI Conference on Artificial Intelligence
    year: 1998
  dou2020:
    type: inproceedings
    author: Yingtong Dou and Zhiwei Liu and Li Sun and Yutong Deng and Hao Peng and Philip S. Yu
    title: Enhancing Graph Neural Network-based Fraud Detectors against Camouflaged Fraudsters
    booktitle: International Conference on Information and Knowledge Management
    year: 2020
  hu2020:
    type: inproceedings
    author: Weihua Hu and Matthias Fey and Marinka Zitnik and Yuxiao Dong and Hongyu Ren and Bowen Liu and Michele Catasta and Jure Leskovec
    title: "{Open Graph Benchmark}: Datasets for Machine Learning on Graphs"
    booktitle: Advances in Neural Information Processing Systems
    year: 2020
  leskovec2005:
    type: inproceedings
    author: Jure Leskovec and Jon Kleinberg and Christos Faloutsos
    title: "Graphs over Time: Densification Laws, Shrinking Diameters and Possible Explanations"
    booktitle: ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
    year: 2005
  lim2021:
    type: inproceedings
    author: Derek Lim and Felix Hohne and Xiuyu Li and Sijia Linda Huang and Vaishnavi Gupta and Omkar Bhalerao and Ser-Nam Lim
    title: "Large Scale Learning on Non-Homophilous Graphs: New Benchmarks and Strong Simple Methods"
    booktitle: Advances in Neural Information Processing Systems
    year: 2021
  lim2021genius:
    type: inproceedings
    author: Derek Lim and Austin R. Benson
    title: "Expertise and Dynamics within Crowdsourced Musical Knowledge Curation: A Case Study of the {Genius} Platform"
    booktitle: International AAAI Conference on Web and Social Media
    year: 2021
  luan2022:
    type: inproceedings
    author: Sitao Luan and Chenqing Hua and Qincheng Lu and Jiaqi Zhu and Mingde Zhao and Shuyuan Zhang and Xiao-Wen Chang and Doina Precup
    title: Revisiting Heterophily for Graph Neural Networks
    booktitle: Advances in Neural Information Processing Systems
    year: 2022
  ma2022:
    type: inproceedings
    author: Yao Ma and Xiaorui Liu and Neil Shah and Jiliang Tang
    title: Is Homophily a Necessity for Graph Neural Networks?
    booktitle: International Conference on Learning Representations
    year: 2022
  mcauley2015:
    type: inproceedings
    author: Julian McAuley and Christopher Targett and Qinfeng Shi and Anton van den Hengel
    title: Image-Based Recommendations on Styles and Substitutes
    booktitle: ACM SIGIR Conference on Research and Development in Information Retrieval
    year: 2015
  mccallum2000:
    type: article
    author: Andrew Kachites McCallum and Kamal Nigam and Jason Rennie and Kristie Seymore
    title: Automating the Construction of Internet Portals with Machine Learning
    journal: Information Retrieval
    year: 2000
  mernyei2020:
    type: misc
    author: P{\'e}ter Mernyei and C{\u{a}}t{\u{a}}lina Cangea
    title: "{Wiki-CS}: A {Wikipedia}-Based Benchmark for Graph Neural Networks"
    howpublished: arXiv:2007.02901
    year: 2020
  mironov2024:
    type: inproceedings
    author: Mikhail Mironov and Liudmila Prokhorenkova
    title: Revisiting Graph Homophily Measures
    booktitle: Learning on Graphs Conference
    year: 2024
  namata2012:
    type: inproceedings
    author: Galileo Namata and Ben London and Lise Getoor and Bert Huang
    title: Query-Driven Active Surveying for Collective Classification
    booktitle: International Workshop on Mining and Learning with Graphs
    year: 2012
  newman2003:
    type: article
    author: M. E. J. Newman
    title: Mixing Patterns in Networks
    journal: Physical Review E
    year: 2003
  newman2004:
    type: article
    author: M. E. J. Newman and Michelle Girvan
    title: Finding and Evaluating Community Structure in Networks
    journal: Physical Review E
    year: 2004
  pei2020:
    type: inproceedings
    author: Hongbin Pei and Bingzhe Wei and Kevin Chen-Chuan Chang and Yu Lei and Bo Yang
    title: "{Geom-GCN}: Geometric Graph Convolutional Networks"
    booktitle: International Conference on Learning Representations
    year: 2020
  platonov2022:
    type: inproceedings
    author: Oleg Platonov and Denis Kuznedelev and Artem Babenko and Liudmila Prokhorenkova
    title: "Characterizing Graph Datasets for Node Classification: Homophily-Heterophily Dichotomy and Beyond"
    booktitle: Advances in Neural Information Processing Systems
    year: 2023
  platonov2023:
    type: inproceedings
    author: Oleg Platonov and Denis Kuznedelev and Michael Diskin and Artem Babenko and Liudmila Prokhorenkova
    title: "A Critical Look at the Evaluation of {GNNs} under Heterophily: Are We Really Making Progress?"
    booktitle: International Conference on Learning Representations
    year: 2023
  ribeiro2017:
    type: inproceedings
    author: Leonardo F. R. Ribeiro and Pedro H. P. Saverese and Daniel R. Figueiredo
    title: "struc2vec: Learning Node Representations from Structural Identity"
    booktitle: ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
    year: 2017
  ribeiro2018:
    type: inproceedings
    author: Manoel Horta Ribeiro and Pedro H. Calais and Yuri A. Santos and Virg{\'i}lio A. F. Almeida and Meira, Jr., Wagner
    title: Characterizing and Detecting Hateful Users on {Twitter}
    booktitle: International AAAI Conference on Web and Social Media
    year: 2018
  rossi2023:
    type: inproceedings
    author: Emanuele Rossi and Bertrand Charpentier and Francesco Di Giovanni and Fabrizio Frasca and Stephan G{\"u}nnemann and Michael Bronstein
    title: Edge Directionality Improves Learning on Heterophilic Graphs
    booktitle: Learning on Graphs Conference
    year: 2023
  rozemberczki2020:
    type: inproceedings
    author: Benedek Rozemberczki and Rik Sarkar
    title: "Characteristic Functions on Graphs: Birds of a Feather, from Statistical Descriptors to Parametric Models"
    booktitle: ACM International Conference on Information and Knowledge Management
    year: 2020
  rozemberczki2021musae:
    type: article
    author: Benedek Rozemberczki and Carl Allen and Rik Sarkar
    title: Multi-Scale Attributed Node Embedding
    journal: Journal of Complex Networks
    year: 2021
  rozemberczki2021twitch:
    type: misc
    author: Benedek Rozemberczki and Rik Sarkar
    title: "{Twitch Gamers}: A Dataset for Evaluating Proximity Preserving and Structural Role-Based Node Embeddings"
    howpublished: arXiv:2101.03091
    year: 2021
  sen2008:
    type: article
    author: Prithviraj Sen and Galileo Namata and Mustafa Bilgic and Lise Getoor and Brian Gallagher and Tina Eliassi-Rad
    title: Collective Classification in Network Data
    journal: AI Magazine
    year: 2008
  shchur2018:
    type: misc
    author: Oleksandr Shchur and Maximilian Mumme and Aleksandar Bojchevski and Stephan G{\"u}nnemann
    title: Pitfalls of Graph Neural Network Evaluation
    howpublished: arXiv:1811.05868
    year: 2018
  takac2012:
    type: inproceedings
    author: Lubos Takac and Michal Zabovsky
    title: Data Analysis in Public Social Networks
    booktitle: International Scientific Conference and International Workshop Present Day Trends of Innovations
    year: 2012
  tang2009:
    type: inproceedings
    author: Jie Tang and Jimeng Sun and Chi Wang and Zi Yang
    title: Social Influence Analysis in Large-Scale Networks
    booktitle: ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
    year: 2009
  traud2012:
    type: article
    author: Amanda L. Traud and Peter J. Mucha and Mason A. Porter
    title: Social Structure of {Facebook} Networks
    journal: Physica A
    year: 2012
  wang2021:
    type: inproceedings
    author: Xiao Wang and Nian Liu and Hui Han and Chuan Shi
    title: Self-supervised Heterogeneous Graph Neural Network with Co-contrastive Learning
    booktitle: ACM SIGKDD Conference on Knowledge Discovery and Data Mining
    year: 2021
  weber2019:
    type: misc
    author: Mark Weber and Giacomo Domeniconi and Jie Chen and Daniel Karl I. Weidele and Claudio Bellei and Tom Robinson and Charles E. Leiserson
    title: "Anti-Money Laundering in {B}itcoin: Experimenting with Graph Convolutional Networks for Financial Forensics"
    howpublished: arXiv:1908.02591
    year: 2019
  yang2016:
    type: inproceedings
    author: Zhilin Yang and William W. Cohen and Ruslan Salakhutdinov
    title: Revisiting Semi-Supervised Learning with Graph Embeddings
    booktitle: International Conference on Machine Learning
    year: 2016
  yin2017:
    type: inproceedings
    author: Hao Yin and Austin R. Benson and Jure Leskovec and David F. Gleich
    title: Local Higher-Order Graph Clustering
    booktitle: ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
    year: 2017
  zeng2020:
    type: inproceedings
    author: Hanqing Zeng and Hongkuan Zhou and Ajitesh Srivastava and Rajgopal Kannan and Viktor Prasanna
    title: "{GraphSAINT}: Graph Sampling Based Inductive Learning Method"
    booktitle: International Conference on Learning Representations
    year: 2020
  zhao2023:
    type: article
    author: Tianqi Zhao and Ngan Thi Dong and Alan Hanjalic and Megha Khosla
    title: Multi-label Node Classification on Graph-Structured Data
    journal: Transactions on Machine Learning Research
    year: 2023
  zhu2020:
    type: inproceedings
    author: Jiong Zhu and Yujun Yan and Lingxiao Zhao and Mark Heimann and Leman Akoglu and Danai Koutra
    title: "Beyond Homophily in Graph Neural Networks: Current Limitations and Effective Designs"
    booktitle: Advances in Neural Information Processing Systems
    year: 2020
