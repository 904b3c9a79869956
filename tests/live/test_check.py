"""`roster check`: each kind of problem is really caused on one node, which must then be named."""
import json
import os
import re

import pytest
from launchers import in_job, job_of

import clusters
import support

HOSTS = ["a", "b", "c"]
LAUNCHERS = [None, "openmpi", "hydra"]
# Host b gets a network of its own, with a cable to the others'.
CABLE = """export PATH=$PATH:/usr/sbin:/usr/bin; mount -t tmpfs none /run; ip netns add b
    ip link add near type veth peer name far netns b; ip address add 10.9.0.1/24 dev near
    ip link set near up; ip -n b address add 10.9.0.2/24 dev far; ip -n b link set far up
    ip -n b link set lo up; export MASTER_ADDR=10.9.0.1 MASTER_PORT=12345
    export ROSTER_MCA_run_launcher=shell
    """
ON_CABLE = 'exec /usr/bin/nsenter --net=/run/netns/b pretend-ssh "$@"'


def check(folder, before="", on_b="", words="", mpi=None, timeout=20, **job):
    """Each node's row. `on_b` is shell code that runs on the way to b, with mounts of its own."""
    (folder / "enter").write_text(f'if [ "$1" = b ]; then :\n{on_b}\nfi\nexec pretend-ssh "$@"\n')
    said = in_job(
        folder, mpi, HOSTS,
        f"{before}\nroster --mca check_timeout {timeout} check --json {words} && echo 0 || echo $?",
        job_of("lsf", folder, HOSTS) | job,
        shells={"blaunch": 'exec unshare --mount sh "$HOME/enter" "$@"'})
    rows = {row["name"]: row for row in json.loads(said[:-2])["nodes"]}
    assert list(rows) == HOSTS
    assert int(said[-2:]) == any(row["problems"] for row in rows.values())
    return rows


def expect(rows, **patterns):
    """Just those nodes have a problem, and only that one."""
    found = {name: row["problems"] for name, row in rows.items() if row["problems"]}
    counts = {name: len(problems) for name, problems in found.items()}
    assert counts == dict.fromkeys(patterns, 1), found
    for name, pattern in patterns.items():
        assert re.search(pattern, found[name][0]), found


def hide(path):
    return f'mount -t tmpfs none "$HOME/{path}"'


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_healthy_job_leaves_the_port_free(tmp_path, mpi):
    # Without SO_REUSEADDR, even a closed connection would hold the port.
    bind = "import os, socket; socket.socket().bind(('', int(os.environ['MASTER_PORT'])))"
    said = in_job(tmp_path, mpi, HOSTS,
                  f'roster check -- python3 && roster run -n 1 python3 -c "{bind}"',
                  job_of("pbs", tmp_path, HOSTS))
    assert re.fullmatch(r"nodes +CPUs +GPUs +memory +main address +result\n"
                        r"a,b,c +1 +0 +[\d.]+ GiB +reached +ok\n\n"
                        r"No problem found on 3 nodes.\n", said)


def test_no_scheduler(tmp_path):
    said = in_job(tmp_path, None, ["laptop"], "roster check", {})
    assert said.endswith("No problem found on 1 node.\n")


def test_slurm(tmp_path):
    with clusters.start_slurm(GPUS=4) as slurm:
        said = slurm.sbatch("-w n01,n02,n03 -n3 --gres=gpu:2 --mem=100", """
            roster check && roster run -- true
            roster --part 1/2 check
            ! CUDA_VISIBLE_DEVICES=1 roster check""", tmp_path)
    assert re.search(r"^n\[01-03\] +1 +2 +100 MiB +reached +ok$", said, re.M)
    assert "No problem found on 3 nodes.\n" in said and "No problem found on 1 node.\n" in said
    assert "Problem on n[01-03]: tasks can use only 1 of the 2 GPUs" in said


def test_open_cable(tmp_path):
    expect(check(tmp_path, CABLE, ON_CABLE))


@pytest.mark.parametrize("block, error", [
    ("ip -n b route del 10.9.0.0/24", "unreachable"),
    ("ip rule add to 10.9.0.2 sport 12345 blackhole", "timed out")], ids=["route", "port"])
def test_blocked_cable(tmp_path, block, error):
    rows = check(tmp_path, CABLE + block, ON_CABLE, timeout=6)
    expect(rows, b=f"cannot connect to the main address 10.9.0.1, port 12345: .*{error}")
    assert [row["reaches_main_address"] for row in rows.values()] == [True, False, True]


def test_name_that_does_not_resolve(tmp_path):
    expect(check(tmp_path, 'echo 127.0.1.1 a-ib >> "$TMPDIR/hosts"',
                 'mount --bind "$HOME/addresses" /etc/hosts', timeout=5,
                 ROSTER_MCA_name_template="{name}-ib"), b="a-ib does not resolve")


def test_port_in_use(tmp_path):
    rows = check(tmp_path, """python3 -c 'import socket, time
s = socket.create_server(("", 12345)); open("up", "w"); time.sleep(60)' &
        until [ -e up ]; do sleep 0.05; done""", MASTER_PORT=12345)
    expect(rows, a="port 12345 is in use")
    assert {row["reaches_main_address"] for row in rows.values()} == {None}


def test_listener_takes_only_its_probes_word(tmp_path):
    # Host b waits until a stranger has claimed to be it.
    stranger = """python3 -c 'import socket, time
while (s := socket.socket()).connect_ex(("a", 12345)): time.sleep(0.02)
s.sendall(b"123 1\\n1 reached\\n")
try: answer = s.recv(99)
except OSError: answer = b""
open("answer", "wb").write(answer)' &"""
    expect(check(tmp_path, stranger, 'until [ -e "$HOME/answer" ]; do sleep 0.05; done',
                 MASTER_PORT=12345))
    assert (tmp_path / "answer").read_bytes() == b""


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_directory_that_one_node_lacks(tmp_path, mpi):
    expect(check(tmp_path, "mkdir -p local/work; cd local/work", hide("local"), mpi=mpi),
           b="cannot enter the working directory .*/local/work")


@pytest.mark.parametrize("words, pattern", [
    ("local/solve", "there is no program local/solve"), ("solve", "no program solve on PATH"),
    ("sh -e local/train.sh", "cannot read local/train.sh"), ("./wrapper", "needs .*/local/solve")])
def test_program_that_one_node_lacks(tmp_path, words, pattern):
    before = """mkdir local; touch local/solve local/train.sh; echo "#!$PWD/local/solve" > wrapper
        /bin/chmod +x local/solve wrapper; PATH=$PATH:$PWD/local"""
    expect(check(tmp_path, before, hide("local"), "-- " + words), b=pattern)


@pytest.mark.parametrize("words, pattern", [
    ("python3 -u trian.py", "cannot read trian.py"), ("env A=1 nope", "no program nope on PATH"),
    ("A=1 true", "Put `env` first"), ("/tmp", "is a directory"),
    ("python3 -W ignore -X dev trian.py", "cannot read trian.py"), ("bash -ec go.sh", None),
    ("python3 -m torch.distributed.run --nnodes 3 trian.py", "cannot read trian.py"),
    ("python3 -Ximporttime trian.py", "cannot read trian.py"), ("sh -X tool new.sh", None),
    ("python3 -m tool new.py", None), ("touch new.sh", None), ("env PATH=/x nope", None)])
def test_command_that_is_wrong_everywhere(tmp_path, words, pattern):
    expect(check(tmp_path, words="-- " + words), **dict.fromkeys(HOSTS if pattern else [], pattern))


def test_launch_that_fails_everywhere(tmp_path):
    rows = check(tmp_path, "echo 'echo job expired >&2; exit 1' > enter", LSB_JOBID=7,
                 ROSTER_MCA_hostname="head")
    expect(rows, **dict.fromkeys(HOSTS, "on any node.*job expired"))


def test_loopback_as_the_main_address(tmp_path):
    expect(check(tmp_path, CABLE + "MASTER_ADDR=127.0.0.1", ON_CABLE, timeout=3),
           b="this node itself")


def test_scratch_that_is_full(tmp_path):
    expect(check(tmp_path, "mkdir local; unset TMPDIR",
                 'mount -t tmpfs -o size=4k none "$HOME/local"; echo > "$HOME/local/x"\n'
                 'exec pretend-ssh b "TMPDIR=$HOME/local; export TMPDIR; $2"'),
           b="scratch directory .*/local: No space left")


@pytest.mark.parametrize("variable, value, lacking", [
    ("NCCL_SOCKET_IFNAME", "ib9,ne", "b"), ("NCCL_SOCKET_IFNAME", "=ne", "abc"),
    ("NCCL_SOCKET_IFNAME", "^lo,far", "b"), ("GLOO_SOCKET_IFNAME", "lo,near", "b")])
def test_missing_interface(tmp_path, variable, value, lacking):
    expect(check(tmp_path, CABLE, ON_CABLE, **{variable: value}),
           **dict.fromkeys(lacking, f"{variable} is .*choose from .*lo"))


def test_fewer_cpus_than_allocated(tmp_path):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2 or support.roster("cores") != support.roster("cores", "--physical"):
        pytest.skip("this needs two CPUs that are whole cores")
    expect(check(tmp_path, on_b=f'exec /usr/bin/taskset -c {cpus[0]} pretend-ssh "$@"',
                 LSB_HOSTS="a a b b c c"), b="only 1 of the 2 CPUs .* bound")


def test_less_memory_than_allocated(tmp_path):
    said = in_job(tmp_path, None, ["a"], "! roster --mca run_launcher local check", {
        "SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "a", "SLURM_JOB_CPUS_PER_NODE": 1,
        "SLURM_TASKS_PER_NODE": 1, "SLURM_MEM_PER_NODE": 100 << 20})
    assert re.search("Problem on a: .* of the 102400 GiB of memory .* the machine", said)


def test_too_many_threads(tmp_path):
    expect(check(tmp_path, LSB_HOSTS="a a b c", OMP_NUM_THREADS=2),
           b="OMP_NUM_THREADS is 2, but there is only 1 CPU", c="OMP_NUM_THREADS is 2")


def test_thread_count_that_pbs_sets_is_no_alarm(tmp_path):
    job = job_of("pbs", tmp_path, ["a", "a"]) | {"NCPUS": 2, "OMP_NUM_THREADS": 2}
    said = in_job(tmp_path, None, ["a"], "roster check", job)
    assert "No problem" in said and "OMP_NUM_THREADS" not in said


@pytest.mark.parametrize("mpi", LAUNCHERS)
@pytest.mark.parametrize("on_b, pattern", [
    ("echo no entry >&2; exit 255", ".*no entry"), ("exec sleep 100", "in time")],
    ids=["refuses", "hangs"])
def test_node_that_starts_no_task(tmp_path, mpi, on_b, pattern):
    rows = check(tmp_path, on_b=on_b, mpi=mpi, timeout=8)
    expect(rows, b="no task .*" + pattern)
    assert [row["cores"] for row in rows.values()] == [1, None, 1]


def test_stopped_probe(tmp_path):
    # Only a probe lists the interfaces.
    (tmp_path / "stop.c").write_text(
        "#define _GNU_SOURCE\n#include <signal.h>\n"
        "int getifaddrs(void* list) { (void)list; return raise(SIGSTOP); }\n")
    support.compile_c(tmp_path / "stop.c", tmp_path / "stop.so", "-shared", "-fPIC")
    rows = check(tmp_path, on_b='exec pretend-ssh b "export LD_PRELOAD=$HOME/stop.so; $2"',
                 timeout=6)
    expect(rows, b="the probe hung while listing the network interfaces")
    assert [row["reaches_main_address"] for row in rows.values()] == [True, None, True]


def pods(folder, third=""):
    """The status and rows of each of three pods, of which the first starts last."""
    said = in_job(folder, None, ["train-0"], f"""pod() {{
            JOB_COMPLETION_INDEX=${{index:-$1}} ROSTER_MCA_hostname=train-${{index:-$1}} \\
                roster check --json > rows$1
            echo $? > status$1
        }}
        set +e; pod 1 & ({third} pod 2) & sleep 0.3; pod 0; wait""", {
        "KUBERNETES_SERVICE_HOST": "10.96.0.1", "ROSTER_MCA_ras_kubernetes_nodes": 3,
        "MASTER_ADDR": "train-0", "ROSTER_MCA_check_timeout": 5})
    assert said == ""
    return [(int(path.read_text()), {row["name"]: row for row in json.loads(
        (folder / f"rows{path.name[-1]}").read_text())["nodes"]})
        for path in sorted(folder.glob("status?"))]


def test_healthy_pods(tmp_path):
    assert [(status, [row["reaches_main_address"] for row in rows.values()])
            for status, rows in pods(tmp_path)] == [(0, [True] * 3)] * 3


@pytest.mark.parametrize("third, pattern, count", [
    ("NCCL_SOCKET_IFNAME=ib9", "NCCL_SOCKET_IFNAME", 3), ("exit;", "no report came", 2)])
def test_every_pod_learns_of_one_pods_problem(tmp_path, third, pattern, count):
    results = pods(tmp_path, third=third)
    assert [status for status, _ in results] == [1] * count
    for _, rows in results:
        expect(rows, node2=pattern)


def test_pods_that_disagree_on_the_count(tmp_path):
    results = pods(tmp_path, third="ROSTER_MCA_ras_kubernetes_nodes=4")
    assert [status for status, _ in results] == [1, 1, 1]
    expect(results[0][1], node2="to have 4 nodes, and the first 3")


def test_pods_of_one_index(tmp_path):
    for _, rows in pods(tmp_path, third="index=1"):
        expect(rows, node1="both .* take themselves", node2="no report")


def test_pod_with_other_slots(tmp_path):
    for _, rows in pods(tmp_path, third="PET_NPROC_PER_NODE=7"):
        assert [name for name, row in rows.items() if "slots differ" in str(row)] == ["node2"]


def test_pod_that_hears_nobody_calls_nobody_healthy(tmp_path):
    status, rows = pods(tmp_path, third="MASTER_PORT=9")[2]
    assert (status, [row["checked"] for row in rows.values()]) == (1, [False, False, True])
