"""`egret train` and `egret model`."""

import hashlib
import json
import re

import pytest

from support import ROOT, assert_row, egret, read_csv, refusal, simulate, write_json, write_swf

PNG = b"\x89PNG"


def two_habits(file, count=200, late_run=None):
    """Two users ask for the same time. One's jobs end in 5 s and the other's in 900 s."""
    jobs = [{"submit": 1000 * number, "run": 900 if number % 2 else 5, "cores": 1, "limit": 1000,
             "user": 1 + number % 2} for number in range(count)]
    for job in jobs[count * 7 // 10:]:
        job["run"] = late_run or job["run"]
    return write_swf(file, jobs, processors=4)


def train(log, out, *flags):
    return egret("train", "--workload", log, "--out", out, "--no-plots", *flags).stdout


def errors(model, sample, column="mean_error"):
    return [float(row[column]) for row in read_csv(model.with_suffix(".learning.csv")) if row["sample"] == sample]


@pytest.fixture
def log(tmp_path):
    return two_habits(tmp_path / "habits.swf")


@pytest.mark.parametrize("method", ["adagrad", "backprop"])
def test_training_lowers_the_error_on_later_jobs(log, tmp_path, method):
    train(log, tmp_path / "model.json", "--method", method, "--epochs", 30)
    validation = errors(tmp_path / "model.json", "validation")
    assert len(validation) == 31 and validation[-1] < validation[0] / 10


def test_a_model_says_what_it_was_trained_on_and_has_its_plots(log, tmp_path):
    egret("train", "--workload", log, "--window", "10:50", "--validation", "80:90", "--out", tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["trained_on"] == [
        {"workload": "habits.swf", "sha256": hashlib.sha256(log.read_bytes()).hexdigest(),
         "window": "jobs 21 to 100 of 200", "method": "adagrad", "examples": 80, "epochs": 10}]
    assert sorted(file.name for file in tmp_path.iterdir()) == [
        "habits.swf", "model.json", "model.learning.csv", "model.learning.png", "model.terms.png"]
    assert (tmp_path / "model.terms.png").read_bytes().startswith(PNG)


def test_the_validation_jobs_do_not_reach_the_model(log, tmp_path):
    train(log, tmp_path / "one.json")
    train(two_habits(tmp_path / "other.swf", late_run=77), tmp_path / "other.json")
    one, other = (json.loads((tmp_path / name).read_text())["classifier"] for name in ("one.json", "other.json"))
    assert one == other
    assert errors(tmp_path / "one.json", "validation") != errors(tmp_path / "other.json", "validation")


def test_a_job_that_ends_during_the_validation_is_not_learned_from(tmp_path):
    jobs = [{"submit": 10 * number, "run": 500 if number == 3 else 5, "cores": 1} for number in range(10)]
    log = write_swf(tmp_path / "log.swf", jobs, processors=4)
    assert "Training on 6 examples from jobs 1 to 7" in train(log, tmp_path / "m.json")


@pytest.mark.parametrize("flag, column, limit",
                         [("--mean-error", "mean_error", 0.02), ("--worst-error", "worst_error", 0.4)])
def test_each_stopping_rule_ends_the_training(log, tmp_path, flag, column, limit):
    assert "is below" in train(log, tmp_path / "m.json", "--method", "backprop", "--epochs", 500, flag, limit)
    *earlier, last = errors(tmp_path / "m.json", "training", column)
    assert last < limit <= min(earlier)
    assert "short of the error asked for" in train(log, tmp_path / "m.json", "--epochs", 1, flag, 1e-12)


def test_a_saved_model_goes_on_exactly_where_it_stopped(log, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    train(log, first)
    assert "trained on this log before" in train(log, second, "--set", f"policy.model={first}")
    assert errors(second, "training")[0] == errors(first, "training")[-1]
    assert len(json.loads(second.read_text())["trained_on"]) == 2


def test_a_run_starts_from_a_model_frozen_or_learning(log, tmp_path):
    model = tmp_path / "model.json"
    train(log, model, "--epochs", 50)

    def estimates(name, **settings):
        settings = {f"policy.{key}": value for key, value in settings.items()}
        result = simulate(log, tmp_path / name, "--policy", "neuro-fuzzy", settings=settings)
        return list(result.column("estimate").values())

    frozen = estimates("frozen", model=model, learning="false")
    assert frozen[-2] == pytest.approx(5, rel=0.3) and frozen[-1] == pytest.approx(900, rel=0.3)
    assert frozen != estimates("learning", model=model)
    assert frozen != estimates("untrained", learning="false")


@pytest.mark.parametrize("flags, cure", [
    (["--window", "70"], "such as 20:70"), (["--window", "0:100"], "end it below 100"),
    (["--validation", "50:100"], "begin it at 70"), (["--window", "0:0.1"], "widen --window"),
    (["--method", "backprob"], "did you mean 'backprop'"), (["--rate", "nan"], "above 0 and at most 1"),
    (["--set", "policy.predictor=oracle"], "leave it out")])
def test_a_mistake_gets_one_line_and_leaves_no_file(log, tmp_path, flags, cure):
    assert cure in refusal("train", "--workload", log, "--out", tmp_path / "model.json", *flags)
    assert list(tmp_path.iterdir()) == [log]


def test_the_log_is_never_written_over(log):
    assert "is an input" in refusal("train", "--workload", log, "--out", log)


def test_a_model_for_programs_can_be_trained_and_printed(tmp_path):
    model = tmp_path / "m.json"
    egret("train", "--programs", "--platform", "hybrid.json", "--set", "programs.training_size=10", "--out", model)
    assert re.findall("^Classifier '(.*)'", egret("model", model).stdout, re.MULTILINE) == ["cost", "energy", "time"]


def test_the_manuals_session_is_what_the_program_prints(tmp_path):
    page = (ROOT / "docs/classifier.md").read_text()
    (tmp_path / "history.json").write_text(page.split("```json title=history.json\n")[1].split("```")[0])
    for step in page.split("```console\n")[1].split("```")[0].split("$ egret ")[1:]:
        command, expected = step.split("\n", 1)
        assert egret(*command.split(), cwd=tmp_path).stdout == expected
    assert (tmp_path / "history.png").read_bytes().startswith(PNG)


def test_the_manuals_written_rules_print_and_run(log, tmp_path):
    model = tmp_path / "rules.json"
    model.write_text((ROOT / "docs/classifier.md").read_text().split("```json\n")[1].split("```")[0])
    assert egret("model", model).stdout.splitlines()[-3:] == [
        "  IF request is low THEN run_time is low",
        "  IF habit is brief THEN run_time is low, urgency is very-high",
        "  IF request is high AND habit is long THEN run_time +1.5, urgency -4"]
    # Only the first rule covers this cell of the grid: 1 / (1 + e^0.85).
    assert "IF request is low AND habit is usual THEN run_time is low (0.30)" in egret("model", model, "--grid").stdout
    assert len(simulate(log, tmp_path / "out", "--policy", "neuro-fuzzy", settings={"policy.model": model}).jobs) == 200


def test_fuzzy_inputs_give_fuzzy_results(tmp_path):
    both = {"name": "both", "parts": ["a", "b"], "coherence": "FC"}
    model = write_json(tmp_path / "m.json", {"characteristics": [both]})
    last_row = egret("model", model, "--input", "a=0:0.4:1", "--input", "b=0.3").stdout.splitlines()[-1]
    assert re.split(r" {2,}", last_row)[:4] == ["both", "[0.300, 1.000]", "[0.300, 0.700]", "0.400"]
    assert "unknown indicator 'c'" in refusal("model", model, "--input", "c=1")
    assert "ends in .png" in refusal("model", model, "--draw", tmp_path / "picture.doc")


def test_coherence_is_measured_on_a_log(tmp_path):
    jobs = [{"submit": 1000 * number, "run": 5, "cores": 1 + number, "limit": 900 - number} for number in range(12)]
    subset = {"name": "run_time", "parts": ["request", "width", "user_last"]}
    model = write_json(tmp_path / "m.json", {"characteristics": [subset]})
    log, out = write_swf(tmp_path / "log.swf", jobs), tmp_path / "new.json"
    egret("model", model, "--estimate-coherence", "--workload", log, "--out", out)
    # Requests fall as widths rise, and the log has no users.
    assert json.loads(out.read_text())["characteristics"][0]["pairs"] == [
        ["request", "width", "FC"], ["request", "user_last", "MC"], ["width", "user_last", "MC"]]
    assert len(simulate(log, tmp_path / "out", "--policy", "fuzzy", settings={"policy.evaluation": out}).jobs) == 12


def test_measuring_coherence_keeps_the_constants(tmp_path):
    model = json.loads((ROOT / "models/presets/job-classifier.json").read_text())
    model["combination"]["patience"] = 3
    egret("model", write_json(tmp_path / "m.json", model), "--estimate-coherence", "--workload", "demo.swf",
          "--set", "workload.jobs=50", "--out", tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text())["combination"] == model["combination"]


@pytest.mark.parametrize("method", ["adagrad", "backprop"])
@pytest.mark.parametrize("rate", ["0.03", "0.1", "0.5"])
def test_the_manuals_errors_on_kth(method, rate, shared, tmp_path):
    egret("train", "--workload", shared / "traces/kth-sp2.swf.gz", "--method", method, "--rate", rate, "--no-plots",
          "--out", tmp_path / "kth.json")
    errors = [f"{float(row['mean_error']):.3f}" for row in read_csv(tmp_path / "kth.learning.csv")
              if row["sample"] == "validation"]
    assert errors[0] == "0.510"
    assert_row("results/README.md", f"`{method}`", rate, errors[1], errors[10])


@pytest.mark.slow
def test_the_bundled_model_for_programs_and_its_table_are_what_training_gives(tmp_path):
    def train(name, *flags):
        printed = egret("train", "--programs", "--platform", "hybrid.json", "--out", tmp_path / name, *flags).stdout
        return {line.split()[0]: line.split()[1:] for line in printed.splitlines() if "%" in line}

    whole, five = train("whole.json"), train("five.json", "--set", "programs.training_indicators=false")
    assert (tmp_path / "whole.json").read_bytes() == (ROOT / "models/presets/resources-hybrid.json").read_bytes()
    for strategy in ("time", "cost", "energy"):
        *means, worst = whole[strategy]
        assert_row("results/README.md", f"`{strategy}`", *means, f"{float(worst[:-1]):.0f}%", five[strategy][0])


def test_the_choice_of_resources_can_be_trained_on_the_users_own_programs(tmp_path):
    model = tmp_path / "m.json"
    printed = egret("train", "--resources", "--workload", "random-programs.json", "--platform", "hybrid.json",
                    "--method", "backprop", "--rate", 0.5, "--epochs", 2, "--out", model).stdout
    assert f"programs.model={model}" in printed
    preset, trained = (simulate("random-programs.json", tmp_path / "out", "--platform", "hybrid.json", "--policy",
                                "neuro-fuzzy", settings=settings).jobs for settings in ({}, {"programs.model": model}))
    assert preset != trained
