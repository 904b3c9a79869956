"""`roster bind` and `exec --bind`: which CPUs and GPUs are planned over, and what is said."""
import json
import os
import sys
import textwrap

import pytest
from machines import Tree, ids_in

from support import ROSTER, SOURCE, refusal, roster, run

# GPU 0 is far from CPU 0.
FOUR_GPUS = Tree(2, 2, 2, 2, 2, gpus=[3, 2, 1, 0], nics=[0, 3])
OWN_CPUS = sorted(os.sched_getaffinity(0))
READ_BACK = [sys.executable, "-c", "import json, os; print(json.dumps("
             "[sorted(os.sched_getaffinity(0)), dict(os.environ)]))"]


@pytest.fixture
def machine(tmp_path):
    return {"ROSTER_MCA_topology": FOUR_GPUS.write(tmp_path / "machine.xml")}


def plan(*words, env):
    """The first threads and the GPUs of each task, and the warnings."""
    done = run([ROSTER, "bind", "--json", *words], env=env)
    assert done.returncode == 0, done.stderr
    return " ".join(row["cpus"].split(",")[0] + "".join(f"/{gpu}" for gpu in row["gpus"])
                    for row in json.loads(done.stdout)["tasks"]), done.stderr


def slurm_job(tasks, cpus, **more):
    return {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "a", "SLURM_TASKS_PER_NODE": tasks,
            "SLURM_JOB_CPUS_PER_NODE": cpus, "SLURMD_NODENAME": "a", "ROSTER_MCA_hostname": "a",
            **more}


def srun_task(rank, tasks, cpus, **more):
    return slurm_job(tasks, cpus, SLURM_STEP_NODELIST="a", SLURM_STEP_ID=0, SLURM_PROCID=rank,
                     SLURM_LOCALID=rank, SLURM_NODEID=0, SLURM_STEP_NUM_TASKS=tasks,
                     SLURM_STEP_TASKS_PER_NODE=tasks, SLURM_STEP_NUM_NODES=1, **more)


def mpi_task(rank, tasks, **more):
    return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": tasks,
            "OMPI_COMM_WORLD_LOCAL_RANK": rank, "OMPI_COMM_WORLD_LOCAL_SIZE": tasks, **more}


def test_json(machine):
    assert json.loads(roster("bind", "--tasks", 4, "--json", env=machine))["tasks"][1] == {
        "local_rank": 1, "cpus": "8-11,24-27", "threads": 4, "numa": [2], "gpus": ["1"],
        "nic": "mlx5_1"}


def test_the_manuals_picture(tmp_path):
    file = Tree(2, 2, 2, 4, 2, gpus=[3, 2, 0, 0], nics=[0, 3]).write(tmp_path / "node.xml")
    picture = roster("bind", "--topology", file, "--tasks", 4)
    assert textwrap.indent(picture, "    ") in (SOURCE / "docs/binding.md").read_text()


def test_picture_says_what_is_idle_and_far(machine):
    assert roster("bind", "--tasks", 3, "--cpus", "0-11,16-27",
                  env=machine | {"CUDA_VISIBLE_DEVICES": "0,1,3"}) == """\
3 tasks on 12 cores with 3 GPUs. Each mark is a core, and names its task.

NUMA 0   22 22  GPU 3  mlx5_0
NUMA 1   .. ..
NUMA 2   00 11  GPU 1
NUMA 3   -- --  GPU 0  mlx5_1

task  threads  NUMA  GPUs  NIC     CPUs
0     2        2     0     mlx5_1  8-9,24-25
1     2        2     1     mlx5_1  10-11,26-27
2     4        0     3     mlx5_0  0-3,16-19

4 cores (.) are idle, since no GPU that a task uses is near.
4 cores (-) are not to be used.
Task 0 has no core near the GPU.
Tasks 0-1 have no network card in the same domain.
"""


@pytest.mark.parametrize("tasks", [1, 24, 192, 384])
def test_picture_of_192_cores_fits_a_terminal(tmp_path, tasks):
    file = Tree(2, 1, 12, 8, 2).write(tmp_path / "large.xml")
    lines = roster("bind", "--topology", file, "--tasks", tasks).splitlines()
    assert len(lines) <= 28 and max(map(len, lines)) <= 80
    assert sum(len("".join(line[9:].split())) for line in lines[2:6]) == 192


@pytest.mark.parametrize("words, message", [
    ("--tasks 0", "expected from 1 to 65536 tasks"), ("--tasks -1", "at least 1"),
    ("--tasks 999999999999", "expected from 1 to 65536 tasks"),
    ("--tasks 1 --cores-per-task 17", "1 task of 17 cores cannot be had from 16"),
    ("--tasks 5 --cores-per-task 4", "5 tasks of 4 cores"), ("--cores-per-task 0", "at least 1"),
    ("--cpus 0-40", "the machine has no CPU 32"), ("--cpus ,", "no CPU to bind to"),
    ("--cpus 3-1", "the list of CPUs"), ("--cpus 9000", "past the limit of 8192"),
    (f"--topology {__file__}", "is no topology"), ("--topology /no/such", "/no/such")])
def test_refusals(machine, words, message):
    assert message in refusal("bind", *words.split(), env=machine)


def test_tasks_and_their_size_come_from_the_job(machine):
    job = machine | {"CUDA_VISIBLE_DEVICES": "3,2"}
    assert plan(env=job | slurm_job(2, 32)) == ("0-3/3 4-7/2", "")
    assert plan(env=job | slurm_job(2, 32, SLURM_CPUS_PER_TASK=2)) == ("0-1/3 4-5/2", "")
    # Sixteen cores cannot be meant.
    assert plan(env=machine | slurm_job(2, 32, SLURM_CPUS_PER_TASK=16)) == (
        "8-15/0/1 0-7/2/3", "")
    assert "asks for 40 CPUs a task" in refusal(
        "bind", env=machine | slurm_job(1, 40, SLURM_CPUS_PER_TASK=40))


def test_workers_of_a_task_divide_it(machine):
    worker = {"TORCHELASTIC_RUN_ID": 1, "RANK": 1, "WORLD_SIZE": 4, "LOCAL_RANK": 1,
              "LOCAL_WORLD_SIZE": 4}
    assert plan(env=machine | srun_task(0, 1, 32, SLURM_CPUS_PER_TASK=32) | worker) == (
        "12-15/0 8-11/1 4-7/2 0-3/3", "")


def test_parts_get_the_cores_beside_their_gpus(machine):
    job = machine | slurm_job(4, 32, CUDA_VISIBLE_DEVICES="0,1,2,3")
    assert [plan("--part", f"{part}/2", env=job)[0] for part in (0, 1)] == [
        "12-15/0 8-11/1", "4-7/2 0-3/3"]


@pytest.mark.parametrize("ids", ["GPU-5a,GPU-6b", "MIG-5a,MIG-6b", "0,7"])
def test_gpus_that_cannot_be_found_change_nothing(machine, ids):
    rows, warnings = plan("--tasks", 2, env=machine | {"CUDA_VISIBLE_DEVICES": ids})
    assert rows == " ".join(f"0-31/{gpu}" for gpu in ids.split(","))
    assert "the CPUs stay as they are: cannot tell which of this host's 4 GPUs" in warnings


def test_tasks_that_see_one_gpu_each(machine):
    def task(gpu):
        return machine | srun_task(1, 4, 32, SLURM_GPUS_ON_NODE=4, SLURM_STEP_GPUS=gpu,
                                   CUDA_VISIBLE_DEVICES=0)

    assert plan(env=task(1)) == ("12-15 8-11/1 4-7 0-3", "")
    assert "each task sees only its own GPUs" in plan(env=task(3))[1]


def test_capture_replays_a_binding(machine, tmp_path):
    job = slurm_job(3, 32, CUDA_VISIBLE_DEVICES="1,2,3")
    (tmp_path / "job.yaml").write_text(roster("capture", env=machine | job))
    for form in ([], ["--json"]):
        assert roster("--replay", tmp_path / "job.yaml", "bind", *form) == roster(
            "bind", *form, env=machine | job)


def on_machine(folder, env, allowed="0-7", bound="0-7"):
    """The plan for a process with this cgroup and affinity, on two domains of four cores."""
    capture = roster("--mca", "topology", Tree(2, 1, 1, 4).write(folder / "m.xml"), "capture",
                     env=env)
    start = capture.index("    described:")
    end = capture.index("\n", capture.index("    bound:", start))
    (folder / "job.yaml").write_text(
        f"{capture[:start]}    allowed: '{allowed}'\n    bound: '{bound}'{capture[end:]}")
    return plan("--replay", folder / "job.yaml", env={})


@pytest.mark.parametrize("env, allowed, bound, expected", [
    (srun_task(0, 2, 8, SLURM_CPU_BIND_TYPE="mask_cpu:", SLURM_CPU_BIND_LIST="0x11,0x22"),
     "0-7", "0,4", "0-1 4-5"),
    (srun_task(1, 2, 8, SLURM_CPU_BIND_TYPE="map_cpu:", SLURM_CPU_BIND_LIST="6,1"),
     "0-7", "1", "1 6"),
    (srun_task(0, 2, 8, SLURM_CPU_BIND_TYPE="none"), "0-7", "4-7", "4-5 6-7"),
    (mpi_task(0, 2, OMPI_MCA_orte_launch=1), "0-7", "0-3", "0-1 2-3"),
    (slurm_job(2, 4) | mpi_task(0, 2), "2-5", "2", "2-3 4-5"),
    (slurm_job(2, 4) | mpi_task(0, 2), "0-7", "2-5", "2-3 4-5")],
    ids=["masks", "map", "unbound step", "unbound mpirun", "job's cgroup", "job's affinity"])
def test_the_jobs_cpus_are_learned(tmp_path, env, allowed, bound, expected):
    assert on_machine(tmp_path, env, allowed, bound) == (expected, "")


@pytest.mark.parametrize("env, bound, reason", [
    (mpi_task(0, 2), "0", "openmpi may have bound this task"),
    (mpi_task(0, 2, OMPI_MCA_orte_launch=1, OMPI_MCA_orte_bound_at_launch=1), "0-3", "may have"),
    (slurm_job(2, 4) | mpi_task(0, 2), "0-1", "may have bound"),
    (srun_task(0, 2, 4, SLURM_CPU_BIND_TYPE="rank"), "0", "srun may have bound"),
    (srun_task(0, 2, 4), "0-7", "the job has 4 of the 8 CPUs that it can run on"),
    ({"PMI_RANK": 1, "PMI_SIZE": 2}, "0-7", "does not tell how many tasks share this host")])
def test_nothing_is_widened_or_moved_on_a_guess(tmp_path, env, bound, reason):
    rows, warnings = on_machine(tmp_path, env, bound=bound)
    assert set(rows.split()) == {bound} and reason in warnings


def add_card(put, root, address, vendor, domain, model="0x0001"):
    folder = f"sys/devices/pci0000:{address[5:7]}/{address}"
    for name, text in (("class", "0x030200"), ("vendor", vendor), ("device", model),
                       ("local_cpus", f"{0xf << 4 * domain:08x}"), ("numa_node", domain)):
        put(f"{folder}/{name}", text)
    (root / "sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
    (root / "sys/bus/pci/devices" / address).symlink_to(f"../../../{folder[4:]}")


def test_amd_gpus_are_in_the_kernels_order(tmp_path):
    put = Tree(2, 1, 1, 4).write_system(tmp_path)
    put("dev/kfd", "")
    nodes = "sys/class/kfd/kfd/topology/nodes"
    put(f"{nodes}/0/properties", "simd_count 0\nlocation_id 0")
    for node, bus in ((1, 0x83), (2, 0x03)):
        add_card(put, tmp_path, f"0000:{bus:02x}:00.0", "0x1002", bus >> 7)
        put(f"{nodes}/{node}/properties", f"simd_count 440\ndomain 0\nlocation_id {bus << 8}")
    assert plan("--tasks", 2, env={"HWLOC_FSROOT": tmp_path}) == ("4-7/0 0-3/1", "")


def test_nvidias_gpus_by_uuid_cgroup_and_model(tmp_path):
    put = Tree(2, 1, 1, 4).write_system(tmp_path)
    put("dev/nvidiactl", "")
    for minor, bus in enumerate((0x03, 0x04, 0x83)):
        add_card(put, tmp_path, f"0000:{bus:02x}:00.0", "0x10de", bus >> 7)
        put(f"proc/driver/nvidia/gpus/0000:{bus:02x}:00.0/information",
            f"GPU UUID: \t GPU-{minor}abc-def\nDevice Minor: \t {minor}")
        put(f"dev/nvidia{minor}", "")

    def with_gpus(ids, **more):
        return plan("--tasks", 2,
                    env={"HWLOC_FSROOT": tmp_path, "CUDA_VISIBLE_DEVICES": ids, **more})

    assert with_gpus("GPU-2abc,GPU-0abc-def") == ("4-7/GPU-2abc 0-3/GPU-0abc-def", "")
    assert with_gpus("0,1") == ("0-1/0 2-3/1", "")
    (tmp_path / "dev/nvidia0").unlink()
    assert with_gpus("0,1") == ("0-3/1 4-7/2", "")
    put("sys/devices/pci0000:83/0000:83:00.0/device", "0x0002")
    assert "set CUDA_DEVICE_ORDER=PCI_BUS_ID" in with_gpus("0,1")[1]
    assert with_gpus("0,1", CUDA_DEVICE_ORDER="PCI_BUS_ID") == ("0-3/1 4-7/2", "")


@pytest.fixture
def second_of_two():
    if len(OWN_CPUS) < 2:
        pytest.skip("this needs two CPUs")
    return mpi_task(1, 2, OMPI_MCA_orte_launch=1)


def bound(*flags, env):
    return json.loads(roster("exec", "--bind", *flags, "--", *READ_BACK, env=env))


def test_exec_takes_its_row(second_of_two):
    row = json.loads(roster("bind", "--json", env=second_of_two))["tasks"][1]
    assert not {"OMP_PROC_BIND", "OMP_PLACES"} & set(bound(env=second_of_two)[1])
    cpus, variables = bound("--pin-threads", env=second_of_two)
    assert set(cpus) == ids_in(row["cpus"]) < set(OWN_CPUS)
    assert variables["OMP_NUM_THREADS"] == str(row["threads"])
    assert variables["OMP_PROC_BIND"] == "close"
    assert variables["OMP_PLACES"].count("{") == row["threads"] and variables["RANK"] == "1"


def test_the_users_openmp_variables_stay(second_of_two):
    own = {"OMP_NUM_THREADS": "3", "OMP_PLACES": "threads", "OMP_PROC_BIND": "false"}
    assert bound("--pin-threads", env=second_of_two | own)[1].items() >= own.items()


def test_a_task_is_bound_once_and_its_workers_again(second_of_two):
    def result(*words, env):
        cpus, variables = bound("--pin-threads", *words, env=env)
        return cpus, variables["OMP_PLACES"], variables["OMP_NUM_THREADS"]

    again = [ROSTER, "exec", "--bind", "--pin-threads"]
    once = result(env=second_of_two)
    assert result("--", *again, env=second_of_two) == once
    # The shell that is around the tasks had every CPU.
    inside = result("--", "env", *(f"{name}={value}" for name, value in second_of_two.items()),
                    *again, env={})
    assert inside == once
    assert roster("exec", "--bind", "--pin-threads", "--", ROSTER, "run", "-n", 1, "--", "sh", "-c",
                  "echo ${OMP_PLACES-none}") == "none\n"


def test_own_gpus(second_of_two):
    task = second_of_two | {"CUDA_VISIBLE_DEVICES": "4,5,6,7"}
    shown = bound(env=task)[1]
    assert (shown["CUDA_VISIBLE_DEVICES"], shown["ROSTER_DEVICE"]) == ("4,5,6,7", "2")
    for again in ([], ["--", ROSTER, "exec", "--bind", "--own-gpus"], ["--", ROSTER, "exec"]):
        hidden = bound("--own-gpus", *again, env=task)[1]
        assert (hidden["CUDA_VISIBLE_DEVICES"], hidden["ROSTER_DEVICE"]) == ("6,7", "0")
    assert "--bind" in refusal("exec", "--own-gpus", "--", "true", status=2)


def test_a_parts_own_gpus_are_not_divided_again():
    job = slurm_job(4, 9999, CUDA_VISIBLE_DEVICES="0,1,2,3") | mpi_task(1, 2)
    assert run([ROSTER, "--part", "1/2", "exec", "--bind", "--own-gpus", "--", ROSTER, "get",
                "gpu_ids"], env=job).stdout == "3\n"


def test_exec_fails_rather_than_run_unbound(tmp_path):
    file = Tree(2, 1, 1, 2 * OWN_CPUS[-1] + 2).write(tmp_path / "other.xml")
    assert "cannot bind this process" in refusal("--mca", "topology", file, "exec", "--bind", "--",
                                                 "echo", "ran", env=mpi_task(1, 2))


def test_tasks_divide_a_core_where_whole_ones_would_be_unequal(tmp_path):
    env = slurm_job(2, 6, SLURM_CPUS_PER_TASK=3,
                    ROSTER_MCA_topology=Tree(1, 1, 1, 3, 2).write(tmp_path / "machine.xml"))
    rows = json.loads(roster("bind", "--json", env=env))["tasks"]
    cpus = [set(ids_in(row["cpus"])) for row in rows]
    assert [len(own) for own in cpus] == [3, 3] and not cpus[0] & cpus[1]


@pytest.mark.parametrize("part, cores", [(0, 2), (1, 1)])
def test_odd_core_goes_with_the_odd_gpu(tmp_path, part, cores):
    machine = Tree(1, 1, 1, 3, 2, gpus=[0, 0, 0]).write(tmp_path / "machine.xml")
    env = slurm_job(2, 6, CUDA_VISIBLE_DEVICES="0,1,2", ROSTER_MCA_topology=machine)
    words = ["--part", f"{part}/2", "bind", "--tasks", 1, "--json"]
    [row] = json.loads(roster(*words, env=env))["tasks"]
    assert (row["threads"], len(row["gpus"])) == (cores, cores)
