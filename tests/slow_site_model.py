"""The baselines on overlapping partitions with limits and tiers, as plainly as they can be written.

Nodes have one core, and each job fits in one class, so it stays in one. A booking is (class, begin, end, cores).
"""

import math
from dataclasses import dataclass

from slow_model import queue_key


@dataclass(eq=False)
class Job:
    submit: int
    run: int
    cores: int
    limit: int
    user: int
    pool: list  # The classes of its partition.
    tier: int
    booking: tuple = None  # Where it runs, or its reservation under conservative.

    @property
    def estimate(self):
        return self.limit


class Site:
    def __init__(self, sizes, most_jobs, most_cores):
        self.sizes, self.most_jobs, self.most_cores = sizes, most_jobs, most_cores
        self.now, self.queue, self.running = 0, [], []

    def homes(self, job):
        return [group for group in job.pool if self.sizes[group] >= job.cores]

    def is_held(self, job):
        own = [other.cores for other in self.running if other.user == job.user]
        return len(own) >= self.most_jobs or sum(own) + job.cores > self.most_cores

    def has_room(self, booking, others):
        group, start, end, cores = booking
        others = [other for other in [job.booking for job in self.running] + others if other[0] == group]
        return all(cores + sum(held for _, begin, until, held in others if begin <= time < until) <= self.sizes[group]
                   for time in [start] + [begin for _, begin, _, _ in others if start < begin < end])

    def earliest(self, job, others):
        ends = {booking[2] for booking in [other.booking for other in self.running] + others}
        return next(booking for start in sorted({self.now} | ends) if start >= self.now for group in self.homes(job)
                    if self.has_room(booking := (group, start, start + job.limit, job.cores), others))

    def start(self, job, booking):
        job.booking = booking
        self.queue.remove(job)
        self.running.append(job)


def backfill(site, policy, depth):
    heads, shadows, plan = [], {}, {}

    def is_covered(job):
        return all(sum(group in head.pool for head in heads) >= max(depth, 1) for group in job.pool)

    def delays_nobody(booking):
        if depth == 0:
            return not any(booking[0] in head.pool for head in heads)
        return all(any(site.has_room((group, time, time + 1, head.cores), [booking]) for group in site.homes(head))
                   for head, time in shadows.items())

    def starts(job):
        for group in site.homes(job):
            booking = (group, site.now, site.now + job.limit, job.cores)
            if site.has_room(booking, list(plan.values())) and delays_nobody(booking):
                site.start(job, booking)
                return True
        return False

    def reserve(job):
        """A head that competes with no earlier one keeps only its time. Those that compete name their classes."""
        rivals = [head for head in heads if set(site.homes(head)) & set(site.homes(job))]
        if not rivals:
            shadows[job] = site.earliest(job, [])[1]
        for head in [rival for rival in rivals if rival not in plan] + [job] * bool(rivals):
            plan[head] = site.earliest(head, list(plan.values()))

    for tier in sorted({job.tier for job in site.queue}, reverse=True):
        order = sorted((job for job in site.queue if job.tier == tier),
                       key=lambda job: queue_key(policy, job, site.now, 0))
        for job in order:
            if not site.is_held(job) and not is_covered(job) and not starts(job):
                if depth:
                    reserve(job)
                heads.append(job)
        for job in sorted(order, key=lambda job: job.limit * (policy == "easy-sjbf")) if depth else []:
            if job in site.queue and not site.is_held(job):
                starts(job)


def conservative(site, some_job_ended):
    def by_tier():
        return sorted(site.queue, key=lambda job: -job.tier)

    def reserve(job):
        job.booking = site.earliest(job, [other.booking for other in site.queue if other.booking and other is not job])

    def withdraw(test):
        jobs = [job for job in site.queue if job.booking and test(job)]
        for job in jobs:
            job.booking = None
        return jobs

    def compress():
        for job in by_tier():
            if job.booking:
                reserve(job)

    free = [job for job in site.queue if not site.is_held(job)]
    withdraw(lambda job: any(other.tier > job.tier and set(other.pool) & set(job.pool) for other in free))
    if withdraw(site.is_held) or some_job_ended:
        compress()
    while True:
        waiting, planned = len(site.queue), [job for job in by_tier() if job.booking]
        for job in by_tier():
            if not job.booking and not site.is_held(job):
                reserve(job)
                planned.append(job)
                if job.booking[1] == site.now and site.most_jobs < math.inf:  # It may bring others to a limit.
                    break
        for job in planned:
            if job.booking[1] == site.now and not site.is_held(job):
                site.start(job, job.booking)
        if withdraw(site.is_held):
            compress()
        elif len(site.queue) == waiting:
            return


def schedule(records, site, policy, depth=1):
    """The start of each record, which are sorted by submission."""
    jobs = [Job(**record) for record in records]
    arrivals = list(jobs)
    while arrivals or site.queue:
        site.now = min([job.submit for job in arrivals[:1]] + [job.booking[1] + job.run for job in site.running]
                       + [job.booking[1] for job in site.queue if job.booking])
        ended = [job for job in site.running if job.booking[1] + job.run <= site.now]
        site.running = [job for job in site.running if job not in ended]
        while arrivals and arrivals[0].submit <= site.now:
            site.queue.append(arrivals.pop(0))
        if policy == "conservative":
            conservative(site, bool(ended))
        else:
            backfill(site, policy, 0 if policy == "fcfs" else depth)
    return [job.booking[1] for job in jobs]
