"""Finds libroster, and declares the functions of its headers that this package calls."""
from __future__ import annotations

import _thread
import contextlib
import ctypes
import functools
import operator
import os
import shutil
import sys
import sysconfig
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from ctypes import (POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint32, c_void_p,
                    py_object)
from pathlib import Path
from typing import Any

SONAME = "libroster.so.1"
NAME_SIZE = 256
UNKNOWN = -1
ERROR_MEMORY = 3


class RosterError(RuntimeError):
    """Bad input, a broken job, or no library."""


class CFact(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int), ("scope", c_int), ("help", c_char_p)]


class CRank(ctypes.Structure):
    _fields_ = [("rank", c_int64), ("node", c_int64), ("local_rank", c_int64),
                ("node_rank", c_int64), ("context", c_int64), ("cpus", c_char_p)]


Sink = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)
VariableVisitor = ctypes.CFUNCTYPE(None, py_object, c_char_p, c_char_p)
LineVariableVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)
WordVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
LimitVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_int64)
TurnVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_int64, c_int64)
_OUT, _NUMBERS, _TEXTS = POINTER(c_void_p), POINTER(c_int64), POINTER(c_char_p)
_SINK = [Sink, c_void_p]
_VARIABLES = [VariableVisitor, py_object]

# The result's type, then the arguments'. An int result is a roster_status.
_PROTOTYPES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "last_error": [c_char_p],
    "free": [None, c_void_p],
    "hostlist_parse": [c_int, c_char_p, _OUT],
    "hostlist_destroy": [None, c_void_p],
    "hostlist_count": [c_int64, c_void_p],
    "hostlist_nth": [c_int, c_void_p, c_int64, c_char_p],
    "hostlist_find": [c_int, c_void_p, c_char_p, _NUMBERS],
    "hostlist_fold": [c_int, c_void_p, _OUT],
    "hostlist_write": [c_int, c_void_p, *_SINK],
    "hostlist_combine": [c_int, c_void_p, c_int, c_void_p, _OUT],
    "options_create": [c_int, _OUT],
    "options_destroy": [None, c_void_p],
    "options_set": [c_int, c_void_p, c_char_p, c_char_p],
    "options_set_default": [c_int, c_void_p, c_char_p, c_char_p],
    "options_set_environment": [c_int, c_void_p, _TEXTS],
    "options_set_user": [c_int, c_void_p, c_uint32, c_uint32, POINTER(c_uint32), c_size_t],
    "options_set_replay": [c_int, c_void_p, c_char_p, c_int],
    "options_set_replay_text": [c_int, c_void_p, c_char_p, c_uint],
    "fact_at": [POINTER(CFact), c_int64],
    "job_open": [c_int, c_void_p, c_uint, _OUT],
    "job_destroy": [None, c_void_p],
    "job_get_text": [c_int, c_void_p, c_char_p, _TEXTS],
    "job_get_number": [c_int, c_void_p, c_char_p, _NUMBERS],
    "job_get_list": [c_int, c_void_p, c_char_p, POINTER(_TEXTS)],
    "job_node_text": [c_int, c_void_p, c_int64, c_char_p, _TEXTS],
    "job_node_number": [c_int, c_void_p, c_int64, c_char_p, _NUMBERS],
    "job_node_list": [c_int, c_void_p, c_int64, c_char_p, POINTER(_TEXTS)],
    "job_explain": [c_int, c_void_p, c_char_p, c_int, _TEXTS],
    "job_warning": [c_char_p, c_void_p, c_int64],
    "job_find_node": [c_int, c_void_p, c_char_p, _NUMBERS],
    "job_turns": [c_int, c_void_p, TurnVisitor, c_void_p],
    "job_memory_limits": [c_int, c_void_p, c_uint, LimitVisitor, c_void_p],
    "job_usable_cores": [c_int, c_void_p, c_uint, _NUMBERS],
    "job_core_limits": [c_int, c_void_p, c_uint, LimitVisitor, c_void_p],
    "job_variables": [c_int, c_void_p, c_char_p, *_VARIABLES],
    "job_bind": [c_int, c_void_p, c_uint, *_VARIABLES],
    "job_write_binding": [c_int, c_void_p, c_int64, c_int64, c_char_p, c_int, *_SINK],
    "run_create": [c_int, c_char_p, _OUT],
    "run_destroy": [None, c_void_p],
    "run_add_program": [c_int, c_void_p, _TEXTS],
    "run_set": [c_int, c_void_p, c_char_p, c_char_p],
    "job_plan_run": [c_int, c_void_p, c_void_p, _OUT],
    "line_destroy": [None, c_void_p],
    "line_words": [_TEXTS, c_void_p],
    "line_variables": [c_int, c_void_p, *_VARIABLES],
    "line_file": [c_char_p, c_void_p, c_int64],
    "line_write_file": [c_int, c_void_p, c_int64, *_SINK],
    "job_shell_line": [c_int, c_void_p, c_char_p, c_char_p, LineVariableVisitor, WordVisitor,
                       c_void_p],
    "job_write_hosts": [c_int, c_void_p, *[c_char_p] * 4, *_SINK],
    "job_write": [c_int, c_void_p, c_int, *_SINK],
    "host_format": [c_char_p, c_int64],
    "plan_create": [c_int, _OUT],
    "plan_destroy": [None, c_void_p],
    "plan_add_context": [c_int, c_void_p, c_char_p],
    "plan_set": [c_int, c_void_p, c_char_p, c_char_p],
    "plan_add_node": [c_int, c_void_p, c_char_p, c_int64, c_int64, c_uint],
    "map_place": [c_int, c_void_p, c_void_p, _OUT],
    "map_destroy": [None, c_void_p],
    "map_number": [c_int64, c_void_p, c_int],
    "map_label": [c_char_p, c_void_p, c_int64],
    "map_node_number": [c_int, c_void_p, c_int64, c_char_p, _NUMBERS],
    "map_node_text": [c_int, c_void_p, c_int64, c_char_p, _TEXTS],
    "map_find_node": [c_int, c_void_p, c_char_p, _NUMBERS],
    "map_get_rank": [c_int, c_void_p, c_int64, POINTER(CRank)],
    "map_ranks_on": [c_int, c_void_p, c_int64, POINTER(CRank), c_int64, _NUMBERS],
    "map_set_head": [c_int, c_void_p, c_char_p],
    "map_set_daemons": [c_int, c_void_p, _NUMBERS, c_int64],
    "map_set_architectures": [c_int, c_void_p, _TEXTS, c_int64],
    "map_set_other_ranks": [c_int, c_void_p, _NUMBERS, c_int64],
    "map_encode": [c_int, c_void_p, _OUT, POINTER(c_size_t)],
    "map_decode": [c_int, c_char_p, c_size_t, _OUT],
    "map_read": [c_int, c_void_p, c_char_p, c_uint, _OUT],
    "map_format": [c_char_p, c_int64],
    "map_write": [c_int, c_void_p, c_void_p, c_char_p, c_char_p, *_SINK],
}

# ctypes lets go of the GIL, and a handle has no lock of its own. This one is for all handles but
# jobs. Calls on them are short, so a fork waits for it, and the child finds none half changed.
_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release,
                    after_in_child=_lock.release)


def _in_wheel(package: Path) -> list[Path]:
    """The installer's record says where it put the library."""
    return [package.parent / line.partition(",")[0]
            for record in package.parent.glob("roster_hpc-*.dist-info/RECORD")
            for line in record.read_text().splitlines() if f"/{SONAME}," in line]


def _locate() -> str:
    if chosen := os.environ.get("ROSTER_LIBRARY"):
        return chosen
    # The wheel's own, or that of the installation which this package is part of; and then that of
    # the command, since `module load` often extends PATH alone.
    package = Path(__file__).resolve().parent
    prefixes = list(package.parents[3:4]) if package.parent.name == "python" else []
    if command := shutil.which("roster"):
        prefixes.append(Path(command).resolve().parent.parent)
    folders = ("lib", "lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}")
    for path in (*_in_wheel(package), *(prefix / folder / SONAME
                                        for prefix in prefixes for folder in folders)):
        if path.exists():
            return str(path)
    return SONAME


@functools.cache
def library() -> ctypes.CDLL:
    """Loaded at first use, so that importing the package cannot fail."""
    path = _locate()
    try:
        loaded = ctypes.CDLL(path)
        for name, (result, *arguments) in _PROTOTYPES.items():
            function = getattr(loaded, f"roster_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise RosterError(f"cannot load {path} ({error}); put the installed roster command on "
                          f"PATH, or set ROSTER_LIBRARY to the path of {SONAME}") from error
    return loaded


@contextlib.contextmanager
def _locked(arguments: Sequence[object]) -> Iterator[None]:
    with contextlib.ExitStack() as locks:
        for job in arguments:
            if isinstance(job, JobHandle):
                locks.enter_context(job.turn())
        if any(isinstance(each, Handle) and each.is_shared for each in arguments):
            locks.enter_context(_lock)
        yield


def call(name: str, *arguments: object) -> Any:
    """Calls roster_NAME with texts encoded, and raises if it returns a failing status."""
    encoded = [c_string(each) if isinstance(each, (str, os.PathLike)) else each
               for each in arguments]
    with _locked(arguments):
        result = getattr(library(), f"roster_{name}")(*encoded)
    if _PROTOTYPES[name][0] is not c_int or result == 0:
        return result
    if result == ERROR_MEMORY:
        raise MemoryError
    raise RosterError(os.fsdecode(library().roster_last_error()))


class Handle:
    """Made by roster_MAKER, and destroyed when the last of its users has gone."""

    def __init__(self, kind: str, maker: str, *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        # The other kinds never leave the function that made them.
        self.is_shared = kind in ("hostlist", "map")
        call(maker, *arguments, ctypes.byref(self._as_parameter_))
        destroy = getattr(library(), f"roster_{kind}_destroy")
        self.finalizer = weakref.finalize(self, destroy, self._as_parameter_)
        self.finalizer.atexit = False


class JobHandle:
    """A job may wait seconds for a scheduler's client, so it has a lock of its own, for which no
    fork waits. A child opens anew a job that another thread was using."""

    _all: weakref.WeakSet[JobHandle] = weakref.WeakSet()

    def __init__(self, open_job: Callable[[], Handle]) -> None:
        self._open = open_job
        self._handle: Handle | None = open_job()
        self._lock = threading.RLock()
        self._all.add(self)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            self._handle = self._handle or self._open()
            self._as_parameter_ = self._handle._as_parameter_
            yield

    @classmethod
    def _after_fork(cls) -> None:
        for job in list(cls._all):
            if job._lock.acquire(blocking=False):
                job._lock.release()
                continue
            if job._handle:
                job._handle.finalizer.detach()
            job._handle, job._lock = None, threading.RLock()


os.register_at_fork(after_in_child=JobHandle._after_fork)


def library_version() -> str:
    return os.fsdecode(call("version"))


def c_string(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:  # C would silently read only what comes before it
        raise ValueError("embedded null byte")
    return encoded


def c_strings(texts: Iterable[str | None]) -> ctypes.Array[c_char_p]:
    """A NULL-ended array."""
    encoded = [None if text is None else c_string(text) for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def decoded(text: bytes | None) -> str | None:
    return None if text is None else os.fsdecode(text)


def known(number: int) -> int | None:
    return None if number == UNKNOWN else number


def get_number(name: str, *arguments: object) -> int | None:
    number = c_int64()
    call(name, *arguments, ctypes.byref(number))
    return known(number.value)


def get_text(name: str, *arguments: object) -> str | None:
    text = c_char_p()
    with _locked(arguments):  # another thread could change the handle that owns the text
        call(name, *arguments, ctypes.byref(text))
        return decoded(text.value)


def get_list(name: str, *arguments: object) -> list[str] | None:
    items = _TEXTS()
    call(name, *arguments, ctypes.byref(items))
    if not items:
        return None
    found: list[str] = []
    while items[len(found)] is not None:
        found.append(os.fsdecode(items[len(found)]))
    return found


def numbered(name: str, *arguments: object) -> list[str]:
    """All that a function gives for the indexes from 0, up to its first NULL."""
    found: list[str] = []
    while (text := call(name, *arguments, len(found))) is not None:
        found.append(os.fsdecode(text))
    return found


def _start_thread(work: Callable[[], None]) -> bool:
    """False at exit. A threading.Thread has a weak reference, whose callback can drop a Ctrl-C."""
    if sys.is_finalizing():
        return False
    try:
        _thread.start_new_thread(work, ())
    except RuntimeError:
        return False
    return True


def call_with_visitors(name: str, *arguments: object,
                       visitors: Mapping[Any, Callable[..., object]]) -> None:
    """Calls roster_NAME, whose last arguments are callbacks of those types, and their data.

    ctypes drops an exception that leaves a callback, and a signal handler can raise one before the
    callback's first line. Handlers run only in the main thread, so the call gets another.
    """
    failures: list[BaseException] = []

    def callback(visit: Callable[..., object], _: object, *values: object) -> int:
        try:
            if not failures:
                visit(*values)
        except BaseException as error:
            failures.append(error)
        return len(failures)

    def work() -> None:
        try:
            callbacks = [kind(functools.partial(callback, visit))
                         for kind, visit in visitors.items()]
            call(name, *arguments, *callbacks, None)
        except BaseException as error:
            failures.append(error)
        finally:
            at_work.release()

    at_work = threading.Lock()
    at_work.acquire()
    try:
        if threading.current_thread() is not threading.main_thread() or not _start_thread(work):
            work()
        at_work.acquire()
    except BaseException as error:
        failures.insert(0, error)
    if failures:
        raise failures[0]


def visited(name: str, *arguments: object) -> dict[str, Any]:
    """The environment variables that a function visits. The callback runs no Python code, so it
    is safe in this thread, which is the one that roster_job_bind must bind."""
    found: dict[bytes, bytes | None] = {}
    call(name, *arguments, VariableVisitor(operator.setitem), py_object(found))
    return {os.fsdecode(key): decoded(value) for key, value in found.items()}


def written(name: str, *arguments: object) -> str:
    """All that a function gives to its sink."""
    pieces: list[bytes] = []
    call_with_visitors(name, *arguments, visitors={
        Sink: lambda start, size: pieces.append(ctypes.string_at(start, size))})
    return os.fsdecode(b"".join(pieces))


@contextlib.contextmanager
def allocated() -> Iterator[c_void_p]:
    """A pointer for the library to fill, which is freed afterwards."""
    pointer = c_void_p()
    try:
        yield pointer
    finally:
        call("free", pointer)
