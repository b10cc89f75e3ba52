"""Programs written to the headers of release 0.1.0 build against the installed package, and give the same answers."""

import re
from pathlib import Path

import pytest

from installation import RELEASE, output_of
from support import Result, write_swf

CLIENTS = RELEASE / "clients"
CASES = [(program, f"{suite}.{name}")
         for program, sources in (("models_client", ["models"]), ("simulator_client", ["scheduler", "experiment"]))
         for source in sources
         for suite, name in re.findall(r"^TEST\((\w+), (\w+)\)", (CLIENTS / f"{source}_client.cpp").read_text(), re.M)]
pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def build(prefix, tmp_path_factory):
    """Builds one target, so that a client that breaks leaves the others' tests to run."""
    folder = tmp_path_factory.mktemp("clients")
    output_of("cmake", "-S", CLIENTS, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")

    def built(target):
        output_of("cmake", "--build", folder, "--target", target, "-j", "1")
        return folder / target

    return built


def test_every_released_header_declares_its_names(build):
    assert output_of(build("every_header")) == ""


def test_every_released_target_links_alone(build):
    programs = list(build("every_target").parent.glob("only_*"))
    assert [output_of(program) for program in programs] == [""] * 14


@pytest.mark.parametrize("program, case", CASES)
def test_a_client_of_the_library(program, case, build, released_study):
    assert "[  PASSED  ] 1 test." in output_of(build(program), f"--gtest_filter={case}")


@pytest.mark.parametrize("flags, starts, estimates", [
    (["--policy", "newest", "--set", "newest.pause=5"], [1000, 1155, 1120, 1105], [50, 10, 15, 5]),
    (["--policy", "longest"], [1000, 1130, 1100, 1150], [100, 20, 30, 10])])
def test_a_program_with_policies_of_its_own(flags, starts, estimates, build, released_study):
    jobs = [dict(submit=1000 + number, run=run, cores=4) for number, run in enumerate([100, 20, 30, 10])]
    output_of(build("own_policies"), "run", "--workload", write_swf(Path("own.swf"), jobs), "--out", "out", *flags)
    result = Result(Path("out"))
    assert (list(result.starts.values()), list(result.column("estimate").values())) == (starts, estimates)
