"""The package as a whole."""

import ast
import graphlib

import egret as package
from support import ROOT, egret


def test_it_has_the_programs_version():
    assert egret("--version").stdout.split() == ["egret", package.__version__]
    assert f"## {package.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_no_modules_import_each_other_in_a_circle():
    files = {".".join(file.relative_to(ROOT / "scripts").with_suffix("").parts).removesuffix(".__init__"): file
             for file in (ROOT / "scripts/egret").rglob("*.py")}
    imports = {name: {f"{node.module}.{one.name}" if f"{node.module}.{one.name}" in files else node.module
                      for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)
                      for one in node.names} for name, file in files.items()}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # It raises at a circle.
    assert order.index("egret.results") < order.index("egret.notebook")
