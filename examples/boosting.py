"""Predicts run times with scikit-learn's gradient boosting, which it trains again as more jobs end.

    egret run --workload demo.swf --policy easy-sjbf --set policy.predictor=examples/boosting.py --out boosted
"""

import math
import os
from collections import defaultdict, deque

# So every machine gives the same sums, and the runs of a sweep leave each other room.
os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
from sklearn.ensemble import HistGradientBoostingRegressor  # noqa: E402

import egret  # noqa: E402

FIRST_TRAINING = 200  # Finished jobs. It trains again each time that there are half as many more.


class Boosting(egret.Predictor):
    def __init__(self) -> None:
        self.model = HistGradientBoostingRegressor(max_iter=20, learning_rate=0.25, early_stopping=False,
                                                   random_state=1)
        self.next_training = FIRST_TRAINING
        self.past: dict[object, deque[float]] = defaultdict(lambda: deque([math.nan] * 3, maxlen=3))
        self.last_submit: dict[str | None, float] = {}
        self.features: dict[egret.Request, list[float]] = {}  # As they were when each job was submitted.
        self.rows: list[list[float]] = []
        self.targets: list[float] = []

    @staticmethod
    def kin(job: egret.Request) -> list[object]:
        return [job.user, (job.user, job.name, job.cores, job.limit)]

    def predict(self, job: egret.Request) -> float | None:
        pause = job.submit - self.last_submit.get(job.user, math.nan)
        self.last_submit[job.user] = job.submit
        recent = [time for kin in self.kin(job) for time in self.past[kin]]
        row = self.features[job] = [job.limit, job.cores, pause, *recent]
        if self.next_training == FIRST_TRAINING:
            return None
        return math.expm1(max(0, self.model.predict(np.array([row]))[0]))

    def learn(self, job: egret.Request, run_time: float) -> None:
        self.rows.append(self.features.pop(job))
        self.targets.append(math.log1p(run_time))
        for kin in self.kin(job):
            self.past[kin].append(run_time)
        if len(self.rows) == self.next_training:
            self.model.fit(np.array(self.rows), np.array(self.targets))
            self.next_training += self.next_training // 2
