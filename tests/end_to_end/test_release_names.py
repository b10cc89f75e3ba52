"""The commands, flags, parameters and bundled names of release 0.1.0 are all still there."""

import re
import shlex

import pytest

from installation import RELEASE
from support import egret, refusal


def rows(text):
    return [line.split() for line in text.splitlines()]


def released(file):
    return rows((RELEASE / "written" / file).read_text())


@pytest.mark.parametrize("words", released("flags.txt"), ids=lambda words: words[0])
def test_a_command_has_its_flags(words):
    command, *flags = words
    offered = ",".join(re.findall(r"^  (-\S+)", egret(command, "--help").stdout, re.MULTILINE))
    assert set(flags) <= set(offered.split(","))


@pytest.mark.slow
def test_the_command_lines_run(released_study):
    for line in (RELEASE / "command-lines.txt").read_text().splitlines()[1:]:
        command, said = line.split(" =>")
        assert said.strip() in egret(*shlex.split(command)[1:]).stdout, command


def test_every_listed_name_is_still_listed():
    listed = {topic: re.split(r"[\s/]+", egret("list", topic).stdout) for topic, _ in released("listed.txt")}
    assert [name for topic, name in released("listed.txt") if name not in listed[topic]] == []


def test_every_parameter_takes_the_values_that_it_took(released_study):
    table = (RELEASE / "written/parameters.md").read_text()
    parameters = re.findall(r"^\| `(\S+)` \| \S+ \| (.+?)(?:, in \S+)? \|", table, re.MULTILINE)
    assert len(parameters) == len(table.splitlines()) - 2
    flags = []
    for name, values in parameters:
        ends = re.search(r"number from (\S+) to (\S+)", values)
        words = {"true or false": ["true", "false"], "a file": ["log.swf"]}.get(values, values.split(", "))
        flags += [f"--set={name}={value}" for value in (ends.groups() if ends else words)]
    # Settings are checked before the policy is, and no run could use all of these.
    assert "unknown policy" in refusal("run", "--workload", "log.swf", "--policy", "absent", "--out", "out", *flags)
    assert "unknown parameter" in refusal("run", "--workload", "log.swf", "--policy", "absent", "--out", "out",
                                          *flags, "--set=absent=1")
