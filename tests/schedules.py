"""Workloads that are hard to schedule, and what any schedule must satisfy."""

import json
import math
import random

from support import write_json, write_swf

MACHINE = 12  # The cores that random_jobs is meant for.


def random_jobs(seed):
    """Few distinct sizes and times, so that ties, bursts, zero run times and overruns are all common."""
    draw, submit, jobs = random.Random(seed), 1000, []
    while len(jobs) < 120:
        submit += draw.choice([0, 0, 10, 50, 300, 900])
        shape = dict(cores=draw.choice([1, 1, 2, 3, 5, 8, MACHINE]), limit=draw.choice([10, 100, 200, 600, 2000]))
        for _ in range(draw.choice([1, 1, 1, 4])):
            run = draw.choice([0, 10, shape["limit"], shape["limit"] + 5, draw.randrange(shape["limit"])])
            jobs.append(dict(shape, submit=submit, run=run, user=draw.randint(1, 3)))
    return jobs


def random_real_jobs(seed):
    """For 24 cores, with times that never tie."""
    draw, submit, jobs = random.Random(seed), 0, []
    for _ in range(80):
        limit = round(draw.choice([60, 300, 2000]) * draw.uniform(1, 2), 3)
        jobs.append(dict(submit=round(submit, 3), limit=limit, run=round(limit * draw.uniform(0.05, 1.1), 3),
                         cores=draw.choice([1, 2, 3, 5, 8, 13, 24]), user=draw.randint(1, 3)))
        submit += draw.expovariate(1 / 200)
    return jobs


def hungry_jobs(folder):
    """More work than heterogeneous.json can keep up with, a third of it short of memory."""
    jobs = [{"submit": 20 * i, "run": 30 + 37 * i % 200, "limit": 300, "cores": 1 + i * i % 23,
             "memory": (7 << 20) if i % 3 == 0 else 1024, "user": 1 + i % 4} for i in range(80)]
    return write_swf(folder / "hungry.swf", [*jobs, {"submit": 1600, "run": 10, "cores": 100}])


def write_site(folder, sizes, queues, **rules):
    return write_json(folder / "site.json", {
        "classes": [{"name": f"c{number}", **(size if isinstance(size, dict) else {"count": size})}
                    for number, size in enumerate(sizes)],
        "site": {"queues": [{"name": number, **queue, "classes": [f"c{group}" for group in queue["classes"]]}
                            for number, queue in enumerate(queues)], **rules}})


def random_site(draw):
    sizes = [draw.randint(3, 6) for _ in range(4)]
    pools = [list(range(4))] + [sorted(draw.sample(range(4), draw.randint(1, 2))) for _ in range(3)]
    tiers = [draw.choice([1, 2, 3]) for _ in pools] if draw.random() < 0.6 else [1] * len(pools)
    limits = (draw.randint(1, 4), draw.randint(6, 12)) if draw.random() < 0.6 else (math.inf, math.inf)
    jobs, submit = [], 0
    for _ in range(70):
        submit += draw.choice([0, 0, 10, 40, 120])
        queue, limit = draw.randrange(len(pools)), draw.choice([50, 100, 300, 900])
        jobs += [dict(submit=submit, run=draw.choice([limit, draw.randint(1, limit)]), limit=limit, queue=queue,
                      cores=draw.randint(1, max(sizes[group] for group in pools[queue])), user=draw.randint(1, 4))
                 ] * draw.choice([1, 1, 1, 3])
    return sizes, pools, tiers, limits, jobs


def write_random_site(folder, sizes, pools, tiers, limits, **rules):
    if limits[0] < math.inf:
        rules["every_user"] = {"max_active_jobs": limits[0], "max_active_cores": limits[1]}
    return write_site(folder, sizes, [{"classes": pool, "priority_tier": tier} for pool, tier in zip(pools, tiers)],
                      **rules)


def cores_of(row):
    ranges = (part.split("-") for part in row["allocated_resources"].split())
    return [core for ends in ranges for core in range(int(ends[0]), int(ends[-1]) + 1)]


def sizes_over_time(result, job):
    """The start, the finish and the cores of each of its attempts."""
    return [(round(float(row["starting_time"]), 4), round(float(row["finish_time"]), 4), len(cores_of(row)))
            for row in result.earlier_attempts + result.jobs if row["job_id"] == job]


def assert_no_core_is_held_twice(result):
    free_from = {}
    for row in sorted(result.earlier_attempts + result.jobs,
                      key=lambda row: (float(row["starting_time"]), float(row["finish_time"]))):
        for core in cores_of(row):
            assert free_from.get(core, 0) <= float(row["starting_time"]) + 1e-5, row
            free_from[core] = float(row["finish_time"])


def assert_possible(result):
    """No node ever runs more than its cores and its memory allow, and every job has the cores that it asked for."""
    nodes = [group for group in json.loads((result.folder / "cluster.json").read_text())["classes"]
             for _ in range(group["count"])]
    node_of = [number for number, node in enumerate(nodes) for _ in range(node["cores"])]
    events = []
    for job in result.jobs:
        cores = set(cores_of(job))
        assert len(cores) == int(job["requested_number_of_resources"]), job
        if float(job["execution_time"]) > 0:
            memory = int(job["memory_per_core"])
            events += [(float(job["starting_time"]), 1, cores, memory), (float(job["finish_time"]), -1, cores, memory)]
    busy, used = set(), [0] * len(nodes)
    for time, sign, cores, memory in sorted(events, key=lambda event: event[:2]):
        assert sign < 0 or not busy & cores, f"cores given twice at {time}"
        busy ^= cores
        for core in cores:
            node = node_of[core]
            used[node] += sign * memory
            assert used[node] <= (nodes[node]["memory"] or math.inf), f"memory given twice at {time}"
