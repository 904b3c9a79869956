"""The cores, GPUs and network card of each task on this host."""
from __future__ import annotations

import json
from dataclasses import dataclass

from ._library import JobHandle, written

OWN_GPUS, PIN_THREADS = 1, 4


@dataclass(frozen=True)
class Seat:
    """A row of `roster bind --json`. `cpus` is a list as Linux writes it, such as 0-7,64-71."""

    local_rank: int
    cpus: str
    threads: int
    numa: list[int]
    gpus: list[str]
    nic: str | None


def plan_text(job: JobHandle, tasks: int | None, cores_per_task: int | None, cpus: str | None,
              as_json: bool) -> str:
    # The library takes -1 for no choice, and refuses 0.
    counts = (-1 if count is None else max(count, 0) for count in (tasks, cores_per_task))
    return written("job_write_binding", job, *counts, cpus, int(as_json))


def seats_in(plan: str) -> list[Seat]:
    return [Seat(**row) for row in json.loads(plan)["tasks"]]
