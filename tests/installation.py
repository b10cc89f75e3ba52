"""What the tests of the installed package share."""

import subprocess

from support import PROGRAM, ROOT

BUILD = PROGRAM.parents[1]
RELEASE = ROOT / "tests/release"


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
