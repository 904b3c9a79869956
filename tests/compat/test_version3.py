"""What capture format 3, and the record in it, promised. version3/ may not change."""
import json

import pytest
from support import SOURCE, model

FROZEN = SOURCE / "tests/compat/version3"


@pytest.mark.parametrize("name", ["pbs_task", "slurm_bound_task", "slurm_job", "slurm_part",
                                  "slurm_task", "slurm_task_in_part"])
def test_capture(name):
    got = model("--replay", FROZEN / f"{name}.yaml")
    wanted = json.loads((FROZEN / f"{name}.json").read_text())
    assert {key: got[key] for key in wanted} == wanted
