"""Frames and dicts as the files that the program reads."""

from __future__ import annotations

import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from egret.policy import Served
from egret.results import EgretError

if TYPE_CHECKING:
    import pandas as pd

Document = str | os.PathLike[str] | Mapping[str, Any]  # A JSON file, or its contents.

_RANGE_KEYS = {"from", "to", "step"}
_UNITS = {**dict.fromkeys(("submit", "eligible", "start", "end", "wait", "run_time", "limit"), "s"), "memory": "B"}
_FIELDS = (*_UNITS, "id", "cores", "requested_cores", "nodes", "gpus", "resources", "state", "user", "name",
           "partition", "account", "qos", "reservation", "constraints")


def _own_mapping(frame: pd.DataFrame) -> dict[str, Any]:
    """For a frame whose columns have the names of a mapping's fields. Its numbers are seconds and bytes."""
    if frame.columns.has_duplicates:
        raise EgretError("the frame has two columns of one name; keep one")
    if unused := [str(name) for name in frame if name not in _FIELDS]:
        warnings.warn(f"the frame's columns {', '.join(unused)} are not used; rename them, or pass a mapping",
                      stacklevel=4)
    return {"columns": {name: {"column": name, "unit": _UNITS[name]}
                        if name in _UNITS and frame[name].infer_objects().dtype.kind in "iuf" else name
                        for name in frame if name in _FIELDS}}


def as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Served | type):
        raise EgretError("a sweep runs a Python policy from its file: use the policy 'external' and external.program")
    return value.tolist() if hasattr(value, "tolist") else list(value)  # NumPy's values, and ranges.


class Files:
    """Writes into a folder, under names that follow from the contents."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _write(self, name: str, text: str) -> str:
        file = self._folder.absolute() / hashlib.sha256(text.encode()).hexdigest()[:8] / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return str(file)

    def value(self, key: str, value: Any) -> Any:
        """A dict becomes a file, unless it is a range."""
        if isinstance(value, list | tuple):
            return [self.value(key, item) for item in value]
        if not isinstance(value, Mapping) or value.keys() <= _RANGE_KEYS:
            return value
        return self._write(f"{key.rpartition('.')[2]}.json", json.dumps(value, default=as_json))

    def workload(self, workload: Any, mapping: Document | None,
                 settings: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The workload's file, and the settings that are not None, with that of its mapping."""
        mapping = mapping or settings.get("workload.mapping")
        if hasattr(workload, "to_csv"):
            mapping = mapping or _own_mapping(workload)
            # Whole numbers stay whole, though pandas holds them as floats beside a missing value.
            workload = self._write("frame.csv", workload.to_csv(index=False, float_format="%.17g"))
        given = {**settings, "workload.mapping": mapping}
        return (os.fspath(workload) if isinstance(workload, os.PathLike) else self.value("workload", workload),
                {name: self.value(name, value) for name, value in given.items() if value is not None})

    def spec(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        """A sweep's or a tuning's, or one of its cases."""
        workload, settings = self.workload(spec.get("workload"), None, spec.get("set", {}))
        changed = {"workload": workload, "platform": self.value("platform", spec.get("platform")),
                   "cases": [self.spec(case) for case in spec.get("cases", [])],
                   "set": {**spec.get("set", {}), **settings}}
        return {**spec, **{key: value for key, value in changed.items() if value}}
