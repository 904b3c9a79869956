"""`roster run` where every node runs the script. Each node here is a set of variables."""
import json

import pytest
from support import ROSTER, model, need_namespaces, refusal, roster, run, stand_ins, succeed

POD = {"KUBERNETES_SERVICE_HOST": "10.96.0.1", "ROSTER_MCA_run_wait": 0}
SAY = "echo $RANK/$WORLD_SIZE $LOCAL_RANK $NODE_RANK/$PET_NNODES $(roster get rank) " \
    "$MASTER_ADDR:$MASTER_PORT"


def indexed(node, _=None):
    return {**POD, "JOB_COMPLETION_INDEX": node, "ROSTER_MCA_ras_kubernetes_nodes": 3,
            "MASTER_PORT": "tcp://10.96.0.7:5000",
            "ROSTER_MCA_hostname": f"t-{node}.t.default.svc.cluster.local"}


def pytorchjob(node, _=None):
    return {**POD, "MASTER_ADDR": "p-master-0", "MASTER_PORT": 23456, "RANK": node, "WORLD_SIZE": 3,
            "ROSTER_MCA_hostname": f"p-worker-{node - 1}" if node else "p-master-0"}


def awsbatch(node, _=None):
    main = {"AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS": "10.0.0.9"} if node else {}
    return {"AWS_BATCH_JOB_ID": f"j#{node}", "AWS_BATCH_JOB_NUM_NODES": 3, **main,
            "AWS_BATCH_JOB_NODE_INDEX": (node + 1) % 3, "AWS_BATCH_JOB_MAIN_NODE_INDEX": 1,
            "ROSTER_MCA_hostname": f"10.0.0.{9 + node}"}


def azureml(node, _=None):
    return {"AZUREML_RUN_ID": "r", "AZUREML_NODE_COUNT": 3, "RANK": node, "NODE_RANK": node,
            "LOCAL_RANK": 0, "WORLD_SIZE": 3, "MASTER_ADDR": "10.0.0.9", "MASTER_PORT": 6105}


def skypilot_on_slurm(node, _=None):
    return {"SKYPILOT_NODE_IPS": "10.0.0.9\n10.0.0.2\n10.0.0.3", "SKYPILOT_NODE_RANK": node,
            "SKYPILOT_NUM_NODES": 3, "SKYPILOT_TASK_ID": "s", "SLURM_JOB_ID": 1, "SLURM_STEP_ID": 0,
            "SLURM_JOB_NODELIST": "n[0-2]", "SLURM_STEP_NODELIST": "n[0-2]", "SLURM_PROCID": node,
            "SLURM_STEP_NUM_TASKS": 3, "SLURM_STEP_TASKS_PER_NODE": "1(x3)", "SLURM_LOCALID": 0,
            "SLURM_TASKS_PER_NODE": "1(x3)", "SLURMD_NODENAME": f"n{node}"}


def htcondor(node, folder):
    (folder / "ad").write_text('ClusterId = 4\nAllRemoteHosts = "s1@b2,s1@b1,s2@b2"\n')
    return {"_CONDOR_JOB_AD": folder / "ad", "_CONDOR_NPROCS": 3, "_CONDOR_PROCNO": node,
            "ROSTER_MCA_hostname": "b1" if node == 1 else "b2"}


def on_each(kind, folder, *words, **more):
    return [sorted(roster(*words, env=kind(node, folder) | more).splitlines()) for node in range(3)]


@pytest.mark.parametrize("kind, address", [
    (indexed, "t-0.t"), (pytorchjob, "p-master-0"), (awsbatch, "10.0.0.9"), (azureml, "10.0.0.9"),
    (skypilot_on_slurm, "10.0.0.9"), (htcondor, "b2")])
def test_each_node_starts_its_own_ranks_of_one_world(tmp_path, kind, address):
    said = on_each(kind, tmp_path, "run", "-n", 2, "--per", "node",
                   "--", "sh", "-c", SAY)
    port = int(said[0][0].rpartition(":")[2])
    assert said == [[f"{rank}/6 {rank % 2} {node}/3 {rank} {address}:{port}"
                     for rank in (2 * node, 2 * node + 1)] for node in range(3)]


@pytest.mark.parametrize("words, ranks", [
    ("run", ["0", "1", "2"]), ("run -n 2", ["0", "1", ""]), ("run --per gpu", ["01", "23", "45"]),
    ("run -n 2 --per node --map-by node", ["03", "14", "25"]), ("--part 1-2/3 run", ["", "0", "1"]),
    ("--part 1-3/6 run --per gpu", ["0", "12", ""])])
def test_layouts(tmp_path, words, ranks):
    said = on_each(indexed, tmp_path, *words.split(), "--", "printenv", "RANK",
                   CUDA_VISIBLE_DEVICES="0,1", HWLOC_SYNTHETIC="pu:2")
    assert ["".join(each) for each in said] == ranks


def trainer(node, _=None):
    return {**POD, "PET_NNODES": 3, "PET_NODE_RANK": node, "JOB_COMPLETION_INDEX": node,
            "PET_MASTER_ADDR": "t-node-0-0.t", "PET_MASTER_PORT": 29500,
            "ROSTER_MCA_hostname": f"t-node-0-{node}"}


@pytest.mark.parametrize("command", ["run", "exec"])
@pytest.mark.parametrize("kind, first", [(trainer, "t-node-0-1.t"), (pytorchjob, "p-worker-0")])
def test_part_does_not_keep_the_platforms_rendezvous(command, kind, first):
    code = "echo $MASTER_ADDR $PET_MASTER_ADDR $PET_NODE_RANK/$PET_NNODES $(roster get num_nodes)" \
        " $MASTER_PORT $PET_MASTER_PORT $(roster get main_port)"
    said = [roster("--part", "1-2/3", command, "--", "sh", "-c", code, env=kind(node)).split()
            for node in (1, 2)]
    port = said[0][-1]
    assert said == [[first, first, f"{node}/2", "2", port, port, port] for node in (0, 1)]
    assert port not in ("29500", "23456")


@pytest.mark.parametrize("host, variables, rank", [
    ("p-master-0", {"RANK": 0, "WORLD_SIZE": 3, "MASTER_ADDR": "localhost"}, 0),
    ("p-worker-1", {"PET_NNODES": 3}, 1),
    ("t-1", {"JOB_COMPLETION_INDEX": 1, "RANK": 1, "WORLD_SIZE": 3, "MASTER_ADDR": "t-0.t"}, 1),
    ("metal", {"LWS_GROUP_SIZE": 3}, None), ("metal", {"VC_WORKER_NUM": 3}, None)])
def test_pod_that_is_told_a_size_never_runs_alone(host, variables, rank):
    done = run([ROSTER, "run", "--", "printenv", "RANK", "WORLD_SIZE"],
               env={**POD, **variables, "ROSTER_MCA_hostname": host})
    assert (done.returncode, done.stdout) == ((1, "") if rank is None else (0, f"{rank}\n3\n"))


def test_machines_names_do_not_change_the_port():
    assert len({roster("get", "main_port", env=indexed(node) | {"ROSTER_MCA_hostname": host})
                for node, host in enumerate(("gpu-0", "gpu-7"))}) == 1


def test_failure_and_input_go_by_the_jobs_ranks():
    done = run([ROSTER, "run", "--label", "--", "sh", "-c", "cat; echo x; exit 3"], env=indexed(2),
               stdin="only for rank 0\n")
    assert (done.returncode, done.stdout) == (3, "2: x\n") and "rank 2 on " in done.stderr


def test_what_needs_names_or_other_nodes_is_refused(tmp_path):
    for words in ("hosts", "get nodes", "map", "shell 10.0.0.9 true"):
        assert "not their names" in refusal(*words.split(), env=awsbatch(1))
    assert [node["name"] for node in model(env=awsbatch(1))["nodes"]] == [None] * 3
    for words in ("show", "env", "info"):
        assert "unnamed" not in roster(words, env=awsbatch(1))
    assert "on the first" in refusal("--part", "1-2/3", "run", "--", "true", env=awsbatch(1))
    assert "another node" in refusal("shell", "t-0.t", "true", env=indexed(1))
    assert roster("shell", "t-1.t", "echo", "here", env=indexed(1)) == "here\n"
    env = indexed(1) | stand_ins(tmp_path, {"mpirun": "exit 1"})
    assert "one MPI world" in refusal("run", "--mpi", "--", "/bin/true", env=env)
    assert "already a task" in refusal("run", "--", "true", env=azureml(1) | {"WORLD_SIZE": 6})
    assert "elastic" in refusal("run", "--", "true", env={
        **POD, "PET_NNODES": "1:4", "PET_RDZV_ENDPOINT": "e-worker-0:23456",
        "ROSTER_MCA_hostname": "e-worker-1"})


def test_waits_for_the_main_address(tmp_path):
    need_namespaces()
    (tmp_path / "hosts").write_text("")
    script = f"""mount --bind hosts /etc/hosts
        {ROSTER} --mca run_wait 1 run -- echo early 2>&1
        (sleep 1; echo 10.0.0.9 t-0.t >> hosts) &
        {ROSTER} --mca run_wait 30 run -- echo late"""
    said = succeed(["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", script],
                   env=indexed(1), cwd=tmp_path)
    assert "t-0.t did not resolve within 1 s" in said and said.endswith("\nlate\n")


def test_batch_scheduler_inside_a_pod_wins_in_silence():
    got = model(env=indexed(1) | skypilot_on_slurm(0) | {"SLURM_STEP_NUM_TASKS": ""}
                | {"SLURM_STEP_NODELIST": "", "MASTER_PORT": ""})
    assert got["scheduler"] == "slurm" and not [text for text in got["warnings"] if "both" in text]


def test_capture_has_none_of_vertexs_job():
    spec = {"cluster": {"workerpool0": ["a:1"], "workerpool2": ["b:1"]}, "job": "hunter2",
            "task": {"type": "workerpool2", "index": 0}}
    env = {"CLUSTER_SPEC": json.dumps(spec), "ROSTER_MCA_hostname": "b"}
    capture = roster("capture", env=env)
    assert "hunter2" not in capture and roster("--replay", "-", "hosts", stdin=capture) == "a\n"
    assert "does not count b" in refusal("run", "--", "true", env=env)
