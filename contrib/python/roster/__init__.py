"""Which nodes, slots, cores and rank the batch scheduler gave this program.

    job = roster.Job()
    print(job.scheduler, [node.name for node in job.nodes], job.usable_cores())

Lightning's cluster environment is in roster.lightning, which this package does not import.
"""
from ._library import RosterError, library_version
from .hostlist import HostList
from .job import Job, Node, Task, capture

__all__ = ["HostList", "Job", "Node", "RosterError", "Task", "capture", "library_version"]
