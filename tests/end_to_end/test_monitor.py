"""The occupation monitor, in the terminal and in the report."""

import os
import pty
import re
import subprocess

import pytest

from support import PROGRAM, egret, refusal, simulate, write_json, write_swf

ODD_NAME = "<b>a&b"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Job 1 holds 3 of the wide node's 4 cores for 60 s. Job 2 needs all 6 cores. Node 2 is down from 20 to 80 s."""
    root = tmp_path_factory.mktemp("monitor")
    platform = {"classes": [{"name": "wide", "count": 1, "cores": 4}, {"name": ODD_NAME, "count": 2}]}
    failures = write_json(root / "failures.json", {"failures": [{"node": 2, "from": 20, "until": 80}]})
    log = write_swf(root / "log.swf", [{"submit": 0, "run": 60, "cores": 3}, {"submit": 10, "run": 40, "cores": 6}])
    return simulate(log, root / "out", "--platform", write_json(root / "platform.json", platform),
                    "--placement", "gradient", settings={"failures.file": failures}).folder


def test_one_bar_for_each_node(folder):
    assert egret("monitor", folder, "--at", 30).stdout.splitlines() == [
        "time 30 s: 3 of 6 cores busy, 1 running, 1 waiting",
        "",
        "wide-0   [███████████████·····]  3/4",
        "<b>a&b-0 [····················]  0/1",
        "<b>a&b-1 [xxxxxxxxxxxxxxxxxxxx] down"]


@pytest.mark.parametrize("nodes, names", [("2, 0", [f"{ODD_NAME}-1", "wide-0"]),
                                          ("0-1,wide", ["wide-0", f"{ODD_NAME}-0"]),
                                          (f"{ODD_NAME}-1", [f"{ODD_NAME}-1"])])
def test_nodes_are_chosen_by_number_class_or_name(folder, nodes, names):
    assert [line.split()[0] for line in egret("monitor", folder, "--nodes", nodes).stdout.splitlines()[2:]] == names


def test_a_replay_into_a_pipe_is_plain_text(folder):
    text = egret("monitor", folder, "--replay", "--at", 30, "--step", 40, "--nodes", 0).stdout
    assert re.findall(r"time (\d+) s.*\n\n.* (\d/4)", text) == [("30", "3/4"), ("70", "0/4"), ("110", "4/4")]


def test_a_replay_on_a_terminal_draws_in_place(folder):
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, "monitor", folder, "--replay", "--step", "100"], stdout=terminal, check=True, timeout=60)
    os.close(terminal)
    text = b""
    while text.count(b"\033[J") < 2:
        text += os.read(screen, 65536)
    os.close(screen)
    assert text.count(b"\033[Htime ") == 2


@pytest.mark.parametrize("flags, words", [(("--nodes", "3"), "within 0-2"), (("--at", "500"), "lasts from 0 to 120"),
                                          (("--replay", "--step", "0"), "above 0"), (("--step", "5"), "--replay")])
def test_bad_options_are_refused(folder, flags, words):
    assert words in refusal("monitor", folder, *flags)


def test_other_folders_are_refused(tmp_path):
    assert "folder of one run" in refusal("monitor", tmp_path)


def seen_in_a_browser(folder, browser, script):
    """What the script returns in the folder's report."""
    import browsers

    egret("plot", folder)
    browser.get((folder / "report.html").as_uri())
    browsers.settle(browser)
    assert "The gradient surface" in browser.page_source and "The hunt for job 2" in browser.page_source
    return browser.execute_script(script)


def test_stepping_through_the_protocol_in_a_browser(folder, browser):
    # Job 2 hunts once node 2 is back at 80 s, and starts when it holds all three nodes.
    texts, rings = zip(*seen_in_a_browser(folder, browser, """
        const page = document.getElementById("film");
        return Array.from({length: +page.querySelector("[name=step]").max + 1}, () => {
          const shown = [page.querySelector("output").textContent, page.querySelectorAll("[stroke='#e08a1e']").length];
          page.querySelector("[name=next]").click();
          return shown;
        });"""))
    assert re.match(r"Step 1 of \d+, at 80.00000 s. hunt, node 0, job 2: a hunter begins", texts[0])
    launch = next(step for step, text in enumerate(texts) if " launch, " in text)
    assert (rings[0], rings[launch]) == (0, 3)
    assert texts[0].endswith("Job 2 has found no node yet, and still needs 6 of 6 cores.")
    assert any(text.endswith("Job 2 has found node 0, and still needs 2 of 6 cores.") for text in texts)
    assert re.search(r"has found nodes 0, [12], [12], and has started.$", texts[launch])


def test_the_player_stops_at_the_launch(folder, browser):
    seen_in_a_browser(folder, browser, "")
    assert " launch, node 0, job 2" in browser.execute_async_script("""
        const [done] = arguments, play = film.querySelector("[name=play]");
        play.click();
        setInterval(() => play.textContent === "Play" && done(film.querySelector("output").textContent), 50);""")


def test_the_monitor_in_a_browser(folder, browser):
    first, second = f"{ODD_NAME}-0", f"{ODD_NAME}-1"
    assert seen_in_a_browser(folder, browser, """
        const page = document.getElementById("occupation");
        return [["time", 30], ["time", 100], ["nodes", "1-2"], ["nodes", "wide"]].map(([name, value]) => {
          const control = page.querySelector(`[name=${name}]`);
          control.value = value;
          control.dispatchEvent(new Event("input", {bubbles: true}));
          return [...page.querySelectorAll("li")].map(row => row.textContent);
        });""") == [
        ["wide-03/4", f"{first}0/1", f"{second}down"], ["wide-04/4", f"{first}1/1", f"{second}1/1"],
        [f"{first}1/1", f"{second}1/1"], ["wide-04/4"]]
