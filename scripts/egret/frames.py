"""A pandas frame as a workload."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from egret.results import EgretError

if TYPE_CHECKING:
    import pandas as pd

_UNITS = {**dict.fromkeys(("submit", "eligible", "start", "end", "wait", "run_time", "limit"), "s"), "memory": "B"}
_FIELDS = (*_UNITS, "id", "cores", "requested_cores", "nodes", "gpus", "resources", "state", "user", "name",
           "partition", "account", "qos", "reservation", "constraints")


def own_mapping(frame: pd.DataFrame) -> dict[str, Any]:
    """For a frame whose columns have the names of a mapping's fields. Its numbers are seconds and bytes."""
    if frame.columns.has_duplicates:
        raise EgretError("the frame has two columns of one name; keep one")
    if unused := [str(name) for name in frame if name not in _FIELDS]:
        warnings.warn(f"the frame's columns {', '.join(unused)} are not used; rename them, or pass a mapping",
                      stacklevel=4)
    return {"columns": {name: {"column": name, "unit": _UNITS[name]}
                        if name in _UNITS and frame[name].infer_objects().dtype.kind in "iuf" else name
                        for name in frame if name in _FIELDS}}


def csv_text(frame: pd.DataFrame) -> str:
    """Whole numbers stay whole, though pandas holds them as floats beside a missing value."""
    return str(frame.to_csv(index=False, float_format="%.17g"))
