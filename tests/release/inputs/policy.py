"""FCFS through the package's Policy."""

from egret import Cluster, Job, Policy


class Fcfs(Policy):
    def on_finish(self, job: Job, cluster: Cluster) -> None:
        assert job.start + job.run_time == cluster.now <= job.deadline and not job.interrupted

    def schedule(self, cluster: Cluster) -> None:
        for job in cluster.queue:
            if not cluster.fits(job):
                return
            cluster.start(job, node_class=0, estimate=cluster.duration(job.limit, 0))


if __name__ == "__main__":
    Fcfs().serve()
