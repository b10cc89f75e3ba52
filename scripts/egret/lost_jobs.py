"""The jobs that a run did not see through. A run that loses more of them has less work, and so looks better."""

from typing import Any

import pandas as pd

from egret.page import cell_text
from egret.results import Run

KINDS = ["rejected", "skipped", "killed"]
CAPTION = " Marks such as +5 rejected count jobs lost beyond the fewest; those figures cover less work."


def counts(runs: pd.DataFrame) -> pd.DataFrame:
    """A column of each kind, from rows of summary.csv."""
    return runs.reindex(columns=[f"jobs.{kind}" for kind in KINDS], fill_value=0).set_axis(KINDS, axis="columns")


def differing(lost: pd.DataFrame) -> list[str]:
    return [kind for kind in KINDS if lost[kind].nunique() > 1]


def in_words(change: Any) -> str:
    """Such as "+50 rejected, -2 killed", from numbers by kind. Empty for no change."""
    return ", ".join(f"{'+' * (float(change[kind]) > 0)}{cell_text(change[kind])} {kind}"
                     for kind in KINDS if change.get(kind))


def marks(lost: pd.DataFrame, groups: Any = None) -> pd.Series:
    """What each row lost beyond the fewest of its group, in words."""
    lost = lost[KINDS]
    fewest = lost.min() if groups is None else lost.groupby(groups).transform("min")
    return (lost - fewest).apply(in_words, axis="columns")


def marks_of_runs(runs: list[Run]) -> dict[str, str]:
    """By label."""
    return dict(marks(counts(pd.DataFrame([run.summary for run in runs], index=[run.label for run in runs]))))


def labelled(name: str, mark: str, gap: str = " ") -> str:
    return f"{name}{gap}({mark})" if mark else name


def marked_labels(runs: list[Run]) -> dict[str, str]:
    """Each run's label with its mark, by label."""
    return {label: labelled(label, mark) for label, mark in marks_of_runs(runs).items()}
