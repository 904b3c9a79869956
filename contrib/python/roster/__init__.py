"""Which nodes, slots, cores and rank the batch scheduler gave this program.

    job = roster.Job()
    print(job.scheduler, [node.name for node in job.nodes], job.usable_cores())

Lightning's cluster environment is in roster.lightning, which this package does not import.
"""
from ._facts import Fact, facts
from ._library import RosterError, library_version
from ._options import User
from .binding import Seat
from .hostlist import HostList
from .job import Explanation, Job, Node, Task, capture, host_formats
from .launch import LaunchLine, Program
from .placement import Context, Map, MapNode, PoolNode, Rank, map_formats, place

__all__ = ["Context", "Explanation", "Fact", "HostList", "Job", "LaunchLine", "Map", "MapNode",
           "Node", "PoolNode", "Program", "Rank", "RosterError", "Seat", "Task", "User", "capture",
           "facts", "host_formats", "library_version", "map_formats", "place"]
