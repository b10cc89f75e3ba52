"""Scheduling policies in Python: the client's side of the JSON lines in docs/python.md."""

import bisect
import contextlib
import json
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, SupportsInt, TextIO

from egret.results import EgretError

PROTOCOL_VERSION = 1


@dataclass(frozen=True)
class NodeClass:
    name: str
    count: int
    cores: int  # Per node.
    speed: float  # Flop/s per core.
    memory: int | None  # Bytes per node.
    accelerators: int
    price: float
    accelerator_type: str = ""
    features: list[str] = field(default_factory=list, hash=False)
    weight: int = 1  # Classes of lower weight are filled first.
    first_node: int = 0  # Nodes are numbered class after class.
    # The `speed`, `idle_watts` and `busy_watts` of each power state. The first is its own.
    states: list[dict[str, float]] = field(default_factory=list, hash=False)
    accelerator_watts: float = 0
    sleep_watts: float = 0
    wake_time: float = 0


@dataclass(frozen=True)
class Flexibility:
    """The sizes of a moldable or malleable job, in cores."""

    logged: int
    least: int
    most: int
    step: int
    serial: float  # Amdahl's f.
    malleable: bool

    def time_factor(self, cores: int) -> float:
        """Its time on so many cores, over its logged time."""
        return (self.serial + (1 - self.serial) / cores) / (self.serial + (1 - self.serial) / self.logged)


@dataclass(eq=False, slots=True)
class Job:
    """A request, then what becomes of it. Times are seconds."""

    id: int
    name: str  # Its job_id in jobs.csv.
    submit: float
    cores: int
    limit: float  # At the reference speed.
    memory_per_core: int
    classes: list[int]  # The classes that it may use.
    homes: list[int]  # Those that could hold all of it. Empty: it spans classes.
    priority: float
    user: int | None
    executable: int | None
    queue: int | None
    start: float = math.inf  # Until it is started.
    deadline: float = math.inf  # When it will be killed.
    shares: list[int] = field(default_factory=list)  # Its cores in each class.
    run_time: float | None = None  # At the reference speed; known once it has ended.
    interrupted: bool = False  # By a node's failure, by the site, or by stop() or save().
    kind: int = 0  # The same for waiting jobs that need the same room.
    nodes: int = 0  # 0: its cores may lie on any number of nodes.
    gpus: int = 0
    gpu_type: str = ""
    exclusive: bool = False
    features: list[str] = field(default_factory=list)
    partition: str = ""
    account: str = ""
    qos: str = ""
    tier: int = 0  # A higher one goes first.
    flexible: Flexibility | None = None
    size: int = 0  # The cores that it was last given.
    done: float = 0  # The part of its run time that earlier attempts have kept.
    being_saved: bool = False

    @property
    def sizes(self) -> range:
        """Those in which it can run."""
        own = self.flexible
        return range(own.least, own.most + 1, own.step) if own else range(self.cores, self.cores + 1)


def _known_fields(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in kind.__dataclass_fields__}


class Cluster:
    """What a policy sees and does."""

    def __init__(self, events: TextIO, answers: TextIO, hello: dict[str, Any]) -> None:
        if hello["format_version"] != PROTOCOL_VERSION:
            raise EgretError(f"the simulator speaks version {hello['format_version']} of the protocol, and this "
                             f"package {PROTOCOL_VERSION}; use the package that came with the simulator")
        self.classes = [NodeClass(**_known_fields(NodeClass, entry)) for entry in hello["classes"]]
        self.reference_speed: float = hello["reference_speed"]
        self.seed: int = hello["seed"]
        self.now = 0.0
        self.free: list[int] = []  # Cores, by class.
        self.working: list[int] = []  # The same for the cores of all nodes that are up.
        self.reservations: list[dict[str, float]] = hello.get("reservations", [])
        self._power: dict[str, Any] = {}
        self._preferred = sorted(range(len(self.classes)),
                                 key=lambda index: (self.classes[index].weight, -self.classes[index].speed))
        self._policy = Policy()
        self._waiting: dict[int, Job] = {}
        self._running: dict[int, Job] = {}
        self._interrupted: dict[int, Job] = {}  # The site may resume them.
        self._held: set[int] = set()  # Kinds.
        self._supply: dict[int, list[int]] = {}
        self._supply_by_kind: dict[int, list[int]] = {}
        self._largest = 0
        self._answer: dict[str, Any] = {"start": []}
        self._events, self._answers = events, answers

    @property
    def queue(self) -> list[Job]:
        """The waiting jobs that the site does not hold, by tier and then arrival, as a list of your own."""
        return sorted((job for job in self._waiting.values() if job.kind not in self._held), key=lambda job: -job.tier)

    @property
    def running(self) -> list[Job]:
        return list(self._running.values())

    @property
    def watts(self) -> float:
        """What the whole cluster draws."""
        return float(self._current_power().get("watts", 0))

    @property
    def cap(self) -> float:
        return float(self._power.get("cap", math.inf))

    def nodes(self, condition: Literal["idle", "asleep", "waking"]) -> list[int]:
        """The numbers of the nodes that are so. Idle ones are up and awake, and hold no job."""
        if condition not in ("idle", "asleep", "waking"):
            raise EgretError(f"unknown condition {condition!r}; ask for 'idle', 'asleep' or 'waking'")
        return [node for first, last in self._current_power().get(condition, []) for node in range(first, last + 1)]

    def state(self, node: int) -> int:
        """A position in the `states` of its class."""
        return int(dict(self._current_power().get("states", [])).get(node, 0))

    def sleep(self, nodes: Iterable[int]) -> None:
        """They must hold no job. One that is started on them later wakes them, and waits for that."""
        self._switch("sleep", list(map(int, nodes)))

    def wake(self, nodes: Iterable[int]) -> None:
        self._switch("wake", list(map(int, nodes)))

    def set_state(self, nodes: Iterable[int], state: int) -> None:
        """Their jobs go on at the speed of their slowest node."""
        self._switch("states", [{"node": int(node), "state": state} for node in nodes])

    def supply(self, job: Job) -> list[int]:
        """The cores that each class can give the job now, given its memory, its shape, reservations and the cap."""
        by_memory = self._supply.get(job.memory_per_core, self.free)
        usable = self._supply_by_kind.get(job.kind, by_memory)
        return [cores if index in job.classes else 0 for index, cores in enumerate(usable)]

    def fits(self, job: Job, node_class: int | None = None) -> bool:
        return job.cores <= sum(self.free) and self._shares(job, node_class) is not None

    def largest(self, job: Job) -> int:
        """The largest of its sizes that a waiting or running job could have now, or 0."""
        self._answer["largest"] = job.id
        self._exchange()
        return self._largest

    def duration(self, seconds: float, node_class: int) -> float:
        """How long something that takes `seconds` at the reference speed takes on this class."""
        return seconds / (self.classes[node_class].speed / self.reference_speed)

    def start(self, job: Job, node_class: int | None = None, estimate: float | None = None,
              nodes: list[int] | None = None, size: int | None = None) -> None:
        """Starts a waiting job: on exactly these nodes, in this class, or by default in the first class that fits."""
        if job.id not in self._waiting:
            raise EgretError(f"at {self.now} s the policy started job {job.name!r}, which is not waiting")
        if size is not None and (job.flexible or size != job.cores):
            return self._start_in_size(job, int(size), node_class, estimate, nodes)
        shares = self._shares(job, node_class) if nodes is None else self._shares_on(job, nodes)
        if shares is None:
            raise EgretError(f"at {self.now} s the policy started job {job.name!r}, which needs {job.cores} cores "
                             f"where the classes offer it {self.supply(job)}; ask fits() first")
        job.start, job.shares, job.size = self.now, shares, job.cores
        job.deadline = self.now + max(self.duration(job.limit, index) for index, cores in enumerate(shares) if cores)
        self._running[job.id] = self._waiting.pop(job.id)
        self.free = [free - taken for free, taken in zip(self.free, shares)]
        place: dict[str, Any] = {"cores": shares} if nodes is None else {"nodes": nodes}
        self._answer["start"].append({"id": job.id, "estimate": estimate, **place})
        if self._supply or self._supply_by_kind or nodes:  # Only the simulator knows what is left on each node.
            self._exchange()

    def stop(self, job: Job) -> None:
        """Takes a running job off its cores, loses its work, and queues it again as a new Job with the same id."""
        self._interrupt(job, "stop", job.id)

    def save(self, job: Job) -> None:
        """As stop(), but the job keeps its work. It leaves its cores once it has paid `checkpoint.cost`."""
        job.being_saved = True
        self._interrupt(job, "save", job.id)

    def resize(self, job: Job, size: int) -> None:
        """A running malleable job goes on with so many cores."""
        self._interrupt(job, "resize", {"id": job.id, "size": int(size)})

    def wake_at(self, time: float) -> None:
        """Asks for a pass at a later time even if nothing happens before. Each pass forgets earlier requests."""
        self._answer["wake_at"] = min(time, self._answer.get("wake_at", time))

    def _start_in_size(self, job: Job, size: int, node_class: int | None, estimate: float | None,
                       nodes: list[int] | None) -> None:
        order: dict[str, Any] = {"id": job.id, "size": size, "estimate": estimate}
        if nodes is not None:
            order["nodes"] = nodes
        elif node_class is not None:
            order["cores"] = [size * (index == node_class) for index in range(len(self.classes))]
        job.start = self.now
        self._running[job.id] = self._waiting.pop(job.id)
        self._answer["start"].append(order)
        self._exchange()

    def _interrupt(self, job: Job, order: str, entry: Any) -> None:
        if job.id not in self._running:
            done = {"stop": "stopped", "save": "saved", "resize": "resized"}[order]
            raise EgretError(f"at {self.now} s the policy {done} job {job.name!r}, which is not running")
        if self._answer["start"]:  # An answer's starts come last.
            self._exchange()
        self._answer[order] = [entry]
        self._exchange()

    def _current_power(self) -> dict[str, Any]:
        if self._answer["start"]:
            self._exchange()
        return self._power

    def _switch(self, order: str, entries: list[Any]) -> None:
        if entries:
            self._answer[order] = entries
            self._exchange()

    def _exchange(self) -> None:
        """Has the orders so far carried out, and hears what is left."""
        self._send(again=True)
        self._receive()

    def _shares(self, job: Job, node_class: int | None) -> list[int] | None:
        supply, shares, missing = self.supply(job), [0] * len(self.classes), job.cores
        spans = node_class is None and not job.homes
        for index in self._preferred if node_class is None else [node_class]:
            if spans or supply[index] >= missing:
                shares[index] = min(supply[index], missing)
                missing -= shares[index]
        return None if missing else shares

    def _shares_on(self, job: Job, nodes: list[int]) -> list[int] | None:
        """As if its cores were spread evenly. The simulator checks the nodes."""
        shares = [0] * len(self.classes)
        for place, node in enumerate(nodes):
            index = max(0, bisect.bisect(self.classes, node, key=lambda entry: entry.first_node) - 1)
            shares[index] += job.cores // len(nodes) + (place < job.cores % len(nodes))
        return shares if nodes else None

    def _send(self, again: bool = False) -> None:
        self._answers.write(json.dumps(self._answer | {"again": again}) + "\n")
        self._answers.flush()
        self._answer = {"start": []}

    def _receive(self) -> bool:
        """Reads a pass, and tells the policy which jobs finished and arrived. False at the end of the run."""
        line = self._events.readline()
        if not line:
            return False
        event = json.loads(line)
        self.now, self.free, self.working = event["now"], event["free"], event["working"]
        self._power = event.get("power", {})
        self._supply = {entry["memory_per_core"]: entry["cores"] for entry in event["supply"]}
        self._supply_by_kind = {entry["kind"]: entry["cores"] for entry in event.get("supply_by_kind", [])}
        self._held = set(event.get("held", []))
        self._largest = event.get("largest", 0)
        for entry in event.get("sized", []):
            sized = self._running[entry["id"]]
            sized.size, sized.shares, sized.deadline = entry["size"], entry["shares"], entry["deadline"]
        finished = [self._running.pop(entry["id"]) for entry in event["finished"]]
        for job, entry in zip(finished, event["finished"]):
            job.run_time, job.interrupted = entry["run_time"], entry["interrupted"]
        self._interrupted.update((job.id, job) for job in finished if job.interrupted)
        for entry in event.get("resumed", []):
            self._running[entry["id"]] = replace(self._interrupted.pop(entry["id"]), run_time=None, interrupted=False)
        timed = {job.id: job for job in finished} | self._running if event["delayed"] else self._running
        for entry in event.get("resumed", []) + event["delayed"]:
            if moved := timed.get(entry["id"]):
                moved.start, moved.deadline = entry["start"], entry["deadline"]
        arrived = [Job(**_known_fields(Job, entry | {"flexible": Flexibility(**entry["flexible"])}
                                       if "flexible" in entry else entry)) for entry in event["arrived"]]
        self._waiting.update((job.id, job) for job in arrived)
        for job in finished:
            self._policy.on_finish(job, self)
        for job in arrived:
            self._policy.on_arrival(job, self)
        return True


class Served:
    """What the simulator can talk to."""

    def converse(self, events: TextIO, answers: TextIO) -> None:
        raise NotImplementedError

    def serve(self) -> None:
        """Acts as `external.program`. What it prints goes to standard error."""
        answers = sys.stdout
        with contextlib.redirect_stdout(sys.stderr):
            self.converse(sys.stdin, answers)


@dataclass
class Agent(Served):
    """The policy `agent`: `act(observation, mask)` gives each action, as in egret.gym with these settings."""

    act: Callable[[Any, Any], SupportsInt]
    window: int = 32
    decides: Iterable[str] = ()

    def converse(self, events: TextIO, answers: TextIO) -> None:
        import numpy as np

        for question in map(json.loads, events):
            if question.get("type") == "hello":
                raise EgretError("an Agent serves --policy agent, not --policy external")
            if "observation" in question:
                mask = np.arange(self.window) < question["choices"]
                answer: dict[str, Any] = {"action": int(self.act(np.array(question["observation"], np.float32), mask))}
            else:
                answer = {"window": self.window, "decides": list(self.decides)}
            print(json.dumps(answer), file=answers, flush=True)


class Policy(Served):
    """Derive from it and write schedule(). Each instant brings its finishes, then its arrivals, then one pass."""

    def on_finish(self, job: Job, cluster: Cluster) -> None:
        """The job's `run_time` is now known."""

    def on_arrival(self, job: Job, cluster: Cluster) -> None:
        """The job is now in the cluster's queue."""

    def schedule(self, cluster: Cluster) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs a method schedule(self, cluster)")

    def converse(self, events: TextIO, answers: TextIO) -> None:
        hello = events.readline()
        if not hello:
            return
        cluster = Cluster(events, answers, json.loads(hello))
        cluster._policy = self
        while cluster._receive():
            self.schedule(cluster)
            cluster._send()
