"""`roster run` in real Slurm jobs."""
import shutil

import pytest
from mpi_launch import compile_report
from running import SCRIPT, check_mpi, check_script, check_tasks

import clusters
import support
from clusters import recipe, reports

TWO = "-N2 -w n[01-02]"
EVEN = ["n01", "n01", "n02", "n02"]


@pytest.fixture(scope="module")
def cluster():
    with clusters.start_slurm(GPUS=4, **clusters.OPEN_MPI) as started:
        yield started


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


def slots_of(folder):
    [script] = reports(folder, "script")
    return [name.replace("alias1", "box7") for name, slots in script.slots for _ in range(slots)]


@pytest.mark.parametrize("options", [
    f"{TWO} --ntasks-per-node=2 --gres=gpu:3", f"{TWO} --ntasks-per-node=2 -c2 --gpus-per-task=1",
    f"{TWO} -n4 --gpus-per-task=1", f"{TWO} -n4 --gpus=4", "-N2 -n4 -w n03,alias1 --gres=gpu:1",
    "-n1 -w alias1 --gres=gpu:2 : -n2 -w n01 --gres=gpu:1"])
def test_one_script(slurm, tmp_path, options):
    slurm.sbatch(options, f"report script{SCRIPT}roster run --per gpu -- report gpu", tmp_path)
    hosts = slots_of(tmp_path)
    check_script(tmp_path, hosts)
    gpus = dict(zip(dict.fromkeys(hosts),
                    (node["gpus"] for node in reports(tmp_path, "script")[0].model["nodes"])))
    assert {task.host: len(task.model["gpu_ids"]) for task in reports(tmp_path, "node")} == gpus
    tasks = reports(tmp_path, "gpu")
    check_tasks(tasks, [host for host, count in gpus.items() for _ in range(count)])
    assert len({(task.host, task.model["gpu_ids"][int(task.environment["ROSTER_DEVICE"])])
                for task in tasks}) == len(tasks)


def test_salloc_shell_and_a_node_whose_name_does_not_resolve(slurm, tmp_path):
    slurm.run("salloc -N2 -n5 -w n03,alias1 bash -ec 'report script; roster run -- report slot; "
              "for i in 0 1; do roster --part $i/2 run -- report part$i; done'", tmp_path)
    hosts = slots_of(tmp_path)
    check_tasks(reports(tmp_path, "slot"), hosts)
    for part, host in enumerate(dict.fromkeys(hosts)):
        check_tasks(reports(tmp_path, f"part{part}"), [host] * hosts.count(host))


def test_mpi_program(slurm, tmp_path):
    support.need_programs("mpicc.openmpi")
    if "pmix" not in slurm.run("srun --mpi=list", tmp_path):
        pytest.skip("this Slurm has no PMIx plugin")
    output = slurm.sbatch(f"{TWO} -n5", "report script; export HOME=$PWD\n"
                          f"roster run -- {compile_report('mpicc.openmpi')}", tmp_path)
    check_mpi(output, slots_of(tmp_path))


@pytest.mark.parametrize("nodes", ["n[01-02]", "n01,n04"], ids=["cores", "threads"])
def test_eight_parts_run_at_once_each_on_its_own_gpu(slurm, tmp_path, nodes):
    (tmp_path / "simulate").write_text(
        '#!/bin/sh\nreport part; touch "begun$1"\n'
        'until [ "$(ls begun* | wc -l)" = 8 ]; do sleep 0.1; done\n')
    (tmp_path / "simulate").chmod(0o755)
    slurm.sbatch(f"-N2 -w {nodes} --ntasks-per-node=4 --gres=gpu:4 --mem=4000",
                 recipe("Sub-jobs", 1), tmp_path)
    parts = reports(tmp_path, "part")
    assert len({(part.host, part.environment["CUDA_VISIBLE_DEVICES"]) for part in parts}) == 8
    assert len({part.environment["MASTER_PORT"] for part in parts}) == 8
    for part in parts:
        assert (len(part.model["gpu_ids"]), part.model["cores"], part.model["memory"]) == (
            1, 1, 1000 << 20)


def test_run_does_not_wait_for_a_step_that_holds_the_whole_job(slurm, tmp_path):
    slurm.sbatch(f"{TWO} --ntasks-per-node=2 --gres=gpu:2 --mem=4000", """
        srun sh -c 'touch held; until [ -e over ]; do sleep 0.1; done' &
        until [ -e held ]; do sleep 0.1; done
        roster run -- report task
        touch over; wait $!""", tmp_path)
    check_tasks(reports(tmp_path, "task"), EVEN)


def test_joined_parts_across_two_nodes(slurm, tmp_path):
    slurm.sbatch(f"{TWO} --ntasks-per-node=4 --gpus-per-task=1",
                 "roster --part 2-4/8 run -- report task", tmp_path)
    tasks = reports(tmp_path, "task")
    check_tasks(tasks, ["n01", "n01", "n02"])
    assert [task.model["gpu_ids"][task.model["device"]] for task in tasks] == ["2", "3", "0"]


def test_job_that_a_task_submits_is_its_own(slurm, tmp_path):
    slurm.sbatch("-n1 -w n01", "roster run -- sbatch -N1 -n2 -w n03 -o inner.out --wrap "
                 "'roster get nodes > inner; mv inner nodes'", tmp_path)
    assert clusters.wait_for(tmp_path / "nodes") and (tmp_path / "nodes").read_text() == "n03\n"


def test_r_starts_its_workers_with_no_ssh(slurm, tmp_path):
    support.need_programs("Rscript")
    if support.run(["Rscript", "-e", "library(parallelly)"]).returncode != 0:
        pytest.skip("R has no parallelly")
    shutil.copy(support.SOURCE / "contrib/r/roster.R", tmp_path)
    (tmp_path / "cluster.R").write_text(recipe("R"))
    assert slurm.sbatch(f"{TWO} --ntasks-per-node=2", "Rscript cluster.R", tmp_path).split() == EVEN


def test_shards(tmp_path):
    with clusters.start_slurm(GPUS=2, SHARDS=8) as cluster:
        said = cluster.sbatch("-N2 -w n[01-02] --ntasks-per-node=2 --gres=shard:2", """
            for options in '' '-n 1' '--per node' '--per gpu' '-c 2'; do
                roster run $options -- printenv CUDA_VISIBLE_DEVICES | xargs
            done""", tmp_path)
    assert said.splitlines() == ["0 0 0 0", "0", "0 0", "0 0", "0 0"]


def test_logs_go_on_in_a_requeued_job(slurm, tmp_path):
    said = slurm.sbatch("-n1", """roster run --output logs -- echo stale
        roster run --output logs -- echo first
        SLURM_RESTART_COUNT=1 roster run --output logs -- echo second; cat logs/0.out""", tmp_path)
    assert said.split() == ["first", "second"]


def test_memory_of_a_job_that_srun_made(tmp_path):
    with clusters.start_slurm(GPUS=2, SELECT="CR_Core_Memory") as cluster:
        said = cluster.run("srun -n1 --mem=300M roster --mca ask always memory", tmp_path)
    assert said == f"{300 << 20}\n"


@pytest.mark.parametrize("nodes, tasks", [("gpu-1-1", 3), ("gpu-1-[1-2]", 5)])
def test_odd_count_of_threads_that_whole_cores_cannot_hold(slurm, tmp_path, nodes, tasks):
    said = slurm.sbatch(f"-w {nodes} -n{tasks} -c3", "roster run printenv SLURM_CPUS_PER_TASK",
                        tmp_path)
    assert said.split() == ["3"] * tasks
