"""A signal reaches each task once, whoever sends it and whatever else is stuck."""
import os
import time

import pytest
from launchers import MPIS, TWO_CPUS, everyday_path, in_job, job_of

import clusters
import support

FOUR_TASKS = "-N2 -w n[01-02] --ntasks-per-node=2"
HOSTS = ["oak3", "oak1"]
# It notes each signal that comes until a second after the first.
COUNTER = """import os, signal, sys, time
rank, got = os.environ["RANK"], []
signal.signal(signal.Signals[sys.argv[1]], lambda *_: got.append(time.time()))
open(f"up.{rank}", "w").close()
while not got or time.time() < got[0] + 1:
    time.sleep(0.02)
with open(f"got.{rank}", "w") as file:
    print(*got, file=file)
"""


def await_files(pattern, count):
    return f'until [ "$(find . -name "{pattern}" | wc -l)" = {count} ]; do sleep 0.05; done\n'


def times_of_signals(folder):
    return [[float(word) for word in path.read_text().split()] for path in folder.glob("got.*")]


def check_each_got_one(folder, tasks):
    assert [len(times) for times in times_of_signals(folder)] == [1] * tasks


@pytest.fixture(autouse=True)
def counter(tmp_path):
    (tmp_path / "count.py").write_text(COUNTER)


@pytest.fixture(scope="module", params=["pgid", "linuxproc"])
def cluster(request):
    with clusters.start_slurm(TRACK=request.param) as started:
        yield started


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


def signal_in_job(slurm, folder, name, send, before=""):
    """What the job printed. The tasks' program is below a wrapper that has no handler."""
    said = slurm.sbatch(FOUR_TASKS, f"""{before}
        roster run -- bash -c 'python3 count.py SIG{name}; :' &
        {await_files("up.*", 4)} {send}
        wait $! || [ $? = 143 ]""", folder)
    check_each_got_one(folder, 4)
    return said


@pytest.mark.parametrize("name", ["USR1", "USR2", "TERM"])
def test_signal_to_roster_run(slurm, tmp_path, name):
    assert signal_in_job(slurm, tmp_path, name, f"kill -{name} $!") == ""


def test_signal_from_slurm_to_the_step(slurm, tmp_path):
    signal_in_job(slurm, tmp_path, "TERM", "scancel --signal=TERM $SLURM_JOB_ID.0")


def test_users_settings_of_scancel_lose_no_signal(slurm, tmp_path):
    signal_in_job(slurm, tmp_path, "USR1", "kill -USR1 $!",
                  "export SCANCEL_STATE=PENDING SCANCEL_INTERACTIVE=true")


def with_scancel(folder, code):
    (folder / "bin").mkdir()
    (folder / "bin/scancel").write_text(f"#!/bin/sh\n{code}\n")
    (folder / "bin/scancel").chmod(0o755)
    return "PATH=$PWD/bin:$PATH"


@pytest.mark.parametrize("failure", ["", '/usr/bin/scancel "$@";'], ids=["unsent", "sent"])
def test_scancel_that_fails_at_each_first_try(slurm, tmp_path, failure):
    before = with_scancel(tmp_path, f'if mkdir failed 2> /dev/null; then {failure} exit 1; fi\n'
                                    'rmdir failed; exec /usr/bin/scancel "$@"')
    assert signal_in_job(slurm, tmp_path, "USR2", "kill -USR2 $!", before) == ""


def test_scancel_that_always_fails_is_reported(slurm, tmp_path):
    said = slurm.sbatch(FOUR_TASKS, f"""{with_scancel(tmp_path, "echo so busy >&2; exit 1")}
        roster run -- python3 count.py SIGUSR1 &
        {await_files("up.*", 4)} kill -USR1 $!; wait $!""", tmp_path)
    assert "warning" in said and "so busy" in said
    check_each_got_one(tmp_path, 4)


def test_signal_reaches_lines_in_parts(slurm, tmp_path):
    (tmp_path / "lines").write_text("mkdir $ROSTER_LINE; cd $ROSTER_LINE; "
                                    "roster run -- python3 ../count.py SIGUSR1\n" * 2)
    said = slurm.sbatch(FOUR_TASKS, f"""roster each lines --parts 2 &
        {await_files("up.*", 4)} kill -USR1 $!; ! wait $!""", tmp_path)
    assert "0 succeeded, 2 not finished" in said
    for line in "12":
        check_each_got_one(tmp_path / line, 2)


@pytest.mark.parametrize("label", ["", "--label"])
@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_signal_passes_output_that_nobody_reads(tmp_path, mpi, label):
    in_job(tmp_path, mpi, HOSTS, f"""
        # Hydra starts no more tasks once it cannot write.
        roster run {label} -- sh -c '({await_files("up.*", 2)} seq 3000000 > /dev/stdout) &
            exec python3 count.py SIGUSR2' \\
            > >({await_files("got.*", 2)} cat > all) &
        {await_files("up.*", 2)} sleep 2; kill -USR2 $!; wait $!""", job_of("pbs", tmp_path, HOSTS))
    check_each_got_one(tmp_path, 2)


def test_sigkill_ends_the_step_while_nobody_reads(slurm, tmp_path):
    slurm.sbatch(FOUR_TASKS, f"""
        roster run --label -- sh -c 'touch up.$RANK; exec yes' > >(sleep 100) &
        {await_files("up.*", 4)} sleep 2; kill -KILL $!
        while squeue -hs -j $SLURM_JOB_ID -o %i | grep -qx $SLURM_JOB_ID.0; do sleep 0.2; done""",
                 tmp_path)


def test_warning_signal_goes_by_the_clock_and_not_by_the_start(tmp_path):
    """A task that counted whole seconds from its start would be nine tenths late."""
    time.sleep((0.9 - time.time()) % 1)
    due = int(time.time()) + 4
    support.roster("run", "--signal", "USR1@100", "--", "python3", "count.py", "SIGUSR1",
                   cwd=tmp_path, env=TWO_CPUS | {
                       "PATH": everyday_path(tmp_path), "SLURM_JOB_ID": 1, "SLURMD_NODENAME": "a",
                       "SLURM_JOB_NODELIST": "a", "SLURM_TASKS_PER_NODE": 2,
                       "SLURM_JOB_END_TIME": due + 100, "ROSTER_MCA_hostname": "a"})
    assert [int(times[0] + 0.1) for times in times_of_signals(tmp_path)] == [due, due]


# As OpenPBS does it: the daemon, which is root, signals every process of the job.
@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_tasks_save_though_the_scheduler_signals_every_process(tmp_path, mpi):
    if os.geteuid() != 0:
        pytest.skip("a signal from another user needs root")
    said = in_job(tmp_path, mpi, HOSTS, f"""
        roster --mca run_grace 1 run -- bash -c \\
            'trap "sleep 3; echo saved; exit 0" TERM; touch up.$RANK; sleep 100 & wait' &
        {await_files("up.*", 4)} sleep 0.5
        below() {{ for id in $(pgrep -P $1); do echo $id; below $id; done; }}
        setpriv --ruid 1 kill $! $(below $!) 2> /dev/null || :
        wait $!""", job_of("pbs", tmp_path, HOSTS * 2))
    assert said.splitlines() == ["saved"] * 4
