"""Confidence intervals over replicates, such as seeds or windows."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

CONFIDENCE = 0.95
FEWEST_PAIRS = 5
_RESAMPLES = 4999


class Interval(NamedTuple):
    """The ends are NaN when the sample is too small, or does not vary."""

    mean: float
    low: float = math.nan
    high: float = math.nan


class Comparison(NamedTuple):
    difference: Interval
    verdict: str


@cache
def _student(size: int) -> float:
    return float(special.stdtrit(size - 1, (1 + CONFIDENCE) / 2))


def mean_interval(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Interval:
    """Student's t interval, on a scale that keeps it in the values' range.

    That is the logarithm above `least`, or the logit between it and `most`. The delta method carries the standard
    error over, so the interval is still one for the arithmetic mean.
    """
    mean = float(np.mean(values))
    return _interval(mean, values, least if min(values) >= least else -math.inf, most)


def pooled_interval(sums: Sequence[float], counts: Sequence[float], least: float = -math.inf) -> Interval:
    """The mean over jobs that come in batches. Jobs of one batch depend on each other, so only batches count."""
    mean = float(np.sum(sums) / np.sum(counts))
    return _interval(mean, (np.subtract(sums, np.multiply(mean, counts)) / np.mean(counts)).tolist(), least, math.inf)


def _interval(mean: float, values: Sequence[float], least: float, most: float) -> Interval:
    if np.ptp(values) == 0:
        return Interval(mean)
    margin = _student(len(values)) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    margins = np.array([-margin, margin])
    if least == -math.inf or not least < mean < most:
        low, high = mean + margins
    elif most == math.inf:
        low, high = least + (mean - least) * np.exp(margins / (mean - least))
    else:
        share = (mean - least) / (most - least)
        logits = special.logit(share) + margins / ((mean - least) * (1 - share))
        low, high = least + (most - least) * special.expit(logits)
    return Interval(mean, float(low), float(high))


def geometric_interval(values: Sequence[float]) -> Interval:
    """The geometric mean of positive values, with Student's interval on their logarithms."""
    return Interval(*map(math.exp, mean_interval(np.log(values).tolist())))


def paired_bootstrap(values: Sequence[float], baseline: Sequence[float]) -> Comparison:
    """The mean of `values - baseline`, where equal positions are the same replicate."""
    differences = np.subtract(values, baseline, dtype=float)
    size, mean = len(differences), float(differences.mean())
    if not differences.any():
        return Comparison(Interval(0.0, 0.0, 0.0) if size > 1 else Interval(0.0), "identical")
    if size > 1 and np.ptp(values) == 0 and np.ptp(baseline) == 0:
        return Comparison(Interval(mean), "replicates do not vary")
    if size < FEWEST_PAIRS:
        return Comparison(Interval(mean), "too few pairs")
    # Plain percentiles are too narrow for small samples. These are moved out as far as Student's interval would be.
    from scipy import stats  # It takes a tenth of the time of a small report, and few reports need it.

    level = 2 * stats.norm.cdf(math.sqrt(size / (size - 1)) * _student(size)) - 1
    low, high = stats.bootstrap((differences,), np.mean, confidence_level=level, n_resamples=_RESAMPLES, batch=500,
                                method="percentile", random_state=np.random.default_rng(1)).confidence_interval
    verdict = "lower" if high < 0 else "higher" if low > 0 else "within the noise"
    return Comparison(Interval(mean, float(low), float(high)), verdict)
