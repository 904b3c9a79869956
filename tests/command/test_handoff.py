"""env, exec and parts."""
import json
import signal

import pytest
from machines import write_machine
from support import ROSTER, environment, model, pbs_job, refusal, roster, run, succeed


def mpi(rank, size, local_rank, local_size):
    names = ("RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE")
    return {f"OMPI_COMM_WORLD_{name}": value
            for name, value in zip(names, (rank, size, local_rank, local_size))}


def exported(env, *words):
    return json.loads(roster(*words, "env", "--json", env=env))


def picked(values, names):
    return [values.get(name) for name in names.split()]


def test_script_has_a_node_rank_but_no_rank(tmp_path):
    got = exported(pbs_job(tmp_path, "n1 n1 n2 n2 n2", here="n2"))
    assert picked(got, "MASTER_ADDR PET_MASTER_ADDR ROSTER_NODELIST PET_NNODES NODE_RANK RANK") == [
        "n1", "n1", "n[1-2]", "2", "1", None]
    assert got["PET_NPROC_PER_NODE"] == "3" and got["PET_MASTER_PORT"] == got["MASTER_PORT"]


@pytest.mark.parametrize("task,wanted", [
    (mpi(1, 2, 0, 1), ["2", "1", "1"]), (mpi(5, 8, 1, 2), ["4", "2", "5"]),
    (mpi(4, 5, 0, 1), ["4", "2", "4"])])
def test_launch_on_some_of_the_nodes(tmp_path, task, wanted):
    got = exported(pbs_job(tmp_path, "a b c d", here="c", **task))
    assert picked(got, "PET_NNODES PET_NODE_RANK RANK") == wanted


@pytest.mark.parametrize("more,wanted", [
    ({"CUDA_VISIBLE_DEVICES": "0,1,3"}, "3"), ({"CUDA_VISIBLE_DEVICES": ""}, "2"),
    ({"CUDA_VISIBLE_DEVICES": "-1"}, "2"), ({"ROCR_VISIBLE_DEVICES": "4"}, "1"),
    ({"PET_NPROC_PER_NODE": "gpu"}, "gpu")])
def test_processes_a_node(tmp_path, more, wanted):
    assert exported(pbs_job(tmp_path, "a a", **more))["PET_NPROC_PER_NODE"] == wanted


def test_gpus_come_from_the_scheduler_and_then_from_hwloc(tmp_path):
    # Three NVIDIA cards, an AMD one that CUDA cannot use, a display chip and a network card.
    kinds = ["0302 [10de"] * 3 + ["0380 [1002", "0300 [1a03", "0200 [8086"]
    write_machine(tmp_path / "machine.xml", 1, 1, [f"{kind}:0001]" for kind in kinds])
    env = {"HWLOC_XMLFILE": tmp_path / "machine.xml", "SLURM_JOB_NODELIST": "localhost"}
    assert exported(env)["PET_NPROC_PER_NODE"] == "3"
    assert exported({**env, "SLURM_JOB_GPUS": "0,2"})["PET_NPROC_PER_NODE"] == "2"


def test_outer_values_yield_but_the_users_stand(tmp_path):
    script = """eval "$(roster env)"; export MASTER_PORT=1234
        ROSTER_MCA_hostname=b roster exec -- sh -c 'echo $NODE_RANK $MASTER_PORT $PET_MASTER_PORT'
        ROSTER_MCA_hostname=login roster exec -- sh -c 'echo ${NODE_RANK-none}'"""
    assert succeed(["bash", "-ec", script], env=pbs_job(tmp_path, "a b")) == "1 1234 1234\nnone\n"


def test_torchrun_inside_exec_keeps_its_ranks(tmp_path):
    inner = ["env", "TORCHELASTIC_RUN_ID=x", "RANK=0", "WORLD_SIZE=2", ROSTER, "show", "--json"]
    got = json.loads(roster("exec", "--", *inner, env=pbs_job(tmp_path, "a b", **mpi(0, 2, 0, 1))))
    assert (got["launcher"], got["rank"], got["size"]) == ("torchrun", 0, 2)


def test_env_is_safe_to_eval(tmp_path):
    value = "it's $(touch x) `touch x`\n\\ end"
    env = {"MASTER_ADDR": value, "ROSTER_EXPORTED": "a;touch${IFS}x", "a;touch${IFS}x": "1"}
    script = 'eval "$(roster env)"; printf %s "$PET_MASTER_ADDR"'
    assert succeed(["sh", "-c", script], env=env, cwd=tmp_path) == value
    assert not list(tmp_path.iterdir())


def test_failing_env_fails_eval():
    done = run([ROSTER, "env"], env={"PBS_NODEFILE": "/nowhere"})
    assert (done.returncode, done.stdout) == (1, "false\n")


def test_exec_is_the_command(tmp_path):
    assert roster("exec", "--", "printf", "%s|", "--help", "[a,b]", "--", "") == "--help|[a,b]|--||"
    assert roster("exec", "echo", "--count", "x") == "--count x\n"
    assert run([ROSTER, "exec", "--", "sh", "-c", "exit 7"]).returncode == 7
    assert run([ROSTER, "exec", "--", "sh", "-c", "kill -PIPE $$"]).returncode == -signal.SIGPIPE
    refusal("exec", "--", "no-such-program", status=127)
    refusal("exec", "--", tmp_path, status=126)


@pytest.mark.parametrize("own", [{}, {"HWLOC_PLUGINS_PATH": "/mine"}])
def test_exec_adds_only_what_env_lists(own):
    seen = dict(line.split("=", 1) for line in roster("exec", "--", "env", env=own).splitlines())
    assert seen == {**environment(**own), **exported(own)}


def test_list_too_long_for_the_kernel_is_left_out(tmp_path):
    env = pbs_job(tmp_path, " ".join(f"n{i}-ib" for i in range(20000)))
    shown = roster("exec", "--", "sh", "-c", "echo $ROSTER_NUM_NODES $ROSTER_NODELIST", env=env)
    assert shown == "20000\n"


def test_misplaced_rank_zero_fails_rather_than_hang(tmp_path):
    env = pbs_job(tmp_path, "a b", here="b", **mpi(0, 1, 0, 1))
    assert "rank 0" in model(env=env)["warnings"][0]
    assert "MASTER_ADDR" in refusal("exec", "--", "true", env=env)
    roster("exec", "--", "true", env={**env, "MASTER_ADDR": "b"})


@pytest.mark.parametrize("hosts,here,task,address,warns", [
    ("a b", "a", {}, "localhost", True), ("a a", "a", {}, "localhost", False),
    ("a b", "b", mpi(1, 2, 0, 1), "::1", True), ("a b", "b", mpi(1, 2, 1, 2), "127.0.0.1", False),
    ("a b", "a", {}, "b", True), ("a b", "a", {"NODE_RANK": 1}, "b", False),
    ("a b", "b", mpi(1, 2, 0, 1), "b", True), ("a b", "a", mpi(1, 2, 0, 1), "b", False),
    ("a b", "b", mpi(1, 2, 0, 1), "a-ib", False)])
def test_main_address_that_will_hang_the_job(tmp_path, hosts, here, task, address, warns):
    got = model(env=pbs_job(tmp_path, hosts, here, MASTER_ADDR=address, **task))
    assert got["main_address"] == address
    assert ["MASTER_ADDR" in warning for warning in got["warnings"]] == [True] * warns


@pytest.mark.parametrize("env,told", [
    ({"WORLD_SIZE": 8, **mpi(1, 2, 1, 2)}, "WORLD_SIZE is already"),
    ({"LOCAL_RANK": 0, **mpi(1, 2, 1, 2)}, "LOCAL_RANK is already"),
    ({"RANK": 1, **mpi(1, 2, 1, 2)}, ""), ({"PMIX_RANK": 1}, "set WORLD_SIZE"),
    ({"PMIX_RANK": 1, "WORLD_SIZE": 2}, "")])
def test_ranks_that_will_hang_the_job(tmp_path, env, told):
    said = run([ROSTER, "env"], env=pbs_job(tmp_path, "a a", **env)).stderr
    assert told in said and bool(said) == bool(told)


def test_here_takes_only_the_allocation(tmp_path):
    env = pbs_job(tmp_path, "a b", MASTER_PORT="4000", CUDA_VISIBLE_DEVICES="0")
    (tmp_path / "job.yaml").write_text(roster("capture", env=env))
    got = exported({"ROSTER_MCA_hostname": "b", "CUDA_VISIBLE_DEVICES": "0,1"},
                   "--replay", tmp_path / "job.yaml", "--here")
    assert picked(got, "MASTER_ADDR MASTER_PORT NODE_RANK PET_NPROC_PER_NODE") == [
        "a", "4000", "1", "2"]


@pytest.mark.parametrize("parts,wanted", [
    (2, "a:4,b:2 c:1"), (4, "a:2 a:2 b:2 c:1"), (6, "a:2 a:1 a:1 b:1 b:1 c:1")])
def test_parts(tmp_path, parts, wanted):
    env = pbs_job(tmp_path, "a a a a b b c")
    assert [roster("--part", f"{i}/{parts}", "hosts", "--format", "list", env=env).strip()
            for i in range(parts)] == wanted.split()
    assert "7 slots into 8" in refusal("--part", "0/8", env=env)


def test_parts_of_a_node_share_out_its_gpus(tmp_path):
    script = """eval "$(roster --part 0/2 env)"; echo $CUDA_VISIBLE_DEVICES
        roster exec -- printenv CUDA_VISIBLE_DEVICES PET_NPROC_PER_NODE
        roster --part 1/2 exec -- printenv CUDA_VISIBLE_DEVICES"""
    env = pbs_job(tmp_path, "a a a a", CUDA_VISIBLE_DEVICES="4,5,6,7")
    assert succeed(["bash", "-ec", script], env=env).split() == ["4,5", "4,5", "2", "5"]


def test_step_inside_a_part_keeps_its_nodes_and_the_parts_address():
    job = {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "n[1-4]", "SLURM_TASKS_PER_NODE": "1(x4)",
           "ROSTER_MCA_part": "1/2"}
    step = {**job, "SLURM_STEP_ID": "0", "SLURM_STEP_NODELIST": "n[3-4]",
            "SLURM_STEP_TASKS_PER_NODE": "1(x2)"}
    script, task = model(env=job), model(env=step)
    assert [node["name"] for node in task["nodes"]] == ["n3", "n4"]
    assert picked(task, "main_address main_port") == picked(script, "main_address main_port")


def test_parts_of_parts_are_disjoint_and_have_their_own_ports(tmp_path):
    env = pbs_job(tmp_path, "a a a a", CUDA_VISIBLE_DEVICES="0,1,2,3")
    show = "echo $CUDA_VISIBLE_DEVICES $MASTER_PORT"
    seen = [succeed(["sh", "-c", f"roster --part {outer}/2 exec -- {inner} exec -- sh -c '{show}'"],
                    env=env).split()
            for outer in (0, 1) for inner in ("roster --part 0/2", "roster --part 1/2")]
    assert [gpu for gpu, _ in seen] == list("0123") and len({port for _, port in seen}) == 4
    assert succeed(["sh", "-c", 'eval "$(roster --part 1/2 env)"; roster get gpu_ids; '
                    "ROSTER_MCA_part=0/2 roster get gpu_ids"], env=env).split() == ["2,3", "2"]


def test_more_parts_than_cpus_with_no_scheduler():
    env = {"HWLOC_SYNTHETIC": "pu:2", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}
    assert [exported({**env, "ROSTER_MCA_part": f"{part}/4"})["CUDA_VISIBLE_DEVICES"]
            for part in range(4)] == list("0123")
