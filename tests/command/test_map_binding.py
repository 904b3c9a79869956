"""`roster map` with several cores a rank, sockets and NUMA domains."""
import json

import pytest
from machines import Tree

from support import refusal, roster

SLURM = {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "a", "SLURM_TASKS_PER_NODE": 4,
         "ROSTER_MCA_hostname": "a"}


@pytest.fixture
def machine(tmp_path):
    """Two sockets of two domains of three cores, whose second threads are 12 to 23."""
    return {"ROSTER_MCA_topology": Tree(2, 2, 1, 3, 2).write(tmp_path / "machine.xml")}


def ranks_in(text):
    return " ".join(f"{rank['node']}:{(rank['cpus'] or '-').split(',')[0]}"
                    for rank in json.loads(text)["ranks"])


@pytest.mark.parametrize("words, expected", [
    ("-H a:12,b:12 -n 5 --map-by slot:PE=3", "a:0-2 a:3-5 a:6-8 a:9-11 b:0-2"),
    ("-H a:12 --map-by slot:pe=4", "a:0-3 a:4-7 a:8-11"),
    ("-H a:12 --map-by slot:PE=2", "a:0-1 a:3-4 a:6-7 a:9-10 a:2 a:8"),
    ("-H a:2,b:2 --map-by node:PE=3", "a:0-2 b:0-2 a:3-5 b:3-5"),
    ("-H a:4,b:4 --map-by ppr:2:node:PE=6", "a:0-5 a:6-11 b:0-5 b:6-11"),
    ("-H a:4,b:4 --map-by ppr:1:socket", "a:- a:- b:- b:-"),
    ("-H a:4 --map-by ppr:2:socket --bind-to core", "a:0 a:1 a:6 a:7"),
    ("-H a:4 --map-by ppr:2:socket:PE=3", "a:0-2 a:3-5 a:6-8 a:9-11"),
    ("-H a:4 --map-by ppr:2:socket --bind-to socket", "a:0-5 a:0-5 a:6-11 a:6-11"),
    ("-H a:4 --map-by ppr:1:numa --bind-to numa", "a:0-2 a:3-5 a:6-8 a:9-11"),
    ("-H a:4 --bind-to numa", "a:0-2 a:0-2 a:0-2 a:3-5"),
    ("-H a:3 -n 3 --map-by slot:PE=6 --oversubscribe", "a:0-5 a:6-11 a:0-5"),
    ("-H a:9 -n 1 --map-by slot:PE=4 : -H a:9 -n 2 --map-by slot:PE=3 : -H a:9 --map-by slot:PE=1",
     "a:0-3 a:4-6 a:7-9 a:10 a:11")])
def test_cpus_of_each_rank(machine, words, expected):
    text = roster("map", "--format", "json", *words.split(), env=machine)
    assert ranks_in(text) == expected
    packed = roster("encode", *words.split(), env=machine, stdin=b"")
    assert roster("decode", "-", "--format", "json", stdin=packed).decode() == text


def test_a_rank_has_every_thread_of_its_cores(machine):
    words = ["map", "-H", "a", "--map-by", "slot:PE=2", "--format"]
    assert json.loads(roster(*words, "json", env=machine))["ranks"][0]["cpus"] == "0-1,12-13"
    assert roster(*words, "rankfile", env=machine) == "rank 0=a slot=0-1\n"


@pytest.mark.parametrize("cpus", [3, 6], ids=["as cores", "as threads"])
def test_binding_to_cores_follows_the_schedulers_task_size(machine, cpus):
    job = machine | SLURM | {"SLURM_CPUS_PER_TASK": cpus}
    assert ranks_in(roster("map", "--bind-to", "core", "--format", "json", env=job)) == (
        "a:0-2 a:3-5 a:6-8 a:9-11")
    assert ranks_in(roster("map", "--map-by", "slot:PE=1", "--format", "json", env=job)) == (
        "a:0 a:1 a:2 a:3")


@pytest.mark.parametrize("words, status, message", [
    ("-H a --map-by slot:PE=13", 1, "cannot bind a rank to 13 cores, since a node has 12"),
    ("-H a:4 --map-by ppr:1:numa:PE=4", 1, "since a NUMA domain has 3"),
    ("-H a:9 -n 4 --map-by slot:PE=4", 1, "4 ranks do not fit the 3 free slots of 4 cores"),
    ("-H a:99 --map-by ppr:4:numa --bind-to core", 1, "cannot bind 16 ranks"),
    ("-H a:3 --map-by ppr:2:socket", 1, "4 ranks do not fit the 3 free slots"),
    ("-H a:9 -n 1 --map-by slot:PE=8 --oversubscribe : -H a:9 -n 1 --map-by slot:PE=5", 1,
     "need 13 of its 12 cores"),
    ("-H a --map-by slot:PE=0", 2, "PE"), ("-H a --map-by ppr:1:l3", 2, "ppr:N:node|socket|numa"),
    ("-H a --map-by slot:PE=2 --bind-to none", 2, "cannot go with --bind-to none")])
def test_refusals(machine, words, status, message):
    assert message in refusal("map", *words.split(), env=machine, status=status)
