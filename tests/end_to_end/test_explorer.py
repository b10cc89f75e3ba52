"""The report's Gantt explorer, in a real browser."""

import pandas as pd
import pytest

from egret import Results, explorer
from support import egret, simulate, write_json, write_swf

# On two nodes of two cores. Under fcfs the last job runs from 800 to 1,000 s, and under easy it is backfilled at 20 s.
JOBS = [dict(submit=0, run=400, cores=2, limit=500, user=7), dict(submit=10, run=400, cores=4, limit=400, user=8),
        dict(submit=20, run=200, cores=1, limit=300, user=7, memory=2048)]
ODD_NAME = "</script><u>"
FADED, WHITE = [236, 239, 242], [255, 255, 255]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    platform = write_json(folder / "p.json", {"classes": [{"name": ODD_NAME, "count": 2, "cores": 2}]})
    egret("compare", "--workload", write_swf(folder / "log.swf", JOBS), "--platform", platform, "--policies=fcfs,easy",
          "--out", folder / "out")
    return folder / "out/report.html"


class Page:
    """Places are shares of the plot, rightwards and upwards."""

    def __init__(self, browser, report, is_phone=False):
        import browsers

        self.browser, self.settle = browser, lambda: browsers.settle(browser)
        browsers.open_explorer(browser, report, is_phone)

    def control(self, name):
        return self.browser.find_element("css selector", f"#explorer [name={name}]")

    def text(self, name):
        self.settle()
        assert self.browser.get_log("browser") == []
        return self.control(name).text

    def place(self, across, up):
        box = self.browser.execute_script("return explorer.querySelector('canvas').getBoundingClientRect()")
        return {"x": box["left"] + 52 + across * (box["width"] - 52),
                "y": box["top"] + 6 + (1 - up) * (box["height"] - 28)}

    def mouse(self, kind, across, up, **more):
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **self.place(across, up), **more})
        self.settle()

    def touch(self, *frames):
        for kind, places in zip(["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"], [*frames, []]):
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent",
                                         {"type": kind, "touchPoints": [self.place(*place) for place in places]})
            self.settle()

    def color(self, across, up):
        self.settle()
        return self.browser.execute_script("""
            const [{x, y}] = arguments, canvas = explorer.querySelector('canvas'), box = canvas.getBoundingClientRect();
            const scale = canvas.width / box.width;
            return [...canvas.getContext('2d').getImageData((x - box.left) * scale, (y - box.top) * scale, 1, 1).data];
            """, self.place(across, up))[:3]


def test_pointing_at_a_job_gives_its_request_wait_and_nodes(browser, report):
    page = Page(browser, report)
    page.mouse("mouseMoved", 0.9, 0.1)
    assert page.text("details").splitlines() == [
        "Job 3 of user 7", "Asked for 1 core, 2 MiB a core for 5 min. Waited 13 min, started on day 0 at 00:13:20 and "
        "ran 3.33 min. Bounded slowdown 4.9.", f"On 1 node: {ODD_NAME}-0"]
    page.mouse("mouseMoved", 0.6, 0.9)
    assert page.text("details").endswith(f"On 2 nodes: {ODD_NAME}-0 to {ODD_NAME}-1")
    page.mouse("mouseMoved", 0.2, 0.9)
    assert page.text("details").startswith("Point at a job") and page.color(0.2, 0.9) == WHITE


def test_the_wait_and_the_slowdown_are_those_of_the_results(browser, tmp_path):
    """As if the last job had a kept attempt of 10 minutes before its start."""
    folder = simulate(write_swf(tmp_path / "log.swf", JOBS, 4), tmp_path / "out", "--policy=fcfs").folder
    jobs = pd.read_csv(folder / "jobs.csv")
    jobs.loc[2, ["waiting_time", "bounded_slowdown"]] = 180, 1.23
    jobs.to_csv(folder / "jobs.csv", index=False)
    egret("plot", folder, "--format=csv")
    page = Page(browser, folder / "report.html")
    page.mouse("mouseMoved", 0.9, 0.1)
    assert "Waited 3 min, started on day 0 at 00:13:20 and ran 3.33 min. Bounded slowdown 1.23." in page.text("details")


def test_the_wheel_zooms_about_the_pointer_and_a_drag_moves(browser, report):
    page = Page(browser, report)
    assert page.text("view") == "16.7 min from day 0, 00:00:00; cores 0 to 3"
    page.mouse("mouseWheel", 0.5, 0.5, deltaX=0, deltaY=-208)  # 300 times the logarithm of 2.
    assert page.text("view").startswith("8.33 min from day 0, 00:04:")
    page.mouse("mousePressed", 0.9, 0.5, button="left", clickCount=1)
    page.mouse("mouseMoved", 0.1, 0.5, button="left")
    page.mouse("mouseReleased", 0.1, 0.5, button="left")
    assert page.text("view").startswith("8.33 min from day 0, 00:08:20")  # It stops at the end of the run.
    page.mouse("mouseWheel", 0.5, 0.01, deltaX=0, deltaY=-240, modifiers=8)
    assert page.text("view").endswith("cores 0 to 1")
    page.control("whole").click()
    assert page.text("view") == "16.7 min from day 0, 00:00:00; cores 0 to 3"


def test_a_job_is_found_and_followed_into_another_run(browser, report):
    page = Page(browser, report)
    page.control("job").send_keys("1\n")
    assert page.text("details").startswith("Job 1 of") and page.text("view").startswith("13.3 min")
    page.control("job").send_keys("\b3\n")
    page.control("run").send_keys("easy")
    assert "Job 3 of" in page.text("details") and "Waited 0 s" in page.text("details")
    page.control("job").send_keys("\n")
    assert page.text("view").startswith("6.67 min from day 0, 00:00:00")  # It runs from 20 to 220 s.
    page.control("run").send_keys("\ue013")  # Up, to fcfs, where it ends at 1,000 s.
    assert page.text("view").startswith("16.7 min") and "Waited 13 min" in page.text("details")
    page.control("job").send_keys("9\n")
    assert page.text("details").startswith("No job 39")


def test_a_users_filter_fades_the_others(browser, report):
    page = Page(browser, report)
    own, other = page.color(0.2, 0.2), page.color(0.6, 0.2)
    assert page.control("user").text.splitlines() == ["all", "7 (2)", "8 (1)"] and FADED not in (own, other)
    page.control("user").send_keys("7")
    assert (page.color(0.2, 0.2), page.color(0.6, 0.2)) == (own, FADED)


def test_on_a_phone_it_fits_and_follows_the_fingers(browser, report):
    page = Page(browser, report, is_phone=True)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 390
    page.touch([(0.6, 0.5)])
    assert page.text("details").startswith("Job 2 of user 8")
    page.touch([(0.4, 0.5), (0.6, 0.5)], [(0.35, 0.5), (0.65, 0.5)], [(0.3, 0.5), (0.7, 0.5)])
    assert page.text("view").startswith("8.3") and page.text("view").endswith("cores 0 to 3")


def test_on_a_phone_a_swipe_keeps_the_job_that_was_found(browser, report):
    page = Page(browser, report, is_phone=True)
    page.control("job").send_keys("3\n")
    page.control("whole").click()
    browser.execute_script("explorer.scrollIntoView({block: 'center'})")
    before = browser.execute_script("return scrollY")
    page.touch([(0.6, 0.2)], [(0.6, 0.4)], [(0.6, 0.7)])  # It begins on job 2.
    assert browser.execute_script("return scrollY") > before and page.text("details").startswith("Job 3 of")


def test_on_a_phone_a_tapped_job_is_followed_into_another_run(browser, report):
    page = Page(browser, report, is_phone=True)
    page.touch([(0.9, 0.1)])
    page.control("run").send_keys("easy")
    assert "Job 3 of" in page.text("details") and "Waited 0 s" in page.text("details")


def test_on_a_phone_charts_can_be_read_and_tables_keep_their_first_column(browser, report):
    Page(browser, report, is_phone=True)
    widths = browser.execute_script("return [...document.images].map(image => image.clientWidth)")
    assert min(widths) * 9.5 / 720 >= 10  # Labels have 9.5 points, in a chart of 720.
    moved, before, after = browser.execute_script("""
        const box = document.querySelector(".scroll"), left = () => box.querySelector("td").getBoundingClientRect().x;
        const before = left();
        box.scrollLeft = 150;
        return [box.scrollLeft, before, left()];""")
    assert moved == 150 and before == after


def test_the_occupation_has_every_node_with_dates_and_keeps_its_time(browser, tmp_path):
    log = write_swf(tmp_path / "log.swf", [job | {"cores": 150 * job["cores"]} for job in JOBS])
    log.write_text("; UnixStartTime: 1700000000\n" + log.read_text())
    egret("compare", "--workload", log, "--set=platform.nodes=600", "--policies=fcfs,easy", "--out", tmp_path / "out")
    Page(browser, tmp_path / "out/report.html", is_phone=True)
    said, run, nodes = (browser.find_element("css selector", f"#occupation {part}")
                        for part in ("output", "[name=run]", "[name=nodes]"))
    assert "the first 512 of 600 nodes" in said.text
    nodes.send_keys("599")
    # The middle of the longer run is at 500 s, when job 2 has all nodes.
    assert said.text == "On 2023-11-14 at 22:21:40 UTC: 1 running, 1 waiting"
    assert browser.find_element("css selector", "#occupation ul").text.split() == ["node-599", "1/1"]
    run.send_keys("easy")
    assert said.text == "On 2023-11-14 at 22:21:40 UTC: 1 running, 0 waiting"


def test_what_does_not_fit_is_left_out_and_counted(tmp_path):
    runs = [Results(simulate("demo.swf", tmp_path / policy, "--policy", policy).folder).runs[0]
            for policy in ("easy", "saf")]
    one, both = (sum(map(len, explorer.pack(some)["blobs"])) for some in (runs[:1], runs))
    assert both < 1.8 * one  # The requests stand once.
    assert [run["left_out"] for run in explorer.pack(runs, both - 1)["runs"]] == [0]
    cut = explorer.pack(runs, one // 2)
    assert sum(map(len, cut["blobs"])) <= one // 2 and 0.4 < cut["runs"][0]["left_out"] / len(runs[0].jobs) < 0.7
