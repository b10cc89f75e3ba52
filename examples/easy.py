"""EASY backfilling for identical processors."""

from egret import Cluster, Job, Policy


def reserve(head: Job, cluster: Cluster) -> tuple[float, int]:
    """When the blocked head job can start, and how many cores are to spare then."""
    shadow, free = cluster.now, sum(cluster.free)
    for job in sorted(cluster.running, key=lambda job: job.deadline):
        if free >= head.cores and job.deadline > shadow:
            break
        shadow, free = job.deadline, free + job.cores
    return shadow, free - head.cores


class Easy(Policy):
    def schedule(self, cluster: Cluster) -> None:
        queue = cluster.queue
        while queue and cluster.fits(queue[0]):
            cluster.start(queue.pop(0))
        if not queue:
            return
        shadow, extra = reserve(queue[0], cluster)
        for job in filter(cluster.fits, queue[1:]):
            if cluster.now + job.limit <= shadow:
                cluster.start(job)
            elif job.cores <= extra:
                extra -= job.cores
                cluster.start(job)


if __name__ == "__main__":
    Easy().serve()
