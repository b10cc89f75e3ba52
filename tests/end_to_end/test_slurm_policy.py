"""The policy slurm: its fit to a real Slurm, and cases worked by hand."""

import statistics

import pandas as pd
import pytest

from egret.page import cell_text
from sites import RECORDINGS, run_site, site_settings, starts, write_jobs
from support import ROOT, egret, read_csv, refusal, simulate, write_json

# Passes come at once, so that starts do not depend on the seed.
PROMPT = "SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_resolution=1"
TWO_NODES = "NodeName=n[1-2] CPUs=4 RealMemory=8000 Gres=gpu:2\n"
PLAIN = f"{PROMPT}\n{TWO_NODES}PartitionName=main Nodes=ALL Default=YES\n"
TIERS = (f"{PROMPT}\n{TWO_NODES}PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
         "PartitionName=main Nodes=ALL Default=YES\nPartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF\n")
ENFORCED = PLAIN + "AccountingStorageEnforce=limits"
WIDE = {"NCPUS": 8, "NNodes": 2}


def fit(folder, log, out, policy="slurm"):
    """The correlation and the ratio of the waits, as means over five seeds."""
    fits = [simulate(folder / log, out, "--platform", folder / "slurm.conf", "--policy", policy, "--seed", seed,
                     settings={**site_settings(folder), "workload.preempted": "merge"}).summary["recorded"]
            for seed in range(1, 6 if policy == "slurm" else 2)]
    return tuple(statistics.fmean(one[name] for one in fits) for name in ("correlation", "wait_ratio"))


def test_the_fit_to_the_recordings_is_the_one_that_the_manual_states(tmp_path):
    page = (ROOT / "tests/README.md").read_text()
    fits = {}
    for folder in sorted(RECORDINGS.iterdir()):
        fits[folder.name] = fit(folder, "jobs.sacct.gz", tmp_path / "out")
        figures = (*fits[folder.name], *fit(folder, "jobs.sacct.gz", tmp_path / "out", "easy"))
        assert "| `{}` | {:.2f}, {:.2f} | {:.2f}, {:.2f} |".format(folder.name, *figures) in page
    assert all(0.7 <= ratio <= 1.4 for _, ratio in fits.values())
    correlations, ratios = zip(*(one for name, one in fits.items() if name != "preempt-qos"))
    assert len(ratios) == 11 and statistics.fmean(correlations) >= 0.82
    assert 0.9 <= statistics.geometric_mean(ratios) <= 1.1


def recorded_waits(file):
    """From the first eligibility to the last start, by a name that holds across recordings."""
    rows = pd.read_csv(file, sep="|", dtype={"JobID": str}).query("NodeList != 'None assigned'")
    jobs = rows.astype({"Eligible": int, "Start": int}).groupby(rows.JobName + "_" + rows.JobID.str.partition("_")[2])
    return jobs.Start.max() - jobs.Eligible.min()


@pytest.mark.parametrize("name", sorted(folder.name for folder in RECORDINGS.iterdir()))
def test_slurms_fit_to_itself_is_the_one_that_the_manual_states(name):
    first, again = recorded_waits(RECORDINGS / name / "jobs.sacct.gz").align(
        recorded_waits(RECORDINGS / name / "again.sacct.gz"), join="inner")
    row = next(line for line in (ROOT / "tests/README.md").read_text().splitlines() if line.startswith(f"| `{name}` |"))
    assert row.endswith(f"| {first.corr(again):.2f}, {again.mean() / first.mean():.2f} |")


def test_the_fit_to_another_sites_cluster(shared, tmp_path):
    correlation, ratio = fit(shared / "sites/ub-micro", "jobs.sacct", tmp_path / "out")
    assert correlation >= 0.72 and 0.85 <= ratio <= 1.15


def test_nothing_of_the_record_reaches_the_decisions(tmp_path):
    folder = RECORDINGS / "fairshare"
    log = pd.read_csv(folder / "jobs.sacct.gz", sep="|", dtype=str)
    log.drop(columns=["Start", "End", "NodeList", "Priority", "Flags"]).to_csv(tmp_path / "bare", sep="|", index=False)
    whole, bare = (simulate(file, tmp_path / "out", "--platform", folder / "slurm.conf", "--policy=slurm",
                            settings=site_settings(folder)) for file in (folder / "jobs.sacct.gz", tmp_path / "bare"))
    assert whole.starts == bare.starts


BLOCKED = [{}, {"Submit": 1, **WIDE}, {"Submit": 2, "ElapsedRaw": 60, "TimelimitRaw": 5}]


@pytest.mark.parametrize("settings, third", [
    ({}, 2), ({"slurm_SchedulerType": "sched/builtin"}, 1200), ({"slurm_bf_interval": -1}, 1200),
    ({"slurm_bf_max_job_test": 1}, 1200), ({"slurm_bf_max_job_user": 1}, 1200), ({"slurm_bf_max_job_part": 1}, 1200),
    ({"slurm_bf_max_job_user_part": 1}, 1200), ({"slurm_bf_max_job_assoc": 1}, 1200),
    ({"slurm_bf_max_job_user": 2}, 2)])
def test_backfill_passes_a_blocked_job_if_it_gets_that_far(settings, third, tmp_path):
    assert starts(run_site(tmp_path, PLAIN, BLOCKED, **settings)) == [0, 600, third]


@pytest.mark.parametrize("settings, expected", [
    ({}, [0, 600, 1200]), ({"slurm_bf_window": 5}, [0, 1202, 2]), ({"slurm_bf_min_age_reserve": 100}, [0, 1202, 2])])
def test_a_long_job_waits_for_a_reservation_if_one_is_made(settings, expected, tmp_path):
    jobs = [{}, {"Submit": 1, **WIDE}, {"Submit": 2, "ElapsedRaw": 1200, "TimelimitRaw": 20}]
    assert starts(run_site(tmp_path, PLAIN, jobs, **settings)) == expected


def test_backfill_reserves_whole_nodes_where_easy_counts_cores(tmp_path):
    jobs = [{"NCPUS": 3}, {"NCPUS": 3}, {"Submit": 1, "NNodes": 2},
            {"Submit": 2, "NCPUS": 1, "TimelimitRaw": 30}]
    assert starts(run_site(tmp_path, PLAIN, jobs)) == [0, 0, 600, 600]
    assert starts(run_site(tmp_path, PLAIN, jobs, "easy")) == [0, 0, 600, 2]


def test_backfill_runs_on_a_timer_whose_phase_the_seed_sets(tmp_path):
    (tmp_path / "slurm.conf").write_text(TWO_NODES)
    log = write_jobs(tmp_path / "log", BLOCKED)
    thirds = {simulate(log, tmp_path / "out", "--platform", tmp_path / "slurm.conf", "--policy=slurm", "--seed",
                       seed).starts["3"] for seed in range(1, 9)}
    assert len(thirds) > 3 and all(2 <= start < 32 for start in thirds)


def test_a_submission_waits_for_the_batch_delay(tmp_path):
    result = run_site(tmp_path, PLAIN, [{}, {"Submit": 1}], slurm_batch_sched_delay=3, slurm_bf_interval=-1,
                      slurm_sched_interval=1_000_000)
    assert starts(result) == [0, 3]


def test_a_pass_after_an_event_stops_at_its_depth(tmp_path):
    result = run_site(tmp_path, PLAIN, [{"NCPUS": 1}] * 3, slurm_default_queue_depth=2, slurm_bf_interval=-1,
                      slurm_sched_interval=1_000_000)
    assert starts(result) == [0, 0, 600]


def test_a_blocked_job_closes_its_partitions_nodes_and_no_others(tmp_path):
    conf = (f"{PROMPT}\nSchedulerType=sched/builtin\nNodeName=n[1-3] CPUs=4 RealMemory=8000\n"
            "PartitionName=top Nodes=n[1-2] PriorityTier=2\nPartitionName=rest Nodes=n[2-3]\n")
    jobs = [{"Partition": "top"}, {"Partition": "rest", "Submit": 1}, {"Partition": "rest", "Submit": 1},
            {"Partition": "top", "Submit": 1, **WIDE}]
    assert starts(run_site(tmp_path, conf, jobs)) == [0, 1, 601, 600]


def test_a_held_job_keeps_its_place_from_its_submission(tmp_path):
    jobs = [{**WIDE, "Eligible": 0}, {"Submit": 1, "Eligible": 9, **WIDE}, {"Submit": 2, "Eligible": 2, **WIDE}]
    assert starts(run_site(tmp_path, PLAIN, jobs)) == [0, 600, 1200]


def test_usage_and_billing_decide_who_goes_next(tmp_path):
    """By 600 s ada has used 1 core and 2 GPUs, and bob 3 cores."""
    conf = (f"{PROMPT}\nPriorityType=priority/multifactor\nPriorityWeightFairshare=1000\nPriorityCalcPeriod=1\n"
            "NodeName=n CPUs=4 RealMemory=8000 Gres=gpu:2\nPartitionName=main Nodes=n Default=YES")
    jobs = [{"NCPUS": 1, "AllocTRES": "gres/gpu=2"}, {"User": "bob", "NCPUS": 3}, {"User": "bob", "Submit": 1},
            {"Submit": 2}]
    assert starts(run_site(tmp_path, conf, jobs)) == [0, 0, 1200, 600]
    billed = conf + " TRESBillingWeights=CPU=1,GRES/gpu=1.25"
    assert starts(run_site(tmp_path, billed, jobs)) == [0, 0, 600, 1200]
    assert starts(run_site(tmp_path, billed, jobs, slurm_PriorityFlags="MAX_TRES")) == [0, 0, 1200, 600]


@pytest.mark.parametrize("user, factor", [("u1", 2222), ("u3", 7778), ("u5", 5556), ("u6", 8889)])
def test_fair_share_starts_from_sshare(user, factor, tmp_path):
    folder = RECORDINGS / "fairshare"
    simulate(write_jobs(tmp_path / "log", [{"User": user}]), tmp_path / "out", "--platform", folder / "slurm.conf",
             "--policy=slurm", settings={**site_settings(folder), "site.usage": folder / "sshare.txt"})
    assert f"fair share {factor}" in " ".join(egret("explain", tmp_path / "out", 1).stdout.split())


SMALL = {"NCPUS": 1, "Account": "lab", "QOS": "q", "AllocTRES": "gres/gpu=1,mem=1000M"}
DUMP = ("Cluster - 'c'\nParent - 'root'\nAccount - 'lab'{}\nAccount - 'far'\n"
        "Parent - 'lab'\nUser - 'ada'{}\nUser - 'bob'\n")
EVERYONE, EACH_USER = [0, 600, 1200, 0], [0, 600, 0, 0]
RESOURCES = {"cpu=1": "Cpu", "mem=1000M": "Mem", "gres/gpu=1": "GRES"}


def qos_limit(column, value):
    return {"associations": DUMP.format("", ""), "qos": f"Name|{column}\nq|{value}\nfree|\n"}


def association_limit(of_account="", of_user=""):
    return {"associations": DUMP.format(of_account, of_user), "qos": "Name\nq\nfree\n"}


@pytest.mark.parametrize("files, expected, reason", [
    (qos_limit("GrpJobs", 1), EVERYONE, "QOSGrpJobsLimit"), (qos_limit("MaxJobsPA", 1), EVERYONE, "MaxJobsPerAccount"),
    (qos_limit("MaxJobsPU", 1), EACH_USER, "QOSMaxJobsPerUserLimit"),
    *((qos_limit("GrpTRES", limit), EVERYONE, f"QOSGrp{name}") for limit, name in RESOURCES.items()),
    *((qos_limit("MaxTRESPA", limit), EVERYONE, f"Max{name}") for limit, name in RESOURCES.items()),
    *((qos_limit("MaxTRESPU", limit), EACH_USER, f"QOSMax{name}") for limit, name in RESOURCES.items()),
    (association_limit(":GrpJobs=1"), EVERYONE, "AssocGrpJobsLimit"),
    (association_limit(":MaxJobs=1"), EACH_USER, "AssocMaxJobsLimit"),
    (association_limit(of_user=":GrpTRES=cpu=1"), EACH_USER, "AssocGrpCpuLimit"),
    *((association_limit(f":GrpTRES={limit}"), EVERYONE, f"AssocGrp{name}") for limit, name in RESOURCES.items())])
def test_a_limit_holds_its_jobs_and_lets_others_pass(files, expected, reason, tmp_path):
    files = {**files, "associations": files["associations"] + "Parent - 'far'\nUser - 'eve'\n"}
    jobs = [SMALL, SMALL, {**SMALL, "User": "bob"}, {**SMALL, "User": "eve", "Account": "far", "QOS": "free"}]
    assert starts(run_site(tmp_path, ENFORCED, jobs, "easy", files)) == expected
    assert starts(run_site(tmp_path, ENFORCED, jobs, files=files, slurm_SchedulerType="sched/builtin")) == expected
    assert reason in egret("explain", tmp_path / "out", 2).stdout
    assert starts(run_site(tmp_path, PLAIN, jobs, files=files)) == [0, 0, 0, 0]


def test_a_partition_names_its_qos_in_any_case(tmp_path):
    conf = ENFORCED.replace("Default=YES", "Default=YES QOS=Q")
    assert starts(run_site(tmp_path, conf, [{**SMALL, "QOS": "free"}] * 2, "easy", qos_limit("GrpJobs", 1))) == [0, 600]


@pytest.mark.parametrize("files, expected, reason", [
    (qos_limit("GrpTRES", "node=1"), [0, 0, 600, 1200], "QOSGrpNode"),
    (qos_limit("MaxTRESPA", "node=1"), [0, 0, 600, 1200], "MaxNode"),
    (qos_limit("MaxTRESPU", "node=1"), [0, 0, 600, 0], "QOSMaxNode"),
    (association_limit(":GrpTRES=node=1"), [0, 0, 600, 1200], "AssocGrpNode")])
def test_a_limit_on_nodes_counts_a_shared_one_once(files, expected, reason, tmp_path):
    jobs = [{"NCPUS": cores, "NNodes": 1, "Account": "lab", "QOS": "q", "User": user}
            for cores, user in [(2, "ada"), (2, "ada"), (3, "ada"), (3, "bob")]]
    assert starts(run_site(tmp_path, ENFORCED, jobs, "easy", files)) == expected
    assert starts(run_site(tmp_path, ENFORCED, jobs, files=files, slurm_SchedulerType="sched/builtin")) == expected
    assert reason in egret("explain", tmp_path / "out", 3).stdout


@pytest.mark.parametrize("files", [
    qos_limit("MaxWall", "00:09:00"), qos_limit("MaxTRES", "cpu=3"), qos_limit("MaxTRES", "gres/gpu=1"),
    qos_limit("MaxTRES", "mem=1500M"), qos_limit("MaxTRES", "node=1"), association_limit(":MaxWallDurationPerJob=9"),
    association_limit(of_user=":MaxTRESPerJob=cpu=3")])
def test_a_limit_on_one_job_refuses_it(files, tmp_path):
    jobs = [{**SMALL, "NCPUS": 4, "NNodes": 2, "AllocTRES": "gres/gpu=2,mem=2000M"}, {**SMALL, "TimelimitRaw": 9}]
    assert run_site(tmp_path, ENFORCED, jobs, files=files).starts == {"2": 0}


def test_a_limit_of_the_qos_overrides_the_associations(tmp_path):
    files = {**association_limit(":MaxJobs=1"), "qos": "Name|MaxJobsPU\nq|2\n"}
    assert starts(run_site(tmp_path, ENFORCED, [SMALL] * 3, files=files)) == [0, 0, 600]


def test_explain_gives_slurms_reasons(tmp_path):
    run_site(tmp_path, PLAIN, [WIDE] * 3)
    words = " ".join(egret("explain", tmp_path / "out", 3).stdout.split())
    assert "Priority 600 Resources 600" in words and "started by: the main scheduler" in words


URGENT = [{}, {"Submit": 5}, {"Submit": 100, "Partition": "urgent", "ElapsedRaw": 50}]


@pytest.mark.parametrize("conf, expected, failed", [
    (TIERS, [221, 5, 101], 0), (TIERS + "PreemptParameters=youngest_first", [0, 221, 101], 0),
    (TIERS.replace("Default=YES", "Default=YES GraceTime=30"), [251, 5, 131], 0),
    (TIERS + "PreemptExemptTime=2", [241, 5, 121], 0), (TIERS.replace("=REQUEUE", "=CANCEL"), [0, 5, 101], 1),
    (TIERS + "JobRequeue=0", [0, 5, 101], 1), (TIERS.replace("=REQUEUE", "=OFF"), [0, 5, 600], 0)])
def test_a_higher_tier_preempts_one_job_which_may_start_again_121_s_later(conf, expected, failed, tmp_path):
    result = run_site(tmp_path, conf, URGENT)
    assert (starts(result), result.summary["jobs"]["killed"]) == (expected, failed)


def test_a_qos_preempts_only_those_that_it_lists(tmp_path):
    conf = PLAIN + "PreemptType=preempt/qos\nPreemptMode=REQUEUE"
    jobs = [{"QOS": "normal"}, {"QOS": "low"}, {"QOS": "normal", "Submit": 9}, {"QOS": "top", "Submit": 100}]
    result = run_site(tmp_path, conf, jobs, files={"qos": "Name|Preempt\nnormal|\nlow|\ntop|low\n"})
    assert result.starts["4"] == 101
    assert [row["job_id"] for row in read_csv(tmp_path / "out/attempts.csv")] == ["2"]
    (tmp_path / "qos").write_text("Name|Preempt\nlow|top\ntop|low\n")
    assert "circle" in refusal("run", "--workload", tmp_path / "jobs.sacct", "--platform", tmp_path / "slurm.conf",
                               "--policy=slurm", f"--set=site.qos={tmp_path}/qos", "--out", tmp_path / "other")


def test_the_logs_own_preempted_attempts_are_not_replayed_too(tmp_path):
    jobs = [{"JobID": 1, "Start": 0, "ElapsedRaw": 100, "State": "PREEMPTED"},
            {"JobID": 1, "Submit": 100, "Start": 300, "ElapsedRaw": 50, "State": "PREEMPTED"},
            {"JobID": 1, "Submit": 350, "Start": 500, "State": "COMPLETED"}]
    merged = run_site(tmp_path, TIERS, jobs)
    assert [(job["job_id"], job["starting_time"], job["execution_time"], job["recorded_start"])
            for job in merged.jobs] == [("1", "0", "600", "500")]
    assert merged.summary["recorded"]["mean_wait"] == 500
    assert len(run_site(tmp_path, TIERS, jobs, "easy").jobs) == 1  # The site decides it, and not the policy.
    assert len(run_site(tmp_path, PLAIN, jobs).jobs) == 3


def test_a_comparison_gives_all_policies_the_same_jobs_and_slurm_its_range(tmp_path):
    folder = RECORDINGS / "preempt"
    flags = ("--workload", folder / "jobs.sacct.gz", "--platform", folder / "slurm.conf")
    printed = egret("compare", *flags, "--policies=recorded,slurm,neuro-fuzzy", "--out", tmp_path / "all").stdout
    rows = read_csv(tmp_path / "all/summary.csv")
    assert {row["jobs.skipped"] for row in rows} == {"47"}
    waits = [simulate(flags[1], tmp_path / "one", *flags[2:], "--policy=slurm", "--seed", seed).summary["mean_wait"]
             for seed in range(1, 6)]
    assert [float(rows[1][f"seeds.mean_wait.{edge}"]) for edge in ("low", "high")] == [min(waits), max(waits)]
    assert "slurm over 5 seeds" in printed
    assert f"{cell_text(min(waits))} to {cell_text(max(waits))}" in (tmp_path / "all/report.html").read_text()


def test_a_setting_is_swept_and_the_report_gives_the_range(tmp_path):
    folder = RECORDINGS / "backfill"
    spec = {"workload": str(folder / "jobs.sacct.gz"), "platform": str(folder / "slurm.conf"), "policy": "slurm",
            "seed": [1, 2, 3], "set": {"slurm.bf_max_job_test": [1, 500]}}
    egret("sweep", write_json(tmp_path / "spec.json", spec), "--out", tmp_path / "out")
    egret("plot", tmp_path / "out")
    shallow, deep = ([float(row["mean_wait"]) for row in read_csv(tmp_path / "out/summary.csv")
                      if row["slurm.bf_max_job_test"] == depth] for depth in ("1", "500"))
    assert min(shallow) > max(deep)
    assert f"{cell_text(min(deep))} to {cell_text(max(deep))}" in (tmp_path / "out/report.html").read_text()
