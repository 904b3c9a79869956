"""Lightning's ClusterEnvironment for every scheduler and launcher that roster reads."""
from __future__ import annotations

import importlib
import importlib.util
import os
import signal
import warnings
from dataclasses import replace

from ._library import RosterError
from .job import Job, Task


def _as_lightning_needs(job: Job, task: Task) -> Task:
    """Lightning takes the local rank for the device, so a task that sees just one GPU has to pass
    for a node of its own."""
    if len(job.gpu_ids or ()) != 1 or task.size is None:
        return task
    return replace(task, local_rank=0, local_size=1, node_rank=task.rank, node_count=task.size)


def _idle_gpus(job: Job) -> list[str]:
    if job.local_size is None or job.node_rank is None:
        return []
    gpus = job.get("gpus", job.node_rank) or 0
    if gpus <= job.local_size:
        return []
    return [f"this node has {gpus} GPUs but {job.local_size} tasks, so some GPUs stay idle; "
            "start one task for each, as `roster run --per gpu` does"]


class RosterEnvironment:
    """For Trainer(plugins=[RosterEnvironment()]) or Fabric, with one launched task a device.

    It sets MASTER_ADDR and MASTER_PORT, and keeps only plain values, so that it can be pickled.
    Under Slurm, Lightning saves a checkpoint and requeues the job on `requeue_signal`, as it does
    with its own SLURMEnvironment.
    """

    def __new__(cls, job: Job | None = None, **_: object) -> RosterEnvironment:
        if cls is RosterEnvironment and (job or Job()).scheduler == "slurm":
            return super().__new__(_SlurmEnvironment)
        return super().__new__(cls)

    def __init__(self, job: Job | None = None, *, auto_requeue: bool = True,
                 requeue_signal: signal.Signals = signal.SIGUSR1) -> None:
        job = job or Job()
        if job.misplaced:
            raise RosterError(job.misplaced)
        self.auto_requeue = auto_requeue
        self.requeue_signal = requeue_signal
        # Here a user's own value stands in for one that the launcher does not tell.
        self._variables = job.variables(count=1)
        self._task = job.task and _as_lightning_needs(job, job.task)
        for warning in [*job.warnings, *_idle_gpus(job)]:
            warnings.warn(f"roster: {warning}", stacklevel=2)
        os.environ["MASTER_ADDR"] = self.main_address
        os.environ["MASTER_PORT"] = str(self.main_port)

    def __reduce__(self) -> tuple[object, ...]:
        return object.__new__, (type(self),), self.__dict__

    @staticmethod
    def detect() -> bool:
        """Whether a launcher started this process. A batch script is no launched task."""
        return Job().task is not None

    @property
    def creates_processes_externally(self) -> bool:
        return True

    @property
    def main_address(self) -> str:
        return self._variable("MASTER_ADDR")

    @property
    def main_port(self) -> int:
        return int(self._variable("MASTER_PORT"))

    @property
    def num_nodes(self) -> int:
        """For the Trainer's argument of this name."""
        return self._told(self._launched().node_count, "PET_NNODES")

    @property
    def devices(self) -> int:
        """For the Trainer's argument of this name."""
        return self.world_size() // self.num_nodes

    def world_size(self) -> int:
        return self._told(self._launched().size, "WORLD_SIZE")

    def global_rank(self) -> int:
        return self._launched().rank

    def local_rank(self) -> int:
        return self._told(self._launched().local_rank, "LOCAL_RANK")

    def node_rank(self) -> int:
        return self._told(self._launched().node_rank, "NODE_RANK")

    def set_world_size(self, size: int) -> None:
        """Ignored, since the launcher has decided."""

    def set_global_rank(self, rank: int) -> None:
        """Ignored, since the launcher has decided."""

    def validate_settings(self, num_devices: int, num_nodes: int) -> None:
        """Lightning shares data out by these two numbers, so wrong ones would lose samples."""
        if num_devices * num_nodes != self.world_size() or self.local_rank() >= num_devices:
            raise ValueError(
                f"devices={num_devices} and num_nodes={num_nodes} do not fit a launch of "
                f"{self.world_size()} tasks in which this one has local rank {self.local_rank()}; "
                "launch one task a device, and equally many on each node")

    def teardown(self) -> None:
        """Leaves MASTER_ADDR and MASTER_PORT set, for a later fit or test."""

    def _launched(self) -> Task:
        if self._task is None:
            raise RosterError("this process has no rank, since no launcher started it; run it "
                              "with `roster run`, srun, mpirun or torchrun, one task a device")
        return self._task

    def _told(self, number: int | None, variable: str) -> int:
        return int(self._variable(variable)) if number is None else number

    def _variable(self, name: str) -> str:
        value = self._variables.get(name)
        if value is None:
            raise RosterError(f"neither the scheduler nor the launcher tells {name}; set it")
        return value


class _SlurmEnvironment(RosterEnvironment):
    """Lightning requeues only for what it takes for a SLURMEnvironment."""


def _register_with_lightning() -> None:
    # `lightning` and `pytorch_lightning` each test for a base class of their own, and both may be
    # installed. A virtual subclass satisfies both.
    for package, fabric in (("lightning", "lightning.fabric"), ("lightning_fabric",) * 2):
        if importlib.util.find_spec(package) and importlib.util.find_spec(fabric):
            environments = importlib.import_module(f"{fabric}.plugins.environments")
            environments.ClusterEnvironment.register(RosterEnvironment)
            environments.SLURMEnvironment.register(_SlurmEnvironment)


_register_with_lightning()
