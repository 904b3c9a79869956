"""The allocation and the task: what `roster show --json` prints."""
from __future__ import annotations

import contextlib
import ctypes
import enum
import functools
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ._library import (CNode, RosterError, VariableVisitor, c_string, check, known, library,
                       take_string)
from .hostlist import HostList

_CORES_OF_JOB, _CORES_PHYSICAL = 1, 2


class _Text(enum.IntEnum):
    SCHEDULER = 1
    JOB_ID = 2
    LAUNCH_NODE = 3
    HOSTNAME = 4
    LAUNCHER = 5
    MAIN_ADDRESS = 6
    MISPLACED = 7


class _Number(enum.IntEnum):
    NODE_COUNT = 1
    NODE_RANK = 2
    CORES = 3
    TASK_CORES = 4
    RANK = 5
    SIZE = 6
    LOCAL_RANK = 7
    LOCAL_SIZE = 8
    MAIN_PORT = 9
    LAUNCH_NODE_COUNT = 10
    LAUNCH_NODE_RANK = 11
    IN_JOB = 12
    WARNING_COUNT = 13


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


@contextlib.contextmanager
def _options(parameters: Mapping[str, str] | None, environment: Mapping[str, str] | None,
             replay: str | os.PathLike[str] | None = None,
             here: bool = False) -> Iterator[ctypes.c_void_p]:
    if here and replay is None:
        raise ValueError("here=True needs a capture to replay")
    options = ctypes.c_void_p()
    check(library().roster_options_create(ctypes.byref(options)))
    try:
        for key, value in (parameters or {}).items():
            check(library().roster_options_set(options, c_string(key), c_string(value)))
        if environment is not None:
            entries = [c_string(f"{name}={value}") for name, value in environment.items()]
            null_ended = (ctypes.c_char_p * (len(entries) + 1))(*entries)
            check(library().roster_options_set_environment(options, null_ended))
        if replay is not None:
            check(library().roster_options_set_replay(options, c_string(replay), here))
        yield options
    finally:
        library().roster_options_destroy(options)


class Job:
    """This process's job, or the local machine outside one. What is not known is None.

    `parameters` are as --mca, `replay` and `here` as --replay and --here, and `environment` is
    read in place of the process's own. A broken job raises RosterError.
    """

    def __init__(self, *, parameters: Mapping[str, str] | None = None,
                 environment: Mapping[str, str] | None = None,
                 replay: str | os.PathLike[str] | None = None, here: bool = False) -> None:
        self._handle = ctypes.c_void_p()
        self._lock = threading.Lock()  # ctypes lets go of the GIL, and a handle has no lock
        with _options(parameters, environment, replay, here) as options:
            check(library().roster_job_read(options, ctypes.byref(self._handle)))
        weakref.finalize(self, library().roster_job_destroy, self._handle).atexit = False

        self.scheduler = self._text(_Text.SCHEDULER)
        self.in_job = bool(self._number(_Number.IN_JOB))
        self.job_id = self._text(_Text.JOB_ID)
        self.launch_node = self._text(_Text.LAUNCH_NODE)
        self.hostname = self._text(_Text.HOSTNAME)
        self.num_nodes = self._number(_Number.NODE_COUNT) or None
        self.node_rank = self._number(_Number.NODE_RANK)
        self.cores = self._number(_Number.CORES)
        self.task_cores = self._number(_Number.TASK_CORES)
        self.main_address = self._text(_Text.MAIN_ADDRESS)
        self.main_port = self._number(_Number.MAIN_PORT)
        #: Why rank 0 must not wait for the others here; None unless it is on the wrong node.
        self.misplaced = self._text(_Text.MISPLACED)
        #: None outside a launched task, as in a batch script.
        self.task = self._read_task()

    def _text(self, key: _Text) -> str | None:
        text = library().roster_job_text(self._handle, key)
        return None if text is None else os.fsdecode(text)

    def _number(self, key: _Number) -> int | None:
        return known(library().roster_job_number(self._handle, key))

    def _read_task(self) -> Task | None:
        rank = self._number(_Number.RANK)
        if rank is None:
            return None
        return Task(launcher=self._text(_Text.LAUNCHER), rank=rank,
                    size=self._number(_Number.SIZE),
                    local_rank=self._number(_Number.LOCAL_RANK),
                    local_size=self._number(_Number.LOCAL_SIZE),
                    node_rank=self._number(_Number.LAUNCH_NODE_RANK),
                    node_count=self._number(_Number.LAUNCH_NODE_COUNT))

    def _read_node(self, index: int) -> Node:
        node = CNode()
        check(library().roster_job_node(self._handle, index, ctypes.byref(node)))
        return Node(node.name.decode(), node.slots, known(node.cores), known(node.gpus))

    @functools.cached_property
    def nodes(self) -> tuple[Node, ...]:
        """In the scheduler's order; empty where it does not tell them."""
        with self._lock:
            return tuple(map(self._read_node, range(self.num_nodes or 0)))

    @property
    def num_slots(self) -> int | None:
        return sum(node.slots for node in self.nodes) or None

    @property
    def hosts(self) -> HostList:
        return HostList(node.name for node in self.nodes)

    @property
    def warnings(self) -> list[str]:
        """Counts that disagree, and assumptions made. variables() can add more."""
        with self._lock:
            return [os.fsdecode(library().roster_job_warning(self._handle, index))
                    for index in range(self._number(_Number.WARNING_COUNT) or 0)]

    def usable_cores(self, *, whole_job: bool = False, physical: bool = False) -> int:
        """How many CPUs this process may use, as `roster cores [--job] [--physical]`."""
        flags = (_CORES_OF_JOB if whole_job else 0) | (_CORES_PHYSICAL if physical else 0)
        cores = ctypes.c_int64()
        with self._lock:
            check(library().roster_job_usable_cores(self._handle, flags, ctypes.byref(cores)))
        return cores.value

    def variables(self, count: int | str | None = None) -> dict[str, str | None]:
        """What `roster env [--count COUNT]` prints. None means that the name is to be unset."""
        found: dict[str, str | None] = {}

        def visit(_: object, name: bytes, value: bytes | None) -> None:
            found[os.fsdecode(name)] = None if value is None else os.fsdecode(value)

        rule = None if count is None else c_string(str(count))
        with self._lock:
            check(library().roster_job_variables(self._handle, rule, VariableVisitor(visit), None))
        return found

    def export(self, count: int | str | None = None) -> None:
        """Puts variables() into os.environ. Like `roster exec`, it refuses a misplaced rank 0."""
        if self.misplaced:
            raise RosterError(self.misplaced)
        for name, value in self.variables(count).items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def capture(*, parameters: Mapping[str, str] | None = None,
            environment: Mapping[str, str] | None = None) -> str:
    """The YAML of `roster capture`, for Job(replay=...). It works on a broken job too."""
    text = ctypes.c_void_p()
    with _options(parameters, environment) as options:
        check(library().roster_capture(options, ctypes.byref(text)))
    return take_string(text)
