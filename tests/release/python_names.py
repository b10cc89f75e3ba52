"""Prints each public name of the package, then its parameters if it takes any. Run it with `egret python`.

After a parameter, `=` says that it has a default. Before it, `*` says that it is not a plain positional one.
`--imported` adds the names that a module takes from another, as it does for one that has moved.
"""

import importlib
import inspect
import pkgutil
import re
import sys

import egret


def show(name, value):
    has_signature = inspect.isfunction(value) or inspect.isclass(value) and not issubclass(value, Exception)
    parameters = inspect.signature(value).parameters.values() if has_signature else []
    print(name, *("*" * (one.kind != one.POSITIONAL_OR_KEYWORD) + one.name + "=" * (one.default is not one.empty)
                  for one in parameters))
    if inspect.isclass(value):
        for member, held in (dict.fromkeys(inspect.get_annotations(value)) | dict(inspect.getmembers(value))).items():
            if not member.startswith("_"):
                show(f"{name}.{member}", held)


for name in egret.__all__:
    show(f"egret.{name}", getattr(egret, name))
for found in pkgutil.walk_packages(egret.__path__, "egret."):
    if found.name == "egret.gym":  # It needs Gymnasium, which this Python may lack.
        continue
    module = importlib.import_module(found.name)
    defined = re.findall(r"^(?:def |class )?(\w+)", inspect.getsource(module), re.MULTILINE)
    for name, value in vars(module).items():
        is_imported = name.isupper() or getattr(value, "__module__", "").startswith("egret.")
        if not name.startswith("_") and (name in defined or is_imported and "--imported" in sys.argv):
            show(f"{found.name}.{name}", value)
