"""For `pip install .`: builds the program with CMake, and puts it into the package as egret/home."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent


class BuildProgram(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        build = os.environ.get("EGRET_BUILD", self.build_temp)  # That names a finished one, for this Python's version.
        if build == self.build_temp:
            pybind11 = importlib.util.find_spec("pybind11")
            places = ";".join(pybind11.submodule_search_locations or []) if pybind11 else ""
            subprocess.run(["cmake", "-S", ROOT, "-B", build, "-DCMAKE_UNITY_BUILD=ON", f"-DCMAKE_PREFIX_PATH={places}",
                            f"-DEGRET_PYTHON_EXECUTABLE={sys.executable}"], check=True)
            subprocess.run(["cmake", "--build", build, "-j", str(len(os.sched_getaffinity(0)))], check=True)
        subprocess.run(["cmake", "--install", build, "--component", "program", "--strip",
                        "--prefix", Path(self.build_lib, "egret/home")], check=True)


setup(version=re.findall(r"project\(egret VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
      package_dir={"": "scripts"}, packages=["egret", "egret.sections"],
      package_data={"egret": ["templates/*", "metrics.json"]},
      ext_modules=[Extension("egret.home", [])], cmdclass={"build_ext": BuildProgram},
      options={"build": {"build_base": "build/pip"}})
