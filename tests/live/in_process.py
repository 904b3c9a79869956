"""Loads the Python package into the test's own process, and puts that process into a job."""
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

import support

PACKAGE = support.SOURCE / "contrib/python"
LIBRARY = support.LIBRARIES / "libroster.so.1"
SCHEDULERS = "cobalt flux htcondor lsf moab oar pbs pjm sge slurm spark".split()
CASES = {case["name"]: case for scheduler in SCHEDULERS
         for case in json.loads((support.SOURCE / f"tests/cases/{scheduler}.json").read_text())}
SLURM = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "2(x2)"}

sys.path.insert(0, str(PACKAGE))
import roster.lightning  # noqa: E402, F401

MARKS = [
    pytest.mark.skipif(support.SANITIZED, reason="Python cannot load a sanitized library"),
    pytest.mark.filterwarnings("ignore:roster"),
]


def mpi_rank(rank, size, local_rank, local_size):
    values = {"RANK": rank, "SIZE": size, "LOCAL_RANK": local_rank, "LOCAL_SIZE": local_size}
    return {f"OMPI_COMM_WORLD_{name}": str(value) for name, value in values.items()}


@pytest.fixture(name="enter", autouse=True)
def enter_fixture(tmp_path):
    """Gives this process a clean environment, and a function that puts it into a job."""
    saved, clean = dict(os.environ), support.environment(ROSTER_LIBRARY=LIBRARY)

    def replace(variables):
        os.environ.clear()
        os.environ.update(variables)

    def enter_job(env, hostname, files=None, **_):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        for name, text in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        variables = {name: value.replace("@DIR@", str(folder)) for name, value in env.items()}
        replace({**clean, **variables, "ROSTER_MCA_hostname": hostname})

    replace(clean)
    yield enter_job
    replace(saved)
