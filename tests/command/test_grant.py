"""GPUs, memory, time and the network, where no scheduler need run."""
import json
import os
import time
from pathlib import Path

import pytest
from machines import AMD, NVIDIA, write_machine
from support import (ROSTER, model, need_namespaces, pbs_job, refusal, roster, run, stand_ins,
                     succeed)

SLURM = {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": "4",
         "SLURM_JOB_CPUS_PER_NODE": "4", "SLURMD_NODENAME": "n1"}


def machine(folder, devices):
    return {"ROSTER_MCA_topology": write_machine(folder / "machine.xml", 8, 1, devices)}


def rank(number, size):
    return {"PMI_RANK": number, "PMI_SIZE": size, "MPI_LOCALRANKID": number,
            "MPI_LOCALNRANKS": size}


@pytest.mark.parametrize("devices, variables, ids", [
    ([NVIDIA] * 4, {"CUDA_VISIBLE_DEVICES": "2, 0,-1,3"}, ["2", "0"]),
    ([NVIDIA] * 4, {"CUDA_VISIBLE_DEVICES": "NoDevFiles"}, []),
    ([NVIDIA] * 4, {"CUDA_VISIBLE_DEVICES": "MIG-a1,GPU-b2"}, ["MIG-a1", "GPU-b2"]),
    ([NVIDIA] * 4, {"NVIDIA_VISIBLE_DEVICES": "1,3", "CUDA_VISIBLE_DEVICES": "1"}, ["3"]),
    ([NVIDIA] * 4, {"NVIDIA_VISIBLE_DEVICES": "all", "SLURM_JOB_GPUS": "1"}, ["1"]),
    ([NVIDIA] * 4, {"CUDA_VISIBLE_DEVICES": "0,1", "SLURM_JOB_GPUS": "2,3"}, ["2", "3"]),
    ([NVIDIA] * 4, {"SLURM_GPUS_ON_NODE": "4"}, ["0", "1", "2", "3"]),
    ([NVIDIA] * 4, {"SLURM_GPUS_ON_NODE": "2"}, None),
    ([AMD] * 4, {"CUDA_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "3"}, ["3"]),
    ([], {"ZE_AFFINITY_MASK": "0.1,1.0"}, ["0.1", "1.0"]),
    ([], {"CUDA_VISIBLE_DEVICES": "", "ZE_AFFINITY_MASK": "1"}, ["1"])])
def test_gpu_ids(tmp_path, devices, variables, ids):
    env = {**SLURM, **machine(tmp_path, devices), **variables}
    got = model(env=env)
    assert (got["gpu_ids"], bool(got["warnings"])) == (ids, ids is None)
    if ids is None:
        assert "not known" in refusal("gpus", env=env)
    else:
        assert roster("gpus", env=env) == f"{len(ids)}\n"


@pytest.mark.parametrize("variables, narrowed", [
    ({"NVIDIA_VISIBLE_DEVICES": "1,3"}, "1"), ({"SLURM_JOB_GPUS": "1,3"}, "3"),
    ({"CUDA_VISIBLE_DEVICES": "0,1", "SLURM_JOB_GPUS": "1,3"}, "1")])
def test_part_keeps_its_gpu_in_what_it_starts(tmp_path, variables, narrowed):
    inside = f"echo $CUDA_VISIBLE_DEVICES; {ROSTER} exec -- {ROSTER} get gpu_ids"
    assert roster("--part", "1/2", "exec", "--", "sh", "-c", inside,
                  env={**SLURM, **machine(tmp_path, [NVIDIA] * 4), **variables}).split() == [
                      narrowed, "3"]


def test_display_inside_an_amd_processor_is_no_gpu(tmp_path):
    env = machine(tmp_path, ["0300 [1002:164e]"])
    assert model(env=env)["gpu_ids"] == ["0"]
    path = env["ROSTER_MCA_topology"]
    sibling = ('<object type="PCIDev" pci_busid="0000:01:00.2" '
               'pci_type="1080 [1022:1649] [0000:0000] 00"/>')
    path.write_text(path.read_text().replace("</object>\n</topo", f"{sibling}</object></topo"))
    assert model(env=env)["gpu_ids"] == []


@pytest.mark.parametrize("tasks, devices", [(4, "0123"), (2, "02"), (6, "001223"), (1, "0")])
def test_gpus_are_dealt_in_order(tasks, devices):
    env = {**SLURM, "CUDA_VISIBLE_DEVICES": "4,5,6,7"}
    assert "".join(roster("get", "device", env=env | rank(k, tasks)).strip()
                   for k in range(tasks)) == devices


def test_memory_is_the_least_and_a_tasks_share(tmp_path):
    env = {**SLURM, **machine(tmp_path, []), "SLURM_MEM_PER_NODE": "8192"}
    assert roster("memory", "--all", "--unit", "g", env=env).split() == [
        "scheduler", "8", "cgroup", "none", "machine", "64", "usable", "8"]
    assert roster("--part", "0/4", "memory", env=env) == f"{2 << 30}\n"
    env["SLURM_MEM_PER_NODE"] = "0"
    assert roster("memory", "--unit", "G", env=env | rank(1, 4)) == "16\n"
    assert "unit" in refusal("memory", "--unit", "T", env=env, status=2)


def test_memory_limit_of_a_real_cgroup():
    """The limit is on a new group below this process's own, and roster runs one further down."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        own = Path("/sys/fs/cgroup", controllers, path.lstrip("/"))
        delegated = own / "cgroup.subtree_control"
        if controllers == "memory" or (delegated.exists() and "memory" in delegated.read_text()):
            break
    else:
        pytest.skip("no memory controller is delegated to this process's cgroup")
    if not os.access(own, os.W_OK):
        pytest.skip("this process may not make a cgroup")
    inner = own / f"roster-test-{os.getpid()}" / "step"
    inner.mkdir(parents=True)
    try:
        limit = "memory.limit_in_bytes" if controllers else "memory.max"
        (inner.parent / limit).write_text(str(600 << 20))
        script = f"echo $$ > {inner}/cgroup.procs && exec {ROSTER} memory --unit M"
        assert succeed(["sh", "-c", script]) == "600\n"
    finally:
        inner.rmdir()
        inner.parent.rmdir()


@pytest.mark.parametrize("variable, key", [
    ("SLURM_MEM_PER_NODE", "memory"), ("SLURM_JOB_END_TIME", "end_time"),
    ("SLURM_ARRAY_TASK_ID", "array_index"), ("SLURM_RESTART_COUNT", "restart_count"),
    ("SLURM_JOB_GPUS", "gpu_ids")])
def test_unreadable_value_is_null_with_a_warning(variable, key):
    got = model(env={**SLURM, variable: "-x", "SLURM_JOB_NAME": "kept"})
    assert (got[key], got["job_name"]) == (None, "kept")
    assert got["warnings"] and all(variable in warning for warning in got["warnings"])


def test_replay_keeps_the_clock():
    end = int(time.time()) + 5000
    capture = roster("capture", env={**SLURM, "SLURM_JOB_END_TIME": end})
    clock = capture.split("clock: ")[1].split()[0].strip("'\"")
    for left, shown in [(90061, "1 day 1 h"), (3720, "1 h 2 min"), (61, "1 min 1 s"), (-5, "0 s")]:
        summary = roster("--replay", "-", stdin=capture.replace(clock, str(end - left)))
        assert f"time left    {shown}\n" in summary


def test_qstats_start_is_local_time(tmp_path):
    job = {"exec_host": "a/0", "exec_vnode": "(a:ncpus=1:mem=3GB)", "run_count": 3,
           "stime": "Thu Jan  1 09:00:00 1970", "Resource_List": {"walltime": "100:00:01"}}
    client = stand_ins(tmp_path, {"qstat": f"echo '{json.dumps({'Jobs': {'7.head': job}})}'"})
    capture = roster("capture", env={**pbs_job(tmp_path, "a"), **client, "TZ": "JST-9"})
    got = model("--replay", "-", stdin=capture, env={"TZ": "UTC"})
    assert (got["end_time"], got["restart_count"], got["memory"]) == (360001, 2, 3 << 30)


def test_other_hosts_memory_is_captured_though_a_limit_tells_this_ones(tmp_path):
    job = {"exec_host": "a/0+b/0", "exec_vnode": "(a:ncpus=1:mem=1gb)+(b:ncpus=1:mem=2gb)"}
    client = stand_ins(tmp_path, {"qstat": f"echo '{json.dumps({'Jobs': {'7.head': job}})}'"})
    limited = ["/bin/sh", "-c", f'ulimit -m {1 << 20}; exec {ROSTER} "$@"', "sh"]
    env = {**pbs_job(tmp_path, "a b"), **client}
    assert succeed([*limited, "--mca", "ask", "never", "get", "memory"], env=env) == f"{1 << 30}\n"
    assert roster("--replay", "-", "--here", "--mca", "hostname", "b", "get", "memory",
                  stdin=succeed([*limited, "capture"], env=env), env=client) == f"{2 << 30}\n"


def test_interface_by_pattern_and_by_network():
    need_namespaces()
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this kernel has no IPv6")
    wanted = {"eth*": "192.0.2.7 eth0", "ib?": "10.1.2.3 ib0", "10.1.0.0/16": "10.1.2.3 ib0",
              "192.0.2.4/30": "192.0.2.7 eth0", "2001:db8:2::/48": "2001:db8:2::3 ib0",
              "hsn*,eth0": "192.0.2.7 eth0"}
    script = """PATH=$PATH:/usr/sbin:/sbin
        ip link add eth0 type veth peer name ib0
        ip addr add 192.0.2.7/24 dev eth0; ip addr add 2001:db8:1::7/64 dev eth0 nodad
        ip addr add 10.1.2.3/16 dev ib0; ip addr add 2001:db8:2::3/64 dev ib0 nodad
        ip link set eth0 up; ip link set ib0 up
        for choice; do
          roster --mca interface "$choice" exec -- sh -c \\
            'echo $(roster --mca interface "$0" get address) $NCCL_SOCKET_IFNAME' "$choice"
        done
        roster --mca interface 192.0.2.8/30 env || true"""
    done = run(["unshare", "--map-root-user", "--net", "sh", "-ec", script, "sh", *wanted])
    assert done.stdout.splitlines() == [*wanted.values(), "false"] and "ib0 10.1.2.3" in done.stderr


def test_name_template(tmp_path):
    env = pbs_job(tmp_path, "a.lab b.lab 10.0.0.1", ROSTER_MCA_name_template="{name}-ib")
    assert roster("hosts", env=env).split() == ["a-ib.lab", "b-ib.lab", "10.0.0.1"]
    assert roster("get", "nodes", env=env).split() == ["a.lab", "b.lab", "10.0.0.1"]
    assert roster("get", "main_address", env=env | {"MASTER_ADDR": "a.lab"}) == "a.lab\n"
    for template in ("ib", "{name} x", "{name}{name}"):
        assert "name_template" in refusal("--mca", "name_template", template, "hosts", env=env)
