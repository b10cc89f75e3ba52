"""Packs the schedules of some runs for templates/explorer.js."""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from egret.allocations import core_ranges
from egret.results import Run

MOST_BYTES = 12_500_000  # Of all runs together. It keeps a report under 15 MB.
_MOST_RANGE_TEXT = 100_000_000  # Characters of allocations. More would never fit, so they are not even read.


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def pack_numbers(values: Any) -> str:
    """32-bit floats: all their first bytes, then all their second ones, and so on, since that compresses best."""
    return _packed(np.ascontiguousarray(values, "<f4").view(np.uint8).reshape(-1, 4).T.tobytes())


def _columns(rows: pd.DataFrame) -> dict[str, str]:
    ranges = core_ranges(rows.allocated_resources)
    users, user_names = rows.user.factorize()
    states, state_names = rows.final_state.factorize()
    delay = rows.starting_time - rows.submission_time  # The wait, and the attempts whose work was kept.
    numbers = {  # Slowdowns are in hundredths, since whole numbers compress well.
        "gap": np.diff(rows.submission_time, prepend=rows.submission_time.iloc[0]), "delay": delay,
        "run": rows.execution_time, "cores": rows.requested_number_of_resources, "limit": rows.requested_time,
        "memory": rows.memory_per_core, "gpus": rows.get("gpus", np.zeros(len(rows))), "user": users, "state": states,
        "kept": (delay - rows.waiting_time).round(3), "slowdown": (100 * rows.bounded_slowdown).round(),
        "ranges": np.bincount(ranges.row, minlength=len(rows)), "first": ranges.first, "size": ranges.size}
    texts = {"ids": rows.job_id.fillna(""), "users": user_names, "states": state_names}
    return ({name: pack_numbers(values) for name, values in numbers.items()}
            | {name: _packed(json.dumps(list(values)).encode()) for name, values in texts.items()})


def _size(columns: dict[str, str], blobs: dict[str, int]) -> int:
    return sum(map(len, set(columns.values()) - blobs.keys()))


def _earliest_that_fit(run: Run, room: int) -> tuple[pd.DataFrame, dict[str, str]]:
    rows = run.attempts
    share = min(1, _MOST_RANGE_TEXT / max(rows.allocated_resources.fillna("").map(len).sum(), 1))
    while True:
        rows = rows.nsmallest(max(1, int(share * len(rows))), "starting_time").sort_index() if share < 1 else rows
        columns = _columns(rows)
        if _size(columns, {}) <= room or len(rows) == 1:
            return rows, columns
        share = 0.97 * room / _size(columns, {})


def pack(runs: Sequence[Run], room: int = MOST_BYTES) -> dict[str, Any]:
    """As many of the runs as fit into `room`. Of a first one that is too large, the attempts that start first.

    A column is a position in `blobs`, where those that several runs have in common stand once.
    """
    blobs: dict[str, int] = {}
    packed: list[dict[str, Any]] = []
    for run in runs:
        rows, columns = _earliest_that_fit(run, room)
        if packed and (len(rows) < len(run.attempts) or sum(map(len, blobs)) + _size(columns, blobs) > room):
            break
        packed.append({"label": run.label, "origin": float(rows.submission_time.iloc[0]), "cluster": run.cluster,
                       "left_out": len(run.attempts) - len(rows),
                       "columns": {name: blobs.setdefault(blob, len(blobs)) for name, blob in columns.items()}})
    return {"runs": packed, "blobs": list(blobs)}
