"""The baseline policies on identical processors, as plainly as they can be written: no index and no profile."""

import math

CORRECTION_MINUTES = [0, 1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000, math.inf]


class Job:
    def __init__(self, submit, run, cores, limit, user):
        self.submit, self.run, self.cores, self.limit, self.user = submit, min(run, limit), cores, limit, user
        self.estimate = limit
        self.start = None

    def expected_end(self, now):
        """For a running job: its estimate, corrected until it lies ahead."""
        ends = (self.start + min(self.estimate + 60 * minutes, self.limit) for minutes in CORRECTION_MINUTES)
        return next(end for end in ends if end > now)


def queue_key(policy, job, now, log_start):
    """Lowest first."""
    r, n, ratio = job.estimate, job.cores, (now - job.submit) / job.estimate
    f1 = math.log10(r) * n + 870 * math.log10(max(1, job.submit - log_start))
    return {"sjf": r, "saf": r * n, "wfp3": -ratio * ratio * ratio * n, "f1": f1}.get(policy, 0)


def earliest(job, bookings, now, machine):
    """`bookings` holds (begin, end, cores)."""
    def fits_at(time):
        return job.cores + sum(cores for begin, end, cores in bookings if begin <= time < end) <= machine

    for start in sorted({now} | {end for _, end, _ in bookings if end > now}):
        if fits_at(start) and all(fits_at(begin) for begin, _, _ in bookings if start < begin < start + job.estimate):
            return start


def backfill(queue, bookings, now, machine, depth, shortest_first):
    """`queue` is in queue order."""
    starts, reserved, rest = [], 0, list(queue)
    while rest and reserved < max(depth, 1):
        job = rest.pop(0)
        start = earliest(job, bookings, now, machine)
        bookings.append((start, start + job.estimate, job.cores))
        reserved += start > now
        starts += [job] * (start == now)
    for job in sorted(rest, key=lambda job: job.estimate * shortest_first) if depth else []:
        if earliest(job, bookings, now, machine) == now:
            bookings.append((now, now + job.estimate, job.cores))
            starts.append(job)
    return starts


def conservative(queue, bookings, now, machine, some_job_ended, depth):
    """The first `depth` jobs that must wait keep a reservation. Any other starts if it delays none of those."""
    waiting = 0
    for job in queue:
        if job.start is None or some_job_ended:
            others = [(j.start, j.start + j.estimate, j.cores) for j in queue if j is not job and j.start is not None]
            start = earliest(job, bookings + others, now, machine)
            job.start = start if start == now or waiting < depth else None
        waiting += job.start != now
    return [job for job in queue if job.start == now]


def schedule(records, machine, policy, depth=None, starvation=math.inf):
    """The start of each record, which are sorted by submission."""
    jobs = [Job(**record) for record in records]
    arrivals, queue, running, history = list(jobs), [], [], {}
    while arrivals or queue:
        now = min([job.submit for job in arrivals[:1]] + [job.start + job.run for job in running]
                  + [job.start for job in queue if job.start is not None])
        ended = [job for job in jobs if job in running and job.start + job.run <= now]
        for job in ended:
            running.remove(job)
            history.setdefault(job.user, []).append(job.run)
        while arrivals and arrivals[0].submit <= now:
            job = arrivals.pop(0)
            if policy == "easy-plus-plus" and len(history.get(job.user, [])) >= 2:
                job.estimate = min(max(1, sum(history[job.user][-2:]) // 2), job.limit)
            queue.append(job)
        bookings = [(now, job.expected_end(now), job.cores) for job in running]
        if policy == "conservative":
            starts = conservative(queue, bookings, now, machine, bool(ended), depth or math.inf)
        else:
            order = sorted(queue, key=lambda job: -math.inf if now - job.submit >= starvation
                           else queue_key(policy, job, now, jobs[0].submit))
            starts = backfill(order, bookings, now, machine, 0 if policy == "fcfs" else depth or 1,
                              policy in ("easy-sjbf", "easy-plus-plus"))
        for job in starts:
            job.start = now
            queue.remove(job)
            running.append(job)
    return [job.start for job in jobs]
