from pathlib import Path

import pytest
from support.graphs import has_path_measures

import graphaudit
from graphaudit.errors import InputError

pytestmark = pytest.mark.parametrize("engine", ["memory", "duckdb"])
PATH = "0,1\n1,2\n2,3\n"
FROM_ONE = "1,2\n2,3\n3,4\n"


def read(edges, labels, engine, **options):
    Path("e.csv").write_text(edges)
    Path("l.csv").write_text(labels)
    return graphaudit.stats("e.csv", "l.csv", engine=engine, **options)


@pytest.mark.parametrize(
    ("edges", "labels"),
    [
        ("0,1\n" + PATH, "0,1\n0,A\n1,A\n2,B\n3,B\n"),
        ("0,1\n" + PATH, "0,1\n0,1\n1,1\n2,0\n3,0\n"),
        ("0,1\n0,2\n\n , \n0,1\n1,3\n", "0,1\n3,0\n2,1\n1,0\n0,1\n"),
        ("0,1\n" + FROM_ONE, "id,label\n1,A\n2,A\n3,B\n4,B\n"),
        (PATH, "0,A\n1,A\n2,B\n3,B\n"),
        (PATH, "id,label\n0.0,1\n1.0,1\n2.0,0\n3.0,0\n"),
        ("0,1\n0,2\n1,3\n", "0,1\n1,0\n2,1\n3,0\n"),
        (PATH.replace(",", " "), "0 1\n1 1\n2 0\n3 0\n"),
    ],
)
def test_the_label_table_distinguishes_a_pandas_header_from_an_edge(edges, labels, engine):
    result = read(edges, labels, engine)
    assert has_path_measures(result) and (result.nodes, result["rows"]) == (4, 3)


def test_an_unlabelled_node_0_keeps_its_edges(engine):
    assert read(PATH + "3,0\n", "id,label\n1,A\n2,B\n3,B\n", engine)["rows"] == 4


@pytest.mark.parametrize(
    ("edges", "labels"),
    [
        ("0,1\n0,2\n2,3\n3,1\n", ",0\n0,A\n1,B\n2,A\n3,B\n"),
        ("0,1\n" + FROM_ONE, "0,1\n1,0\n2,0\n3,1\n4,1\n"),
    ],
)
def test_an_ambiguous_first_line_is_an_error(edges, labels, engine):
    with pytest.raises(InputError, match="--header"):
        read(edges, labels, engine)
    assert has_path_measures(read(edges, labels, engine, header="both"))


@pytest.mark.parametrize("start", ["", "user"])
def test_a_truncated_last_id(start, engine):
    def rows(text):
        return text.replace("@", start)

    edges, labels = rows("src,dst\n@10,@11\n@11,@12\n@12,@34"), rows("@10,A\n@11,A\n@12,B\n@34,B")
    assert has_path_measures(read(edges, labels, engine))
    with pytest.raises(InputError, match=rows("line 4 has no line end.*'@3'.*'@34'")):
        read(edges[:-1], labels, engine)
    assert read(edges[:-1] + "\n", labels, engine).unlabelled_nodes == 1
    assert read(edges[:-1], labels, engine, exact_ids=True).unlabelled_nodes == 1
    assert read(edges[:-2] + "9", labels, engine).unlabelled_nodes == 1


@pytest.mark.parametrize("skipped", ["99", "10"])
def test_skipping_other_rows_does_not_hide_a_truncated_id(skipped, engine):
    edges, labels = "src,dst\n10,11\n11,12\n12,3", "10,A\n11,A\n12,B\n34,B\n"
    with pytest.raises(InputError, match="line 4 has no line end"):
        read(edges, labels, engine, skip_id=skipped)
    assert read(edges, labels, engine, skip_id="3")["rows"] == 2


@pytest.mark.parametrize(
    "edges",
    ["src,dst\na,b\nb,c\nc,d\n", "payer,payee\n0,1\n1,2\n2,3\n"],
    ids=["standard names", "words above numbers"],
)
def test_a_comment_of_two_words_does_not_replace_the_header(edges, engine):
    Path("e.csv").write_text(f"# Exported, today\n{edges}")
    ids = "abcd" if "a,b" in edges else range(4)
    result = graphaudit.stats("e.csv", dict(zip(ids, [0, 0, 1, 1], strict=True)), engine=engine)
    assert (result.nodes, result.edges) == (4, 3)
