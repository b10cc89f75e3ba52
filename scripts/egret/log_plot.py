"""The picture of `egret inspect --plot`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from egret import style
from egret.command import exit_status, save_picture


def _load_over_time(axes: Any, jobs: pd.DataFrame, cores: int) -> None:
    since_start = jobs["submit"] - jobs["submit"].min()
    span = max(since_start.max(), 1.0)
    unit, unit_name = style.time_unit(span)
    work, edges = np.histogram(since_start, bins=40, range=(0, span), weights=jobs["cores"] * jobs["run_time"])
    axes.stairs(work / (cores * np.diff(edges)), edges / unit, fill=True)
    axes.axhline(1, color=style.INK, linewidth=0.8, linestyle="--")
    axes.set(title="Offered load", xlabel=f"{unit_name} since the first submission", ylabel="work submitted / capacity")


def _cumulative(axes: Any, values: pd.Series, **options: Any) -> None:
    shares = np.linspace(0, 1, 501)
    axes.step(np.quantile(values, shares, method="inverted_cdf"), shares, where="pre", **options)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _sizes(axes: Any, jobs: pd.DataFrame) -> None:
    _cumulative(axes, jobs["cores"], label="of jobs")
    work = (jobs["cores"] * jobs["run_time"]).groupby(jobs["cores"]).sum().cumsum()
    if work.iloc[-1] > 0:
        axes.step(work.index, work / work.iloc[-1], where="post", label="of work")
    axes.set(title="Sizes", xlabel="processors", ylabel="share at or below", xscale="log")
    style.plain_numbers(axes.xaxis)
    axes.legend()


def _times(axes: Any, jobs: pd.DataFrame) -> None:
    _cumulative(axes, jobs["run_time"].clip(lower=1), label="run")
    _cumulative(axes, jobs["limit"].clip(lower=1), label="requested")
    axes.set(title="Times", xlabel="seconds", ylabel="share of jobs at or below", xscale="log")
    style.plain_numbers(axes.xaxis)
    axes.legend()


def _accuracy(axes: Any, jobs: pd.DataFrame) -> None:
    counts, edges = np.histogram(jobs["run_time"] / jobs["limit"], bins=20, range=(0, 1))
    axes.stairs(counts / len(jobs), edges, fill=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="Accuracy of requests", xlabel="run time / requested time", ylabel="share of jobs")


def _daily_cycle(axes: Any, jobs: pd.DataFrame) -> None:
    counts, edges = np.histogram(jobs["submit"] % 86400 / 3600, bins=24, range=(0, 24))
    axes.stairs(counts / len(jobs), edges, fill=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="Daily cycle", xlabel="hour on the log's clock", ylabel="share of submissions")
    axes.set_xticks(range(0, 25, 6))


def _users(axes: Any, jobs: pd.DataFrame) -> None:
    shares = jobs["user"].value_counts(normalize=True).cumsum()
    axes.set(title="Users")
    if shares.empty:
        axes.text(0.5, 0.5, "The log names no users.", ha="center", color=style.MUTED)
        axes.set(xticks=[], yticks=[])
        return
    axes.plot(range(len(shares) + 1), [0, *shares])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="users, busiest first", ylabel="share of jobs")


def draw_log(jobs: pd.DataFrame, name: str, cores: int) -> Figure:
    figure, axes = style.figure(2, 3, height=6)
    figure.suptitle(f"{style.plain(name)}: {len(jobs):,} jobs on {cores:,} cores", fontweight="bold")
    _load_over_time(axes.flat[0], jobs, cores)
    for panel, draw in zip(axes.flat[1:], (_daily_cycle, _users, _sizes, _times, _accuracy)):
        draw(panel, jobs)
    return figure


def main(table: str, picture: str, name: str, cores: str) -> None:
    save_picture(draw_log(pd.read_csv(table, dtype=float), name, int(cores)), Path(picture))


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(*sys.argv[1:])))
