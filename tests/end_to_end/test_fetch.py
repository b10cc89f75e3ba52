"""`egret fetch`, against a copy of the archive that each test serves on 127.0.0.1."""

import functools
import gzip
import http.server
import resource
import threading
from pathlib import Path

import pytest

from support import egret, refusal, simulate, write_json

LOG = gzip.compress(b"""; Acknowledge: The Test Centre
; Copyright: keep this notice
;   with every copy
; MaxProcs: 4
1 0 -1 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1
""")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that the mirror gives for kth-sp2. The cache is tmp_path/egret/logs."""
    file = tmp_path / "archive/l_kth_sp2/KTH-SP2-1996-2.1-cln.swf.gz"
    file.parent.mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "archive")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("EGRET_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        yield file
        server.shutdown()


def test_a_log_is_downloaded_once_and_credited_every_time(served, tmp_path):
    served.write_bytes(LOG)
    first = egret("fetch", "kth-sp2")
    assert Path(first.stdout.strip()) == tmp_path / "egret/logs" / served.name
    assert Path(first.stdout.strip()).read_bytes() == LOG
    assert "The Test Centre" in first.stderr and "with every copy" in first.stderr and "MaxProcs" not in first.stderr
    served.unlink()
    again = egret("fetch", "kth-sp2")
    assert (again.stdout, again.stderr) == (first.stdout, first.stderr)


def test_runs_and_specs_find_a_fetched_log_by_its_name(served, tmp_path):
    served.write_bytes(LOG)
    sweep = "sweep", write_json(tmp_path / "spec.json", {"workload": "kth-sp2.swf.gz"}), "--out", tmp_path / "sweep"
    assert "'egret fetch kth-sp2'" in refusal(*sweep)
    egret("fetch", "kth-sp2")
    egret(*sweep)
    assert simulate("kth-sp2", tmp_path / "run").starts == {"1": 0}


def test_a_log_that_the_user_put_in_the_cache_is_kept(served, tmp_path):
    served.write_bytes(b"")
    (own := tmp_path / "egret/logs/kth-sp2.swf.gz").parent.mkdir(parents=True)
    own.write_bytes(LOG)
    assert egret("fetch", "kth-sp2").stdout.strip() == str(own)


@pytest.mark.parametrize("answer, cause", [(None, "404"), (LOG[:-5], "whole gzip"), (b"<html>", "whole gzip"),
                                           (b"", "whole gzip")], ids=["absent", "cut", "page", "empty"])
def test_a_bad_answer_leaves_nothing_in_the_cache(served, tmp_path, answer, cause):
    if answer is not None:
        served.write_bytes(answer)
    message = refusal("fetch", "kth-sp2", "--cache", tmp_path / "mine")
    assert cause in message and "http://127.0.0.1" in message
    assert list((tmp_path / "mine").iterdir()) == []


def test_a_log_that_cannot_be_written_leaves_nothing_in_the_cache(served, tmp_path):
    served.write_bytes(LOG)
    done = egret("fetch", "kth-sp2", status=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
    assert done.stderr.endswith(f"{served.name}: cannot write it (File too large)\n")
    assert list((tmp_path / "egret/logs").iterdir()) == []


def test_names_are_listed_and_corrected(served):
    assert "sdsc-blue" in egret("fetch").stdout
    assert "did you mean 'kth-sp2'" in refusal("fetch", "kth")
