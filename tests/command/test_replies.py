"""Clients' replies as they really come, and a scheduler's defaults that are no request."""
import json

import pytest
from machines import write_machine
from support import job_cases, lay_out, model, pbs_job, refusal, roster, stand_ins

CASES = {case["name"]: case for case in job_cases("facts/*.json")}
SLURM = {"SLURM_JOB_ID": 7, "SLURM_JOB_NODELIST": "a", "SLURM_JOB_CPUS_PER_NODE": 2,
         "SLURM_TASKS_PER_NODE": 2, "SLURMD_NODENAME": "a", "ROSTER_MCA_hostname": "a"}


def changed(name, folder, *replacements, **variables):
    """The facts of a case whose replies have been edited. A replay must agree."""
    case = CASES[name]
    commands = dict(case["commands"])
    for old, new in replacements:
        assert any(old in line + reply for line, reply in commands.items())
        commands = {line.replace(old, new): reply.replace(old, new)
                    for line, reply in commands.items()}
    env = {**lay_out({**case, "commands": commands}, folder),
           "ROSTER_MCA_hostname": case["hostname"], **variables}
    got = model(env=env)
    again = model("--replay", "-", stdin=roster("capture", env=env))
    assert {**again, "time_left": 0} == {**got, "time_left": 0}
    return got


@pytest.mark.parametrize("name, old, new, told", [
    ("qstat-number-that-is-no-json", '{"41.elm"', '{"42.elm"', "the job '42.elm'"),
    ("qstat-number-that-is-no-json", "elm2/0", "elm9/0", "other hosts"),
    ("torque-end-time", "<Job_Id>0.", "<Job_Id>10.", "the job '10.head'"),
    ("torque-end-time", "+oak2/0+", "+oak9/0+", "other hosts"),
    ("volclava-end-time", "Job <1>", "Job <11>", "the job '11'"),
    ("volclava-end-time", "<ash3>", "<ash2>", "other hosts"),
    ("oar-end-time-and-queue", '"2" :', '"3" :', "the job '3'"),
    ("oar-end-time-and-queue", '"gpu2"', '"ivy2"', "other hosts"),
    ("slurm-inherited-memory-variable", "JobId=4411", "JobId=4412", "the job '4412'"),
    ("slurm-inherited-memory-variable", "  Nodes=ash07", "  Nodes=ash08", "other hosts")])
def test_reply_about_something_else_is_not_believed(tmp_path, name, old, new, told):
    got = changed(name, tmp_path, (old, new))
    assert got["end_time"] is None and got["memory"] != 3000 << 20
    assert any(told in warning for warning in got["warnings"])


@pytest.mark.parametrize("variables", [
    '"A":"say "hi"","B":"C:\\","walltime":"9:00:00","run_count":7,"exec_vnode":"(x)"',
    '"A":"}}}\n{"', '"A":1e,"B":+1,"C":"\x01"'])
def test_users_variables_in_qstats_reply(tmp_path, variables):
    got = changed("qstat-number-that-is-no-json", tmp_path, ('"RATE":.5,"RUN":00', variables),
                  TZ="UTC")
    assert (got["cores"], got["restart_count"], got["end_time"]) == (8, 0, 1772535600)


@pytest.mark.parametrize("request_, mebibytes", [
    ("<mem>3gb</mem>", 1024), ("<mem>3gb</mem><pmem>600mb</pmem>", 1200),
    ("<mem>5gb</mem><procs>5</procs>", 2048), ("<mem>3gb</mem><pvmem>100mb</pvmem>", 200)])
def test_torques_memory(tmp_path, request_, mebibytes):
    got = changed("torque-pmem", tmp_path, ("<pmem>500mb</pmem>", request_))
    assert got["memory"] == mebibytes << 20


def test_bjobs_as_ibm_prints_it(tmp_path):
    got = changed(
        "volclava-end-time", tmp_path, ("-UF 1", "-UF 1[4]"), ("Job <1>", "Job <1[4]>"),
        ("14:44:57: Started 3 Task(s) on Host(s) <ash4> <ash4>",
         "14:44:57 2026: [4] started 3 Task(s) on Host(s) <2*ash4>"),
        (" RUNLIMIT                \n 30.0 min", " CPULIMIT RUNLIMIT\n 5.0 min of a 60.0 min of b"),
        (" MEMLIMIT\n 1024000 K", " CORELIMIT MEMLIMIT\n 0 M  1.5 G "), LSB_JOBINDEX=4)
    assert (got["end_time"], got["memory"], got["array_index"]) == (1798559097, 3 << 29, 4)
    assert ["as fast as b" in warning for warning in got["warnings"]] == [True]


def test_ibms_gpus():
    job = {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "a 2 b 2", "ROSTER_MCA_hostname": "a",
           "CUDA_VISIBLE_DEVICES": "0,1", "CUDA_VISIBLE_DEVICES_ORIG": "5,6"}
    for request, elsewhere in (("2.00", 2), ("2.00/host", 2), ("2.00/task", None), ("4.00", None)):
        got = model(env=job | {"LSB_EFFECTIVE_RSRCREQ": f"rusage[mem=4:ngpus_physical={request}]"})
        assert (got["gpu_ids"], got["nodes"][1]["gpus"]) == (["5", "6"], elsewhere)


@pytest.mark.parametrize("request_, index", [("oarsub --array 2", 1), ("oarsub", None)])
def test_oars_first_job_of_an_array(tmp_path, request_, index):
    got = changed("oar-end-time-and-queue", tmp_path, ("oarsub --array 2", request_),
                  ('"array_index" : 2', '"array_index" : 1'), OAR_ARRAY_INDEX=1)
    assert (got["array_index"], got["submit_dir"]) == (index, "/home/user1")


def test_option_of_the_program_makes_no_oar_array(tmp_path):
    got = changed("oar-end-time-and-queue", tmp_path, ("oarsub --array 2", "oarsub"),
                  ("/cap ", "/cap --array 5 "), ('"array_index" : 2', '"array_index" : 1'),
                  OAR_ARRAY_INDEX=1)
    assert got["array_index"] is None


def test_htcondors_quotes(tmp_path):
    (tmp_path / "ad").write_text('JobBatchName = "a \\"b\\""\n')
    assert roster("get", "job_name", env={"_CONDOR_JOB_AD": tmp_path / "ad"}) == 'a "b"\n'


def test_part_does_not_keep_openpbs_count_of_threads(tmp_path):
    cpus = int(roster("cores", "--physical"))
    job = pbs_job(tmp_path, "a", NCPUS=cpus, OMP_NUM_THREADS=cpus)
    assert roster("--part", f"0/{cpus}", "exec", "--", "printenv", "OMP_NUM_THREADS",
                  env=job) == "1\n"


def test_flux_jobspec(tmp_path):
    system = {"job": {"name": "n"}, "queue": "q", "cwd": "/d", "environment": {"A": "hunter2"}}
    client = stand_ins(tmp_path, {"flux": '[ "$*" = "--parent job info \u01922 jobspec" ] && '
                                  f"echo '{json.dumps({'attributes': {'system': system}})}'"})
    capture = roster("capture", env={**client, "FLUX_URI": "x", "FLUX_ENCLOSING_ID": "\u01922"})
    got = model("--replay", "-", stdin=capture)
    assert (got["job_name"], got["queue"], got["submit_dir"]) == ("n", "q", "/d")
    assert "hunter2" not in capture and "\u01922" in roster("--replay", "-", stdin=capture)


def test_users_settings_do_not_reach_a_client(tmp_path):
    client = stand_ins(tmp_path, {"squeue": '[ "$SQUEUE_PARTITION$SLURM_CLUSTERS" ] || echo 99 1'})
    env = {**SLURM, **client, "SQUEUE_PARTITION": "other", "SLURM_CLUSTERS": "other"}
    assert roster("get", "end_time", env=env) == "99\n"


def test_cpus_of_a_task_that_the_job_cannot_have(tmp_path):
    client = stand_ins(tmp_path, {"scontrol": "echo 'JobId=7\n NumNodes=1 CPUs/Task=1\n"
                                              " Nodes=a CPU_IDs=0-1 Mem=0 GRES='"})
    env = {**SLURM, "SLURM_CPUS_PER_TASK": 8}
    assert "SLURM_CPUS_PER_TASK is 8" in model(env=env)["warnings"][0]
    assert roster("get", "task_cores", env=env | client) == "1\n"


def bound(env, folder, cores):
    machine = write_machine(folder / "machine.xml", cores, 1, [])
    plan = json.loads(roster("--mca", "strict", "true", "bind", "--topology", machine, "--json",
                             env=env))
    return [task["cpus"] for task in plan["tasks"]]


def test_openpbs_counts_cpus_that_the_site_keeps(tmp_path):
    assert bound(pbs_job(tmp_path, "a a", NCPUS=8), tmp_path, 6) == ["0-2", "3-5"]


def test_openpbs_chunk_is_shared_by_its_slots(tmp_path):
    job = {"exec_host": "a/0*8", "exec_vnode": "(a:ncpus=8)"}
    client = stand_ins(tmp_path, {"qstat": f"echo '{json.dumps({'Jobs': {'7.head': job}})}'"})
    assert roster("get", "task_cores", env=pbs_job(tmp_path, "a a a a", NCPUS=8, **client)) == "2\n"


def test_lsfs_affinity_file_names_the_cpus(tmp_path):
    (tmp_path / "affinity").write_text("b 0,1\na 2,3\na 6,7\n")
    job = {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "b 1 a 2", "ROSTER_MCA_hostname": "a",
           "LSB_AFFINITY_HOSTFILE": tmp_path / "affinity"}
    assert bound(job, tmp_path, 8) == ["2-3", "6-7"]


def test_default_stands_only_for_what_is_unknown():
    assert roster("get", "restart_count", "--default", "-1") == "-1\n"
    assert roster("get", "--default", "", "submit_dir") == "\n"
    assert roster("get", "submit_dir", "--default", ".",
                  env=SLURM | {"SLURM_SUBMIT_DIR": "/a b"}) == "/a b\n"
    assert "SLURM_RESTART_COUNT" in refusal("get", "restart_count", "--default", "0",
                                            env=SLURM | {"SLURM_RESTART_COUNT": "x"})


def test_only_control_characters_and_broken_text_are_escaped():
    name = "\u00e9\u4e2d\U0001f600\x1b\x9b\u202e\udcff\udcc0\udc80\udced\udca0\udc80"
    assert ("\u00e9\u4e2d\U0001f600" r"\x1b\xc2\x9b\xe2\x80\xae\xff\xc0\x80\xed\xa0\x80"
            in roster("info", env=SLURM | {"SLURM_JOB_NAME": name}))
