"""The allocation and the task: what `roster show --json` prints."""
from __future__ import annotations

import contextlib
import copy
import enum
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ._facts import read, types
from ._library import (JobHandle, LimitVisitor, RosterError, TurnVisitor, call_with_visitors,
                       get_number, get_text, known, numbered, visited, written)
from ._options import Options, Parameters, User
from .binding import OWN_GPUS, PIN_THREADS, Seat, plan_text, seats_in
from .hostlist import HostList
from .launch import LaunchLine, Program, plan_run, shell_line

_CORES_OF_JOB, _CORES_PHYSICAL = 1, 2
_MEMORY_OF_JOB = 1
_PLUGIN_PATHS = ("ROSTER_MCA_mca_base_component_path", "ROSTER_MCA_extra_plugin_path")
_replayed: list[Path] = []


class _Report(enum.IntEnum):
    SUMMARY = 1
    JSON = 2
    INFO_JSON = 4
    CAPTURE = 5


@dataclass(frozen=True)
class Node:
    name: str
    slots: int
    cores: int | None
    gpus: int | None


@dataclass(frozen=True)
class Task:
    """A launched process. Its nodes are those of the launch, which may be fewer than the job's."""

    launcher: str | None
    rank: int
    size: int | None
    local_rank: int | None
    local_size: int | None
    node_rank: int | None
    node_count: int | None


@dataclass(frozen=True)
class Explanation:
    source: str | None
    error: str | None
    warnings: list[str]


def _apply(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Job:
    """This process's job, or the local machine outside one.

    Every fact is an attribute, read at its first use; what is not known is None. `parameters` are
    as --mca, `replay` and `here` as --replay and --here, and `environment` is read in place of the
    process's own. Broken nodes or a broken rank raise RosterError: at once, or with check=False
    only where they are needed.

    A Job can be copied, pickled, and used by threads and forked children.
    """

    def __init__(self, *, parameters: Parameters | None = None,
                 environment: Mapping[str, str] | None = None,
                 replay: str | os.PathLike[str] | None = None, here: bool = False,
                 user: User | None = None, check: bool = True) -> None:
        if _replayed and replay is None and environment is None:
            replay, environment = _replayed[-1], {
                name: value for name, value in os.environ.items() if name in _PLUGIN_PATHS}
        if here and replay is None:
            raise ValueError("here=True needs a capture to replay")
        self._open(Options(dict(parameters or {}), environment and dict(environment), user,
                           replay and (replay if replay == "-" else Path(replay).absolute()),
                           here=here))
        if check:
            for key in ("num_nodes", "rank", "main_address", "main_port"):
                self.get(key)

    def _open(self, options: Options) -> None:
        self._options = options
        self._handle = JobHandle(options.open_job)
        self._nodes: tuple[Node, ...] | None = None

    def __getstate__(self) -> Options:
        # A job that has only its allocation from a capture reads the rest anew, wherever it is.
        if self._options.here:
            path = self._options.replay
            return replace(self._options, replay=None, replay_text=Path(path).read_text()
                           if path else self._options.replay_text)
        return self._options.replaying(self.capture())

    def __setstate__(self, options: Options) -> None:
        self._open(options)

    def __copy__(self) -> Job:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, _: object) -> Job:
        return copy.copy(self)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in types(False):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {key!r}")
        return self.get(key)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *types(False)})

    def get(self, key: str, node: int | None = None) -> Any:
        """A fact of the job, as `roster get`; or of the node with this index."""
        return self.warnings if (key, node) == ("warnings", None) else read(self._handle, key, node)

    def explain(self, key: str) -> Explanation:
        """Where a fact came from, or why it is broken."""
        source, error, warnings = (get_text("job_explain", self._handle, key, about)
                                   for about in (1, 2, 3))
        return Explanation(source, error, warnings.split("\n") if warnings else [])

    @property
    def warnings(self) -> list[str]:
        """Of the facts that have been used so far."""
        return numbered("job_warning", self._handle)

    @property
    def in_job(self) -> bool:
        return bool(self.get("authority") != "none")

    @property
    def task(self) -> Task | None:
        """None outside a launched task, as in a batch script."""
        if self.get("rank") is None:
            return None
        return Task(*map(self.get, ("launcher", "rank", "size", "local_rank", "local_size",
                                    "task_node_rank", "num_task_nodes")))

    @property
    def nodes(self) -> tuple[Node, ...]:
        """In the scheduler's order; empty where it does not tell them."""
        if self._nodes is None:
            self._nodes = tuple(
                Node(*(self.get(key, node) for key in ("name", "slots", "cores", "gpus")))
                for node in range(self.get("num_nodes") or 0))
        return self._nodes

    @property
    def hosts(self) -> HostList:
        return HostList(self.get("nodes"))

    def find_node(self, name: str) -> int | None:
        """A node's index, by exact name, else by unique first label."""
        return get_number("job_find_node", self._handle, name)

    def turns(self) -> list[tuple[int, int]]:
        """The slots in the scheduler's rank order, as (node, slots) for each run on one node."""
        found: list[tuple[int, int]] = []
        call_with_visitors("job_turns", self._handle, visitors={
            TurnVisitor: lambda node, slots: found.append((node, slots))})
        return found

    def _limits(self, function: str, flags: int) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        call_with_visitors(function, self._handle, flags, visitors={
            LimitVisitor: lambda name, limit: found.update({name.decode(): known(limit)})})
        return found

    def core_limits(self, *, whole_job: bool = False,
                    physical: bool = False) -> dict[str, int | None]:
        """Each bound on usable_cores(), as `roster cores --all`."""
        return self._limits("job_core_limits",
                            _CORES_OF_JOB * whole_job | _CORES_PHYSICAL * physical)

    def usable_cores(self, *, whole_job: bool = False, physical: bool = False) -> int:
        """How many CPUs this process may use, as `roster cores [--job] [--physical]`."""
        return get_number("job_usable_cores", self._handle,
                          _CORES_OF_JOB * whole_job | _CORES_PHYSICAL * physical) or 1

    def memory_limits(self, *, whole_job: bool = False) -> dict[str, int | None]:
        """Each bound on usable_memory(), as `roster memory --all`."""
        return self._limits("job_memory_limits", _MEMORY_OF_JOB * whole_job)

    def usable_memory(self, *, whole_job: bool = False) -> int | None:
        """How many bytes this process may use, as `roster memory [--job]`."""
        return self.memory_limits(whole_job=whole_job)["usable"]

    def host_file(self, format: str | None = None, *, count: int | str | None = None,
                  template: str | None = None, separator: str | None = None) -> str:
        """What `roster hosts` prints with these options."""
        return written("job_write_hosts", self._handle, format, _text(count), template, separator)

    def variables(self, count: int | str | None = None) -> dict[str, str | None]:
        """What `roster env [--count COUNT]` prints. None means that the name is to be unset."""
        return visited("job_variables", self._handle, _text(count))

    def export(self, count: int | str | None = None) -> None:
        """Puts variables() into os.environ. Like `roster exec`, it refuses a misplaced rank 0."""
        if self.misplaced:
            raise RosterError(self.misplaced)
        _apply(self.variables(count))

    def bind(self, own_gpus: bool = False, pin_threads: bool = False) -> None:
        """Does to this process what `roster exec --bind` does. Call it before importing anything
        that starts threads or loads OpenMP, such as NumPy or PyTorch."""
        flags = (OWN_GPUS if own_gpus else 0) | (PIN_THREADS if pin_threads else 0)
        _apply(visited("job_bind", self._handle, flags))

    def binding(self, tasks: int | None = None, cores_per_task: int | None = None,
                cpus: str | None = None) -> list[Seat]:
        """The plan for this host, in order of local rank. It binds nothing."""
        return seats_in(plan_text(self._handle, tasks, cores_per_task, cpus, True))

    def binding_picture(self, tasks: int | None = None, cores_per_task: int | None = None,
                        cpus: str | None = None) -> str:
        """What `roster bind` prints."""
        return plan_text(self._handle, tasks, cores_per_task, cpus, False)

    def plan_run(self, *programs: Program | Sequence[str], per: str | None = None,
                 cores_per_task: int | None = None, bind: bool = False, own_gpus: bool = False,
                 pin_threads: bool = False, label: bool = False,
                 output: str | os.PathLike[str] | None = None, signal: str | None = None,
                 mpi: bool = False, no_mpi: bool = False) -> LaunchLine:
        """The launcher's line for `roster run` with these options. A program may be just words."""
        return plan_run(self._handle, programs, {
            "per": per, "cores-per-task": cores_per_task, "bind": bind, "own-gpus": own_gpus,
            "pin-threads": pin_threads, "label": label, "output": output, "signal": signal,
            "mpi": mpi, "no-mpi": no_mpi})

    def launch_line(self, command: Sequence[str], per: str | int = "slot", bind: bool = False,
                    own_gpus: bool = False) -> LaunchLine:
        """The same for one program and `--per PER`; a number is its -n."""
        is_count = str(per).isdigit()
        line = self.plan_run(Program(command, np=int(per) if is_count else None),
                             per=None if is_count else str(per), bind=bind, own_gpus=own_gpus)
        if line.files:
            raise RosterError("this launch needs files for its hosts; plan it with plan_run()")
        return line

    def shell_line(self, host: str, code: str) -> LaunchLine:
        """The line of the scheduler's remote shell, or of ssh."""
        return shell_line(self._handle, host, code)

    def summary(self) -> str:
        """What `roster show` prints."""
        return written("job_write", self._handle, _Report.SUMMARY)

    def model(self) -> Any:
        """What `roster show --json` prints, parsed."""
        return json.loads(written("job_write", self._handle, _Report.JSON))

    def info(self) -> Any:
        """What `roster info --json` prints, parsed."""
        return json.loads(written("job_write", self._handle, _Report.INFO_JSON))

    def capture(self) -> str:
        """The YAML of `roster capture`, for Job(replay=...)."""
        return written("job_write", self._handle, _Report.CAPTURE)


def _text(count: int | str | None) -> str | None:
    return None if count is None else str(count)


def capture(*, parameters: Parameters | None = None,
            environment: Mapping[str, str] | None = None) -> str:
    """The YAML of `roster capture`, for Job(replay=...). It works on a broken job too."""
    return Job(parameters=parameters, environment=environment, check=False).capture()


def cores(*, whole_job: bool = False, physical: bool = False) -> int:
    """How many CPUs this process may use, as `roster cores`. This is the size for a thread pool."""
    return Job(check=False).usable_cores(whole_job=whole_job, physical=physical)


def memory(*, whole_job: bool = False) -> int:
    """How many bytes this process may use, as `roster memory`."""
    usable = Job(check=False).usable_memory(whole_job=whole_job)
    if usable is None:
        raise RosterError("memory is not known here")
    return usable


def gpus() -> int:
    """How many GPUs this process can use, as `roster gpus`."""
    job = Job(check=False)
    if job.gpu_ids is None:
        raise RosterError(job.explain("gpu_ids").error or "gpu_ids is not known here")
    return len(job.gpu_ids)


@contextlib.contextmanager
def replaying(path: str | os.PathLike[str]) -> Iterator[None]:
    """For tests. Meanwhile Job(), cores(), memory() and gpus() answer from this capture, in every
    thread, and read nothing of the real job or machine."""
    _replayed.append(Path(path).absolute())
    try:
        yield
    finally:
        _replayed.pop()


def host_formats() -> list[str]:
    return numbered("host_format")
