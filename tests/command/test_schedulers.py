"""Rules of the schedulers and launchers that no case covers."""
import json
import os

import pytest
from machines import write_machine
from support import ROSTER, SOURCE, job_cases, lay_out, model, pbs_job, refusal, roster, run

CASES = {case["name"]: case for case in job_cases()}


def case_env(name, folder, **more):
    return {**lay_out(CASES[name], folder), "ROSTER_MCA_hostname": CASES[name]["hostname"], **more}


def nodes(got):
    return " ".join(f"{node['name']}:{node['slots']}" for node in got["nodes"])


@pytest.mark.parametrize("text,wanted", [
    ("n2\nn1\nn2\n", "n2:2 n1:1"), ("n1 slots=2 max_slots=4\nn2:3\nn3 4\n", "n1:2 n2:3 n3:4"),
    ("me@n1\nn[3-4] slots=2 # two\n", "n1:1 n3:2 n4:2"), ("n1 max_slots=3\n", "n1:3"),
    ("\ufeff# x\r\n\r\n\tn1\tSLOTS = 2 \r\nn2", "n1:2 n2:1"), ("a:2,b\na:2,b\n", "a:4 b:2"),
    ("192.0.2.1:2\nfe80::1\n[fe80::2]:3\nfe80::3%ib0 slots=2\n",
     "192.0.2.1:2 fe80::1:1 fe80::2:3 fe80::3%ib0:2")])
def test_host_file(text, wanted):
    env = {"SLURM_JOB_NODELIST": "other"}
    got = model("--mca", "ras_hostfile_path", "-", stdin=text, env=env)
    assert (got["scheduler"], nodes(got), got["warnings"]) == ("hostfile", wanted, [])


@pytest.mark.parametrize("line", [
    "n1 n2", "n1 slots", "n1 slots=", "n1 slots=0", "n1:x", "n1:2 slots=3", "n1 slot=2", "-n1",
    "n1 slots=4 max_slots=2", "n[1", "n1;date", ":2", "n1 2.5"])
def test_bad_host_file_line(tmp_path, line):
    (tmp_path / "hosts").write_text(f"ok\n\n{line}\n")
    assert "hosts, line 3: " in refusal("--mca", "ras_hostfile_path", tmp_path / "hosts")


def test_flux_needs_its_resources(tmp_path):
    env = {"FLUX_URI": "local:///x", "SLURM_PROCID": "0", "PMIX_RANK": "0"}
    got = model(env=env)
    assert (got["nodes"], got["rank"], got["main_address"]) == ([], None, None)
    for command in ("hosts", "map"):
        assert "ras_flux_resources" in refusal(command, env=env)
    document = {"version": 1, "execution": {"nodelist": ["y[5,3]", "z"], "R_lite": [
        {"rank": "7", "children": {"core": "0-1", "gpu": "0"}},
        {"rank": "2-3", "children": {"core": "0-3"}}]}}
    flag = ["--mca", "ras_flux_resources", "-"]
    got = model(*flag, env=env, stdin=json.dumps(document, indent=1))
    assert nodes(got) == "y5:4 y3:4 z:2" and got["nodes"][2]["gpus"] == 1
    document["execution"]["nodelist"].pop()
    assert "ras_flux_resources" in refusal(*flag, env=env, stdin=json.dumps(document))


@pytest.mark.parametrize("choice,csm,wanted", [
    ("first", {}, "b:2"), ("none", {"CSM_ALLOCATION_ID": "1"}, "a:1 b:2")])
def test_lsf_launch_node_override(choice, csm, wanted):
    env = {"LSB_MCPU_HOSTS": "a 1 b 2", **csm}
    assert nodes(model("--mca", "ras_lsf_launch_node", choice, env=env)) == wanted


@pytest.mark.parametrize("env,wanted", [
    ({"MOAB_TASKMAP": "a.x.2&b.x.1"}, "a.x:2 b.x:1"),
    ({"MOAB_NODELIST": "a,b", "MOAB_PROCCOUNT": "5"}, "a:3 b:2"),
    ({"PJM_JOBID": "1", "PJM_NODE": "1", "PJM_MPI_PROC": "4", "ROSTER_MCA_hostname": "h"}, "h:4"),
    ({"COBALT_PARTNAME": "7-8", "COBALT_NODEFILE": "/nowhere"}, "nid00007:1 nid00008:1"),
    ({"ROSTER_MCA_ras": "spark"}, "localhost:1"),
    ({"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "n1", "SLURM_HET_SIZE": "2",
      "SLURM_JOB_ID_HET_GROUP_0": "3", "SLURM_JOB_NODELIST_HET_GROUP_0": "old"}, "n1:1")])
def test_nodes(env, wanted):
    assert nodes(model(env=env)) == wanted


@pytest.mark.parametrize("variable", [
    "SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID", "OAR_JOB_ID", "PJM_JOBID", "MOAB_JOBID",
    "COBALT_JOBID"])
def test_job_id_alone_is_this_machine_with_a_warning(variable):
    got = model(env={variable: "5"})
    assert got["scheduler"] == "local" and variable in got["warnings"][0]


@pytest.mark.parametrize("variable", [
    "PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE", "OAR_NODEFILE", "PJM_O_NODEINF",
    "COBALT_NODEFILE", "SPARK_WORKERS", "_CONDOR_JOB_AD"])
def test_missing_file_is_never_the_local_machine(variable):
    assert variable in refusal("hosts", env={variable: "/nowhere"})


@pytest.mark.parametrize("env,cores", [
    ({"PJM_JOBID": 1, "PJM_VNODE": 4, "PJM_VNODE_CORE": 3}, 3),
    ({"PJM_JOBID": 1, "PJM_O_NODEINF": "/nowhere", "PJM_VNODE": 4, "PJM_VNODE_CORE": 3}, 3),
    ({"PBS_JOBID": 1, "PBS_NODEFILE": "/nowhere", "PBS_NP": 6, "PBS_NUM_NODES": 1}, 6),
    ({"PBS_JOBID": 1, "PBS_NODEFILE": "/nowhere", "PBS_NP": 6, "PBS_NUM_PPN": 2}, 2),
    ({"OAR_JOB_ID": 1, "OAR_NODEFILE": "/nowhere"}, 8),
    ({"LSB_JOBID": 1, "LSB_DJOB_HOSTFILE": "/nowhere"}, 8),
    ({"COBALT_JOBID": 1, "COBALT_NODEFILE": "/nowhere"}, 8)])
def test_container_with_no_node_file(tmp_path, env, cores):
    env = {**env, "ROSTER_MCA_topology": write_machine(tmp_path / "machine", 8, 1, [])}
    done = run([ROSTER, "cores"], env=env)
    assert done.stdout == f"{cores}\n" and "warning" in done.stderr
    assert roster("get", "job_id", env=env) == "1\n"
    assert roster("get", "rank", env={**env, "PMIX_RANK": 5}) == "5\n"


def test_htcondor_rank_needs_no_ad():
    assert roster("get", "rank", env={"_CONDOR_JOB_AD": "/nowhere", "_CONDOR_PROCNO": 1}) == "1\n"


def test_pbs_task_ignores_the_file_of_the_job_that_submitted_it(tmp_path):
    (tmp_path / "aux").mkdir()
    (tmp_path / "aux/59.head").write_text("parent\n")
    env = {"PBS_JOBID": "60.head", "PBS_NODEFILE": tmp_path / "aux/59.head",
           "PBS_TASKNUM": "00000002"}
    assert "PBS_NODEFILE" in refusal("hosts", env=env)
    (tmp_path / "pbs.conf").write_text(f"# x\r\nPBS_MOM_HOME={tmp_path}\r\nPBS_HOME=/nowhere\r\n")
    env = {"PBS_JOBID": "59.head", "PBS_TASKNUM": "00000002",
           "PBS_CONF_FILE": tmp_path / "pbs.conf"}
    assert roster("hosts", env=env) == "parent\n"


@pytest.mark.parametrize("order,ranks,wanted", [
    ("n[3,1-2,1]", 4, "n3 n1 n2 n1"), ("n[1-3]", 4, None), ("n[9,1-3]", 4, None)])
def test_slurm_arbitrary_node_list(order, ranks, wanted):
    """Slurm 22.05 sorts that list and drops its repeats; 24.11 does not."""
    env = {"SLURM_JOB_NODELIST": "n[1-3]", "SLURM_DISTRIBUTION": "arbitrary", "SLURM_NTASKS": ranks,
           "SLURM_JOB_CPUS_PER_NODE": "2,1(x2)", "SLURM_ARBITRARY_NODELIST": order}
    done = run([ROSTER, "map", "--map-by", "seq", "--format", "seq"], env=env)
    assert done.stdout.split() == (wanted or "n1 n1 n2 n3").split()
    assert ("SLURM_ARBITRARY_NODELIST" in done.stderr) == (wanted is None)


def test_topology_is_a_whole_machine_but_a_sites_file_is_this_one(tmp_path):
    cpus = max(os.sched_getaffinity(0)) + 2
    machine = write_machine(tmp_path / "machine.xml", cpus, 1, [])
    bound = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
    assert roster("--mca", "topology", machine, "cores", **bound) == f"{cpus}\n"
    assert roster("cores", env={"HWLOC_XMLFILE": machine}, **bound) == "1\n"
    machine.write_text("<html/>")
    assert "is no topology" in refusal("--mca", "topology", machine, "cores")


def test_jsrun_task_with_no_host_list_is_broken():
    assert "LSB_DJOB_RANKFILE" in refusal(env={"LSB_JOBID": "1", "JSM_NAMESPACE_RANK": "0"})


def test_this_host_is_found_by_address(tmp_path):
    (tmp_path / "f").write_text("192.0.2.1\n127.0.0.1\n")
    assert model(env={"PJM_O_NODEINF": tmp_path / "f"})["node_rank"] == 1


def test_port_follows_the_job_and_its_array_index(tmp_path):
    def port(name, **more):
        return model(env=case_env(name, tmp_path, **more))["main_port"]
    assert 10000 <= port("slurm-uneven-batch") == port("slurm-uneven-step") <= 32767
    assert port("sge-serial-array-task") != port("sge-serial-array-task", SGE_TASK_ID="3")
    assert port("lsf-openlava-one-slot", LSB_JOBINDEX="700") == 10045


def test_launch_on_several_hosts_with_no_scheduler_has_no_address():
    env = {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "4",
           "OMPI_COMM_WORLD_LOCAL_RANK": "0", "OMPI_COMM_WORLD_LOCAL_SIZE": "2"}
    assert model(env=env)["main_address"] is None
    assert "MASTER_ADDR" in refusal("exec", "--", "true", env=env)
    assert model(env={**env, "OMPI_COMM_WORLD_LOCAL_SIZE": "4"})["main_address"] == "localhost"


@pytest.mark.parametrize("name,flags,wanted", [
    ("local-no-scheduler", [], 32), ("local-no-scheduler", ["--physical"], 16),
    ("slurm-uneven-batch", [], 4), ("slurm-uneven-step", [], 1),
    ("slurm-uneven-step", ["--job"], 3), ("slurm-threads-odd-cpus-per-task-step", [], 3),
    ("slurm-overcommit-step", [], 1), ("slurm-torchrun-inside-srun", [], 4),
    ("slurm-salloc-on-login-host", [], 32), ("pbs-pro-ncpus-without-mpiprocs", [], 24),
    ("pbs-openmpi-node-rank-is-not-node-index", [], 4), ("lsf-affinity-file-cores", [], 8),
    ("spark-jvm-pipe", [], 2), ("htcondor-parallel-first-node", [], 2)])
def test_cores_on_a_captured_machine(tmp_path, name, flags, wanted):
    env = case_env(name, tmp_path, HWLOC_SYNTHETIC="core:16 pu:2")
    # This machine's own quota is no part of the made-up one.
    lines = roster("capture", env=env).splitlines(keepends=True)
    capture = "".join(line for line in lines if not line.startswith("  quota:"))
    assert roster("--replay", "-", "cores", *flags, stdin=capture) == f"{wanted}\n"


def test_cores_obey_the_binding(tmp_path):
    one = {min(os.sched_getaffinity(0))}
    listed = roster("cores", "--all", env=pbs_job(tmp_path, "a a a"),
                    preexec_fn=lambda: os.sched_setaffinity(0, one))
    sources = dict(line.split() for line in listed.splitlines())
    assert (sources["scheduler"], sources["bound"], sources["usable"]) == ("3", "1", "1")


@pytest.mark.parametrize("name,count", [("summit-lsf", 6), ("large-slurm", 9000), ("pbs", 3)])
def test_example_captures(name, count):
    got = model("--replay", SOURCE / f"contrib/examples/{name}.yaml")
    assert len(got["nodes"]) == count and got["warnings"] == []
