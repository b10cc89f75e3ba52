"""The column `allocated_resources`, as arrays."""

from typing import Any, NamedTuple

import numpy as np


class CoreRanges(NamedTuple):
    """One element of each array for each range, such as `4-7`, in the order of the rows."""

    row: Any
    first: Any
    size: Any


def core_ranges(allocations: Any) -> CoreRanges:
    texts = [text if isinstance(text, str) else "" for text in allocations]
    numbers = np.fromstring(" ".join(texts).replace("-", " -").strip(), dtype=np.int64, sep=" ")  # Ends are negative.
    begins = np.flatnonzero(numbers >= 0)
    following = np.append(numbers, 0)[begins + 1]
    rows = np.repeat(np.arange(len(texts)), [text.count(" ") + bool(text) for text in texts])
    return CoreRanges(rows, numbers[begins], np.where(following < 0, 1 - following - numbers[begins], 1))
