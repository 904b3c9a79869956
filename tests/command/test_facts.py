"""The table of facts: each has its own error, warnings and source, and all lists follow it."""
import json
import re

import pytest
from support import ROSTER, SOURCE, model, pbs_job, refusal, roster, run

SLURM = {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "2(x2)",
         "SLURMD_NODENAME": "n1"}


def listed(**options):
    return {fact["key"]: fact for fact in json.loads(roster("info", "--json", **options))["facts"]}


def test_show_get_info_and_help_have_the_same_facts():
    facts, shown = listed(env=SLURM), model(env=SLURM)
    assert set(shown) == {*facts, "warnings"}
    assert re.findall(r"^  (\w+)  ", roster("get", "--help").split("Keys:")[1], re.M) == list(facts)
    for key in set(facts) - {"nodes"}:
        value = shown[key]
        assert facts[key]["value"] == value and bool(facts[key]["source"]) == (value is not None)
        if value is None:
            assert "not known" in refusal("get", key, env=SLURM)
        else:
            text = ",".join(value) if isinstance(value, list) else str(value)
            assert roster("get", key, env=SLURM) == text + "\n"


def test_manual_has_the_table():
    info = json.loads(roster("info", "--json"))
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| (\w+) \| (.*) \|$",
                      (SOURCE / "docs/facts.md").read_text(), re.M)
    assert rows == [(fact["key"], fact["type"], fact["scope"], fact["help"])
                    for fact in info["facts"] + info["node_facts"]]


def test_info_says_where_a_fact_came_from():
    facts = listed(env={**SLURM, "MASTER_ADDR": "x", "PMI_RANK": "1"})
    assert [facts[key]["source"] for key in ("job_id", "main_address", "rank")] == [
        "slurm: SLURM_JOB_ID", "MASTER_ADDR", "pmi: PMI_RANK"]
    assert re.search(r"job_id +9 \(slurm: SLURM_JOB_ID\)", roster("info", env=SLURM))


@pytest.mark.parametrize("variable,value,key", [
    ("MASTER_PORT", "0", "main_port"), ("SLURM_CPUS_PER_TASK", "many", "task_cores"),
    ("SLURM_CPUS_ON_NODE", "-", "cores")])
def test_broken_side_fact_spares_the_others(variable, value, key):
    env = {**SLURM, variable: value}
    got = model(env=env)
    assert got[key] is None and [variable in warning for warning in got["warnings"]] == [True]
    assert variable in refusal("get", key, env=env) and variable in listed(env=env)[key]["error"]
    done = run([ROSTER, "--mca", "strict", "1", "hosts"], env=env)
    assert (done.stdout, done.stderr) == ("n1\nn2\n", "")


def test_command_warns_only_of_what_it_used():
    env = {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "n1"}
    assert "SLURM_TASKS_PER_NODE" in run([ROSTER, "get", "num_slots"], env=env).stderr
    assert "SLURM_TASKS_PER_NODE" in roster("get", "warnings", env=env)
    assert run([ROSTER, "get", "job_id"], env=env).stderr == ""


def test_broken_rank_spares_the_nodes(tmp_path):
    env = pbs_job(tmp_path, "a b", PMI_RANK="x")
    assert roster("hosts", env=env) == "a\nb\n" and "PMI_RANK" in refusal("show", env=env)
