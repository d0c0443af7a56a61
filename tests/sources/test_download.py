"""Every download here goes to a loopback server that stands in as the mirror."""

import errno
import hashlib
import io
import shutil
import ssl
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support.graphs import PATH, PATH_LABELS, is_base, write_folder
from support.server import serving

import graphaudit
from graphaudit import progress
from graphaudit.sources import download, store

np.savez(buffer := io.BytesIO(), edges=PATH, labels=PATH_LABELS)
GRAPH = buffer.getvalue()
SHA = hashlib.sha256(GRAPH).hexdigest()
HASHED = f"edges: {{url: 'https://data.example/a/g.npz', size: {len(GRAPH)}, sha256: {SHA}}}"
UNHASHED = "edges: https://data.example/e.csv\nlabels: l.csv\ncounts: {nodes: 4, edges: 3}"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT", 0)
    Path("g.yaml").write_text(HASHED)
    Path("u.yaml").write_text(UNHASHED)
    Path("l.csv").write_text("0,a\n1,a\n2,b\n3,b\n")
    with serving() as running:
        running.files = {
            "/data.example/a/g.npz": GRAPH,
            "/data.example/e.csv": b"1,2\n2,3\n2,3\n0,1\n",
        }
        monkeypatch.setenv("GRAPHAUDIT_MIRROR", running.url)
        yield running


def stored(name="g.npz"):
    return list(store.home().rglob(name))


def test_a_file_is_fetched_once(server, cli):
    assert "every hash matches" in cli("fetch", "g.yaml").out
    assert is_base(graphaudit.stats("g.yaml", offline=True))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "arguments", [["mock:///e.csv"], ["cora", "--labels", "mock:///y.csv"], ["remote.yaml"]]
)
def test_offline_refuses_remote_paths(arguments, cli):
    Path("remote.yaml").write_text("files:\n  edges: mock:///e.csv\n")  # Arrow's in-memory store
    assert cli("stats", *arguments, "--offline").refused("is remote")


def test_offline_sends_nothing(server, cli):
    assert cli("stats", "g.yaml", "--offline").refused("not in the cache")
    assert server.requests == []


@pytest.mark.parametrize("card", ["g.yaml", "u.yaml"])
@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ([404], "HTTP 404"),
        (["page"], "web page"),
        (["disguised page"], "web page"),
        (["empty"], "or nothing"),
        ([503] * 4, "HTTP 503"),
        (["cut"] * 4, "was cut"),
    ],
)
def test_a_fault_leaves_nothing_that_is_trusted(server, cli, card, faults, words):
    server.faults = list(faults)
    assert cli("fetch", card).refused(words)
    assert cli("stats", card, "--offline").refused("not in the cache")
    assert is_base(graphaudit.stats(card))


@pytest.mark.parametrize(
    ("card", "fault", "words"),
    [
        ("g.yaml", "garbled", "SHA-256"),
        ("g.yaml", "longer", "larger"),
        ("g.yaml", "silent cut", "size"),
        ("u.yaml", "silent cut", "2 edges where 3"),
    ],
)
def test_wrong_bytes_fail_verification(server, cli, card, fault, words):
    server.faults = [fault]
    outcome = cli("fetch", card)
    assert outcome.code == 1 and words in outcome.err
    assert not stored() and not stored("e.csv")
    assert cli("fetch", card).code == 0


def test_retries_resume_where_the_connection_was_cut(server, cli):
    server.faults = [500, "cut"]
    assert cli("fetch", "g.yaml").code == 0
    assert server.requests[-1][1]["Range"] == f"bytes={len(GRAPH) // 2}-"


def test_a_server_that_ignores_ranges(server, cli):
    server.faults = ["cut", "no ranges"]
    assert cli("fetch", "g.yaml").code == 0


def test_a_file_that_changed_is_not_joined_to_its_old_part(server):
    def change():
        server.version, server.files["/data.example/e.csv"] = '"two"', b"0,1\n2,1\n3,2\n"

    server.faults = ["cut", change]
    assert graphaudit.stats("u.yaml")["rows"] == 3


@pytest.mark.parametrize("part", [b"junk", GRAPH + b"junk"], ids=["wrong", "too long"])
def test_a_bad_old_part_is_started_again(server, cli, part):
    server.faults = ["cut"] * 4
    cli("fetch", "g.yaml")
    stored("g.npz.part")[0].write_bytes(part)
    assert cli("fetch", "g.yaml").code == 0


@pytest.mark.parametrize(
    ("error", "code"),
    [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space left on device"), 2)],
)
def test_ctrl_c_and_a_full_disk(server, cli, monkeypatch, error, code):
    def chunks(response):
        yield GRAPH[:100]
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(download, "_chunks", chunks)
        outcome = cli("fetch", "g.yaml")
    assert outcome.code == code and ("No space left" in outcome.err) == (code == 2)
    assert not stored()
    assert cli("fetch", "g.yaml").code == 0 and server.requests[-1][1]["Range"] == "bytes=100-"


def test_two_fetches_at_once_download_once(server):
    server.faults = [lambda: time.sleep(1)]
    command = [sys.executable, "-m", "graphaudit", "fetch", "g.yaml"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(server.requests) == 1


def test_a_fallback_is_tried(server):
    Path("g.yaml").write_text(
        HASHED.replace("url: ", "url: 'https://gone.example/g.npz', fallbacks: ")
    )
    assert is_base(graphaudit.stats("g.yaml"))
    assert [path for path, _ in server.requests] == ["/gone.example/g.npz", "/data.example/a/g.npz"]


def test_a_cached_file_that_changes_is_set_aside_and_fetched_again(server, cli):
    cli("fetch", "g.yaml")
    stored()[0].write_bytes(GRAPH[::-1])
    assert is_base(graphaudit.stats("g.yaml"))
    assert stored("g.npz.rejected")[0].read_bytes() == GRAPH[::-1]


def test_a_git_blob_id_is_a_hash_too(server, cli):
    blob = hashlib.sha1(b"blob %d\0" % len(GRAPH) + GRAPH).hexdigest()
    Path("g.yaml").write_text(f"edges: {{url: 'https://data.example/a/g.npz', git_blob: {blob}}}")
    server.faults = ["garbled"]
    assert [cli("fetch", "g.yaml").code for _ in range(2)] == [1, 0]


def test_over_a_gigabyte_takes_the_fetch_command(server, cli):
    assert cli("stats", "ogbn-products").refused("1.4 GB", "graphaudit fetch ogbn-products")
    assert server.requests == []
    server.faults = ["huge"]
    assert cli("stats", "u.yaml").refused("over 1 GB", "graphaudit fetch u.yaml")


def test_a_proxy_is_used(server, monkeypatch):
    with serving() as proxy:
        proxy.files = {f"{server.url}/data.example/a/g.npz": GRAPH}
        monkeypatch.setenv("http_proxy", proxy.url)
        assert is_base(graphaudit.stats("g.yaml"))
    assert (len(proxy.requests), len(server.requests)) == (1, 0)


def test_a_mirrors_password_is_not_printed(server, cli, monkeypatch):
    monkeypatch.setenv("GRAPHAUDIT_MIRROR", server.url.replace("//", "//me:secret@"))
    server.faults = [403]
    assert "secret" not in cli("fetch", "g.yaml").err


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the test certificate")
def test_certificates_are_verified(cli, monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(request.split(), check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert", "key")
    Path("g.yaml").write_text(HASHED)
    with serving(tls) as secure:
        secure.files = {"/data.example/a/g.npz": GRAPH}
        monkeypatch.setenv("GRAPHAUDIT_MIRROR", secure.url)
        assert cli("fetch", "g.yaml").refused("certificate")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert")
        assert cli("fetch", "g.yaml").code == 0


def test_progress_is_reported(server):
    class Counter(progress.Listener):
        def task(self, description, total):
            totals[description] = total
            return super().task(description, total)

    totals = {}
    with progress.listening(Counter()):
        graphaudit.fetch("g.yaml")
    assert totals["g.npz"] == len(GRAPH)


def test_from_checks_the_hash_and_keeps_the_users_file(server, cli):
    Path("mine.bin").write_bytes(GRAPH[::-1])
    assert cli("fetch", "g.yaml", "--from", "mine.bin").code == 1
    Path("mine.bin").write_bytes(GRAPH)
    assert cli("fetch", "g.yaml", "--from", "mine.bin").code == 0
    assert Path("mine.bin").read_bytes() == GRAPH and server.requests == []


def test_cards_that_are_filled_by_hand_keep_their_own_and_their_good_files(cli):
    for name in "ab":
        Path(f"{name}.yaml").write_text(
            "edges: {name: edges.csv}\nlabels: {name: labels.csv}\ncounts: {edges: 3}"
        )
    assert cli("fetch", "a.yaml", "--from", write_folder("good", PATH, PATH_LABELS)).code == 0
    assert cli("stats", "b.yaml").refused("--from")
    write_folder("bad", PATH[:2], PATH_LABELS)
    assert cli("fetch", "a.yaml", "--from", "bad/edges.csv").code == 1
    assert is_base(graphaudit.stats("a.yaml"))
