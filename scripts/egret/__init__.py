"""Egret from Python: run simulations, load results as pandas frames, and write scheduling policies."""

from egret.api import load, run, sweep
from egret.policy import Cluster, Job, Policy
from egret.results import EgretError, Results

__all__ = ["Cluster", "EgretError", "Job", "Policy", "Results", "load", "run", "sweep"]
