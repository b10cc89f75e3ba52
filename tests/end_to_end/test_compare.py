"""`egret compare` and its report."""

import json
from html.parser import HTMLParser

import pytest

from support import egret, read_csv, refusal, simulate, write_json, write_swf
from sweeps import JOBS


@pytest.fixture
def log(tmp_path):
    return write_swf(tmp_path / "log.swf", JOBS, 4)


def compare(log, out, policies="fcfs,easy", *flags, **options):
    return egret("compare", "--workload", log, "--policies", policies, "--out", out, "--no-report", *flags, **options)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text, self.links = [], [], []
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data.strip())


def test_each_policy_has_its_row_and_the_files_of_a_single_run(log, tmp_path):
    table = compare(log, tmp_path / "out").stdout.replace("(exact requests)", "").splitlines()
    assert table[2].split()[:4] == ["fcfs", "2.667", "100", "200"]
    assert table[3].split()[:4] == ["easy", "1.333", "33.33", "100"]
    rows = read_csv(tmp_path / "out/summary.csv")
    assert [(row["policy"], float(row["mean_wait"])) for row in rows] == [("fcfs", 100), ("easy", 100 / 3)]
    simulate(log, tmp_path / "alone", "--policy", "fcfs")
    for name in ("jobs.csv", "summary.json"):
        assert (tmp_path / "out/fcfs" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()


def test_programs_add_their_turnaround_and_cost(tmp_path):
    """Two steps of 1,800 s, one after the other, on a node at 3 an hour."""
    steps = [{"name": "a", "core_seconds": 1800}, {"name": "b", "core_seconds": 1800, "after": ["a"]}]
    node = write_json(tmp_path / "node.json", {"classes": [{"count": 1, "price": 3}]})
    table = compare(write_json(tmp_path / "work.json", {"subprograms": steps}), tmp_path / "out", "easy",
                    "--platform", node).stdout.splitlines()
    assert table[0].endswith("program turnaround (s)  cost") and table[2].split()[-2:] == ["3,600", "3"]


def test_a_difference_in_lost_jobs_stands_beside_the_figures(log, tmp_path):
    """On three of the four nodes, the second job cannot run."""
    nodes = ("--platform", write_json(tmp_path / "p.json", {"classes": [{"count": 4}]}))
    table = compare(log, tmp_path / "out", "easy,easy:platform.nodes=3", *nodes).stdout.splitlines()
    assert table[0].endswith("makespan (s)  jobs rejected") and [row.split()[-1] for row in table[2:4]] == ["0", "1"]
    assert "rejected" not in compare(log, tmp_path / "out", "fcfs,easy", *nodes, "--set", "platform.nodes=3").stdout


def test_a_policy_can_have_settings_of_its_own(log, tmp_path):
    compare(log, tmp_path / "out", "easy,easy:workload.jobs=1")
    rows = read_csv(tmp_path / "out/summary.csv")
    assert [(row["workload.jobs"], row["jobs.completed"]) for row in rows] == [("", "3"), ("1", "1")]


def test_every_policy_gets_the_whole_of_standard_input(log, tmp_path):
    compare("-", tmp_path / "out", input=log.read_text())
    assert [row["jobs.read"] for row in read_csv(tmp_path / "out/summary.csv")] == ["3", "3"]
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["easy", "fcfs", "summary.csv"]


@pytest.mark.parametrize("policies, line, expected", [
    ("fcfs,esy", "", "did you mean 'easy'"), ("easy,easy", "", "stands twice"),
    ("easy:workload.jobs=x", "", "expected a whole number"), ("fcfs,easy", "4 0 -1 many\n", "log.swf:5")])
def test_bad_input_leaves_nothing_behind(log, tmp_path, policies, line, expected):
    log.write_text(log.read_text() + line)
    assert expected in refusal("compare", "--workload", log, "--policies", policies, "--out", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [log]


def test_a_policy_that_fails_does_not_stop_the_others(log, tmp_path):
    done = compare(log, tmp_path / "out", "external,easy", "--set", "external.program=/bin/false", status=3)
    assert "exited with status 1" in done.stderr
    assert [row["status"] for row in read_csv(tmp_path / "out/summary.csv")] == ["failed", "ok"]


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path):
    name = r"=<u>$\bad{$&amp;.swf"
    platform = write_json(tmp_path / "p.json", {"classes": [{"name": "<u>a", "count": 2},
                                                            {"name": r"$\bad{$", "count": 2}]})
    out = tmp_path / "out"
    egret("compare", "--workload", write_swf(tmp_path / name, JOBS), "--platform", platform, "--policies", "fcfs,easy",
          "--out", out)
    page = Page(out / "report.html")
    assert "u" not in page.tags and name in page.text and "<u>a" in page.text
    assert page.tags.count("img") >= 4 and all(link.startswith(("data:", "#")) for link in page.links)
    mean = json.loads((out / "easy/summary.json").read_text())["mean_bounded_slowdown"]
    assert f"{mean:.3f}" in page.text
    assert read_csv(out / "summary.csv")[0]["workload"] == "'" + name
