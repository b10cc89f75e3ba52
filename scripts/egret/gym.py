"""The Gymnasium environment `egret/Queue-v0`, which importing this module registers."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from egret.api import PathLike, program, simulate
from egret.inputs import Document, Files
from egret.results import EgretError, flatten, read_json

if TYPE_CHECKING:
    import pandas as pd

Array = np.ndarray[Any, Any]
REWARDS = ("slowdown", "wait", "turnaround")


def _home() -> Path:
    return Path(program()).resolve().parents[1]


@cache
def _native() -> Any:
    spec = importlib.machinery.PathFinder.find_spec("egret_queue", [str(_home() / "lib/egret")])
    if spec is None or spec.loader is None:
        raise EgretError(f"Egret has no environment for Python {sys.version_info.major}.{sys.version_info.minor}; "
                         "run `pip install .` in its source folder with this Python")
    os.environ.setdefault("EGRET_DATA", str(_home() / "share/egret"))  # The module lies apart from the program.
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _nodes_of_xml(log: str, platform: str, settings: dict[str, Any]) -> dict[str, Any]:
    """As a JSON platform. Only the program reads SimGrid's XML, so it runs one job there."""
    own = {name: settings.pop(name) for name in list(settings) if name.startswith("platform.")}
    with tempfile.TemporaryDirectory(prefix="egret-") as folder:
        simulate(log, folder, platform=platform, set={**settings, **own, "workload.jobs": 1})
        classes = read_json(Path(folder, "cluster.json"))["classes"]
        if "execution" in read_json(Path(folder, "summary.json")):
            raise EgretError(f"{platform}: the environment follows background load only in a JSON platform")
    return {"classes": [{key: value for key, value in nodes.items() if value and not key.startswith("first_")}
                        for nodes in classes]}


class QueueEnv(gymnasium.Env):  # type: ignore[misc]
    """The agent picks the next job among the `window` oldest, and EASY's backfilling goes on around it.

    `decides` may add the questions "size", "resize" and "save".
    """

    def __init__(self, workload: PathLike | pd.DataFrame, *, platform: Document | None = None,
                 set: Mapping[str, Any] | None = None, mapping: Document | None = None, window: int = 32,
                 reward: str = "slowdown", episode_jobs: int | None = None, workload_seed: int = 1,
                 decides: Iterable[str] = (), render_mode: None = None) -> None:
        if render_mode is not None:
            raise EgretError("the environment draws nothing; leave render_mode out")
        if reward not in REWARDS or window < 1 or (episode_jobs is not None and episode_jobs < 1):
            raise EgretError(f"give a reward of {', '.join(REWARDS)}, and a window and episode_jobs of at least 1")
        self._scratch = tempfile.TemporaryDirectory(prefix="egret-")  # Each episode reads the site's files again.
        weakref.finalize(self, self._scratch.cleanup)
        files = Files(Path(self._scratch.name))
        log, settings = files.workload(workload, mapping, set or {})
        decides = [decides] if isinstance(decides, str) else list(decides)
        if "save" in decides:
            settings.setdefault("policy.preempt", "true")
        machine = None if platform is None else str(files.value("platform", platform))
        try:
            if machine and _native().is_xml(machine):
                machine = files.value("platform", _nodes_of_xml(log, machine, settings))
            self._queue = _native().Queue(log, machine, {name: str(value) for name, value in settings.items()},
                                          workload_seed, window, decides)
        except RuntimeError as error:
            raise EgretError(str(error)) from None
        for notice in self._queue.notices():
            warnings.warn(notice, stacklevel=2)
        self.observation_space = gymnasium.spaces.Box(0, 1, (self._queue.observation_size(),), np.float32)
        self.action_space = gymnasium.spaces.Discrete(window)
        self._positions = np.arange(window)
        self._reward = REWARDS.index(reward)
        self._jobs = min(episode_jobs or sys.maxsize, self._queue.jobs())

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Starts on an empty machine, at a random job of the log or at `options["first_job"]`."""
        super().reset(seed=seed)
        last = self._queue.jobs() - self._jobs
        first = (options or {}).get("first_job", int(self.np_random.integers(last + 1)))
        if not 0 <= first <= last:
            raise EgretError(f"first_job: give a number from 0 to {last}")
        self._queue.begin(first, self._jobs)
        return self._observation(), self._info(first_job=first)

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        choices = self._queue.choices()
        is_masked = not 0 <= action < max(choices, 1)
        if choices:
            self._queue.pick(0 if is_masked else int(action))
        info = self._info(was_masked=is_masked)
        is_over = self._queue.choices() == 0
        if is_over:
            info["summary"] = flatten(json.loads(self._queue.summary()))
        return self._observation(), -self._queue.take_costs()[self._reward] / self._jobs, is_over, False, info

    def _info(self, **more: Any) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8), "question": self._queue.question(), **more}

    def _observation(self) -> Array:
        return np.frombuffer(self._queue.observation(), np.float32)

    def action_masks(self) -> Array:
        mask: Array = self._positions < max(self._queue.choices(), 1)
        return mask

    def starts(self) -> dict[str, float]:
        """Of the episode's jobs so far, by job_id and on the log's clock."""
        return dict(self._queue.starts())


gymnasium.register("egret/Queue-v0", entry_point="egret.gym:QueueEnv")  # A class would keep its spec from JSON.
