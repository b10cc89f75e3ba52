"""The report's sections. To add one, put a module here that has:

    ORDER = 60                                               # its place on the page
    def sections(results: Results) -> Iterator[Section]: ... # yields nothing when it has nothing to show
"""

import importlib
import pkgutil

from egret.page import Section
from egret.results import Results


def all_sections(results: Results) -> list[Section]:
    modules = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    modules.sort(key=lambda module: int(module.ORDER))
    return [section for module in modules for section in module.sections(results)]
