"""Captures that 1.0 made in its own tasks and parts, each with the facts that it gave.

They hold the variables that came before the record. version2_tasks/ may not change.
"""
import json

import pytest
from support import SOURCE, model, roster

FROZEN = SOURCE / "tests/compat/version2_tasks"
NAMES = ["local_task", "pbs_task", "pbs_task_in_part", "slurm_bound_task", "slurm_nested_part",
         "slurm_part", "slurm_part_by_flag", "slurm_task", "slurm_task_in_part",
         "slurm_task_in_part_of_nodes"]


@pytest.mark.parametrize("name", NAMES)
def test_capture(name):
    got = model("--replay", FROZEN / f"{name}.yaml")
    wanted = json.loads((FROZEN / f"{name}.json").read_text())
    if "part" in name:
        del wanted["main_port"]  # corrected since, as 1/4 and 1/2 had the same
    assert {key: got[key] for key in wanted} == wanted


@pytest.mark.parametrize("name", NAMES)
def test_capture_of_the_capture(name, tmp_path):
    (tmp_path / "again").write_text(roster("--replay", FROZEN / f"{name}.yaml", "capture"))
    assert model("--replay", tmp_path / "again") == model("--replay", FROZEN / f"{name}.yaml")


def test_bound_task_is_not_bound_again():
    plan = roster("--replay", FROZEN / "slurm_bound_task.yaml", "bind", "--json")
    assert {task["cpus"] for task in json.loads(plan)["tasks"]} == {"1"}
