"""Every case, through the command with real variables and files, and then from its capture."""
import json
import shlex
import shutil

import pytest
from support import ROSTER, SOURCE, job_cases, lay_out, refusal, roster, run, timeless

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


def check_step(done, step):
    assert done.returncode == step.get("status", 0), done.stderr
    assert done.stdout.strip() == step.get("out", done.stdout.strip())
    if "err" in step:
        assert done.stderr == "" if step["err"] is None else step["err"] in done.stderr
    for name, value in step.get("variables", {}).items():
        assert json.loads(done.stdout).get(name) == value


@pytest.mark.parametrize("case", job_cases("**/*.json"), ids=lambda case: case["name"])
def test_job(case, tmp_path):
    own_machine = any(name.startswith("HWLOC_") for name in case["env"])
    env = {**lay_out(case if own_machine else {"machine": "small", **case}, tmp_path),
           "UNRELATED_SECRET": "hunter2",
           "ROSTER_MCA_hostname": case["hostname"]}
    commands = [["show", "--json"], ["env", "--json"]]
    for step in case.get("then", []):
        words = shlex.split(step["args"].replace("@ROSTER@", str(ROSTER))
                            .replace("@DIR@", str(tmp_path)))
        check_step(run([ROSTER, *words], env=env), step)
        # A file or a program that an argument names is no part of a capture.
        if "@" not in step["args"]:
            commands.append(words)
    if "expect" in case:
        check(run([ROSTER, "show", "--json"], env=env), case["expect"])
    assert case.get("asks", True) or not (tmp_path / "asked").exists()

    live = [run([ROSTER, *words], env=env) for words in commands]
    capture = roster("capture", env=env)
    assert not [text for text in ("hunter2", "Variable_List", "Submit_arg") if text in capture]
    shutil.rmtree(tmp_path)
    elsewhere = {"LSB_HOSTS": "other", "PMIX_RANK": "3", "ROSTER_MCA_hostname": "other"}
    for words, first in zip(commands, live):
        again = run([ROSTER, "--replay", "-", *words], env=elsewhere, stdin=capture)
        assert (again.returncode, timeless(again.stdout), again.stderr) == (
            first.returncode, timeless(first.stdout), first.stderr), words
