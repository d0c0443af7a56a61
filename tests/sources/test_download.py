"""Every download here goes to a loopback server that stands in as the mirror."""

import errno
import gzip
import hashlib
import io
import shutil
import ssl
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from pathlib import Path

import numpy as np
import pytest
from support.damage import corrupt_silently, edit_keeping_size_and_time
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_folder
from support.server import serving
from support.upstream import saved

import graphaudit
from graphaudit import progress
from graphaudit.sources import cache, download

np.savez(buffer := io.BytesIO(), edges=PATH, labels=PATH_LABELS)
GRAPH = buffer.getvalue()
SHA = hashlib.sha256(GRAPH).hexdigest()
HASHED = f"edges: {{url: 'https://data.example/a/g.npz', size: {len(GRAPH)}, sha256: {SHA}}}"
UNHASHED = "edges: https://data.example/e.csv\nlabels: l.csv\ncounts: {nodes: 4, edges: 3}"


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the downloader would have slept."""
    monkeypatch.setattr("graphaudit.sources.download.sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def server(monkeypatch, waits):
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
    return list(cache.home().rglob(name))


def test_a_file_is_fetched_once(server, cli):
    assert "every hash matches" in cli("fetch", "g.yaml").out
    assert has_path_measures(graphaudit.stats("g.yaml", offline=True))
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
        (["empty"], "or an empty file"),
        ([503] * 4, "HTTP 503"),
        (["cut", *["cut at once"] * 4], "was cut"),
    ],
)
def test_a_failed_download_leaves_no_verified_file(server, cli, card, faults, words):
    server.faults = list(faults)
    assert cli("fetch", card).refused(words)
    assert cli("stats", card, "--offline").refused("not in the cache")
    assert has_path_measures(graphaudit.stats(card))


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


@pytest.mark.parametrize("card", ["g.yaml", "u.yaml"])
def test_attempts_that_make_progress_are_not_counted(server, cli, card):
    server.faults = ["cut", 503, 503, 503] * 3 + ["cut"] * 2
    assert cli("fetch", card).code == 0


def test_restarting_does_not_count_as_progress(server, cli):
    server.faults = ["cut, no ranges"] * 9
    assert cli("fetch", "g.yaml").refused("was cut") and len(server.requests) == 5


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_obeyed(server, cli, waits, monkeypatch, status):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    told = ["7", formatdate(2e9 + 90, usegmt=True), "soon"]
    server.faults = [(status, value) for value in told]
    outcome = cli("fetch", "g.yaml")
    assert outcome.code == 0 and waits == [7, 90, 2]
    assert f"HTTP {status}" in outcome.err and "again in 90 s" in outcome.err


def test_a_wait_of_an_hour_is_left_to_the_user(server, cli, waits):
    server.faults = [(429, "3600")]
    assert cli("fetch", "g.yaml").refused("wait of 3600 s", "try again later")
    assert waits == [] and len(server.requests) == 1


def test_a_silent_server_is_reported_while_it_is_silent(server, monkeypatch):
    class Listener(progress.Listener):
        def notice(self, text):
            if "has sent nothing" in text:
                told.set()

    told, in_time = threading.Event(), []
    monkeypatch.setattr("graphaudit.sources.download.STALL_SECONDS", 0.01)
    server.faults = [lambda: in_time.append(told.wait(30))]
    with progress.listening(Listener()):
        graphaudit.fetch("g.yaml")
    assert in_time == [True]


def test_a_server_that_stays_silent_is_named_as_the_cause(server, cli, monkeypatch):
    monkeypatch.setattr("graphaudit.sources.download.TIMEOUT", 0.01)
    over = threading.Event()
    server.faults = [over.wait] * 4
    outcome = cli("fetch", "g.yaml")
    over.set()
    assert outcome.refused("could not be downloaded: the server sent nothing")


@pytest.mark.parametrize("card", ["g.yaml", "u.yaml"])
@pytest.mark.parametrize("faults", [[], ["cut", "cut"], ["silent cut"]], ids=str)
def test_gzip_sent_regardless_is_decoded(server, cli, card, faults):
    server.compresses, server.faults = True, list(faults)
    assert cli("fetch", card).code == 0
    (path,) = stored() + stored("e.csv")
    assert path.read_bytes() in server.files.values()
    assert ("Range" in server.requests[-1][1]) == ("cut" in faults)


@pytest.mark.parametrize("card", ["g.yaml", "u.yaml"])
@pytest.mark.parametrize("at_first", [True, False])
def test_parts_in_two_encodings_are_not_joined(server, cli, card, at_first):
    server.files["/data.example/e.csv"] *= 2
    server.compresses = at_first
    server.faults = ["cut", lambda: setattr(server, "compresses", not at_first)]
    assert cli("fetch", card).code == 0
    assert (stored() + stored("e.csv"))[0].read_bytes() in server.files.values()


@pytest.mark.parametrize("again", [False, True], ids=["labelled", "compressed again"])
def test_a_gz_file_keeps_its_own_gzip(server, cli, again):
    content = server.files["/data.example/e.csv.gz"] = gzip.compress(b"0,1\n1,2\n2,3\n")
    Path("z.yaml").write_text(
        f"labels: l.csv\nedges: {{url: 'https://data.example/e.csv.gz', size: {len(content)}}}"
    )
    server.compresses, server.encoding = again, "gzip"
    assert cli("fetch", "z.yaml").code == 0
    assert stored("e.csv.gz")[0].read_bytes() == content


def test_the_size_limit_holds_for_decoded_bytes(server, cli):
    server.compresses, server.faults = True, ["longer"]
    assert "larger than" in cli("fetch", "g.yaml").err and not stored("g.npz*.decoded")


def test_other_encodings(server, cli):
    server.encoding = "br"
    assert cli("fetch", "u.yaml").refused("encoding br")
    server.encoding = "UTF-8"
    assert cli("fetch", "u.yaml").code == 0


def test_a_range_that_stops_short_is_resumed(server, cli):
    server.faults = ["cut", "short range"]
    assert cli("fetch", "g.yaml").code == 0
    assert server.requests[-1][1]["Range"] == f"bytes={len(GRAPH) // 2 + 10}-"


def test_a_server_that_ignores_ranges(server, cli):
    server.faults = ["cut", "no ranges"]
    assert cli("fetch", "g.yaml").code == 0


def test_a_file_that_changed_is_not_joined_to_its_old_part(server):
    def change():
        server.version, server.files["/data.example/e.csv"] = '"two"', b"0,1\n2,1\n3,2\n"

    server.faults = ["cut", change]
    assert graphaudit.stats("u.yaml")["rows"] == 3


@pytest.mark.parametrize(
    ("header", "version", "resumes"),
    [
        ("ETag", '"one"', True),
        ("ETag", 'W/"one"', False),
        ("Last-Modified", "Mon, 01 Jan 2001 00:00:00 GMT", True),
        ("Last-Modified", "Fri, 01 Jan 2100 00:00:00 GMT", False),
        ("Last-Modified", "yesterday", False),
    ],
)
def test_only_a_strong_validator_resumes_a_file_without_a_hash(server, header, version, resumes):
    server.version_header, server.version, server.faults = header, version, ["cut"]
    assert graphaudit.stats("u.yaml")["rows"] == 4
    sent = server.requests[-1][1]
    assert ("Range" in sent, sent.get("If-Range")) == (resumes, version if resumes else None)


@pytest.mark.parametrize("part", [b"junk", GRAPH + b"junk"], ids=["wrong", "too long"])
def test_a_bad_old_part_is_started_again(server, cli, part):
    server.faults = ["cut", 404]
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
    server.faults = [lambda: threading.Event().wait(1)]
    command = [sys.executable, "-m", "graphaudit", "fetch", "g.yaml"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(server.requests) == 1


def test_a_fallback_is_tried(server):
    Path("g.yaml").write_text(
        HASHED.replace("url: ", "url: 'https://gone.example/g.npz', fallbacks: ")
    )
    assert has_path_measures(graphaudit.stats("g.yaml"))
    assert [path for path, _ in server.requests] == ["/gone.example/g.npz", "/data.example/a/g.npz"]


def test_a_cached_file_that_changes_is_set_aside_and_fetched_again(server, cli):
    cli("fetch", "g.yaml")
    stored()[0].write_bytes(GRAPH[::-1])
    assert has_path_measures(graphaudit.stats("g.yaml"))
    assert stored("g.npz.rejected")[0].read_bytes() == GRAPH[::-1]


def test_an_edit_that_keeps_size_and_time_is_noticed(server, cli):
    cli("fetch", "g.yaml")
    edit_keeping_size_and_time(stored()[0])
    assert has_path_measures(graphaudit.stats("g.yaml"))


@pytest.mark.parametrize("damaged", ["g.npz", "x.npy"])
def test_fetch_hashes_what_is_in_the_cache(server, cli, monkeypatch, damaged):
    features = server.files["/data.example/x.npy"] = saved(np.save, np.eye(4))
    sha256 = hashlib.sha256(features).hexdigest()
    entry = f"features: {{url: 'https://data.example/x.npy', sha256: {sha256}}}"
    Path("g.yaml").write_text(f"{HASHED}\n{entry}")
    assert "(every hash matches)" in cli("fetch", "g.yaml", "--features").out
    corrupt_silently(stored(damaged)[0], monkeypatch)
    outcome = cli("fetch", "g.yaml", "--offline")
    assert outcome.code == 1 and "SHA-256" in outcome.err
    assert cli("fetch", "g.yaml", "--features").code == 0
    assert stored(damaged)[0].read_bytes() in server.files.values()


def test_fetch_claims_no_hash_that_it_did_not_check(server):
    server.files["/data.example/x.npy"] = saved(np.save, np.eye(4))
    Path("g.yaml").write_text(f"{HASHED}\nfeatures: https://data.example/x.npy")
    assert "the features were not fetched" in graphaudit.fetch("g.yaml")
    line = graphaudit.fetch("g.yaml", features=True)
    assert "no hash is known for x.npy" in line and "every hash" not in line


def test_a_hash_that_cannot_be_checked_is_refused(cli):
    write_folder("data", PATH, PATH_LABELS)
    Path("g.yaml").write_text(f"edges: {{path: data, sha256: {SHA}}}")
    assert cli("stats", "g.yaml").refused("hash cannot be checked")


def test_a_cache_with_older_verification_records_needs_no_network(server, cli):
    cli("fetch", "g.yaml")
    stat = stored()[0].stat()
    stored("g.npz.verified")[0].write_text(f'[{stat.st_size}, {stat.st_mtime_ns}, "{SHA}", null]')
    assert has_path_measures(graphaudit.stats("g.yaml", offline=True))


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
        assert has_path_measures(graphaudit.stats("g.yaml"))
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
    assert has_path_measures(graphaudit.stats("a.yaml"))
