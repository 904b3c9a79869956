"""Asking the scheduler, against stand-ins for its client that behave badly."""
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import (LIBRARIES, ROSTER, SANITIZED, SOURCE, compile_c, environment, model, pbs_job,
                     roster, run, stand_ins, succeed, wait_until)

JOB = {"exec_host": "a/0*2+a/1*2+b/0*5", "exec_vnode": "(v1:ncpus=2)+(v1:ncpus=2)+(v[2]:ncpus=5)",
       "Variable_List": {"TOKEN": "hunter2"}}
ANSWER = f"echo '{json.dumps({'Jobs': {'7.head': JOB}})}'"
LINGER = "sleep 600 & echo $! $$ > pids"


def openpbs(folder, script, **more):
    return pbs_job(folder, "a a b", NCPUS=2, **{**stand_ins(folder, {"qstat": script}), **more})


def cores(got):
    return [node["cores"] for node in got["nodes"]]


def times_asked(folder):
    return len((folder / "asked").read_text().splitlines()) if (folder / "asked").exists() else 0


def is_gone(pid):
    """An orphan that has ended stays a zombie where process 1 reaps nothing."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def all_ended(folder):
    return wait_until(lambda: all(map(is_gone, (folder / "pids").read_text().split())))


@pytest.mark.parametrize("script,told", [
    ("wait", "no answer within 1 s"), ("exec >&- 2>&-; wait", "no answer"),
    ("yes >&2", "no answer"), ("kill -KILL $$", "signal 9"),
    ("echo 'Unknown Job Id' >&2; exit 153", "status 153: Unknown Job Id"),
    ("head -c 3000 /dev/urandom | tr -d '[{'", "expected a job"), ("true", "expected a job"),
    ("echo '{\"Jobs\": {\"7\": {\"exec_vnode\": 5}}}'", "expected a job"),
    ("echo '{\"TOKEN\": \"hunter2'", "expected a job")])
def test_bad_client_costs_only_its_answer(tmp_path, script, told):
    env = openpbs(tmp_path, f"{LINGER}; {script}", ROSTER_MCA_ask_timeout=1)
    got = model(env=env, cwd=tmp_path)
    assert cores(got) == [2, None] and times_asked(tmp_path) == 1 and all_ended(tmp_path)
    [warning] = got["warnings"]
    assert "qstat" in warning and told in warning and "hunter2" not in warning
    capture = roster("capture", env=env, cwd=tmp_path)
    assert "hunter2" not in capture and model("--replay", "-", stdin=capture) == got


def test_client_that_floods(tmp_path):
    got = model(env=openpbs(tmp_path, f"{LINGER}; yes", ROSTER_MCA_ask_timeout=60), cwd=tmp_path)
    assert "32 MiB" in got["warnings"][0] and all_ended(tmp_path)


def test_helper_that_holds_the_output_open_is_not_waited_for(tmp_path):
    got = model(env=openpbs(tmp_path, f"{LINGER}; {ANSWER}"), cwd=tmp_path)
    assert (cores(got), got["warnings"]) == ([4, 5], []) and all_ended(tmp_path)


def test_client_ends_with_its_host(tmp_path):
    env = environment(**openpbs(tmp_path, "echo $$ > new; mv new pids; exec sleep 600"))
    with subprocess.Popen([ROSTER], env=env, cwd=tmp_path) as command:
        assert wait_until((tmp_path / "pids").exists)
        command.kill()
    assert all_ended(tmp_path)


def test_environment_in_the_reply_need_not_be_utf8(tmp_path):
    """OpenPBS 23.06 prints the bytes of a Latin-1 variable as they are."""
    script = ANSWER + " | LC_ALL=C sed s/hunter2/caf$(printf '\\351')/"
    assert cores(model(env=openpbs(tmp_path, script))) == [4, 5]


@pytest.mark.parametrize("more,asks", [
    ({}, 1), ({"ROSTER_MCA_ask": "never"}, 0), ({"PMI_RANK": 0}, 0), ({"PMI_RANK": "x"}, 0),
    ({"PBS_TASKNUM": "A0000001"}, 0), ({"PMI_RANK": 0, "ROSTER_MCA_ask": "always"}, 1),
    ({"PBS_VERSION": "TORQUE-6"}, 0), ({"PBS_JOBID": "--help"}, 0), ({"SLURM_NODELIST": "a"}, 0)])
def test_who_asks(tmp_path, more, asks):
    run([ROSTER, "get", "cores"], env={**openpbs(tmp_path, ANSWER), **more})
    assert times_asked(tmp_path) == asks


def test_client_gets_no_input_and_works_with_closed_streams(tmp_path):
    env = openpbs(tmp_path, f"cat > eaten; {ANSWER}")
    assert roster("get", "cores", env=env, stdin="mine", cwd=tmp_path) == "4\n"
    assert (tmp_path / "eaten").read_text() == ""
    assert roster("get", "cores", env=env, cwd=tmp_path, preexec_fn=lambda: os.close(0)) == "4\n"


def test_c_library_asks_only_when_told(tmp_path):
    (tmp_path / "cores.c").write_text("""#include <roster/roster.h>
        int main(void) {
          roster_job* job = NULL;
          int64_t cores = 0;
          int failed = roster_job_open(NULL, 0, &job);
          failed |= roster_job_get_number(job, "cores", &cores);
          roster_job_destroy(job);
          return failed;
        }
        """.rstrip(" "))
    program = compile_c(tmp_path / "cores.c", tmp_path / "cores", f"-L{LIBRARIES}",
                        f"-Wl,-rpath,{LIBRARIES}", "-lroster")
    for ask, asks in (("", 0), ("auto", 1)):
        succeed([program], env=openpbs(tmp_path, ANSWER, ROSTER_MCA_ask=ask))
        assert times_asked(tmp_path) == asks


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
@pytest.mark.parametrize("handler", ["signal.SIG_IGN", "lambda *_: None"])
def test_hosts_signals_stay_as_they_were_and_it_asks_once(tmp_path, handler):
    code = f"""if True:
        import os, signal, roster
        signal.signal(signal.SIGCHLD, {handler})
        signal.pthread_sigmask(signal.SIG_BLOCK, [{signal.SIGTERM.value}])
        roster.library_version()
        def state():
            return [line for line in open("/proc/self/status") if line[:4] in "SigB SigI SigC"]
        before = state(), os.listdir("/proc/self/fd")
        cores = roster.Job().cores, roster.Job().cores
        print(*cores, before == (state(), os.listdir("/proc/self/fd")))
        """
    env = openpbs(tmp_path, f"grep ^SigBlk /proc/self/status > mask; {ANSWER}",
                  PYTHONPATH=SOURCE / "contrib/python", ROSTER_LIBRARY=LIBRARIES / "libroster.so.1")
    assert succeed([sys.executable, "-B", "-c", code], env=env, cwd=tmp_path) == "4 4 True\n"
    assert times_asked(tmp_path) == 1 and int((tmp_path / "mask").read_text().split()[1], 16) == 0


@pytest.mark.parametrize("task_map,local_size,warns", [
    ("[[0,2,1,2],[1,1,1,1]]", 3, False), ('{"version":1,"map":[[0,1,2,1],[1,1,3,1]]}', 3, False),
    ("[]", None, True), ("[[0,2,0,1]]", None, True), ("[[0,1,-2,1]]", None, True),
    ("[[0,2147483647,2147483647,2147483647]]", None, True)])
def test_flux_task_map(tmp_path, task_map, local_size, warns):
    env = {"FLUX_JOB_ID": "f1", "FLUX_JOB_NNODES": 2, "FLUX_JOB_SIZE": 5, "FLUX_TASK_RANK": 3,
           "FLUX_TASK_LOCAL_ID": 1, **stand_ins(tmp_path, {"flux": f"echo '{task_map}'"})}
    done = run([ROSTER, "get", "local_size"], env=env)
    assert done.stdout == (f"{local_size}\n" if local_size else "")
    assert ("taskmap" in done.stderr) == warns
