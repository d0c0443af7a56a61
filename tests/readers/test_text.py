import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support.graphs import has_path_measures, random_graph

import graphaudit
from graphaudit.errors import InputError

EDGES = "src,dst\n0,1\n1,2\n2,3\n"
LABELS = "id,label\n0,A\n1,A\n2,B\n3,B\n"
NAMED_EDGES = "ann,bob\nbob,cyd\ncyd,dee\n"
NAMED_LABELS = "ann,red\nbob,red\ncyd,blue\ndee,blue\n"


def read(edges=EDGES, labels=LABELS, **options):
    for name, content in (("e.txt", edges), ("l.txt", labels)):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return graphaudit.stats("e.txt", "l.txt", **options)


def is_whole_base(result):
    return has_path_measures(result) and (result.nodes, result["rows"]) == (4, 3)


@pytest.mark.parametrize(
    "edges",
    [
        "0,1\n1,2\n2,3",
        "0;1\r\n1;2\r\n2;3\r\n",
        "0|1\r1|2\r2|3\r",
        "  0    1 \n1\t2\n 2 \t 3\n",
        "0\t1\n1\t2\n2 3\n",
        "# Directed graph: a, b\n# Nodes: 4\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n# more\n2\t3\n",
        "% sym unweighted\n% 3 4 4\n0 1 1 1999\n1 2 1 2000\n2 3 1 2001\n",
        "0 1\n1 2 # a remark\n2 3\n",
        "My graph, as of today, by me\n\nSource,Target\n0,1\n\n1,2\n , \n2,3\n,\n",
        "Edges 2024,\n,\nfrom,to\n0,1\n1,2\n2,3\n",
        "sep=;\nsrc;dst\n0;1\n1;2\n2;3\n",
        '\ufeff"u","v"\n"0","1"\n"1", "2"\n 2 , 3 \n',
        'note,dst,src\n"a, b",1,0\n"two\nlines",2,1\n5" wide,3,2\n',
        ",0,1\n0,0,1\n1,1,2\n2,2,3\n",
        "Unnamed: 0,a,b\n0,0,1\n1,1,2\n2,2,3\n",
        '"a" "b"\n"1" 0 1\n"2" 1 2\n"3" 2 3\n',
        ":START_ID(Paper),:END_ID(Paper),:TYPE\n0,1,CITES\n1,2,CITES\n2,3,CITES\n",
        "relationshipType,targetNodeId,sourceNodeId\nX,1,0\nX,2,1\nX,3,2\n",
        "x,ID_2,id_1\n9,1,0\n9,2,1\n9,3,2\n",
        "w,Node_1,NODE_2\n9,0,1\n9,1,2\n9,2,3\n",
        "src,dst\n0,1\nsrc,dst\n1,2\n2,3\n",
        "src,dst\n0,1,\n1,2,\n2,3,\n",
        "0 1 {}\n1 2 {'weight': 2}\n2 3 {}\n",
        "0.0,1.0\n1.0,2.0\n2.0,3.0\n",
        "000,001\n001,002\n002,003\n",
        "".join(f"{node:.18e} {node + 1:.18e}\n" for node in range(3)),
    ],
)
def test_edge_files(edges):
    assert is_whole_base(read(edges))


@pytest.mark.parametrize(
    "labels",
    [
        "A\nA\nB\nB\n",
        "label\n0\n0\n1\n1\n",
        "subject\nA\nA\nB\nB\n",
        "0\n0\n1\n1\n",
        "3,B\n0,A\n2,B\n1,A\n",
        ",0\n0,A\n1,A\n2,B\n3,B\n",
        "node label\n0 5\n1 5\n2 6\n3 6\n",
        "Category;Node;Age\nA;0;1,5\nA;1;2\nB;2;3\nB;3;4\n",
        "Id,Label,modularity_class\n0,Ann,1\n1,Bob,1\n2,Cyd,2\n3,Dee,2\n",
        "id,y\n0,1\n1,1.0\n2, 2\n3,02\n",
        "id,target\n0,True\n1,TRUE\n2,False\n3,false\n",
        "id,class\n0,A\n0,A\n1, A \n2,B\n3,B\n3,\n",
        "id\tclass\n0\tNeural Networks\n1\tNeural Networks\n2\tTheory, mostly\n3\tTheory, mostly\n",
        "id,label\n0,caf\u00e9\n1,cafe\u0301\n2,B\n3,B\n",
        "label\nMachine Learning\nMachine Learning\nData Mining\nData Mining\n\n",
        "label,\n0,\n0,\n1,\n1,\n",
        "Export\nToday\nlabel\n0\n0\n1\n1\n",
        "0,0,\n1,0,\n2,1,\n3,1,\n",
        "Id,Label,modularity_class\n0,Ann,0\n1,Ann,0\n2,Cy,1\n3,Dan,1\n",
        "label,split\nA,train\nA,test\nB,train\nB,test\n",
    ],
)
def test_label_files(labels):
    assert is_whole_base(read(labels=labels))


@pytest.mark.parametrize(
    "edge_header", ["", "source,target\n", "follower,followed\n", "0,1\n", "person,red\n"]
)
@pytest.mark.parametrize("label_header", ["", "id,label\n", "person,team\n", "sep=,\nname,team\n"])
def test_text_ids_with_and_without_headers(edge_header, label_header):
    assert is_whole_base(read(edge_header + NAMED_EDGES, label_header + NAMED_LABELS))


def test_nodes_may_be_called_like_columns_or_comments():
    assert is_whole_base(read("u,v\nv,w\nw,x\n", "u,A\nv,A\nw,B\nx,B\n"))
    assert is_whole_base(read("# tags\n#a,#b\n#b,#c\n#c,#d\n", "#a,A\n#b,A\n#c,B\n#d,B\n"))
    assert is_whole_base(read("src,dst\n##a,b\nb,c\nc,d\n", "b,A\n##a,A\nc,B\nd,B\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_agree_between_the_files(encoding):
    edges, labels = (
        text.replace("bob", "Zoë").replace("red", "€") for text in (NAMED_EDGES, NAMED_LABELS)
    )
    assert is_whole_base(read(edges, labels.encode(encoding)))
    assert graphaudit.load("e.txt", "l.txt").classes == ("blue", "€")


def test_windows_1252_that_begins_far_into_the_file():
    rows = "".join(f"{n},A\n" for n in range(4, 60_000))
    assert read(labels=f"{LABELS}{rows}60000,é\n".encode("cp1252")).classes == 3
    assert "é" in graphaudit.load("e.txt", "l.txt").classes


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "zip"])
def test_compressed(suffix):
    packers = {
        "gz": gzip.compress,
        "bz2": bz2.compress,
        "xz": lzma.compress,
        "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    }
    for name, text in (("e.csv", EDGES), ("l.csv", LABELS)):
        if suffix == "zip":
            with zipfile.ZipFile(f"{name}.zip", "w") as archive:
                archive.writestr(name, text)
                archive.writestr(f"__MACOSX/._{name}", "junk")
        else:
            Path(f"{name}.{suffix}").write_bytes(packers[suffix](text.encode()))
    assert is_whole_base(graphaudit.stats(f"e.csv.{suffix}", f"l.csv.{suffix}"))


def test_stdin():
    Path("l.csv").write_text(LABELS)
    command = [sys.executable, "-m", "graphaudit", "stats", "-", "--labels", "l.csv"]
    assert (
        "4 nodes, 3 edges"
        in subprocess.run(command, input=EDGES, capture_output=True, text=True).stdout
    )


def test_parts_may_order_their_columns_differently_but_not_rename_them():
    Path("parts").mkdir()
    for name, text in {
        "a.csv": "src,dst,w\n0,1,1\n",
        "b.csv": "w,src,dst\n1,1,2\n1,2,3\n",
        "c.csv": "",
        "_SUCCESS": "",
    }.items():
        Path("parts", name).write_text(text)
    Path("l.csv").write_text(LABELS)
    assert is_whole_base(graphaudit.stats("parts/*.csv", "l.csv"))
    Path("parts/c.csv").write_text("src,to,w\n0,3,1\n")
    with pytest.raises(InputError, match=r"c\.csv has no columns named 'dst'"):
        graphaudit.stats("parts/*", "l.csv")


def test_labels_on_the_edge_rows():
    Path("one.csv").write_text("src,dst,src_label,dst_label\n0,1,A,A\n1,2,A,B\n2,3,B,B\n")
    result = graphaudit.stats("one.csv")
    assert is_whole_base(result) and result.origin.columns["label"] == "src_label and dst_label"


def test_two_labels_on_the_edge_rows(cli, small_blocks):
    Path("one.csv").write_text("src,dst,src_label,dst_label\n" + "a,b,X,Y\n" * 200 + "c,a,X,Y\n")
    assert cli("stats", "one.csv").refused("line 2", "node 'a'", "multi-label")


def test_the_report_names_the_columns_and_the_ignored_ones():
    text = read("My graph of today\nfrom,to,weight\n0,1,2\n1,2,2\n2,3,2\n").render()
    assert "source = from, target = to, id = id, label = label" in text
    assert "Skipped 1 title line" in text and "--weight-col weight" in text


def test_weights_with_decimal_commas():
    assert read("src;dst;w\n0;1;0,5\n1;2;1,5\n2;3;2\n", weight_col="w").h_edge == 2.5 / 4


def test_literal_quotes():
    labels = 'id\tlabel\tnote\n0\tA\t"a\n1\tA\tb\n2\tB\tc\n3\tB\td\n'
    with pytest.raises(InputError, match="--literal-quotes"):
        read(labels=labels)
    assert is_whole_base(read(labels=labels, literal_quotes=True))


@pytest.mark.parametrize(
    ("edges", "labels", "options", "words"),
    [
        ("src,dst\n0,1\n1,\n2,3\n", LABELS, [], ["e.txt, line 3", "lacks a node id"]),
        ("0,\n1,2\n2,3\n", LABELS, [], ["line 1", "lacks a node id"]),
        ("# c\n0 1\n\n1\n2 3\n", LABELS, [], ["line 4"]),
        ("4\n0 1\n1 2\n2 3\n", LABELS, [], ["line 1"]),
        ("src,dst\n0,1\n1,2\n2", LABELS, [], ["line 4", "cut short"]),
        ("src,dst\n0,1\n1,2,9\n2,3\n", LABELS, [], ["line 3", "3 cells"]),
        ('src,dst\n0,1\n1,"2\n2,3\n', LABELS, [], ["line 3", "quote"]),
        ('src,dst\n0,"1\n1,"2\n2,3\n', LABELS, [], ["line 2", "quote"]),
        (EDGES, LABELS + "(4 rows)\n", [], ["l.txt, line 6"]),
        ("src,dst,w\n0,1,1\n1,2,-2\n", LABELS, ["--weight-col", "w"], ["line 3", "'-2'"]),
        ("src,dst,w\n0,1,1\n1,2,\n", LABELS, ["--weight-col", "w"], ["line 3", "not a weight"]),
        ("src;dst;w\n0;1;1,000\n", LABELS, ["--weight-col", "w"], ["'1,000'"]),
        ("a,b,c\n0,1,2\n", LABELS, [], ["'a', 'b', 'c'", "--source-col"]),
        ("src,dst,from,to\n0,1,2,3\n", LABELS, [], ["--source-col"]),
        (EDGES, "id,age,team\n0,1,A\n", [], ["'age', 'team'", "--label-col"]),
        (EDGES, "id,label,class\n0,1,A\n", [], ["'label', 'class'", "--label-col"]),
        (EDGES, "id,x,y,team\n0,.1,.2,A\n", [], ["--label-col"]),
        (EDGES, "Id,Label\n0,Ann\n1,Bob\n2,Cyd\n3,Dee\n", [], ["--label-col"]),
        (EDGES, LABELS, ["--label-col", "lable"], ["did you mean label"]),
        (EDGES, "0\n0\n0\n1\n1\n", [], ["pandas", "--header"]),
        (EDGES, "label\n0\n\n1\n1\n0\n", [], ["line 3 is blank"]),
        (EDGES, "id\n0\n1\n2\n3\n", [], ["no column for the label"]),
        (EDGES, "0 0\n1 0 1\n2 1\n3 1\n", [], ["line 2", "3 cells"]),
        (EDGES, "pid:ID,team,:LABEL\n0,a,Person\n", [], ["--label-col"]),
        ("0 1 2\n1 2 3\n2 3\n", LABELS, [], ["line 3"]),
        ("0 1 2 3 0 1 2\n1 2 3 0 2 3 0\n", LABELS, [], ["--source-col"]),
        (EDGES + "3,NA\n", LABELS, [], ["line 5", "'NA'"]),
        (EDGES + "#N/A,2\n", LABELS, [], ["line 5", "'#N/A'"]),
        (EDGES + "1,2 # note\n", LABELS, [], ["line 5", "'2 # note'"]),
        ("", LABELS, [], ["no rows"]),
        ("0\n1\n", LABELS, [], ["too few columns"]),
        ("\0\1\2", LABELS, [], ["not a text table"]),
    ],
)
def test_bad_or_ambiguous_files(cli, edges, labels, options, words):
    Path("e.txt").write_text(edges)
    Path("l.txt").write_text(labels)
    assert cli("stats", "e.txt", "--labels", "l.txt", *options).refused(*words)


def test_a_first_row_that_may_be_a_header_is_ambiguous(small_blocks):
    words = [
        "".join(pair)
        for pair in zip(
            "abcdefghijklmnopqrstuvwxyz" * 4, "a" * 26 + "b" * 26 + "c" * 52, strict=True
        )
    ][:78]
    edges = "fan,idol\n" + "".join(f"{a},{b}\n" for a in words[:9] for b in words)
    labels = "id,label\n" + "".join(f"{word},{word[1]}\n" for word in words)
    with pytest.raises(InputError, match="--header"):
        read(edges, labels)
    assert read(edges, labels, header="both").nodes == 78


def test_a_bad_row_deep_in_a_file_is_named():
    with pytest.raises(InputError, match="line 900002 "):
        read("src,dst\n" + "0,1\n" * 900_000 + "2\n0,1\n")


@pytest.mark.parametrize("seed", range(120))
def test_random_graphs_in_random_dialects(seed, small_blocks):
    random = np.random.default_rng(seed)
    edges, labels, _ = random_graph(seed, nodes=60, rows=300)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    form = pick("{}", "n{}", "{}000000000000", "ü-{}", "user-with-a-long-name-{}", "00{}")
    encoding, ending = pick("utf-8", "utf-8-sig", "utf-16", "cp1252"), pick("\n", "\r\n")

    def written(header, rows):
        text, delimiter = io.StringIO(), pick(",", ";", "\t", "|", " ")
        writer = csv.writer(
            text,
            delimiter=delimiter,
            lineterminator=ending,
            quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        )
        extra, noise = pick([], ["extra"]), pick("", ending, f"# a note{ending}")
        text.write(noise)
        writer.writerows(pick([], [header + extra]) if not extra else [header + extra])
        for row in rows:
            writer.writerow(row + ["x y"] * len(extra))
            text.write(noise * (random.random() < 0.05))
        return text.getvalue().encode(encoding)

    endpoints = [[form.format(node + 1) for node in edge] for edge in edges.tolist()]
    nodes = [[form.format(node + 1), label] for node, label in enumerate(labels.tolist())]
    result = read(
        written(pick(["src", "dst"], ["From", "To"]), endpoints), written(["id", "label"], nodes)
    )
    assert result.figures == pytest.approx(graphaudit.stats(edges, labels).figures)
