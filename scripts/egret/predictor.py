"""Run-time predictors in Python, for `policy.predictor=FILE.py`."""

from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Request:
    """All that a predictor sees of a job. Times are seconds."""

    id: str  # Its job_id in jobs.csv.
    name: str | None  # The job's name, or in SWF its executable.
    user: str | None
    account: str
    partition: str
    qos: str
    queue: str | None
    submit: float
    limit: float  # The time that it asks for.
    cores: int
    nodes: int  # 0: its cores may lie on any number of nodes.
    gpus: int
    memory_per_core: int  # Bytes.


class Predictor:
    """Derive from it and write predict(). Each job is the same object in both methods."""

    def predict(self, job: Request) -> float | None:
        """The run time, as the job is submitted. None stands for its request."""
        raise NotImplementedError(f"{type(self).__name__} needs a method predict(self, job)")

    def learn(self, job: Request, run_time: float) -> None:
        """The job has ended."""
