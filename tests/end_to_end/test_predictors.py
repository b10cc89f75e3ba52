"""Run-time estimates from a table, and from the user's class in Python."""

import json

import pytest

from support import ROOT, SAMPLES, egret, read_csv, refusal, simulate, write_json, write_swf

LAST_TWO = SAMPLES / "last_two.py"
JOBS = [dict(submit=0, run=100, cores=1, limit=400, user=1), dict(submit=50, run=40, cores=1, limit=400, user=1),
        dict(submit=120, run=10, cores=1, limit=400, user=1)]
CLASS = "import egret\n\n\nclass Mine(egret.Predictor):\n    def predict(self, job):\n        {}\n"


@pytest.mark.parametrize("policy", ["easy", "easy-sjbf", "saf", "srtf", "fuzzy", "neuro-fuzzy"])
@pytest.mark.parametrize("more", [{}, {"workload.resample": "true"}])
def test_a_table_of_the_true_run_times_gives_the_oracles_schedule(policy, more, tmp_path):
    table = tmp_path / "true.csv"
    table.write_text("job_id,estimate\n" + "".join(
        f"{job['job_id']},{job['execution_time']}\n" for job in simulate("demo.swf", tmp_path / "out").jobs))
    ours, oracle = (simulate("demo.swf", tmp_path / "out", "--policy", policy, settings=more | source).jobs
                    for source in ({"policy.predictions": table}, {"policy.predictor": "oracle"}))
    assert ours == oracle


def assert_last_two_agrees(log, folder):
    ours = simulate(log, folder, "--policy", "easy-sjbf", settings={"policy.predictor": LAST_TWO})
    assert ours.jobs == simulate(log, folder, "--policy", "easy-plus-plus").jobs


def test_last_two_in_python_gives_the_schedule_of_easy_plus_plus(tmp_path):
    assert_last_two_agrees("demo.swf", tmp_path / "out")


@pytest.mark.slow
def test_it_does_so_on_kth(shared, tmp_path):
    assert_last_two_agrees(shared / "traces/kth-sp2.swf.gz", tmp_path / "out")


def run_on_three_jobs(folder, setting, check=egret):
    return check("run", "--workload", write_swf(folder / "log.swf", JOBS, 1), "--out", folder / "out", "--set", setting)


def test_a_job_that_the_table_lacks_has_its_request(tmp_path):
    """The errors are log2 of 100 / 25, 400 / 40 and 20 / 10. Only the first is an underestimate."""
    (tmp_path / "table.csv").write_text("\ufeffestimate;job_id\r\n25;1\r\n20;3\r\n")
    assert "lacks 1 of 3 jobs" in run_on_three_jobs(tmp_path, f"policy.predictions={tmp_path / 'table.csv'}").stderr
    assert [job["estimate"] for job in read_csv(tmp_path / "out/jobs.csv")] == ["25", "400", "20"]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["estimate_error"], summary["underestimated_share"]) == pytest.approx((6.321928 / 3, 1 / 3))


@pytest.mark.parametrize("rows, said", [
    ("1,5\n,7\n", ":3: the job_id is missing"), ("1,-5\n", ":2: the estimate of job"),
    ("1,\n", ":2: the estimate of job"), ("1,5\n1,6\n", ":3: job '1' stands on line 2"),
    ("1,5\n9,6\n", ":3: the workload has no job"), ("a,5\n", ": none of its ids")])
def test_a_bad_table_gets_one_line_with_its_place(rows, said, tmp_path):
    (tmp_path / "table.csv").write_text("job_id,estimate\n" + rows)
    assert "table.csv" + said in run_on_three_jobs(tmp_path, f"policy.predictions={tmp_path / 'table.csv'}", refusal)


@pytest.mark.parametrize("source, said", [
    (CLASS.format("return 1 / 0"), ":6: ZeroDivisionError"), (CLASS.format("return -1"), ":5: predict() gave -1"),
    (CLASS.format("return 'soon'"), ":5: predict() gave 'soon'"), (CLASS.format("return ("), ":6: SyntaxError"),
    (CLASS.format("return job.run_time"), ":6: AttributeError"), ("import egret\n", ": it defines 0 subclasses")])
def test_a_fault_in_the_users_class_gets_one_line_with_its_place(source, said, tmp_path):
    (tmp_path / "mine.py").write_text(source)
    assert "mine.py" + said in run_on_three_jobs(tmp_path, f"policy.predictor={tmp_path / 'mine.py'}", refusal)


def test_a_predictor_learns_of_a_job_only_once_it_has_ended(tmp_path):
    """The first ends at 100 s and the second at 140 s, so the third knows of one."""
    (tmp_path / "mine.py").write_text(CLASS.format("print('predict', job.id)") + (
        "\n    def learn(self, job, run_time):\n        print('learn', job.id, run_time)\n"))
    said = run_on_three_jobs(tmp_path, f"policy.predictor={tmp_path / 'mine.py'}").stderr.splitlines()
    assert [line for line in said if not line.startswith("egret")] == [
        "predict 1", "predict 2", "learn 1 100.0", "predict 3"]


def test_a_predictor_sees_names_accounts_and_partitions(tmp_path):
    (tmp_path / "log.sacct").write_text(
        "JobID|JobName|User|Account|Partition|Submit|ElapsedRaw|TimelimitRaw|AllocCPUS\n"
        "7|fold|ada|bio|short|1700000000|30|1|2\n")
    (tmp_path / "mine.py").write_text(CLASS.format("print(job.id, job.name, job.user, job.account, job.partition)"))
    assert "7 fold ada bio short\n" in egret("run", "--workload", tmp_path / "log.sacct", "--out", tmp_path / "out",
                                             "--set", f"policy.predictor={tmp_path / 'mine.py'}").stderr


@pytest.mark.slow
def test_the_report_sets_each_predictors_error_beside_its_slowdown(tmp_path):
    egret("compare", "--workload", "demo.swf", "--set", "workload.jobs=600", "--out", tmp_path, "--no-report",
          "--policies", f"saf,saf:policy.predictor=oracle,saf:policy.predictor={ROOT / 'examples/boosting.py'}")
    egret("plot", tmp_path)
    request, oracle, boosting = (float(row["Error of the estimates"])
                                 for row in read_csv(tmp_path / "plots/predictors.csv"))
    assert oracle == 0 < boosting < request


@pytest.mark.slow
def test_a_search_takes_a_predictor(tmp_path):
    def tuned(predictor):
        egret("tune", write_json(tmp_path / "tune.json", {
            "workload": "demo.swf", "search": {"width": {"from": 0, "to": 2, "start": 1}}, "generations": 1,
            "set": {"policy.score": "-estimate * cores^{width}", "policy.predictor": predictor, "workload.jobs": 400},
        }), "--out", tmp_path / predictor[-3:])
        return read_csv(tmp_path / predictor[-3:] / "history.csv")

    assert tuned(str(LAST_TWO)) == tuned("last-two") != tuned("request")
