"""`egret analyze`: its inputs, and the program description against figures worked out by hand."""

import json
import os
import shutil
import subprocess

import pytest

from loops.corpus import has_analyzer
from support import PROGRAM, ROOT, egret, refusal, simulate, write_json

pytestmark = pytest.mark.skipif(not has_analyzer(), reason="the analyzer was not built")

DIAMOND = """
double a[1000], b[1000], c[1000], d[1000];
int main(void) {
  int i;
  for (i = 0; i < 1000; i++) a[i] = i * 0.5;
  for (i = 0; i < 500; i++) b[i] = a[i] * a[i] + 1;
  for (i = 1; i < 1000; i++) c[i] = c[i - 1] + a[i];
  for (i = 0; i < 1000; i++) d[i] = b[i] - c[i];
}
"""
SHIFT = "int a[99];\nint main(void) {\n  for (int i = 0; i < 9; i++) a[i + GAP] = a[i];\n}\n"


@pytest.fixture
def analyze(tmp_path):
    def run(text, *arguments, name="program.c"):
        (tmp_path / name).write_text(text)
        return json.loads(egret("analyze", name, "--json", *arguments, cwd=tmp_path).stdout)
    return run


def by_name(description):
    return {part["name"]: part for part in description["subprograms"]}


def test_outermost_loops_become_subprograms_joined_by_their_data(analyze):
    description = analyze(DIAMOND)
    parts = by_name(description)
    assert {name: part["work"] for name, part in parts.items()} == {
        "main:5": 1000, "main:6": 1000, "main:7": 999, "main:8": 1000}
    assert {name: part.get("after") for name, part in parts.items()} == {
        "main:5": None, "main:6": {"main:5": 500 * 8}, "main:7": {"main:5": 999 * 8},
        "main:8": {"main:6": 500 * 8, "main:7": 999 * 8}}
    assert [part["parallel_share"] for part in parts.values()] == [1, 1, 0, 1]
    assert (parts["main:6"]["max_cores"], parts["main:8"]["memory"]) == (500, 3 * 8000)
    assert (description["tiered_form"]["height"], description["tiered_form"]["width"]) == (3, 2)


def test_the_text_report_gives_loops_tiers_and_characteristics(tmp_path):
    (tmp_path / "diamond.c").write_text(DIAMOND)
    text = egret("analyze", "diamond.c", cwd=tmp_path).stdout
    assert "Loops: 3 of 4 independent" in text
    assert "diamond.c:7: not independent: flow dependence from c[i] (line 7) to c[i - 1] (line 7)" in text
    assert "height 3, width 2, critical path 3e+03 flop" in text
    assert "data_dependencies" in text


def test_a_scalar_carries_a_dependence_through_the_code_between_loops(analyze):
    parts = by_name(analyze("""double a[10], b[10];
int main(void) {
  double sum = 0;
  for (int i = 0; i < 10; i++) sum += a[i];
  double mean = sum / 10;
  for (int i = 0; i < 10; i++) b[i] = mean;
  for (int i = 0; i < 10; i++) a[i] = 0;
}"""))
    assert parts["main:6"]["after"] == {"main:4": 8}
    assert parts["main:7"]["after"] == {"main:4": 0}  # It may not overwrite what the first has yet to read.


def test_work_follows_triangular_bounds_and_serial_parts(analyze):
    (part,) = analyze("""double a[100][100], t;
int main(void) {
  for (int i = 0; i < 100; i++) {
    t = t * 0.5 + 1;
    for (int j = 0; j < i; j++) a[i][j] = a[i][j] * t + 1;
  }
}""")["subprograms"]
    assert part["work"] == 2 * 100 + 2 * 4950
    assert part["parallel_share"] == pytest.approx(9900 / 10100)


def test_unknown_bounds_give_intervals(analyze):
    description = analyze("""void f(double *restrict a, double *restrict b, int n) {
  for (int i = 0; i < n; i++) a[i] *= 2;
  for (int i = 1; i <= 1000; i++) b[i] += b[i - 1];
}""")
    first = description["subprograms"][0]
    assert (first["work"], first["analysis"]["work_range"]) == (1000, [10, 100_000])
    # Half of the loops are independent, with 10 / 1010 to 100000 / 101000 of the work: 0.6 w + 0.4 med(w, 0.5; 0.5).
    assert description["characteristics"]["independent_loops"] == pytest.approx([0.6 / 101 + 0.2, 60 / 101 + 0.2])


@pytest.mark.parametrize("technology, text", [
    ("openmp", '#include <omp.h>\nvoid f(void) {\n_Pragma("omp barrier")\n}'),
    ("openacc", "#include <openacc.h>\nvoid f(void) {\n#  pragma acc wait\n}"),
    ("mpi", "#include <mpi.h>\nvoid f(void) { MPI_Finalize(); }"),
    ("threads", "#include <pthread.h>\nvoid f(pthread_t *t, void *(*g)(void *)) { pthread_create(t, 0, g, 0); }"),
    ("opencl", "int clFinish(void *);\nvoid f(void) { clFinish(0); }"),
    ("cuda", "int cudaDeviceSynchronize(void);\nvoid f(void) { cudaDeviceSynchronize(); }"),
    (None, "#include <time.h>\n/* #pragma omp parallel */\nlong f(void) { return clock(); }"),
])
def test_technologies(analyze, technology, text):
    assert analyze(text)["technologies"] == ([technology] if technology else [])


def test_flags_reach_the_compiler(analyze):
    loops = [analyze(SHIFT, "--", "-D", f"GAP={gap}", "-fopenmp")["loops"][0] for gap in (8, 9)]
    assert [loop["independent"] for loop in loops] == [False, True]


@pytest.mark.parametrize("text", ["\ufeff" + SHIFT, SHIFT.replace("\n", "\r\n"), SHIFT.replace("  ", "\t").rstrip()])
def test_sources_as_editors_save_them(analyze, text):
    assert [(loop["line"], loop["independent"]) for loop in analyze(text, "--", "-DGAP=9")["loops"]] == [(3, True)]


def test_a_database_gives_the_sources_and_they_are_linked(tmp_path):
    (tmp_path / "copy.c").write_text("void copy(int *p, int *q) { for (int i = 0; i < 9; i++) p[i] = q[i]; }")
    (tmp_path / "main.c").write_text("void copy(int *, int *); int a[99]; int main(void) { copy(a, a + GAP); }")
    database = write_json(tmp_path / "compile_commands.json", [
        {"directory": str(tmp_path), "file": name, "command": f"gcc -DGAP=9 -c {name}"}
        for name in ("copy.c", "main.c")])

    def independent(*arguments):
        return json.loads(egret("analyze", "--json", database, *arguments).stdout)["loops"][0]["independent"]

    assert independent()
    assert not independent(tmp_path / "copy.c")
    assert not independent("--", "-UGAP", "-DGAP=1")


def test_an_allocator_without_a_body_gives_separate_arrays(analyze):
    text = """void *NAME(int);
int main(void) { int *p = NAME(40), *q = NAME(40); for (int i = 0; i < 9; i++) p[i] = q[i + 1]; }"""
    assert analyze(text, "--", "-DNAME=pool_alloc")["loops"][0]["independent"]
    assert not analyze(text, "--", "-DNAME=buffer_of")["loops"][0]["independent"]


@pytest.mark.parametrize("flags, message", [([], "broken.c:3:37: error: use of undeclared identifier 'GAP'"),
                                            (["--", "-DGAP=1", "-fbogus"], "unknown argument: '-fbogus'")])
def test_a_source_that_does_not_compile_gets_clangs_message(tmp_path, flags, message):
    (tmp_path / "broken.c").write_text(SHIFT)
    done = egret("analyze", tmp_path / "broken.c", "--json", *flags, status=2)
    assert message in done.stderr and done.stdout == ""


def test_an_analysis_that_passes_its_time_limit_gives_up(tmp_path):
    os.mkfifo(tmp_path / "never.h")  # Nobody writes to it, so the analysis cannot end.
    (tmp_path / "program.c").write_text('#include "never.h"\nint main(void) {}\n')
    result = egret("analyze", "program.c", "--timeout", "0.5", cwd=tmp_path, status=3)
    assert "passed its limit of 0.5 s" in result.stderr and not result.stdout


def test_bad_inputs_are_refused_by_name(tmp_path):
    for name in ("one.c", "two.c"):
        (tmp_path / name).write_text("int main(void) {}")
    write_json(tmp_path / "empty.json", [])
    assert "none.c: cannot open" in refusal("analyze", "none.c", cwd=tmp_path)
    assert "one.c and two.c both define main" in refusal("analyze", "one.c", "two.c", cwd=tmp_path)
    assert "one.c: not listed in empty.json" in refusal("analyze", "empty.json", "one.c", cwd=tmp_path)
    assert "lists no sources" in refusal("analyze", "empty.json", cwd=tmp_path)


def test_without_the_analyzer_it_says_what_to_install(tmp_path):
    done = subprocess.run([shutil.copy(PROGRAM, tmp_path), "analyze", "a.c"], capture_output=True, text=True)
    assert done.returncode == 2 and "install libclang-19-dev" in done.stderr


@pytest.mark.parametrize("source, key, value", [
    ("matrix_chain.c", "work", 2 * 20000 ** 3),
    ("stencil.c", "work", 4 * 15998 ** 2 * 20000),
    ("recurrence.c", "parallel_share", 0),
    ("alignment.c", "max_cores", 8),
    ("monte_carlo.c", "max_cores", 4096),
    ("halo_exchange.c", "communication", 2 * 32768 * 8 * 40000),
    ("particles_mpi.c", "distributed", True),
    ("nbody.cu", "accelerator_share", 1),
    ("convolution_acc.c", "accelerator_share", 1),
    ("lu.c", "memory", 8 * 40000 * 40001),
    ("page_rank.c", "memory", 4 * 500_000_000 * (48 + 3)),
    ("pipeline.cpp", "memory", 2 * 4 * 200_000_000),
])
def test_the_heaviest_subprogram_of_each_example(source, key, value):
    description = json.loads(egret("analyze", ROOT / "workloads/programs" / source, "--json").stdout)
    assert max(description["subprograms"], key=lambda part: part["work"])[key] == pytest.approx(value, rel=1e-3)


def test_a_source_file_is_a_workload(tmp_path):
    source = ROOT / "workloads/programs/stencil.c"
    (tmp_path / "stencil.json").write_text(egret("analyze", source, "--json").stdout)
    direct, described = (simulate(workload, tmp_path / "out", "--platform", "hybrid.json").jobs
                         for workload in (source, tmp_path / "stencil.json"))
    assert direct == described != []
