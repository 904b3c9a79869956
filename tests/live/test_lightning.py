"""Lightning's cluster environment under every scheduler."""
import os
import pickle

import pytest

from in_process import CASES, MARKS, SCHEDULERS, SLURM, mpi_rank, roster
from in_process import enter_fixture  # noqa: F401

RosterEnvironment = roster.lightning.RosterEnvironment
pytestmark = MARKS


def launchable_job(scheduler):
    """The scheduler's recorded job that has the most nodes, and no launched task yet."""
    jobs = [case for case in CASES.values()
            if case["expect"].get("scheduler") == scheduler and "nodes" in case["expect"]]
    return max(jobs, key=lambda case: ("rank" not in case["expect"], len(case["expect"]["nodes"])))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_lightning_under_mpirun(enter, scheduler):
    case = launchable_job(scheduler)
    nodes = [name for name, _ in case["expect"]["nodes"]]
    ports = set()
    for rank in (0, 1, 2 * len(nodes) - 2, 2 * len(nodes) - 1):
        enter(case["env"] | mpi_rank(rank, 2 * len(nodes), rank % 2, 2), nodes[rank // 2],
              case.get("files"))
        assert RosterEnvironment.detect()
        cluster = pickle.loads(pickle.dumps(RosterEnvironment()))
        cluster.set_global_rank(99)
        cluster.set_world_size(99)
        cluster.validate_settings(num_devices=2, num_nodes=len(nodes))
        assert cluster.creates_processes_externally
        assert (cluster.global_rank(), cluster.world_size()) == (rank, 2 * len(nodes))
        assert (cluster.node_rank(), cluster.local_rank()) == divmod(rank, 2)
        assert (cluster.num_nodes, cluster.devices) == (len(nodes), 2)
        assert cluster.main_address == os.environ["MASTER_ADDR"] == nodes[0]
        ports |= {cluster.main_port, int(os.environ["MASTER_PORT"])}
    assert len(ports) == 1


def test_lightning_with_one_gpu_visible_to_each_task(enter):
    enter(SLURM | mpi_rank(3, 4, 1, 2) | {"CUDA_VISIBLE_DEVICES": "1"}, "n2")
    cluster = RosterEnvironment()
    assert (cluster.devices, cluster.num_nodes, cluster.local_rank()) == (1, 4, 0)
    # Lightning works the global rank out from these.
    assert cluster.node_rank() * cluster.devices + cluster.local_rank() == 3
    cluster.validate_settings(cluster.devices, cluster.num_nodes)


def test_lightning_warns_of_idle_gpus(enter):
    enter(SLURM | mpi_rank(3, 4, 1, 2) | {"CUDA_VISIBLE_DEVICES": "0,1,2,3"}, "n2")
    with pytest.warns(UserWarning, match="4 GPUs but 2 tasks"):
        RosterEnvironment()


def test_lightning_under_jsrun(enter):
    enter(**CASES["lsf-jsrun-task"])
    cluster = RosterEnvironment()
    assert (cluster.global_rank(), cluster.world_size(), cluster.local_rank()) == (8, 12, 2)
    assert (cluster.node_rank(), cluster.main_address, cluster.main_port) == (1, "k14n07", 10303)


def test_lightning_on_some_of_the_nodes(enter):
    enter(SLURM | {"SLURM_JOB_NODELIST": "n[1-3]", "SLURM_TASKS_PER_NODE": "1(x3)"}
          | mpi_rank(1, 2, 0, 1), "n3")
    cluster = RosterEnvironment()
    assert (cluster.num_nodes, cluster.node_rank()) == (2, 1)
    with pytest.raises(ValueError, match="num_nodes=3"):
        cluster.validate_settings(num_devices=1, num_nodes=3)


def test_lightning_asks_for_what_the_launcher_does_not_tell(enter):
    enter(**CASES["cobalt-aprun-task"])
    with pytest.raises(roster.RosterError, match="WORLD_SIZE"):
        RosterEnvironment().world_size()
    os.environ["WORLD_SIZE"] = "256"
    assert RosterEnvironment().world_size() == 256


def test_lightning_in_a_batch_script_says_how_to_launch(enter):
    enter(**CASES["slurm-uneven-batch"])
    assert not RosterEnvironment.detect()
    with pytest.raises(roster.RosterError, match="srun, mpirun"):
        RosterEnvironment().global_rank()


def test_misplaced_rank_zero_is_refused(enter):
    enter(SLURM | mpi_rank(0, 4, 0, 2), "n2")
    for attempt in (RosterEnvironment, roster.Job().export):
        with pytest.raises(roster.RosterError, match="rank 0 runs on n2"):
            attempt()
