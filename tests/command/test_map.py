"""map, encode and decode."""
import json
import math
import random
import sys
import zlib

import pytest
from support import ROSTER, SOURCE, pbs_job, refusal, roster, run, succeed


def hosts(words, **options):
    return " ".join(roster("map", *words.split(), "--format", "seq", **options).split())


def test_each_context_keeps_its_own_order(tmp_path):
    for name, order in (("b", "4132"), ("c", "4231")):
        (tmp_path / name).write_text("".join(f"c712f6n0{i} slots=2\n" for i in order))

    def last_digits(words):
        placed = hosts(words, cwd=tmp_path, env={"ROSTER_MCA_hostname": "c712f6n01"})
        return "".join(name[-1] for name in placed.split())
    assert last_digits("--hostfile b") == "44113322"
    assert last_digits("--np 4 --map-by node --hostfile b A : --np 4 --hostfile c B") == "41324231"


@pytest.mark.parametrize("words,wanted", [
    ("--host b:2,a:2", "b b a a"), ("-np 3 -host b,b,a,a", "b b a"), ("--host a,b,a", "a a b"),
    ("--host a,b,a --map-by seq", "a b a"), ("--host a:3,b --map-by node", "a b a a"),
    ("--host a:3,b:3 --map-by ppr:2:node", "a a b b"),
    ("-n 5 --host a,b --oversubscribe", "a a a b b"),
    ("-n 5 --host a,b --oversubscribe --map-by node", "a b a b a"),
    ("-n 1 --host a:2,b : --host a:2,b", "a a b")])
def test_outside_a_job(words, wanted):
    assert hosts(words) == wanted


@pytest.mark.parametrize("words,wanted", [
    ("", "b.x b.x b.x a.x a.x"), ("--map-by seq", "b.x a.x b.x b.x a.x"),
    ("--host A,b:1", "a.x a.x b.x"), ("--host a:9", "a.x a.x"), ("--host b,b", "b.x b.x"),
    ("-n 3 --map-by seq --host b,a,b", "b.x a.x b.x"), ("--hostfile - --host b", "b.x b.x")])
def test_inside_a_job(tmp_path, words, wanted):
    env = pbs_job(tmp_path, "b.x a.x b.x b.x a.x", here="a")
    assert hosts(words, env=env, stdin="a\nb slots=2\n") == wanted


@pytest.mark.parametrize("name", "names workers folded openmpi deepspeed hydra list parallel julia "
                                 "charm fluent cfx".split())
def test_own_host_formats_are_read_back(tmp_path, name):
    text = roster("hosts", "--format", name, env=pbs_job(tmp_path, "n2 n2 n1 host host group"))
    wanted = "n2 n1 host group" if name in ("names", "folded") else "n2 n2 n1 host host group"
    assert hosts("--hostfile -", stdin=text) == wanted


@pytest.mark.parametrize("text,wanted", [
    ("2/ssh -p 22 me@a\n1/:\n", "a a localhost"), ("2*me@a:2222 10.0.0.1:9\nb\n", "a a b"),
    ("rank 1=a slot=0\r\nRank 2 = b\nrank 0=b slot=1:0-2\n", "b a b"),
    ("rank 2\nrank slots=1\n", "rank rank rank"), ("n[0-4/2,9]:1\nb\n", "n0 n2 n4 n9 b")])
def test_other_tools_lines(text, wanted):
    assert hosts("--hostfile -", stdin=text) == wanted


@pytest.mark.parametrize("text,told", [
    ("rank 0=a\nrank 2=a\n", "no line for rank 1"), ("rank 0=a\nrank 0=b\n", "twice"),
    ("rank 0=a\nb\n", "both"), ("a:2:b:1\n", "a:2:b:1"), ("n[1-2]\nn[1-4/0]\n", "line 2"),
    ("+e:2\n", "+nK"), ("n[1-2]\n+n9\n", "line 2: there is no +n9")])
def test_lines_that_are_refused(text, told):
    assert told in refusal("map", "--hostfile", "-", stdin=text)


def test_rank_file_comes_back(tmp_path):
    env = pbs_job(tmp_path, "a a b b")
    ranks = roster(*"map --host +n1,+n0:2 --map-by node --format rankfile".split(), env=env)
    assert hosts("--hostfile -", stdin=ranks, env=env) == "b a b a"


def test_hosts_in_other_domains_are_other_hosts(tmp_path):
    env = pbs_job(tmp_path, "w1.east.example")
    assert hosts("--host w1.east", env=env) == "w1.east.example"
    assert "not in the job" in refusal("map", "--host", "w1.west.example", env=env)
    placed = json.loads(roster("map", "--head", "w1.west.example", "--format", "json", env=env))
    assert [node["name"] for node in placed["nodes"]] == ["w1.east.example", "w1.west.example"]
    assert "count" in refusal("hosts", env=pbs_job(tmp_path, "a:2"))
    pods = pbs_job(tmp_path, "run.w-0.lab run.w-1.lab", here="run.w-1")
    assert roster("get", "node_rank", env=pods) == "1\n"


def test_unknown_key_in_json_is_named():
    given = {"nodes": [{"name": "a", "slot": 2}], "ranks": [{"node": "a", "cpu": "0"}] * 3, "x": 1}
    done = run([ROSTER, "encode", "--from", "-"], stdin=json.dumps(given).encode())
    assert done.returncode == 0 and done.stderr.count(b"unknown key") == 3
    assert b"did you mean 'slots'" in done.stderr


def test_seq_follows_an_lsf_rank_file(tmp_path):
    (tmp_path / "ranks").write_text("a\nb\na\n")
    env = {"LSB_MCPU_HOSTS": "a 2 b 1", "LSB_DJOB_RANKFILE": tmp_path / "ranks"}
    assert hosts("--map-by seq", env=env) == "a b a"


@pytest.mark.parametrize("text,wanted,told", [
    ("", "a a b", "names no host"), ("b\n", "b a a", "lacks 2"), ("b\nc\n", "a a b", "another job"),
    ("b\nb\na\n", "a a b", "another job")])
def test_lsf_rank_file_that_does_not_fit(tmp_path, text, wanted, told):
    (tmp_path / "ranks").write_text(text)
    env = {"LSB_MCPU_HOSTS": "a 2 b 1", "LSB_DJOB_RANKFILE": tmp_path / "ranks"}
    done = run([ROSTER, "map", "--map-by", "seq", "--format", "seq"], env=env)
    assert done.stdout.split() == wanted.split() and told in done.stderr
    assert run([ROSTER, "map"], env=env).stderr == ""


@pytest.mark.parametrize("words,told,status", [
    ("--host c", "'c' is not in the job", 1), ("-n 4", "4 ranks do not fit the 3", 1),
    ("--map-by ppr:2:node", "1 free slots of b", 1), (": -n 1", "only the last", 2),
    ("-n 3 : x", "no slot is free", 1), ("--bind-to core", "cannot bind 2", 1),
    ("-n 3 --oversubscribe --hostfile -", "max_slots", 1),
    ("-n 2147483647 --oversubscribe : -n 1", "limit of 2147483647", 1)])
def test_refusals(tmp_path, words, told, status):
    env = pbs_job(tmp_path, "a a b", HWLOC_SYNTHETIC="core:1 pu:1")
    assert told in refusal("map", *words.split(), env=env, stdin="a max_slots=2", status=status)


def test_binding():
    env = {"HWLOC_SYNTHETIC": "core:2 pu:2"}
    words = ["map", "--host", "a:2,b", "--bind-to", "core", "--format"]
    ranks = json.loads(roster(*words, "json", env=env))["ranks"]
    assert [rank["cpus"] for rank in ranks] == ["0-1", "2-3", "0-1"]
    assert roster(*words, "rankfile", env=env) == (
        "rank 0=a slot=0\nrank 1=a slot=1\nrank 2=b slot=0\n")


def decoded(packed, *words):
    return roster("decode", "-", *words, stdin=packed).decode()


def test_decode_prints_what_map_does():
    words = "-n 3 --host a:2,b:2 one : --host b:2,c --map-by node two".split()
    packed = roster("encode", *words, stdin=b"")
    for name in ("table", "json", "seq", "rankfile"):
        assert decoded(packed, "--format", name) == roster("map", *words, "--format", name)
    on_b = json.loads(decoded(packed, "--on", "B.example.org", "--format", "json"))["ranks"]
    assert [(rank["rank"], rank["context"]) for rank in on_b] == [(2, 0), (3, 1)]
    assert "not one of" in refusal("decode", "-", "--on", "d", stdin=packed)
    assert "version 3" in refusal("decode", "-", stdin=packed[:4] + b"\3" + packed[5:])


def test_packed_map_that_names_a_node_twice():
    assert "named twice" in refusal("decode", SOURCE / "tests/cases/repeated-names.map")


def test_a_runtimes_json_comes_back_whole():
    given = json.loads(roster("map", "--host", "a:2,b", "--head", "login", "--format", "json"))
    given["nodes"][0].update(daemon=4294967295, architecture="ppc64le")
    given["ranks"][0].update(node_rank=700, cpus="3,1-2")
    given["ranks"][1].update(node_rank=2, local_rank=9)
    packed = roster("encode", "--from", "-", stdin=json.dumps(given, sort_keys=True).encode())
    assert json.loads(decoded(packed, "--format", "json")) == given
    given["ranks"][2]["node"] = "z"
    assert "z" in refusal("encode", "--from", "-", stdin=json.dumps(given))


def packed_size(names, *words, slots=""):
    text = "".join(f"{name}{slots}\n" for name in names)
    packed = roster("encode", "--hostfile", "-", *words, stdin=text.encode())
    if not slots:
        assert decoded(packed, "--format", "seq") == text
    return len(packed)


def workload(*words):
    return succeed([sys.executable, SOURCE / "tests/bench/workloads", *words]).split()


@pytest.mark.parametrize("policy", ["slot", "node"])
def test_size_of_a_dense_machine(policy):
    assert packed_size(workload("dense", 160000), "--map-by", policy, slots=" slots=48") <= 96


@pytest.mark.parametrize("name,factor,more", [
    ("holes", 1.05, 128), ("cray", 1.05, 128), ("cloud", 1.05, 128), ("shuffled", 1.15, 0)])
def test_size_near_the_entropy(name, factor, more):
    entropy = int(workload(name, 160000, "--entropy")[0])
    assert packed_size(workload(name, 160000)) <= factor * entropy + more


SCHEMES = {
    "descending": lambda i: f"cn{99999 - i}.cluster.example.org",
    "fastest field first": lambda i: f"n{i % 36:02}.r{i // 36}",
    "sparse field": lambda i: f"x{i // 4}s{(1, 2, 5, 6)[i % 4]}",
    "hexadecimal": lambda i: f"node-{i:05x}",
    "mixed types": lambda i: f"gpu{i:05}" if i // 5000 % 3 else f"c{i // 18}n{i % 18:02}",
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_size_of_other_naming_schemes(scheme):
    chance = random.Random(1)
    present = [i for i in range(60000) if chance.random() < 0.9]
    entropy = math.log2(math.comb(60000, len(present))) / 8
    assert packed_size(map(SCHEMES[scheme], present)) <= 1.05 * entropy + 128


def test_size_with_whole_racks_missing():
    racks = sorted(random.Random(1).sample(range(2000), 1500))
    entropy = math.log2(math.comb(2000, 1500)) / 8
    assert packed_size(f"r{r}n{n}" for r in racks for n in range(72)) <= 1.05 * entropy + 128


def test_irregular_names_cost_no_more_than_zlib():
    chance = random.Random(1)
    names = list(dict.fromkeys("".join(chance.choices("abcxyz019", k=9)) for _ in range(20000)))
    assert packed_size(names) <= len(zlib.compress("\n".join(names).encode(), 6)) + 128
