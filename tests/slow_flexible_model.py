"""Moldable, malleable and saved jobs on identical processors, one core and one step at a time."""

import math

EPSILON = 1e-7


class Job:
    def __init__(self, submit, run, cores, limit, kind="rigid", **_):
        self.submit, self.run, self.cores, self.limit = submit, min(run, limit), cores, limit
        self.kind = kind if cores > 1 else "rigid"
        self.left = 1  # The share of its work.
        self.size = self.own = self.pause = self.held = self.level = 0
        self.start = self.finish = self.leaves = None
        self.is_written = True

    def factor(self, size):
        serial = min(1, (1 / 0.8 - 1) / (self.cores - 1)) if self.kind != "rigid" else 0
        return (serial + (1 - serial) / size) / (serial + (1 - serial) / self.cores)

    def sizes(self, machine):
        if self.kind == "rigid":
            return [self.cores]
        return list(range(math.ceil(self.cores / 4), min(4 * self.cores, machine) + 1))

    def time_left(self):
        return self.pause + self.left * self.run * self.factor(self.size)

    def advance(self, time):
        self.held += time
        paused = min(time, self.pause)
        self.pause -= paused
        if time - paused > EPSILON and self.leaves is None:
            self.left -= (time - paused) / (self.run * self.factor(self.size))
            self.is_written = False


def backfill(queue, running, now, machine, rule, depth):
    def free_at(time):
        return machine - sum(job.own for job in running if time == now or job.deadline > time)

    def options(job, not_before):
        """The sizes in which it would start now, and the one that it would wait for."""
        sizes = job.sizes(machine)
        if job.kind == "malleable":
            sizes = sizes[:1]
        elif rule == "logged":
            sizes = [job.cores]
        fitting = [size for size in sizes if size <= free_at(now)]
        if rule != "earliest-finish":
            return fitting, sizes[0]
        times = {max(other.deadline, not_before) for other in running}
        later = min(((time + job.limit * job.factor(size), size) for time in times for size in sizes
                     if size <= free_at(time)), default=(math.inf, sizes[0]))
        return [size for size in fitting if len(sizes) == 1 or now + job.limit * job.factor(size) <= later[0]], later[1]

    def start(job, size):
        job.own, job.start, job.deadline = size, now, now + job.limit * job.factor(size)
        queue.remove(job)
        running.append(job)

    while queue and (sizes := options(queue[0], now)[0]):
        start(queue[0], max(sizes))
    if not queue or not depth:
        return
    wanted = options(queue[0], now)[1]
    shadow = min(job.deadline for job in running if free_at(job.deadline) >= wanted)
    for job in queue[1:]:
        safe = [size for size in options(job, shadow)[0]
                if now + job.limit * job.factor(size) <= shadow or size <= free_at(shadow) - wanted]
        if safe:
            start(job, max(safe))


def share_equally(running, jobs, now, machine, cost):
    sizes = {job: job.own for job in running}
    for _ in range(machine - sum(sizes.values())):
        growing = [job for job in jobs if job in sizes and job.kind == "malleable"
                   and sizes[job] < job.sizes(machine)[-1]]
        if growing:
            sizes[min(growing, key=sizes.get)] += 1
    for job, size in sizes.items():
        if size != job.size and job.start < now:
            job.pause = cost
        job.size = size


def flexible_finishes(records, machine, rule, depth=1, resize_cost=0):
    """Under EASY, or with a depth of 0 under FCFS."""
    jobs = [Job(**record) for record in records]
    arrivals, queue, running, now = list(jobs), [], [], 0
    while arrivals or running:
        time = min([job.submit for job in arrivals[:1]] + [now + job.time_left() for job in running])
        ended = [job for job in running if now + job.time_left() <= time + EPSILON]
        for job in running:
            job.advance(time - now)
        now = time
        for job in ended:
            job.finish = now
            running.remove(job)
        while arrivals and arrivals[0].submit <= now:
            queue.append(arrivals.pop(0))
        backfill(queue, running, now, machine, rule, depth)
        share_equally(running, jobs, now, machine, resize_cost)
    return [job.finish for job in jobs]


def gittins_index(work, run_times):
    bounds = [16 * 2 ** power for power in range(22)]
    start = max([0] + [bound for bound in bounds if bound <= work + 1e-6])
    later = [max(time, 1) for time in run_times if max(time, 1) > start]
    return max(sum(time <= bound for time in later) / sum(min(time, bound) - start for time in later)
               for bound in bounds if bound > start) if later else 0


def preemptive_finishes(records, machine, policy, cost=0, restart=0, levels=(3250, 7200)):
    jobs = [Job(**record) for record in records]
    arrivals, present, run_times, now = list(jobs), [], [], 0

    def work(job):
        return (1 - job.left) * job.run

    def next_pass(job):
        if job.leaves is not None:
            return job.leaves
        times = [job.time_left()]
        if policy == "las" and job.level < len(levels):
            times.append(levels[job.level] / job.cores - job.held)
        if policy == "gittins" and not all(other.size for other in present):
            times.append(job.pause + min(16 * 2 ** power - work(job) for power in range(22)
                                         if 16 * 2 ** power > work(job) + 1e-6))
        return now + min(times)

    def leave(job):
        job.size, job.leaves, job.is_written = 0, None, True

    while arrivals or present:
        running = [job for job in present if job.size]
        time = min([job.submit for job in arrivals[:1]] + [next_pass(job) for job in running])
        ended = [job for job in running if job.leaves is None and now + job.time_left() <= time + EPSILON]
        for job in running:
            job.advance(time - now)
        now = time
        for job in running:
            if job.leaves is not None and job.leaves <= now + EPSILON:
                leave(job)
        for job in ended:
            job.finish = now
            run_times.append(job.run)
            present.remove(job)
        while arrivals and arrivals[0].submit <= now:
            present.append(arrivals.pop(0))

        if policy == "las":
            for job in list(present):
                if (level := sum((job.held + 1e-6) * job.cores >= bound for bound in levels)) > job.level:
                    job.level = level
                    present.append(present.pop(present.index(job)))
            present.sort(key=lambda job: job.level)
        else:
            present.sort(key=lambda job: (job.limit - work(job) if policy == "srtf"
                                          else -gittins_index(work(job), run_times), jobs.index(job)))
        chosen, left = [], machine
        for job in present:
            if job.leaves is None and job.cores <= left:
                chosen.append(job)
                left -= job.cores
        for job in present:
            if job.size and job.leaves is None and job not in chosen:
                job.leaves = now + cost
                if not cost or job.is_written:
                    leave(job)
        for job in chosen:
            if not job.size and job.cores <= machine - sum(other.size for other in present):
                job.size, job.pause = job.cores, restart if job.left < 1 else 0
        present.sort(key=lambda job: not job.size or job.leaves is not None)
    return [job.finish for job in jobs]
