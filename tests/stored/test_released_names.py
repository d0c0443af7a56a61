"""Every command, option, JSON key and Python name in the first release's docs still exists."""

import inspect
from importlib.util import find_spec

import pytest
import typer

import graphaudit
from graphaudit.cli.app import build_app
from graphaudit.options import Options

READING = """labels source-col target-col weight-col id-col label-col missing header label-type
    label-case bins exact-ids literal-quotes features splits name offline"""
ENGINE = "engine memory-limit master"
OUTPUT = "format output digits help"
SHARED = f"{READING} {ENGINE} {OUTPUT}"
OPTIONS = {
    "": "help version install-completion show-completion",
    "stats": f"{SHARED} full per-node as-published figures",
    "table": f"{SHARED} suite columns sort transpose full as-published verify figures",
    "directed": f"{SHARED} suite hops verify figures",
    "check": f"{SHARED} suite require baseline update-baseline tolerance strict no-strict config",
    "probe": f"""{READING} engine memory-limit {OUTPUT} models paper width layers steps
        learning-rate dropout runs seed random-splits""",
    "fetch": "format output help suite from features cite offline",
    "synth": f"""{READING} {OUTPUT} seed features-from h-adj li p0 p1 homophily classes nodes degree
        k gamma""",
}
PARAMETERS = {
    "load": "source labels",
    "stats": "source labels full as_published",
    "table": "sources suite columns sort transpose full as_published",
    "directed": "source labels hops",
    "directed_table": "sources",
    "check": "source labels",
    "check_table": "sources",
    "verify": "sources suite",
    "verify_directed": "sources suite",
    "fetch": "name from_path features offline",
    "benchmarks": "",
    "cite": "names",
    "synth": "model source output seed features_from",
    "probe": "source labels models paper",
}
EXPORTS = "to_dict to_arrow to_pandas render save save_figures"
MEASURES = """h_edge h_node h_class h_bal h_bal_adj modularity h_adj h_unb li_edge li_node
    li_node_mi"""
DIRECTIONS = """operators coverage chance h_eff_undirected h_eff_directed best_undirected
    best_directed gain"""


def lacking(found, names):
    """The names that are not among a mapping's keys, or else an object's attributes."""
    if isinstance(found, dict | set):
        return [name for name in names.split() if name not in found]
    return [name for name in names.split() if not hasattr(found, name)]


@pytest.mark.parametrize("command", OPTIONS)
def test_commands_and_options(cli, command):
    root = typer.main.get_command(build_app())
    parameters = (root.commands[command] if command else root).params
    flags = {flag.lstrip("-") for p in parameters for flag in (*p.opts, *p.secondary_opts)}
    assert lacking(flags, OPTIONS[command]) == ["help"]  # which Typer adds later
    assert cli(*command.split(), "--help").code == 0


def test_functions_and_keywords():
    for name, wanted in PARAMETERS.items():
        assert not lacking(dict(inspect.signature(getattr(graphaudit, name)).parameters), wanted)
    assert lacking(Options.__annotations__, f"{READING} {ENGINE}".replace("-", "_")) == ["labels"]
    assert not lacking(graphaudit, "Graph Stats Directed Check Probe __version__")
    assert not lacking(graphaudit.GraphAuditError("a", "b"), "message hint")


def test_graph_and_table():
    graph = graphaudit.load("cora")
    assert not lacking(graph, "name nodes classes ids labels splits features")
    assert not lacking(graphaudit.table([graph]), f"rows failures {EXPORTS}")


def test_stats():
    result = graphaudit.stats("cora", full=True)
    both = "name nodes edges classes measures undefined input chance reading"
    assert not lacking(result, f"{both} per_node save_per_node {MEASURES} {EXPORTS}")
    found = result.to_dict()
    assert not lacking(found, f"{both} schema columns notes as_published weighted engine full")
    assert not lacking(found["measures"], MEASURES)


def test_directed():
    result = graphaudit.directed("cora")
    both = "published strict verdict reciprocity compatibility"
    assert not lacking(result, f"{both} conclusion {EXPORTS}")
    assert not lacking(result.verdict, "gain")
    found = result.to_dict()
    assert not lacking(found, f"{both} schema name nodes arcs hops columns notes")
    for key in ("published", "strict"):
        assert not lacking(found[key], DIRECTIONS)
        assert not lacking(getattr(result, key), DIRECTIONS)


def test_check(cli):
    gate = {"baseline": "b.json", "update_baseline": True, "tolerance": 0.1, "config": None}
    result = graphaudit.check("cora", require="nodes < 1", strict=True, **gate)
    assert not lacking(result, f"passed findings figures {EXPORTS}")
    found = result.to_dict()
    assert not lacking(found, "schema name passed strict figures findings")
    assert not lacking(found["findings"][0], "rule severity message examples remedy waived")
    assert "error" in cli("check", "cora", "absent.csv", "--format", "json").json[-1]


def test_verify():
    result = graphaudit.verify(["cora"])
    assert not lacking(result, "passed cells")
    found = result.to_dict()
    assert not lacking(found, "schema passed unpublished cells")
    assert not lacking(found["cells"][0], "name paper key computed published matches")


@pytest.mark.skipif(not find_spec("torch_geometric"), reason="needs the pyg extra")
def test_probe():
    graph = graphaudit.synth("uniform", nodes=200, homophily=0.8)
    result = graphaudit.probe(graph, steps=1, runs=1)
    both = "models graph_helps direction_helps"
    assert not lacking(result, f"{both} {EXPORTS}")
    keys = f"{both} schema name metric measures settings splits device notes"
    assert not lacking(result.to_dict(), keys)
    assert not lacking(next(iter(result.models.values())), "mean spread runs")
