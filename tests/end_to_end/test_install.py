"""The installed program and the Debian package, used from elsewhere by an ordinary user."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from installation import BUILD, output_of
from support import ROOT, Result, egret, read_csv, write_swf

COMPARISON = shlex.split("egret compare --workload demo.swf --platform heterogeneous.json --placement gradient "
                         "--policies fcfs,easy,conservative,fuzzy,neuro-fuzzy --set workload.jobs=300 --out demo")
pytestmark = pytest.mark.xdist_group("install")


def check_works_alone(prefix):
    """As root, it runs as `nobody`, and the checkout is hidden under an empty mount where the kernel allows that."""
    home = Path(tempfile.mkdtemp(dir=prefix.parent))
    home.chmod(0o777)
    launcher = []
    if os.geteuid() == 0:
        launcher = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0:
            launcher = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT, *launcher]
    options = dict(cwd=home, env={"PATH": f"{prefix}/bin:/usr/bin:/bin:/usr/sbin", "HOME": str(home)})

    output_of(*launcher, *COMPARISON, **options)
    assert [row["jobs.read"] for row in read_csv(home / "demo/summary.csv")] == ["300"] * 5
    assert "neuro-fuzzy" in (home / "demo/report.html").read_text()
    (home / "loop.c").write_text("double a[9];\nint main(void) { for (int i = 0; i < 9; i++) a[i] = i; }\n")
    assert '"independent": true' in output_of(*launcher, "egret", "analyze", "loop.c", "--json", **options)
    assert not [file for file in prefix.rglob("*") if file.is_symlink()]


def test_the_prefix_works_without_the_checkout(prefix):
    check_works_alone(prefix)


@pytest.mark.slow
def test_the_debian_package_names_its_dependencies_and_works(public_folder):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", public_folder / "package")
    [package] = (public_folder / "package").glob("egret_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for needed in ("libsimgrid", "libboost-iostreams", "libclang-cpp19", "python3-matplotlib"):
        assert needed in depends
    output_of("dpkg-deb", "--extract", package, public_folder / "root")
    check_works_alone(public_folder / "root/usr")


@pytest.mark.slow
def test_the_archive_loads_no_library_but_its_own(public_folder, tmp_path):
    output_of(ROOT / "scripts/archive", tmp_path / "egret.tar.gz")
    output_of("tar", "xf", tmp_path / "egret.tar.gz", "-C", public_folder)
    (tmp_path / "egret").symlink_to(public_folder / "egret/bin/egret")
    command = [tmp_path / "egret", *COMPARISON[1:]]
    done = subprocess.run(command, cwd=tmp_path, env={"LD_DEBUG": "files"}, capture_output=True, text=True)
    assert done.returncode == 0 and "no report, since this needs Python" in done.stderr
    loaded = re.findall(r"calling init: (.*)", done.stderr.rpartition("/lib/ld.so\n")[2])
    assert len(loaded) > 10 and all(library.startswith(str(public_folder)) for library in loaded)

    script = "import egret; print(len(egret.run('demo.swf', set={'workload.jobs': 7})))"
    assert output_of(tmp_path / "egret", "python", "-c", script, env={"EGRET_PYTHON": sys.executable}) == "7\n"


@pytest.mark.slow
def test_a_policy_builds_against_the_installed_package(prefix, tmp_path):
    source = shutil.copytree(prefix / "share/egret/examples/custom-policy", tmp_path / "source")
    output_of("cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    program = tmp_path / "build/egret-narrowest"
    log = write_swf(tmp_path / "log.swf", [dict(submit=0, run=100, cores=4), dict(submit=1, run=100, cores=4),
                                           dict(submit=2, run=100, cores=1)], 4)
    output_of(program, "run", "--workload", log, "--policy", "narrowest", "--out", tmp_path / "out")
    assert Result(tmp_path / "out").starts == {"1": 0, "2": 200, "3": 100}
    assert "demo.swf" in output_of(program, "list", "workloads")


@pytest.mark.slow
def test_the_manuals_replay_builds_with_few_headers_and_no_simgrid(prefix, tmp_path):
    assert len(list(prefix.glob("include/**/*.hpp"))) < 100
    shown = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)[1]
    (tmp_path / "steps.cpp").write_text("""
        #include <iostream>
        #include "models/policies/backfill/backfilling.hpp"
        #include "models/replay/replay.hpp"
        int main() {
          const egret::Cluster cluster({{.name = "node", .count = 4}});
          egret::Workload workload;
          workload.jobs.push_back({{.id = workload.job_names.add("1"), .cores = 3, .submit = 5, .limit = 10}, 10});
        """ + shown + "}")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(steps LANGUAGES CXX)
        find_package(egret 0.1 REQUIRED)
        add_executable(steps steps.cpp)
        target_link_libraries(steps egret::models)""")
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    assert output_of(tmp_path / "build/steps") == "5 1\n15 4\n"
    assert "simgrid" not in output_of("ldd", tmp_path / "build/steps")


def test_commands_say_what_to_install_when_an_optional_part_is_missing(prefix, tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(prefix / "bin/egret", tmp_path / "bin")
    output_of(program, "run", "--workload", ROOT / "tests/cases/no-request.swf", "--out", tmp_path / "out")
    for command, package in ((["analyze", ROOT / "workloads/programs/lu.c"], "libclang"),
                             (["plot", tmp_path / "out"], "python3-matplotlib")):
        done = subprocess.run([program, *command], capture_output=True, text=True)
        assert done.returncode == 2 and package in done.stderr, done.stderr


@pytest.mark.parametrize("line, expected", [
    ("egret com", ["compare"]),
    ("egret run --pl", ["--placement", "--platform"]),
    ("egret compare --policies fcfs,neu", ["fcfs,neuro-fuzzy"]),
    ("egret run --set policy.pred", ["policy.predictions=", "policy.predictor="]),
    ("egret run --platform tor", ["torus.json"]),
])
def test_shell_completion(line, expected, prefix, tmp_path):
    script = '''source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _egret "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
    words = [prefix / "bin/egret", *line.split()[1:]]
    completion = prefix / "share/bash-completion/completions/egret"
    assert output_of("bash", "-c", script, completion, *words, cwd=tmp_path).split() == expected


def test_the_man_page_and_the_reference_name_every_command(prefix):
    commands = re.findall(r"^  ([a-z]+)  ", egret("--help").stdout, re.MULTILINE)
    assert "run" in commands
    manual = output_of("man", "--local-file", prefix / "share/man/man1/egret.1")
    reference = (ROOT / "docs/commands.md").read_text()
    for command in commands:
        assert re.search(rf"^ +{command}\b", manual, re.MULTILINE) and f"`egret {command}" in reference, command


@pytest.mark.slow
def test_pip_gives_the_package_and_the_program(tmp_path):
    """With the build that the tests already have, and Debian's libraries in place of downloads."""
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns("build*", ".git", "tests"))
    output_of("/usr/bin/python3", "-m", "venv", "--system-site-packages", tmp_path / "own")
    options = dict(cwd=tmp_path, env={"PATH": f"{tmp_path}/own/bin:/usr/bin:/bin", "HOME": str(tmp_path),
                                      "EGRET_BUILD": str(BUILD)})
    output_of("pip", "install", "--no-index", "--no-build-isolation", source, **options)
    shutil.rmtree(source)
    output_of(*COMPARISON, **options)
    assert "neuro-fuzzy" in (tmp_path / "demo/report.html").read_text()
    script = "import egret; print(len(egret.run('demo.swf', set={'workload.jobs': 7})), egret.api.program())"
    assert output_of("python", "-c", script, **options).startswith(f"7 {tmp_path}/own/")


def test_a_simgrid_that_cannot_work_is_refused_when_configuring(tmp_path):
    (tmp_path / "simgrid.pc").write_text("Name: SimGrid\nDescription: Another one\nVersion: 3.35\n")
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build"], capture_output=True, text=True,
                          env=os.environ | {"PKG_CONFIG_PATH": str(tmp_path)})
    assert done.returncode == 1 and "needs SimGrid 3.32 or 4.x, and found 3.35" in done.stderr
