"""The Python side of `egret plot`."""

import argparse
import sys
from pathlib import Path

from egret.report import write_report
from egret.results import EgretError, Results
from egret.sections import all_sections


def main() -> int:
    parser = argparse.ArgumentParser(prog="egret plot")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    try:
        results = Results(options.folder)
        write_report(results, all_sections(results), options.folder / "report.html")
    except EgretError as error:
        print(f"egret: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
