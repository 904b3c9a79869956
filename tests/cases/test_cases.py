"""Every case, through the command with real variables and files, and then from its capture."""
import json
import shutil

import pytest
from support import ROSTER, SOURCE, job_cases, lay_out, refusal, roster, run

LISTS = [json.loads(line) for line in (SOURCE / "tests/cases/hostlist.jsonl").open()]


@pytest.mark.parametrize("case", LISTS, ids=lambda case: case["expr"])
def test_host_list(case):
    if case.get("error"):
        assert "bad host list" in refusal("hostlist", "expand", case["expr"])
    else:
        assert roster("hostlist", "expand", case["expr"]).split() == case["hosts"]


def check(done, expect):
    if "error" in expect:
        assert (done.returncode, done.stdout) == (1, "") and expect["error"] in done.stderr
        return
    assert done.returncode == 0, done.stderr
    got = json.loads(done.stdout)
    got |= {f"node_{key}": [node[key] for node in got["nodes"]] for key in ("cores", "gpus")}
    got["nodes"] = [[node["name"], node["slots"]] for node in got["nodes"]]
    wanted = {"rank": None, "launch_node": None, **expect}
    warning = wanted.pop("warning", "")
    assert {key: got[key] for key in wanted} == wanted
    if warning is None:
        assert got["warnings"] == []
    elif warning:
        assert any(warning in text for text in got["warnings"])


@pytest.mark.parametrize("case", job_cases(), ids=lambda case: case["name"])
def test_job(case, tmp_path):
    env = {**lay_out(case, tmp_path), "UNRELATED_SECRET": "hunter2", "HWLOC_SYNTHETIC": "pu:4"}
    here = ["--mca", "hostname", case["hostname"]]
    live = run([ROSTER, *here, "show", "--json"], env=env)
    check(live, case["expect"])

    capture = roster(*here, "capture", env=env)
    assert "hunter2" not in capture
    shutil.rmtree(tmp_path)
    elsewhere = {"LSB_HOSTS": "other", "PMIX_RANK": "3", "ROSTER_MCA_hostname": "other"}
    replayed = run([ROSTER, "--replay", "-", "show", "--json"], env=elsewhere, stdin=capture)
    assert (replayed.returncode, replayed.stdout, replayed.stderr) == (
        live.returncode, live.stdout, live.stderr)
