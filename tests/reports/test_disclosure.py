"""Pages, dataset cards and LaTeX hold node ids and folders only with --show-ids."""

import json
import pickle
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.planted import RULES, clean_data

import graphaudit
from graphaudit.model.features import HeldFeatures

DOMAIN, FOLDER = "hushmail", "acmemerger"


def email(number):
    return f"u{number}@{DOMAIN}.example"


def write_shop(*defects):
    """A dataset with e-mail ids, in a folder whose parent has a telling name."""
    data = clean_data(0)
    for defect in defects:
        RULES[defect](data)
    nodes = data.nodes.assign(id=data.nodes["id"].map(email), a=data.x[:, 0], b=data.x[:, -1])
    nodes.loc[:3, "label"] = None
    nodes.loc[4, "label"] = 77
    nodes.loc[len(nodes)] = nodes.loc[9].to_dict() | {"id": email("isolated")}
    loop = pd.DataFrame({"source": [5], "target": [5], "at": [2.0]})
    edges = pd.concat([data.edges, data.edges[:5], loop])
    edges = edges.assign(source=edges["source"].map(email), target=edges["target"].map(email))
    folder = Path(FOLDER, "shop").resolve()
    folder.mkdir(parents=True)
    nodes.to_csv(folder / "nodes.csv", index=False)
    edges.to_csv(folder / "edges.csv", index=False)
    return folder, nodes


def secrets_in(text):
    """LaTeX may break a long word anywhere."""
    text = text.replace(r"\hspace{0pt}", "")
    return re.findall(
        rf".{{0,40}}(?:{DOMAIN}|{FOLDER}|{re.escape(Path.cwd().name)}).{{0,20}}", text
    )


def shared_text(audit):
    return audit.render("html") + audit.render("markdown")


@pytest.mark.parametrize(
    "defects",
    [
        ("label-noise", "edges-before-nodes", "time-leakage"),
        ("duplicate-features", "feature-leakage", "order-leakage", "small-test-set"),
    ],
)
@pytest.mark.slow
def test_a_page_and_a_card_name_no_node_and_no_folder(defects):
    folder, _ = write_shop(*defects)
    (folder.parent / "rules.toml").write_text("")
    audit = graphaudit.report(
        folder,
        config=folder.parent / "rules.toml",
        feature_cols="a,b",
        time_col="at",
        node_time_col="born",
        skip_id=[email(20), email(21)],
    )
    with_examples = {finding.rule for finding in audit.check.findings if finding.examples}
    assert {"self-loops", "duplicate-edges", "tiny-class", "unlabelled-nodes"} <= with_examples
    assert "label-noise" not in defects or len(audit.suspects) > 10
    assert secrets_in(shared_text(audit)) == []
    assert secrets_in(shared_text(pickle.loads(pickle.dumps(audit)))) == []
    assert "--skip-id ID --skip-id ID" in audit.render("html")

    shown = audit.render("html", show_ids=True)
    assert str(folder) in shown and email(20) in shown and email(5) in shown
    assert email(5) in audit.render("json") and str(folder) in audit.render("json")


def test_hubs_of_shared_nodes_are_not_named():
    folder, nodes = write_shop()
    devices = [email("hub" if row % 2 else f"device{row // 6}") for row in range(len(nodes))]
    pd.DataFrame({"user": nodes["id"], "device": devices}).to_csv(folder / "uses.csv", index=False)
    (folder / "card.yaml").write_text(
        "labels: nodes.csv\nnode_type: user\nrelations:\n  pays: edges.csv\n"
        "  uses: {edges: uses.csv, source_col: user, target_col: device, to: device}\n"
    )
    audit = graphaudit.report(folder)
    assert secrets_in(shared_text(audit)) == [] and "Hubs of" in audit.render("html")
    assert email("hub") in audit.render("html", show_ids=True)


def test_an_error_that_quotes_a_row_stays_off_the_page():
    folder, nodes = write_shop()
    features = folder.parent / "features.csv"
    pd.concat([nodes, nodes[7:8].assign(a=99)])[["id", "a"]].to_csv(features, index=False)
    audit = graphaudit.report(folder, features=features)
    assert secrets_in(audit.not_run["signal"]) != []
    assert secrets_in(shared_text(audit)) == []
    assert "The features cannot be read." in audit.render("html")


@pytest.mark.slow
def test_the_option_and_the_card_key_show_ids(cli):
    folder, _ = write_shop()
    assert cli("report", folder, "-o", "README.md", "--show-ids").code == 0
    card = Path("README.md").read_text()
    assert DOMAIN in card and f"{folder} --show-ids" in card
    (folder / "card.yaml").write_text("edges: edges.csv\nlabels: nodes.csv\nshow_ids: true\n")
    assert email(5) in graphaudit.report(folder).render("html")
    assert secrets_in(shared_text(graphaudit.report(folder, show_ids=False))) == []


@pytest.mark.slow
def test_the_command_on_the_page_runs_beside_the_data(cli, monkeypatch):
    folder, _ = write_shop()
    card = cli("report", folder, "--format", "markdown").out
    assert secrets_in(card) == []
    monkeypatch.chdir(folder.parent)
    command = re.findall("^graphaudit (report .* -o report.html)$", card, re.MULTILINE)[-1]
    assert cli(*shlex.split(command)).code == 0


@pytest.mark.slow
def test_a_benchmark_keeps_its_ids(mirror):
    audit = graphaudit.report("texas")
    assert audit.check.findings[0].examples[0] in audit.render("markdown").split("Examples")[1]


@pytest.mark.parametrize("command", ["stats", "table", "signal", "directed", "relations"])
def test_other_shared_formats_name_no_folder(cli, command):
    folder, _ = write_shop()
    (folder / "edges.csv").write_text("Payments\n" + (folder / "edges.csv").read_text())
    arguments = [command, folder, "--skip-id", email(20)]
    for kind in ("latex", "html", "markdown"):
        result = cli(*arguments, "--format", kind)
        assert result.code == 0 and secrets_in(result.out) == []
    assert str(folder) in cli(*arguments, "--format", "html", "--show-ids").out


def test_a_source_that_fails_is_named_without_its_folder():
    folder, _ = write_shop()
    page = graphaudit.table([folder, folder.parent / "absent.csv"]).render("html")
    assert "absent.csv is left out" in page and secrets_in(page) == []


def test_croissant_gives_away_no_distant_folder(monkeypatch):
    folder, _ = write_shop()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")

    def locations(**options):
        description = json.loads(graphaudit.croissant(folder, **options).render())
        return [file["contentUrl"] for file in description["distribution"]]

    assert locations() == ["edges.csv", "nodes.csv"]
    assert locations(show_ids=True)[0] == f"../{FOLDER}/shop/edges.csv"


@pytest.mark.parametrize(
    ("path", "public"),
    [
        ("data/edges.csv", "data/edges.csv"),
        ("/home/ann/shop/", "shop"),
        ("~/work/shop.db#calls", "shop.db#calls"),
        ("../../ann/edges.csv", "edges.csv"),
        ("/home/ann/edges/*.csv", "edges/*.csv"),
        ("https://ann:pw@files.example/x/edges.csv?token=1", "edges.csv"),
    ],
)
def test_a_public_path_has_no_folders(path, public):
    from graphaudit.privacy import make_redactor, public_path

    assert public_path(path) == public
    assert make_redactor([path])(f"Read {path}").rstrip("/") == f"Read {public}"


@pytest.mark.slow
def test_a_database_behind_a_link_keeps_its_folder_private():
    folder, nodes = write_shop()
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        nodes[["id", "label"]].to_sql("nodes", database, index=False)
        pd.read_csv(folder / "edges.csv").to_sql("edges", database, index=False)
    Path(f"{FOLDER}-link").symlink_to(folder)
    source = Path.cwd() / f"{FOLDER}-link" / "shop.db"
    assert secrets_in(shared_text(graphaudit.report(source))) == []
    assert secrets_in(shared_text(graphaudit.report(graphaudit.load(source)))) == []
    assert "Tables used in shop.db:" in (page := graphaudit.suspects(source).render("html"))
    assert FOLDER not in page


def test_an_error_in_reading_the_features_is_not_quoted_on_a_shared_page():
    graph = graphaudit.synth("uniform", homophily=0.9, nodes=100)
    error = graphaudit.GraphAuditError(f"The row of {email(1)} is damaged.", "repair it")
    audit = graphaudit.report(graph.with_features(HeldFeatures(error)))
    assert email(1) in audit.not_run["signal"]
    assert "The features could not be read" in shared_text(audit)
    assert not secrets_in(shared_text(audit))
