"""The Python package."""
import copy
import dataclasses
import gc
import json
import os
import pickle
import subprocess
import sys
import time

import pytest

import clusters
import support
from in_process import CASES, LIBRARY, MARKS, PACKAGE, SCHEDULERS, SLURM, mpi_rank, roster
from in_process import enter_fixture  # noqa: F401

pytestmark = MARKS


def python(code, **env):
    return support.run([sys.executable, "-B", "-c", code], {"PYTHONPATH": PACKAGE, **env})


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_job_is_the_model_of_the_command(enter, scheduler):
    for case in json.loads((support.SOURCE / f"tests/cases/{scheduler}.json").read_text()):
        enter(**case)
        if "error" in case["expect"]:
            with pytest.raises(roster.RosterError, match=case["expect"]["error"]):
                roster.Job()
            continue
        job, model = roster.Job(), support.model(env=os.environ)
        assert [dataclasses.asdict(node) for node in job.nodes] == model.pop("nodes")
        for key in ("launcher", "rank", "size", "local_rank", "local_size"):
            assert getattr(job.task, key, None) == model.pop(key), (case["name"], key)
        warnings = model.pop("warnings")
        assert {key: getattr(job, key) for key in model} == model, case["name"]
        assert {key: job.get(key) for key in model} == model
        assert sorted(job.warnings) == sorted(warnings)


def test_cores_and_variables_are_those_of_the_command(enter):
    enter(SLURM | {"SLURM_JOB_CPUS_PER_NODE": "2(x2)"} | mpi_rank(3, 4, 1, 2), "n2")
    job = roster.Job()
    assert job.usable_cores() == 1
    assert job.usable_cores(whole_job=True) == int(support.roster("cores", "--job", env=os.environ))
    variables = json.loads(support.roster("env", "--json", "--count", 5, env=os.environ))
    assert job.variables(count=5) == variables
    job.export()
    assert (os.environ["RANK"], os.environ["MASTER_ADDR"]) == ("3", "n1")


def test_parameters_capture_and_replay(tmp_path):
    environment = {**os.environ, **SLURM}
    assert not roster.Job().in_job
    assert list(roster.Job(environment=environment, parameters={"part": "1/2"}).hosts) == ["n2"]
    (tmp_path / "job.yaml").write_text(roster.capture(environment=environment))
    job = roster.Job(replay=tmp_path / "job.yaml", here=True, parameters={"hostname": "n2"})
    assert (job.in_job, str(job.hosts), job.node_rank) == (True, "n[1-2]", 1)
    with pytest.raises(roster.RosterError, match=r"\(the program\); did you mean 'hostname'"):
        roster.Job(parameters={"hostnme": "n2"})


def test_broken_facts_raise_only_where_they_are_needed(enter):
    enter(SLURM | {"MASTER_PORT": "0"}, "n1")
    job = roster.Job()
    assert job.main_port is None and "MASTER_PORT" in job.warnings[0]
    assert "MASTER_PORT" in job.explain("main_port").error
    with pytest.raises(roster.RosterError, match="main_port"):
        job.get("mainport")
    assert not hasattr(job, "mainport") and "num_slots" in dir(job)

    enter({"PBS_NODEFILE": "/nowhere", "PMI_RANK": "3"}, "n1")
    job = roster.Job(check=False)
    assert (job.scheduler, job.rank, job.usable_cores() > 0) == ("pbs", 3, True)
    with pytest.raises(roster.RosterError, match="PBS_NODEFILE"):
        job.nodes


def test_reports_are_those_of_the_command(enter):
    enter(SLURM, "n2")
    job = roster.Job()
    assert job.summary() == support.roster(env=os.environ)
    assert job.model() == support.model(env=os.environ)
    for name in roster.host_formats():
        assert job.host_file(name) == support.roster("hosts", "--format", name, env=os.environ)
    assert job.host_file(template="{name}={count}", separator=" ", count=3) == "n1=3 n2=3\n"
    info = job.info()
    assert [fact["key"] for fact in info["facts"] + info["node_facts"]] == [
        fact.name for fact in roster.facts()]
    assert list(job.core_limits()) == ["scheduler", "allowed", "bound", "cgroup", "usable"]
    assert (job.find_node("N2.x"), job.turns(), job.get("slots", node=1)) == (
        1, [(0, 2), (1, 2)], 2)


def test_placement(enter, tmp_path):
    enter(SLURM, "n2")
    placed = roster.place(roster.Context(np=3, map_by="node", label="a"), roster.Context())
    words = "map -n 3 --map-by node a : --format".split()
    for name in roster.map_formats():
        assert placed.text(name) == support.roster(*words, name, env=os.environ)
    placed.set_head("login")
    placed.set_daemons([4, None, 0])
    placed.set_other_ranks([0, 9, 0])
    placed.set_architectures(["x", None, None])
    (tmp_path / "map").write_text(placed.text("json"))
    for again in (pickle.loads(pickle.dumps(placed)), roster.Map.read(tmp_path / "map", json=True)):
        assert (len(again), again.head, again.labels) == (4, 2, ["a", ""])
        assert again.nodes[0] == roster.MapNode("n1", 2, 4, "x")
        assert again.ranks_on(again.find_node("n2")) == [again[1], again[-1]]
        assert again[-1] == roster.Rank(3, 1, 1, 10, 1, None)
    assert roster.place(nodes=[roster.PoolNode("own", 2, other_ranks=1)]).text("seq") == "own\n"


def test_job_can_be_copied_and_pickled(enter, tmp_path):
    enter({"PBS_NODEFILE": "@DIR@/f", "TOKEN": "hunter2"}, "b", {"f": "a\nb\n"})
    (tmp_path / "job.yaml").write_text(roster.capture())
    jobs = [roster.Job(), roster.Job(environment=os.environ),
            roster.Job(replay=tmp_path / "job.yaml", here=True)]
    wanted = jobs[0].model()
    twins = [duplicate(job) for job in jobs for duplicate in (copy.copy, copy.deepcopy)]
    pickles = [pickle.dumps(job) for job in jobs]
    del jobs
    gc.collect()
    os.remove(os.environ["PBS_NODEFILE"])
    assert b"hunter2" not in b"".join(pickles)
    assert [job.model() for job in (*twins, *map(pickle.loads, pickles))] == [wanted] * 9


def test_child_forked_while_another_thread_reads():
    done = python("""if True:
        import os, signal, threading, roster
        job = roster.Job()
        threading.Thread(target=lambda: job.nodes).start()
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(50)
                os._exit(len(job.nodes) != 5000)
            print(os.wait()[1])""", SLURM_JOB_NODELIST="n[1-5000]", ROSTER_LIBRARY=LIBRARY)
    assert done.stdout.split() == ["0"] * 5, done.stderr


def test_short_functions_answer_as_the_commands(enter):
    enter({**SLURM, "SLURM_CPUS_ON_NODE": "64", "SLURM_MEM_PER_NODE": "100",
           "SLURM_JOB_GPUS": "1,3", "CUDA_VISIBLE_DEVICES": "1,3"}, "n1")
    assert (roster.Job().cores, roster.memory(), roster.gpus()) == (64, 100 << 20, 2)
    assert roster.cores() == int(support.roster("cores", env=os.environ))
    assert roster.cores() <= len(os.sched_getaffinity(0))


def test_parameters_of_other_types(tmp_path):
    (tmp_path / "hosts").write_text("a.example slots=2\n")
    given = {"short_names": True, "ras_hostfile_path": tmp_path / "hosts", "ask_timeout": 2.0}
    assert roster.Job(parameters=given).nodes[0].name == "a"
    assert roster.Job(parameters=given | {"short_names": False}).nodes[0].name == "a.example"
    with pytest.raises(TypeError):
        roster.Job(parameters={"strict": None})


def test_recipe_for_testing_ones_own_code(enter, tmp_path):
    enter({**SLURM, "ROSTER_MCA_part": "1/2", "CUDA_VISIBLE_DEVICES": "7"}, "n2")
    module = {}
    exec(clusters.recipe("Testing your own code"), module)
    of_script, of_task = [value for name, value in module.items() if name.startswith("test_")]
    of_script(tmp_path)
    of_task(tmp_path)
    assert roster.Job().scheduler == "slurm"


@pytest.mark.parametrize("nodes, unit, rounds", [(30000, 1e-3, 1), (30, 3e-5, 30)])
def test_interrupt_is_never_lost_and_never_shortens_a_result(nodes, unit, rounds):
    done = python(f"""if True:
        import signal, roster
        job = roster.Job()
        whole = job.host_file()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for moment in [*range(1, 30)] * {rounds}:
            try:
                signal.setitimer(signal.ITIMER_REAL, moment * {unit})
                while job.host_file() == whole:
                    pass
                print("shortened")
            except KeyboardInterrupt:
                print("raised")""", SLURM_JOB_NODELIST=f"n[1-{nodes}]", ROSTER_LIBRARY=LIBRARY)
    assert (done.stdout.split(), done.stderr) == (["raised"] * 29 * rounds, "")


def test_exit_while_other_threads_are_in_callbacks():
    done = python("""if True:
        import atexit, threading, time, roster
        def work(job):
            while True:
                job.host_file("workers")
        for _ in range(4):
            threading.Thread(target=work, args=[roster.Job()], daemon=True).start()
        atexit.register(lambda: print(roster.Job().host_file("folded"), end=""))
        time.sleep(0.3)
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)
        last = Slow()""", SLURM_JOB_NODELIST="n[1-30000]", SLURM_TASKS_PER_NODE="32(x30000)",
                  ROSTER_LIBRARY=LIBRARY)
    assert (done.returncode, done.stdout, done.stderr) == (0, "n[1-30000]\n", "")


def test_slow_client_blocks_neither_threads_nor_fork(tmp_path):
    # The client ends only once the main thread has done all its work.
    for name in ("scontrol", "squeue"):
        (tmp_path / name).write_text(f"#!/bin/sh\ncd {tmp_path}; : > asked\n"
                                     "until [ -e free ]; do /bin/sleep 0.02; done\n")
        (tmp_path / name).chmod(0o755)
    done = python(f"""if True:
        import os, threading, time, roster
        os.chdir("{tmp_path}")
        job = roster.Job(parameters={{"ask": "auto", "ask_timeout": 300}}, check=False)
        thread = threading.Thread(target=lambda: job.end_time)
        thread.start()
        while not os.path.exists("asked"):
            time.sleep(0.01)
        if os.fork() == 0:
            os._exit(job.num_nodes)
        print(os.wait()[1] >> 8, roster.Job().job_id, roster.HostList(["a1", "a2"]))
        open("free", "w")""", **SLURM, ROSTER_LIBRARY=LIBRARY, PATH=tmp_path,
                  ROSTER_MCA_hostname="n1")
    assert done.stdout == "2 7 a[1-2]\n", done.stderr


def test_host_list():
    hosts = roster.HostList("n[08-10],login,n08")
    assert list(hosts) == ["n08", "n09", "n10", "login", "n08"]
    assert (len(hosts), hosts[-2], str(hosts[:3])) == (5, "login", "n[08-10]")
    assert (hosts.find("n08"), hosts.find("n8"), "n10" in hosts) == (0, None, True)
    some, others = roster.HostList(["a1", "a2"]), roster.HostList("a[2-3]")
    assert [str(some | others), str(some & others), str(some - others)] == ["a[1-3]", "a2", "a1"]
    assert pickle.loads(pickle.dumps(hosts)) == hosts != some
    assert list(roster.HostList()) == list(some - some) == [] and str(some - some) == ""
    with pytest.raises(IndexError):
        hosts[5]
    with pytest.raises(roster.RosterError):
        roster.HostList("n[1-")
    with pytest.raises(ValueError):
        roster.HostList("n1\0n2")


def test_library_is_found_beside_the_command_or_by_the_loader(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/roster").touch(0o755)
    (tmp_path / "lib").symlink_to(support.LIBRARIES)
    code = "import roster; print(roster.library_version())"
    version = roster.library_version()
    assert python(code, PATH=tmp_path / "bin").stdout.strip() == version
    assert python(code, PATH="", LD_LIBRARY_PATH=support.LIBRARIES).stdout.strip() == version
    assert "set ROSTER_LIBRARY" in python(code, ROSTER_LIBRARY=tmp_path / "none.so").stderr
    assert f'\nversion = "{version}"\n' in (PACKAGE / "pyproject.toml").read_text()


def test_recipe(enter):
    enter(**CASES["slurm-uneven-batch"])
    assert python(clusters.recipe("Python"), **os.environ).stdout.startswith(
        "slurm n[01-03] [4, 3, 1]\nthreads: ")


def test_grant_as_attributes_and_a_pickled_jobs_clock_runs(enter):
    enter(SLURM | mpi_rank(3, 4, 1, 2) | {
        "CUDA_VISIBLE_DEVICES": "2,3", "SLURM_MEM_PER_NODE": "64",
        "SLURM_JOB_END_TIME": str(int(time.time()) + 900)}, "n2")
    job = pickle.loads(pickle.dumps(roster.Job()))
    assert (job.gpu_ids, job.device, job.memory) == (["2", "3"], 1, 64 << 20)
    assert (job.usable_memory(), job.usable_memory(whole_job=True)) == (32 << 20, 64 << 20)
    before = job.time_left
    assert support.wait_until(lambda: job.time_left < before, 10)


def test_launch_line_and_shell_line(enter, tmp_path):
    clients = support.stand_ins(tmp_path, {"blaunch": "", "roster": ""})
    enter({"LSB_JOBID": "1", "LSB_HOSTS": "a a", **clients}, "a")
    job = roster.Job()
    line = job.launch_line(["./x", "1 2"], per=2)
    assert (line.copies, line.words[1:]) == (
        0, ["spawn", "--tasks=2", "--", "task", "./x", "1 2"])
    assert roster.Job(environment={"ROSTER_JOB": line.variables["ROSTER_JOB"]}, parameters={
        "mca_base_component_path": str(support.PLUGINS)}).job_id == "1"
    assert job.shell_line("a", "date").words == ["blaunch", "a", "date"]


def test_a_planned_line_starts_the_launch(enter, tmp_path):
    enter({"LSB_JOBID": "1", "LSB_HOSTS": "a a a", "PATH": str(support.ROSTER.parent)}, "a")
    say = ["/bin/sh", "-c", "echo $0 $WORLD_SIZE; exit $1"]

    def start(status):
        line = roster.Job().plan_run(roster.Program([*say, "ocean", status], np=1),
                                     [*say, "air", "0"], label=True)
        changed = {**os.environ, **line.variables}
        return subprocess.run(line.words, capture_output=True, text=True, env={
            name: value for name, value in changed.items() if value is not None})

    assert sorted(start("0").stdout.splitlines()) == ["0: ocean 3", "1: air 3", "2: air 3"]
    failed = start("4")
    assert failed.returncode == 4 and "roster: rank 0 on" in failed.stderr
    with pytest.raises(roster.RosterError, match="--signal"):
        roster.Job().plan_run(say, signal="USR1")
