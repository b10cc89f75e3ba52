"""The predictor `last-two`, in Python."""

from collections import defaultdict

import egret


class LastTwo(egret.Predictor):
    def __init__(self):
        self.past = defaultdict(list)

    def predict(self, job):
        past = self.past[job.user]
        return (past[-1] + past[-2]) // 2 if job.user is not None and len(past) >= 2 else None

    def learn(self, job, run_time):
        self.past[job.user].append(run_time)
