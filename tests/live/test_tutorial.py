"""The tutorial's commands print what it shows."""
import pytest
from launchers import in_job, job_of

import clusters
import support

(SET_UP, RUN, OF_RUN, EACH, OF_EACH, SLURM, OF_JOB, PBS) = clusters.blocks(
    (support.SOURCE / "docs/tutorial.md").read_text())
MORE = 'exec 2>&1; ln -s /bin/chmod /usr/bin/expr "$HOME/tools"\n'


def test_laptop(tmp_path):
    assert in_job(tmp_path, None, ["laptop"], MORE + SET_UP + RUN + EACH, {}) == OF_RUN + OF_EACH


def test_slurm(tmp_path):
    with clusters.start_slurm() as slurm:
        slurm.run(SET_UP + SLURM.replace("sbatch ", "sbatch --wait -w n[01-02] "), tmp_path)
    assert (tmp_path / "job.out").read_text().endswith(OF_JOB)


@pytest.mark.parametrize("mpi", ["openmpi", None])
def test_pbs_starts_the_same_script_elsewhere(tmp_path, mpi):
    qsub = ('qsub() { export PBS_O_WORKDIR=$PWD PBS_O_PATH=$PATH; cd /; '
            'PATH=/nowhere /bin/bash "$PBS_O_WORKDIR/$1"; }\n')
    job = job_of("pbs", tmp_path, ["n01", "n01", "n02", "n02"])
    assert in_job(tmp_path, mpi, ["n01", "n02"], MORE + qsub + SET_UP + PBS, job).endswith(OF_JOB)
    assert PBS.splitlines()[5:-1] == SLURM.splitlines()[3:-1]
