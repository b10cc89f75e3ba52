"""Logs and platforms as files: each gets the right answer, or one line that says what is wrong."""

import bz2
import gzip
import json
import lzma

import pytest

from support import FAULTS, ROOT, SAMPLES, egret, inspect, refusal, simulate, write_json

DEMO = ROOT / "workloads/demo.swf"
RECORD = "1 0 0 100 2 -1 -1 2 200 -1 1 1 1 1 1 1 -1 -1"
COMPRESSORS = pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress], ids=["gz", "bz2", "xz"])


@COMPRESSORS
def test_archives_of_several_members_are_read_from_files_and_pipes(compress, tmp_path):
    text = DEMO.read_bytes()
    archive = tmp_path / "demo.any"
    archive.write_bytes(compress(text[:100_001]) + compress(text[100_001:]))
    expected = inspect(DEMO)
    assert inspect(archive) == expected
    with archive.open("rb") as pipe:
        assert inspect("-", stdin=pipe) == expected | {"workload": "stdin"}


@COMPRESSORS
def test_a_damaged_archive_is_refused_even_when_bad_lines_are_skipped(compress, tmp_path):
    whole = compress(DEMO.read_bytes())
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    archive = tmp_path / "log.z"
    for damaged in (whole[:8], whole[:len(whole) // 2], whole[:-9], whole[:-1], flipped):
        archive.write_bytes(damaged)
        message = refusal("run", "--workload", archive, "--set", "workload.skip_bad_lines=true",
                          "--out", tmp_path / "o")
        assert "log.z: " in message and "damaged" in message
        assert not (tmp_path / "o").exists()


def test_a_long_archive_is_read_and_refused_like_a_short_one(tmp_path):
    """Past the first block, another thread does the unpacking."""
    whole = gzip.compress(DEMO.read_bytes() * 8, compresslevel=1)
    archive = tmp_path / "long.gz"
    archive.write_bytes(whole)
    assert inspect(archive)["jobs"] == 8 * 4000
    archive.write_bytes(whole[:-1000])
    assert "damaged or cut short" in refusal("inspect", archive)
    archive.write_bytes(gzip.compress(b"1 2 3\n") + whole)
    assert "long.gz:1: " in refusal("inspect", archive)


def test_what_is_no_log_is_refused_by_name(tmp_path):
    (tmp_path / "empty.swf").touch()
    (tmp_path / "cut.swf").write_bytes(DEMO.read_bytes()[:-20])
    for file, words in ((tmp_path / "empty.swf", ": the file is empty"), (tmp_path, ": this is a folder"),
                        (tmp_path / "cut.swf", ":4007: an SWF record has 18 fields"),
                        (SAMPLES / "dragonfly.json", ": this is a platform")):
        assert f"{file}{words}" in refusal("run", "--workload", file, "--out", tmp_path / "o")


def test_batsim_files_run_as_they_are(tmp_path):
    result = simulate(SAMPLES / "batsim_workload.json", tmp_path / "o", "--platform", SAMPLES / "batsim_platform.xml",
                      "--policy", "fcfs")
    assert result.starts == {"two": 0, "1": 20.5, "3": 26.5, "4": 26.5}
    latency = 6e-4
    assert result.column("execution_time") == {"two": 20.5, "1": 6, "3": 2 * 5e8 / 125e6 + latency, "4": 5}


def test_a_schedule_written_as_swf_can_be_replayed(tmp_path):
    first = simulate(SAMPLES / "sample.swf", tmp_path / "a", "--policy", "fcfs", settings={"output.swf": "true"})
    records = [line for line in (first.folder / "schedule.swf").read_text().splitlines() if line[0] != ";"]
    assert records[3] == "5 40 2470 600 16 -1 -1 16 600 512 0 2 -1 2 2 1 -1 -1"
    assert simulate(first.folder / "schedule.swf", tmp_path / "b", "--policy", "fcfs").starts == first.starts


def test_inspect_tells_what_a_run_would_do(tmp_path):
    found = inspect(SAMPLES / "sample.swf", "--set", "platform.nodes=12", "--plot", tmp_path / "log.png")
    assert (found["records"], found["jobs"], found["users"], found["span"]) == (7, 6, 3, 1300)
    assert found["offered_load"] == pytest.approx((4 * 100 + 8 * 2500 + 2 * 30.25 + 12 * 12000) / (12 * 1300))
    assert found["run_time"]["median"] == 100
    assert found["skipped"] == {"no run time": {"count": 1, "first_line": 7}}
    assert found["rejected"] == {"needs more cores than the machine has": {"count": 1, "first_line": 8}}
    assert (tmp_path / "log.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name, size, network", [("homogeneous", "16 nodes, 128 cores", "star"),
                                                 ("heterogeneous", "20 nodes, 100 cores", "fat tree"),
                                                 ("torus", "100 nodes, 100 cores", "10 x 10 torus")])
def test_inspect_describes_the_bundled_platforms(name, size, network):
    lines = egret("inspect", name).stdout.splitlines()
    assert lines[0] == size
    assert lines[-1].startswith(f"Network: {network}")


def test_every_real_log_is_accounted_for(shared, tmp_path):
    manual = (ROOT / "results/README.md").read_text().splitlines()
    for log in sorted((shared / "traces").iterdir()):
        with (gzip.open if log.suffix == ".gz" else open)(log, "rb") as lines:
            records = sum(line.lstrip()[:1].isdigit() for line in lines)
        egret("run", "--workload", log, "--policy", "fcfs", "--set", "output.jobs=false", "--out", tmp_path / log.name)
        jobs = json.loads((tmp_path / log.name / "summary.json").read_text())["jobs"]
        assert jobs["read"] == records == sum(jobs[fate] for fate in ("completed", "killed", "rejected", "skipped"))
        name = log.name.removesuffix(".swf.gz").replace("metacentrum-2013", "alea-metacentrum")
        assert all(f"{records:,}" in row for row in manual if row.startswith("| `") and f"`{name}`" in row)
        if name == "sdsc-sp2-raw-head":
            assert (jobs["skipped"], jobs["killed"]) == (355, 309)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


def run_times(workload, out, *flags):
    return list(simulate(workload, out / "out", *flags).column("execution_time").values())


def test_two_records_on_one_line_are_refused_or_counted(tmp_path):
    assert "joined.swf:1: 36 numbers" in refusal("inspect", FAULTS / "joined.swf")
    result = simulate(FAULTS / "joined.swf", tmp_path / "out", settings={"workload.skip_bad_lines": "true"})
    assert list(result.starts) == ["3"] and result.summary["skips"] == {"bad line": 1}


@pytest.mark.parametrize("line", [RECORD + RECORD, f"{RECORD} DAG-1 1 {RECORD} DAG-1 2", f"{RECORD}.5 {RECORD}",
                                  f"{RECORD} {RECORD}".replace(" ", ","), f"{RECORD} {RECORD}".replace(" ", "\t")])
def test_joined_records_are_refused_in_any_spelling(line, write):
    assert "more than one SWF record" in refusal("inspect", write("log.swf", line))


@pytest.mark.parametrize("line, numbers", [("2 0 0 100 " + RECORD, 22), (RECORD.replace("200", "1 200"), 19)])
def test_a_record_of_another_width_is_pointed_out(line, numbers, write, tmp_path):
    log = write("log.swf", f"{RECORD}\n{line}\n{line}\n")
    said = egret("run", "--workload", log, "--out", tmp_path / "out").stderr
    assert said.count("numbers") == 1 and f"line 2 has {numbers} numbers and line 1 has 18" in said


def test_further_columns_and_comments_are_no_second_record(write, tmp_path):
    log = write("log.swf", f"{RECORD} 7 ; was {RECORD}\n2{RECORD[1:]} 8 # {RECORD}\n3{RECORD[1:]}.0 9 gpu 1\n")
    done = egret("run", "--workload", log, "--out", tmp_path / "out")
    assert "3 completed" in done.stdout and done.stderr == ""


def test_a_size_with_a_space_is_refused():
    assert "maxprocs.swf:1: MaxProcs" in refusal("inspect", FAULTS / "maxprocs.swf")


@pytest.mark.parametrize("header", ["MaxNodes: 1\t024", "MaxProcs: 2.000", "MaxProcs: 16 x 8", "MaxProcs: 1, 024"])
def test_a_size_in_parts_is_refused(header, write):
    assert "expected one whole number" in refusal("inspect", write("log.swf", f"; {header}\n{RECORD}\n"))


@pytest.mark.parametrize("size", ["64 (32 32)", "64 processors", "64.0", "64,,,", "64 ; since 2004", "64, in all"])
def test_a_size_may_have_a_remark(size, write, tmp_path):
    simulate(write("log.swf", f"; MaxProcs: {size}\n{RECORD}\n"), tmp_path / "out")
    assert json.loads((tmp_path / "out/cluster.json").read_text())["cores"] == 64


def test_batsim_5_delays_run(tmp_path):
    assert run_times(FAULTS / "batsim5.json", tmp_path) == [10]


def batsim_task(folder, **profile):
    return write_json(folder / "task.json", {"jobs": [{"id": 1, "subtime": 0, "res": 4, "profile": "p"}],
                                             "profiles": {"p": profile}})


# On four cores of 1 Gflop/s, with links of 1.25 GB/s and 50 us. Each sends to three others: twelve pairs.
@pytest.mark.parametrize("kind", ["ParallelTaskHomogeneousProfile", "ptask_homogeneous"])
@pytest.mark.parametrize("profile, seconds", [
    (dict(cpu=8e9, com=0), 8), (dict(cpu=0, com=5e9, generation_strategy="DefinedAmountsUsedForEachValue"), 12),
    (dict(cpu=8e9, com=0, generation_strategy="DefinedAmountsSpreadUniformly"), 2),
    (dict(cpu=0, com=5e9, generation_strategy="defined_amount_spread_uniformly"), 1)])
def test_batsim_5_parallel_tasks_run(kind, profile, seconds, tmp_path):
    latency = 2 * 50e-6 if profile["com"] else 0
    assert run_times(batsim_task(tmp_path, type=kind, **profile), tmp_path) == [seconds + latency]


def test_an_unknown_generation_strategy_is_refused(tmp_path):
    task = batsim_task(tmp_path, type="ptask_homogeneous", cpu=1, com=1, generation_strategy="other")
    assert "generation_strategy" in refusal("inspect", task)


@pytest.mark.parametrize("platform", ["blank-first-line.xml", "stack-size.xml"])
def test_xml_that_simgrid_loads_runs(platform, tmp_path):
    assert run_times(FAULTS / "batsim5.json", tmp_path, "--platform", FAULTS / platform) == [10]


def test_lines_keep_their_numbers_below_a_late_declaration(write):
    text = "\n<!-- Ours. -->" + (FAULTS / "blank-first-line.xml").read_text()
    assert "128" in egret("inspect", write("good.xml", text)).stdout
    assert "bad.xml:6: state_file" in refusal("inspect", write("bad.xml", text.replace("id=", 'state_file="x" id=')))


def with_setting(name, value):
    text = (FAULTS / "stack-size.xml").read_text()
    return text.replace('"contexts/stack-size" value="16"', f'"{name}" value="{value}"')


@pytest.mark.parametrize("name, value", [
    ("contexts/stack-size", 1), ("contexts/nthreads", 4), ("contexts/guard-size", 0), ("contexts/factory", "thread")])
def test_settings_of_simgrids_own_machinery_change_nothing(name, value, write, tmp_path):
    platform = write("p.xml", with_setting(name, value))
    assert run_times(FAULTS / "ten-gflop-program.json", tmp_path, "--platform", platform, "--policy",
                     "neuro-fuzzy") == [10]


def test_a_setting_that_would_change_the_simulation_is_named(write):
    said = refusal("inspect", write("p.xml", with_setting("network/latency-factor", 13)))
    assert "p.xml:4" in said and "'network/latency-factor'" in said


@pytest.mark.parametrize("flags", [["--workload", FAULTS / "fork.json"],
                                   ["--workload", ROOT / "tests/cases/no-request.swf", "--placement", "gradient"]])
def test_wifi_is_refused_where_messages_would_cross_it(flags, tmp_path):
    assert "link 'l' is WIFI" in refusal("run", *flags, "--platform", FAULTS / "wifi.xml", "--out", tmp_path / "out")


def test_wifi_is_no_obstacle_to_a_replay(write, tmp_path):
    assert run_times(write("log.swf", RECORD), tmp_path, "--platform", FAULTS / "wifi.xml") == [100]


# The program needs 10 s of a whole core.
@pytest.mark.parametrize("profile, seconds", [
    ((FAULTS / "quarter.profile").read_text(), 40), ("4 0.5\n", 4 + 6 / 0.5), ("0 1e-9\n5 1\n", 5 + 10),
    ("0 1\n2 0.25\nPERIODICITY 6\n", 3 * 6 + 1), ("0 1\n2 0.25\nLOOPAFTER 4\n", 3 * 6 + 1),
    ("0 1\n11 0\n", 10)])
def test_a_speed_file_slows_programs_on_both_kinds_of_platform(profile, seconds, write, tmp_path):
    write("quarter.profile", profile)
    for name in ("speed-file.xml", "speed-file.json"):
        platform = write(name, (FAULTS / name).read_text())
        assert run_times(FAULTS / "ten-gflop-program.json", tmp_path, "--platform", platform) == [seconds], name


@pytest.mark.parametrize("profile", ["0 0\n", "0 0\n5 1\n", "4 0\n9 1\n", "0 1\n2 0\nPERIODICITY 3\n"])
def test_an_xml_host_is_refused_where_it_would_compute_at_a_share_of_0(profile, write, tmp_path):
    write("quarter.profile", profile)
    platform = write("p.xml", (FAULTS / "speed-file.xml").read_text())
    said = refusal("run", "--workload", FAULTS / "ten-gflop-program.json", "--platform", platform,
                   "--out", tmp_path / "o")
    assert "host 'a' would compute while 'quarter.profile' gives it a share of 0" in said


def test_a_full_load_holds_a_program_up(tmp_path):
    platform = write_json(tmp_path / "p.json", {"classes": [
        {"count": 1, "background_load": {"steps": [[4, 1], [9, 0]]}}]})
    assert run_times(FAULTS / "ten-gflop-program.json", tmp_path, "--platform", platform) == [10 + 5]


def test_a_background_load_slows_every_node_of_its_class_and_no_other(tmp_path):
    platform = write_json(tmp_path / "p.json", {"classes": [{"count": 2, "background_load": 0.5}, {"count": 1}]})
    programs = write_json(tmp_path / "programs.json", {"programs": [
        {"description": str(FAULTS / "ten-gflop-program.json"), "name": name} for name in "abc"]})
    assert sorted(run_times(programs, tmp_path, "--platform", platform)) == [10, 20, 20]


def test_a_job_of_almost_no_length_has_a_finite_stretch(tmp_path):
    """It waits from 10 to 25 s. Like a job of zero length, it gets its turnaround in seconds."""
    assert simulate(FAULTS / "infinite-stretch.json", tmp_path / "out").column("stretch")["1"] == 15
