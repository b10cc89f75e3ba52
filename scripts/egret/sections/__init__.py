"""The report's sections. To add one, put a module here that has:

    ORDER = 60                                               # its place on the page
    def sections(results: Results) -> Iterator[Section]: ... # yields nothing when it has nothing to show
"""

import importlib
import pkgutil

from egret.page import Section
from egret.results import EgretError, Results, one_of


def all_sections(results: Results) -> list[Section]:
    modules = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    modules.sort(key=lambda module: int(module.ORDER))
    shown = [results.names.get(name, name) for name in {*results.names, *results.variants}]
    if len(set(shown)) < len(shown):
        raise EgretError("names: two policies get the same name; give each its own")
    sections = [section for module in modules for section in module.sections(results)]
    for name in results.names:
        one_of("names", name, {*results.known_names, *results.variants})
    return sections
