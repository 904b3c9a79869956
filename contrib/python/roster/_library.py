"""Finds libroster, and declares the part of roster.h that this package calls."""
from __future__ import annotations

import ctypes
import functools
import os
import shutil
import sysconfig
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint, c_void_p
from pathlib import Path
from typing import Any

SONAME = "libroster.so.1"
NAME_SIZE = 256
UNKNOWN = -1
ERROR_MEMORY = 3


class RosterError(RuntimeError):
    """Bad input, a broken job, or no library."""


class CNode(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char * NAME_SIZE), ("slots", c_int64), ("cores", c_int64),
                ("gpus", c_int64)]


VariableVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)
_OUT = POINTER(c_void_p)

# The result's type, then the arguments'. An int result is a roster_status.
_PROTOTYPES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "last_error": [c_char_p],
    "free": [None, c_void_p],
    "hostlist_parse": [c_int, c_char_p, _OUT],
    "hostlist_destroy": [None, c_void_p],
    "hostlist_count": [c_int64, c_void_p],
    "hostlist_nth": [c_int, c_void_p, c_int64, c_char_p],
    "hostlist_find": [c_int, c_void_p, c_char_p, POINTER(c_int64)],
    "hostlist_fold": [c_int, c_void_p, _OUT],
    "hostlist_combine": [c_int, c_void_p, c_int, c_void_p, _OUT],
    "options_create": [c_int, _OUT],
    "options_destroy": [None, c_void_p],
    "options_set": [c_int, c_void_p, c_char_p, c_char_p],
    "options_set_environment": [c_int, c_void_p, POINTER(c_char_p)],
    "options_set_replay": [c_int, c_void_p, c_char_p, c_int],
    "job_read": [c_int, c_void_p, _OUT],
    "job_destroy": [None, c_void_p],
    "job_text": [c_char_p, c_void_p, c_int],
    "job_number": [c_int64, c_void_p, c_int],
    "job_warning": [c_char_p, c_void_p, c_int64],
    "job_node": [c_int, c_void_p, c_int64, POINTER(CNode)],
    "job_usable_cores": [c_int, c_void_p, c_uint, POINTER(c_int64)],
    "job_variables": [c_int, c_void_p, c_char_p, VariableVisitor, c_void_p],
    "capture": [c_int, c_void_p, _OUT],
}


def _locate() -> str:
    if chosen := os.environ.get("ROSTER_LIBRARY"):
        return chosen
    # `module load` often extends PATH alone.
    if command := shutil.which("roster"):
        prefix = Path(command).resolve().parent.parent
        for folder in ("lib", "lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}"):
            if (prefix / folder / SONAME).exists():
                return str(prefix / folder / SONAME)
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


def library_version() -> str:
    return os.fsdecode(library().roster_version())


def check(status: int) -> None:
    if status == ERROR_MEMORY:
        raise MemoryError
    if status != 0:
        raise RosterError(os.fsdecode(library().roster_last_error()))


def c_string(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:  # C would silently read only what comes before it
        raise ValueError("embedded null byte")
    return encoded


def take_string(pointer: c_void_p) -> str:
    """Copies and frees a string that the library allocated."""
    try:
        return os.fsdecode(ctypes.string_at(pointer))
    finally:
        library().roster_free(pointer)


def known(number: int) -> int | None:
    return None if number == UNKNOWN else number
