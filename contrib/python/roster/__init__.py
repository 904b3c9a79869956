"""Which nodes, slots, cores and rank the batch scheduler gave this program.

    print(roster.cores(), roster.memory(), roster.gpus())
    job = roster.Job()
    print(job.scheduler, [node.name for node in job.nodes])

Lightning's cluster environment is in roster.lightning, which this package does not import.
"""
from ._facts import Fact, facts
from ._library import RosterError, library_version
from ._options import User
from .binding import Seat
from .hostlist import HostList
from .job import (Explanation, Job, Node, Task, capture, cores, gpus, host_formats, memory,
                  replaying)
from .launch import LaunchLine, Program
from .placement import Context, Map, MapNode, PoolNode, Rank, map_formats, place

__all__ = ["Context", "Explanation", "Fact", "HostList", "Job", "LaunchLine", "Map", "MapNode",
           "Node", "PoolNode", "Program", "Rank", "RosterError", "Seat", "Task", "User", "capture",
           "cores", "facts", "gpus", "host_formats", "library_version", "map_formats", "memory",
           "place", "replaying"]
