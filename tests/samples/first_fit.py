"""Starts every waiting job that fits."""

from egret import Policy


class FirstFit(Policy):
    def schedule(self, cluster):
        for job in filter(cluster.fits, cluster.queue):
            cluster.start(job)


if __name__ == "__main__":
    FirstFit().serve()
