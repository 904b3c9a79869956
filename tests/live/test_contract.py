"""The rules of docs/run.md and each.md under every launcher here, as check-launch judges them."""
import os
import sys

import pytest
from launchers import MPIS, TWO_CPUS, in_job, job_of
from mpi_launch import compile_report

import clusters
import support

TIMEOUT = 400
CHECKS = 42


def judge(compiler=None):
    program = f"--mpi {compile_report(compiler, 'mpi_world.c')}" if compiler else ""
    return f"{sys.executable} {clusters.LIVE}/check-launch {support.ROSTER} run each {program} " \
        "--linger 1"


def check_verdict(output, skipped):
    """With no GPUs, the check of those is among the skipped."""
    assert output.splitlines()[-1] == f"{CHECKS - skipped} passed, 0 failed, {skipped} skipped"


def test_one_host_with_no_launcher(tmp_path):
    # There is no MPI to check, and no scheduler's shell.
    check_verdict(in_job(tmp_path, None, ["laptop"], judge(), TWO_CPUS, TIMEOUT), 4)


@pytest.mark.parametrize("mpi, scheduler", [
    ("openmpi", "pbs"), ("hydra", "lsf"), (None, "pbs"), ("intel", "pbs")])
def test_pretend_hosts(tmp_path, mpi, scheduler):
    hosts = ["oak3", "oak1"]
    job = job_of(scheduler, tmp_path, [host for host in hosts for _ in range(2)])
    compiler = MPIS[mpi][1] if mpi in MPIS else None
    check_verdict(in_job(tmp_path, mpi, hosts, judge(compiler), job, TIMEOUT), 1 if compiler else 3)


def test_intel_mpi_on_20_hosts(tmp_path):
    hosts = [f"elm{number}" for number in range(1, 21)]
    job = job_of("lsf", tmp_path, [host for host in hosts for _ in range(2)])
    check_verdict(in_job(tmp_path, "intel", hosts, judge(), job, TIMEOUT), 3)


@pytest.mark.parametrize("track", ["pgid", "linuxproc"])
def test_slurm(tmp_path, track):
    support.need_programs("mpicc.openmpi")
    with clusters.start_slurm(HOME=tmp_path, GPUS=4, TRACK=track, **clusters.OPEN_MPI) as slurm:
        check_verdict(slurm.sbatch("-N2 -w n[01-02] --ntasks-per-node=2 --gres=gpu:2 -t 20",
                                   judge("mpicc.openmpi"), tmp_path, TIMEOUT), 0)


def test_grid_engine(tmp_path):
    support.need_programs("sge_qmaster", "sge_execd", "qsub", "mpicc.openmpi")
    if os.geteuid() != 0:
        pytest.skip("Grid Engine's daemons need root")
    script = f'PATH="{clusters.search_path()}"\n{judge("mpicc.openmpi")}'
    with clusters.start(clusters.Cluster, "gridengine-cluster") as cell:
        check_verdict(cell.batch("qsub -V -cwd -j y -o output -l h_rt=1200 -pe round 4 "
                                 "-q all.q@n1,all.q@n2", script, tmp_path, TIMEOUT), 1)
