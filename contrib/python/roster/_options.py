"""How a job is to be read."""
from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from ctypes import c_uint32
from dataclasses import dataclass, field, replace
from typing import Union

from ._library import Handle, c_strings, call

_RECORD = 1
_REPLAY_HERE, _REPLAY_OWN_CLOCK = 1, 2
Parameters = Mapping[str, Union[str, bool, int, float, "os.PathLike[str]"]]


def _as_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, (str, int, float)):
        raise TypeError(f"a parameter takes text, a boolean, a number or a path, not {value!r}")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class User:
    """Whose environment a privileged program reads, and with whose rights it opens files."""

    uid: int
    gid: int
    groups: Sequence[int] = ()


@dataclass(frozen=True)
class Options:
    parameters: Parameters = field(default_factory=dict)
    environment: Mapping[str, str] | None = None
    user: User | None = None
    replay: str | os.PathLike[str] | None = None
    replay_text: str | None = None
    here: bool = False
    own_clock: bool = False

    def open_job(self) -> Handle:
        options = Handle("options", "options_create")
        call("options_set_default", options, "ask", "auto")
        for key, value in self.parameters.items():
            call("options_set", options, key, _as_text(value))
        if self.environment is not None:
            entries = c_strings(f"{name}={value}" for name, value in self.environment.items())
            call("options_set_environment", options, entries)
        if user := self.user:
            groups = (c_uint32 * len(user.groups))(*user.groups)
            call("options_set_user", options, user.uid, user.gid, groups, len(groups))
        if self.replay_text is not None:
            call("options_set_replay_text", options, self.replay_text,
                 _REPLAY_HERE * self.here | _REPLAY_OWN_CLOCK * self.own_clock)
        elif self.replay is not None:
            call("options_set_replay", options, self.replay, self.here)
        return Handle("job", "job_open", options, 0 if self.here else _RECORD)

    def replaying(self, capture: str) -> Options:
        """For the same job elsewhere. Of the environment, which may hold secrets, only roster's
        own parameters are kept."""
        own = self.environment and {name: value for name, value in self.environment.items()
                                    if name.startswith("ROSTER_MCA_")}
        return replace(self, environment=own, replay=None, replay_text=capture,
                       own_clock=self.own_clock or (self.replay, self.replay_text) == (None, None))
