"""`egret tune`, on a problem whose optimum is known."""

import json
import shutil

import pytest

from support import egret, read_csv, refusal, write_json, write_swf


@pytest.fixture
def spec(tmp_path):
    """In each round, an idle core can try a job of 300 s and then one of 5 s, but neither may delay the head at 1000.

    A trial below 300 s makes the first wait for the head, and one above 698 s the second: no trial fits at 302. A
    job of 2,000 s before them wastes a whole trial in any case, so the least waste within that range is at 300 s.
    """
    jobs = [dict(submit=10_000 * i + delay, run=run, cores=cores, limit=limit) for i in range(24)
            for delay, run, cores, limit in ((0, 1000, 2, 1000), (1, 100, 4, 100), (1, 2000 + i, 1, 5000),
                                             (2, 300, 1, 5000), (302, 5, 1, 5000))]
    write_swf(tmp_path / "log.swf", jobs, 4)

    def write(**changes):
        return write_json(tmp_path / "spec.json", {
            "workload": "log.swf", "set": {"policy.trials": True, "output.jobs": False},
            "search": {"policy.trial_length": {"from": 10, "to": 2000, "start": 900, "scale": "log"}},
            "training": {"windows": 1}, "validation": {"windows": 6}, "generations": 3, "population": 8, **changes})
    return write


def tune(spec, out, *flags):
    return egret("tune", spec, "--out", out, *flags).stdout, json.loads((out / "tuned.json").read_text())


def test_it_finds_the_least_trial_that_serves_both_short_jobs(spec, tmp_path):
    # Without trials, the three jobs wait 1099, 1098 and 798 s, and the head 999 s. With good ones the last two do not.
    printed, result = tune(spec(minimize="trials.wasted_share", generations=14,
                                limits={"mean_wait": {"at_most": 0.53, "of_baseline": True}}), tmp_path / "out")
    assert 300 <= result["values"]["policy.trial_length"] <= 306
    assert result["validation"]["tuned"]["mean_wait over easy's"] == pytest.approx(2098 / 3994)
    assert f"--set policy.trial_length={result['values']['policy.trial_length']}\n" in printed


def test_a_loss_that_the_limits_ask_for_is_not_called_worse(spec, tmp_path):
    """The untuned trials waste less, but leave the job of 300 s waiting."""
    printed, result = tune(spec(
        minimize="trials.wasted_share", limits={"mean_wait": {"at_most": 0.53, "of_baseline": True}},
        generations=6, search={"policy.trial_length": {"from": 10, "to": 600, "start": 100}}), tmp_path / "out")
    assert result["validation"]["verdict"] == "higher" and "the price of the limits" in printed


def test_it_repeats_byte_for_byte_and_resumes(spec, tmp_path):
    def files(out):
        return [(tmp_path / out / name).read_bytes() for name in ("tuned.json", "history.csv")]

    printed, result = tune(spec(), tmp_path / "first")
    assert 300 <= result["values"]["policy.trial_length"] <= 698 and "The gain holds." in printed
    assert len(read_csv(tmp_path / "first/history.csv")) == 25
    tune(spec(), tmp_path / "second", "-j1")
    assert files("first") == files("second")
    lost, *kept = sorted((tmp_path / "second/training/runs").iterdir())
    shutil.rmtree(lost)
    times = [run.stat().st_mtime_ns for run in kept]
    tune(spec(), tmp_path / "second")
    assert files("first") == files("second") and times == [run.stat().st_mtime_ns for run in kept]


def test_the_later_jobs_choose_nothing(spec, tmp_path):
    _, before = tune(spec(), tmp_path / "out")
    log = tmp_path / "log.swf"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:61] + [line.replace(" -1 5 1 ", " -1 3000 1 ") for line in lines[61:]]))
    _, after = tune(spec(), tmp_path / "out")
    assert after["values"] == before["values"] and after["validation"] != before["validation"]


def test_it_says_when_the_gain_may_be_noise_or_no_candidate_keeps_the_limits(spec, tmp_path):
    printed, _ = tune(spec(validation={"windows": 2}, generations=1, limits={"max_wait": {"at_most": 1}}),
                      tmp_path / "out")
    assert "may be noise" in printed and "No candidate kept the limits" in printed


def test_it_searches_whole_numbers_and_numbers_within_a_text(spec, tmp_path):
    _, result = tune(spec(policy="slurm", generations=1, set={"slurm.PriorityWeightTRES": "CPU={cpu}"}, search={
        "slurm.bf_interval": {"from": 1, "to": 90}, "cpu": {"from": 100, "to": 1000, "start": 500}}), tmp_path / "out")
    tried = read_csv(tmp_path / "out/training/summary.csv")
    assert all(row["slurm.bf_interval"].isdigit() and row["slurm.PriorityWeightTRES"][4:].isdigit() for row in tried)
    assert result["set"]["slurm.PriorityWeightTRES"] == f"CPU={result['values']['cpu']}"


@pytest.mark.parametrize("changes, message", [
    ({"search": {"policy.trial_lenght": {"from": 1, "to": 2}}}, "policy.trial_length"),
    ({"search": {"policy.strategy": {"from": 1, "to": 2}}}, "it is no number"),
    ({"search": {"workload.load": {"from": 1, "to": 2}}}, "it changes the jobs"),
    ({"search": {"policy.patience": {"from": 2, "to": 1}}}, 'above "from"'),
    ({"search": {"policy.patience": {"from": 1, "to": 2}}}, "policy.patience had no effect"),
    ({"search": {}}, "nothing to search"), ({"seed": [1, 2]}, "give one seed"), ({"baseline": "esay"}, "easy"),
    ({"validation": {"from_percent": 40}}, "must come after the training"),
    ({"limits": {"max_wait": {}}}, "at_most"), ({"minimize": "slowdown"}, "no metric 'slowdown'")])
def test_a_mistake_in_the_spec_is_named(changes, message, spec, tmp_path):
    assert message in refusal("tune", spec(**changes), "--out", tmp_path / "out")


def test_another_folder_is_left_alone(spec, tmp_path):
    assert "something other than a tuning" in refusal("tune", spec(), "--out", tmp_path)
