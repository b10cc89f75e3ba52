"""The report and the messages say first what a user came for."""

import io

import pytest

from egret import Results, style
from egret.sections import all_sections, changes
from support import egret, write_json, write_swf


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """On one core. Nine users have two short jobs each, which sjf puts before the one job of user 99."""
    folder = tmp_path_factory.mktemp("answers")
    jobs = [dict(submit=0, run=100, cores=1, limit=100, user=1), dict(submit=1, run=50, cores=1, limit=50, user=99),
            *(dict(submit=2, run=10, cores=1, limit=10, user=user) for user in range(2, 11) for _ in range(2))]
    egret("compare", "--workload", write_swf(folder / "log.swf", jobs), "--policies=easy,sjf", "--out", folder / "out")
    return folder / "out"


def test_the_one_user_who_loses_heads_the_table_of_changes(comparison):
    [section] = changes.sections(Results(comparison))
    rows = section.parts[1].frame.to_numpy().tolist()
    assert rows[:2] == [["user 99", 1, 99, 180], ["user 10", 2, 313, -50]] and len(rows) == 11
    assert "9 of 11 users wait less, and 1 longer. User 99 loses most: 180 s a job." in section.parts[0]


def test_the_verdict_is_on_the_first_screen_of_a_phone(browser, tmp_path):
    import browsers

    egret("compare", "--workload=demo-site.sacct.gz", "--platform=demo-site.conf", "--policies=easy,sjf", "--out",
          tmp_path / "out")
    titles = [section.title for section in all_sections(Results(tmp_path / "out"))]
    assert titles[:2] == ["Policies side by side", "Who gains and who loses"] and "Against the record" in titles
    browsers.open_explorer(browser, tmp_path / "out/report.html", is_phone=True)
    text, bottom = browser.execute_script("""scrollTo(0, 0); const lead = document.querySelector(".lead");
                                             return [lead.textContent, lead.getBoundingClientRect().bottom]""")
    assert "lowest mean bounded slowdown" in text and bottom < 844 and "disagrees" not in browser.page_source


def test_a_sweep_ends_with_its_report(tmp_path):
    spec = write_json(tmp_path / "spec.json", {"workload": "demo.swf", "policy": ["easy", "sjf"],
                                               "set": {"workload.jobs": 50}})
    egret("sweep", spec, "--out", tmp_path / "out")
    assert not (tmp_path / "out/report.html").exists()
    printed = egret("sweep", spec, "--out", tmp_path / "out", with_report=True).stdout
    assert printed.endswith(f"Report: {tmp_path}/out/report.html\n") and (tmp_path / "out/report.html").exists()


@pytest.mark.filterwarnings("error")
def test_chinese_names_have_their_letters():
    figure, axes = style.figure()
    axes.set_title("张伟 計算")
    figure.savefig(io.BytesIO(), format="png")  # Matplotlib warns of each letter that it lacks.


def test_no_warning_of_a_library_reaches_the_user(tmp_path):
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=0, cores=1, limit=1)] * 2)
    platform = write_json(tmp_path / "p.json", {"classes": [{"name": "ᚠᚢᚦ", "count": 1}, {"name": "b", "count": 1}]})
    egret("run", "--workload", log, "--platform", platform, "--out", tmp_path / "out")
    assert egret("plot", tmp_path / "out").stderr == ""


def test_lost_jobs_come_first_and_details_are_left_to_inspect(tmp_path):
    conf = tmp_path / "slurm.conf"
    conf.write_text("NodeName=n[1-2] CPUs=1 RealMemory=100\nPartitionName=p Nodes=n1 Default=YES\n"
                    + "".join(f"Odd{number}=1\n" for number in range(7)))
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=5, cores=cores, limit=9) for cores in (1, 3)])
    first, *others, last = egret("run", "--workload", log, "--platform", conf, "--out", tmp_path / "out"
                                 ).stderr.splitlines()
    assert first.startswith("egret: rejected 1 job") and "egret inspect" in last
    assert any(line.endswith("passed over: Odd0, Odd1, Odd2, Odd3 and 3 more") for line in others)
    described = egret("inspect", conf).stdout
    assert "in no partition" not in "".join(others) and "in no partition" in described and "Odd6" in described
