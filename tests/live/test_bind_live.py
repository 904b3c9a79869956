"""Tasks of real launchers read back their affinity."""
import json
import os
import sys

import pytest
from machines import ids_in

import clusters
import support

OWN_CPUS = frozenset(os.sched_getaffinity(0))
SAY = 'echo "bound $RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2) $OMP_NUM_THREADS"'
pytestmark = pytest.mark.skipif(len(OWN_CPUS) < 2, reason="this needs two CPUs")


def planned(*words):
    rows = json.loads(support.roster("bind", "--json", *words))["tasks"]
    return [(ids_in(row["cpus"]), row["threads"]) for row in rows]


def said(output):
    rows = sorted(line.split()[1:] for line in output.splitlines() if line.startswith("bound "))
    return [(ids_in(cpus), int(threads)) for _, cpus, threads in rows]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "say").write_text(f"#!/bin/sh\n{SAY}\n")
    (tmp_path / "say").chmod(0o755)
    return tmp_path


def on_a_host(script, folder):
    support.need_programs(*(word for word in script.split() if word.startswith("mpi")))
    return clusters.on_pretend_hosts(["h1"], f"{script} 2>&1", folder, {})


@pytest.mark.parametrize("line", [
    "mpirun.openmpi --oversubscribe --bind-to none -n 2 roster exec --bind --",
    "mpiexec.hydra -n 2 roster exec --bind --",
    "roster --mca run_launcher local run -n 2 --bind --", "roster run -n 2 --bind --"])
def test_tasks_have_their_rows(folder, line):
    output = on_a_host(f"{line} ./say", folder)
    assert said(output) == planned("--tasks", 2) and "warning" not in output


@pytest.mark.parametrize("launcher", ["mpirun.openmpi --use-hwthread-cpus --bind-to hwthread",
                                      "mpiexec.hydra -bind-to hwthread"])
def test_a_bound_task_is_not_widened(folder, launcher):
    output = on_a_host(f"{launcher} -n 1 roster exec --bind -- ./say", folder)
    [(cpus, threads)] = said(output)
    assert (len(cpus), threads) == (1, 1) and "may have bound this task" in output


def test_parts_keep_apart(folder):
    output = on_a_host("for i in 0 1; do roster --part $i/2 run -n 1 --bind -- ./say; done", folder)
    [(first, _), (second, _)] = said(output)
    assert not first & second and first | second == OWN_CPUS


@pytest.mark.parametrize("tasks", [1, 2])
def test_openmp_runs_a_thread_on_each_planned_core(folder, tasks):
    support.succeed(["gcc", "-fopenmp", clusters.LIVE / "openmp_places.c", "-o", folder / "openmp"])
    lines = on_a_host(f"roster run -n {tasks} --bind --pin-threads -- ./openmp",
                      folder).splitlines()
    for rank, (cpus, threads) in enumerate(planned("--tasks", tasks)):
        used = [int(line.split()[2]) for line in lines if line.startswith(f"thread {rank} ")]
        assert len(set(used)) == len(used) == threads and set(used) <= cpus


def test_python_binds_itself():
    code = ("import os, roster; job = roster.Job(); seat = job.binding()[1]; job.bind(); "
            "roster.Job().bind(); print(seat.cpus, sorted(os.sched_getaffinity(0)), "
            "os.environ['OMP_NUM_THREADS'], job.binding_picture(3)[:7], sep=';')")
    cpus, affinity, threads, picture = support.succeed([sys.executable, "-Bc", code], env={
        "PYTHONPATH": support.SOURCE / "contrib/python", "ROSTER_RANK": 1, "ROSTER_SIZE": 2,
        "ROSTER_LIBRARY": support.LIBRARIES / "libroster.so"}).strip().split(";")
    assert (ids_in(cpus), int(threads)) == planned("--tasks", 2)[1]
    assert set(json.loads(affinity)) == ids_in(cpus) and picture == "3 tasks"


@pytest.fixture(scope="module")
def slurm():
    if OWN_CPUS != {0, 1} or os.cpu_count() != 2:
        pytest.skip("Slurm binds rightly only where the machine has n03's two CPUs")
    with clusters.start_slurm(EXTRA="TaskPlugin=task/affinity", GPUS=2) as started:
        yield started


def test_srun(slurm, folder):
    output = slurm.sbatch("-w n03 -n2 --gres=gpu:2", """
        srun --cpu-bind=map_cpu:1,0 roster exec --bind -- ./say > turned
        srun --cpu-bind=none roster exec --bind -- ./say > unbound
        roster run --bind -- ./say > run
        srun -n1 --cpu-bind=map_cpu:1 roster exec --bind -- ./say > alone
        roster run --per gpu --bind --own-gpus -- printenv CUDA_VISIBLE_DEVICES > gpus""", folder)
    assert output == ""
    for name in ("turned", "unbound", "run"):
        assert said((folder / name).read_text()) == planned("--tasks", 2)
    assert said((folder / "alone").read_text()) == [({1}, 1)]
    assert sorted((folder / "gpus").read_text().split()) == ["0", "1"]


def test_recipe(slurm, folder):
    (folder / "say").rename(folder / "solver")
    output = slurm.sbatch("-w n03 -n2 --gres=gpu:2",
                          clusters.recipe("MPI with OpenMP and GPUs"), folder)
    assert "2 tasks on" in output and said(output) == planned("--tasks", 2)
