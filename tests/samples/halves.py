"""Shares the machine evenly among malleable jobs. A job that has a user gets all of it, and the others are saved."""

import egret


class Halves(egret.Policy):
    def schedule(self, cluster):
        if urgent := [job for job in cluster.queue + cluster.running if job.user is not None]:
            for job in cluster.running:
                if job not in urgent and not job.being_saved:
                    cluster.save(job)
            if not cluster.running:
                cluster.start(urgent[0], size=cluster.largest(urgent[0]))
            return
        share = sum(cluster.working) // max(1, len(cluster.running) + len(cluster.queue))
        for job in cluster.running:
            if job.size != share:
                cluster.resize(job, share)
        for job in cluster.queue:
            cluster.start(job, size=share)


Halves().serve()
