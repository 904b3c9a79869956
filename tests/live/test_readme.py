"""The README's job script, with real PyTorch, under Slurm and on pretend PBS hosts."""
import json
import os
import shutil

import pytest
from launchers import MPIS, in_job, job_of

import clusters
import support

TORCH = os.environ.get("ROSTER_TEST_TORCH")
TIMEOUT = 300
HOSTS = ["n01", "n01", "n02", "n02"]
# No line ends before all have begun, so each has a worker of its own.
SIMULATE = 'report line; touch begun$1; until [ $(ls begun* | wc -l) = 4 ]; do sleep 0.1; done'
pytestmark = pytest.mark.skipif(
    not TORCH, reason="ROSTER_TEST_TORCH does not name the prefix of an installed PyTorch")


@pytest.fixture
def script(tmp_path):
    """Each training's results move to a directory of their own. `simulate` and make only report."""
    shutil.copy(clusters.LIVE / "torch_sum.py", tmp_path / "train.py")
    (tmp_path / "own").mkdir()
    for name in ("torchrun", "python"):
        (tmp_path / "own" / name).symlink_to(f"{TORCH}/bin/{name}")
    for path, code in (("simulate", SIMULATE), ("own/make", 'echo $* > given.to.make')):
        (tmp_path / path).write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / path).chmod(0o755)
    (tmp_path / "commands.txt").write_text("".join(f"./simulate {line}\n" for line in range(4)))
    lines = clusters.readme_lines()
    return "\n".join([
        "export PATH=$PWD/own:$PATH GLOO_SOCKET_IFNAME=lo PYTHONDONTWRITEBYTECODE=1",
        lines[0], "mkdir torchrun; mv result* torchrun",
        lines[1], "mkdir python; mv result* python", *lines[2:]])


def check_results(folder):
    for training in ("torchrun", "python"):
        results = [json.loads(path.read_text()) for path in sorted((folder / training).iterdir())]
        assert results == [{"host": host, "sum": 10} for host in HOSTS]
    lines = clusters.reports(folder, "line")
    assert [(line.host, len(line.model["gpu_ids"])) for line in lines] == [(h, 1) for h in HOSTS]
    assert len({(line.host, line.environment["CUDA_VISIBLE_DEVICES"]) for line in lines}) == 4
    assert len({(line.host, line.environment["MASTER_PORT"]) for line in lines}) == 4
    assert (folder / "given.to.make").read_text() == f"-j{min(2, int(support.roster('cores')))}\n"


def test_whole_script_prints_what_the_readme_shows(tmp_path):
    script, shown = clusters.blocks((support.SOURCE / "README.md").read_text())[:2]
    shutil.copy(support.SOURCE / "contrib/examples/train.py", tmp_path)
    (tmp_path / "job").write_text(script)
    (tmp_path / "python").symlink_to(f"{TORCH}/bin/python")
    with clusters.start_slurm(GPUS=4) as slurm:
        # PyTorch would warn that this cluster has no name server.
        slurm.run("PATH=$PWD:$PATH GLOO_SOCKET_IFNAME=lo TORCH_CPP_LOG_LEVEL=ERROR "
                  "sbatch --wait -w n[01-02] -o out job", tmp_path, TIMEOUT)
    # Gloo announces its connections in some builds.
    lines = (tmp_path / "out").read_text().splitlines()
    assert [line for line in lines if "Gloo" not in line] == shown.splitlines()


def test_slurm(script, tmp_path):
    with clusters.start_slurm(GPUS=4) as slurm:
        slurm.sbatch("-N2 -w n[01-02] --ntasks-per-node=2 --gres=gpu:2", script, tmp_path, TIMEOUT)
    check_results(tmp_path)


@pytest.mark.parametrize("mpi", ["openmpi", None])
def test_pbs(script, tmp_path, mpi):
    support.need_programs(*MPIS.get(mpi, ()))
    (tmp_path / "gpufile").write_text("n01-gpu0\nn01-gpu1\nn02-gpu0\nn02-gpu1\n")
    job = job_of("pbs", tmp_path, HOSTS) | {"PBS_GPUFILE": tmp_path / "gpufile"}
    in_job(tmp_path, mpi, ["n01", "n02"], script, job, TIMEOUT)
    check_results(tmp_path)
