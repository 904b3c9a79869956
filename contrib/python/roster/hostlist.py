"""Host lists, such as "n[01-04],login"."""
from __future__ import annotations

import ctypes
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import overload

from ._library import NAME_SIZE, c_string, check, known, library, take_string

_UNION, _INTERSECT, _MINUS = 1, 2, 3


class HostList(Sequence[str]):
    """Host names that keep their order and repeats. str() folds them; |, & and - combine lists."""

    def __init__(self, hosts: str | Iterable[str] = "") -> None:
        expression = hosts if isinstance(hosts, str) else ",".join(hosts)
        handle = ctypes.c_void_p()
        check(library().roster_hostlist_parse(c_string(expression), ctypes.byref(handle)))
        self._own(handle)

    def _own(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        self._lock = threading.Lock()  # a search builds a table inside the handle
        weakref.finalize(self, library().roster_hostlist_destroy, handle).atexit = False

    def __len__(self) -> int:
        return int(library().roster_hostlist_count(self._handle))

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> HostList: ...

    def __getitem__(self, index: int | slice) -> str | HostList:
        if isinstance(index, slice):
            return HostList(self[i] for i in range(len(self))[index])
        name = ctypes.create_string_buffer(NAME_SIZE)
        check(library().roster_hostlist_nth(self._handle, range(len(self))[index], name))
        return name.value.decode()

    def find(self, name: str) -> int | None:
        """The first index of `name`."""
        index = ctypes.c_int64()
        with self._lock:
            check(library().roster_hostlist_find(self._handle, c_string(name), ctypes.byref(index)))
        return known(index.value)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def _combine(self, operation: int, other: HostList) -> HostList:
        if not isinstance(other, HostList):
            raise TypeError(f"expected a HostList, found {type(other).__name__}")
        handle = ctypes.c_void_p()
        check(library().roster_hostlist_combine(self._handle, operation, other._handle,
                                                ctypes.byref(handle)))
        result = HostList.__new__(HostList)
        result._own(handle)
        return result

    def __or__(self, other: HostList) -> HostList:
        return self._combine(_UNION, other)

    def __and__(self, other: HostList) -> HostList:
        return self._combine(_INTERSECT, other)

    def __sub__(self, other: HostList) -> HostList:
        return self._combine(_MINUS, other)

    def __str__(self) -> str:
        expression = ctypes.c_void_p()
        check(library().roster_hostlist_fold(self._handle, ctypes.byref(expression)))
        return take_string(expression)

    def __repr__(self) -> str:
        return f"HostList({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HostList):
            return NotImplemented
        return str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type[HostList], tuple[str]]:
        return HostList, (str(self),)
