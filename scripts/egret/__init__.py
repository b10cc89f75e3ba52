"""Egret from Python: run simulations, load results as pandas frames, and write scheduling policies."""

import importlib
from types import ModuleType

from egret.api import compare, load, run, sweep, tune
from egret.notebook import Results
from egret.policy import Agent, Cluster, Job, Policy
from egret.predictor import Predictor, Request
from egret.results import EgretError

__version__ = "0.2.0"
__all__ = ["Agent", "Cluster", "EgretError", "Job", "Policy", "Predictor", "Request", "Results", "compare", "load",
           "run", "sweep", "tune"]


def __getattr__(name: str) -> ModuleType:
    """`egret.study` and `egret.gym` load on first use, since their libraries are slow to."""
    if name in ("study", "gym"):
        return importlib.import_module(f"egret.{name}")
    raise AttributeError(f"module 'egret' has no attribute {name!r}")
