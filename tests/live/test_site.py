"""`roster run` beside bare srun, and `roster each`, on a Slurm with cgroups and NFS."""
import os

import pytest

import clusters

TIMEOUT = 600
# It starts no program, since that is slow in emulation.
PROBE = r"""#!/bin/bash
while read -r key value; do [ $key != Cpus_allowed_list: ] || cpus=$value; done < /proc/self/status
for gpu in /dev/nvidia[0-9]; do { : < $gpu; } 2>&1 | read -r || open+=${gpu#/dev/nvidia}; done
read -r host < /proc/sys/kernel/hostname; read -r group < /proc/self/cgroup
read -r memory < /sys/fs/cgroup/${group#0::}/../memory.max
echo "$1 rank=$SLURM_PROCID,${RANK-$SLURM_PROCID} $host cpus=$cpus open=$open" \
  "gpus=${CUDA_VISIBLE_DEVICES-} memory=$memory $TMPDIR $([ -w $TMPDIR ] && echo writable)" \
  "limits=$(ulimit -n),$(ulimit -s),$(umask) job=$SLURM_JOB_NAME"
[ $SLURM_PROCID != 0 ] || echo "$1 step $(squeue -hs $SLURM_JOB_ID.$SLURM_STEP_ID -o %j)"
"""
SHAPES = [
    "-n1", "-n5 -N2", "-N3 -n3", "-N2 --ntasks-per-node=2 -c2", "-n2 -c3",
    "-N1 -n2 --exclusive --gres=gpu:4",
    "-N2 -n4 -m cyclic", "-N1 -n2 -c4 -m block:block", "-N2 -n4 -c2 -m cyclic:block",
    "-N2 -n4 -c2 -m block:block", "-N1 -n2 -c4 -m block:fcyclic",
    "-N2 -n6 -m plane=2", "-N1 -n3 --hint=nomultithread",
    "-N1 -n3 --ntasks-per-core=1", "-N1 -n2 --threads-per-core=1 -c2",
    "-N1 -n2 --ntasks-per-socket=1", "-N1 -n3 --overcommit", "-N2 -n3 --mem=300M",
    "-N1 -n2 --mem-per-cpu=100M", "-N2 -n4 --gres=gpu:2", "-N2 -n3 --gpus-per-task=1",
    "-N1 --gpus=2 --ntasks-per-gpu=2", "-N2 -n2 --gpus=4", "-N1 -n2 --gpus=2 --gpu-bind=single:1",
    "-N1 -n2 --gpus=2 --cpus-per-gpu=2 --mem-per-gpu=200M"]


@pytest.fixture(scope="module")
def site():
    with clusters.start_vm() as cluster:
        cluster.run(f"cat > probe <<'END'\n{PROBE}END\nchmod +x probe", "/home/ada", TIMEOUT)
        yield cluster


def in_job(site, options, script, timeout=TIMEOUT):
    """The output of a job that must succeed, in a new directory."""
    return site.run(f"""cd "$(mktemp -d -p .)"; cat > script <<'END'\n{script}\nEND
        sbatch -Q -J shape {options} --wrap 'bash -eu script > output 2>&1; echo $? > status'
        until [ -s status ]; do sleep 1; : < .; done
        cat output; exit "$(cat status)" """, "/home/ada", timeout)


@pytest.mark.parametrize("shape", SHAPES)
def test_tasks_get_what_srun_gives_them(site, shape):
    # As at most sites, srun is told the job's CPUs for each task, which 22.05's does not take.
    lines = in_job(site, shape, """export TMPDIR=/tmp/own.$SLURM_JOB_ID; ulimit -Sn 500; umask 027
        roster run -- ~/probe roster
        srun ${SLURM_CPUS_PER_TASK:+-c $SLURM_CPUS_PER_TASK} ~/probe srun""").splitlines()
    ours, bare = ([line.removeprefix(mark) for line in sorted(lines) if line.startswith(mark)]
                  for mark in ("roster ", "srun "))
    assert ours == bare and "step probe" in bare and len(ours + bare) == len(lines)


def test_odd_count_of_threads_for_each_task(site):
    said = in_job(site, "-N1 -n2 -c3", "roster run --bind -- env -u OMP_NUM_THREADS nproc")
    assert said.split() == ["3", "3"]


@pytest.mark.skipif(not os.environ.get("ROSTER_TEST_SLOW"), reason="ROSTER_TEST_SLOW is not set")
def test_contract(site):
    said = in_job(site, "-N2 --ntasks-per-node=2 --gres=gpu:2 -t 60",
                  "check-launch $(which roster) run each --patience 120", 3600)
    assert said.splitlines()[-1].endswith(" passed, 0 failed, 2 skipped"), said


def test_rank_that_survives_its_childs_lack_of_memory_ends_no_other(site):
    said = in_job(site, "-N1 -n2 --mem=150M", """roster run -- bash -c '
        if [ $RANK = 0 ]; then tail /dev/zero; touch killed
        else until [ -e killed ]; do sleep 1; done; sleep 4; echo finished; fi' || :""")
    assert "Killed" in said and "finished" in said.splitlines()


def test_line_that_runs_out_of_memory_ends_no_other(site):
    said = in_job(site, "-N1 -n2 --mem=150M", """
        printf '%s\\n' 'trap "touch killed" EXIT; tail /dev/zero' > lines \\
            'until [ -e killed ]; do sleep 1; done; sleep 4; echo finished'
        roster each lines || echo status $?
        roster each lines --status || :""")
    assert {"finished", "status 1"} <= set(said.splitlines()) and "1 succeeded, 1 failed" in said


@pytest.mark.parametrize("line, options", [
    ("tail /dev/zero | cat", ""),
    ("roster run -- sh -c 'tail /dev/zero | cat' | cat", "--parts 1")])
def test_pipeline_that_runs_out_of_memory_has_failed(site, line, options):
    said = in_job(site, "-n1 --mem=150M", f'echo "{line}" > lines; ! roster each lines {options}')
    assert "0 succeeded, 1 failed" in said


def test_gpus_for_each_task_from_the_login_node(site):
    said = site.run("salloc -Q -N2 -n3 --gpus-per-task=2 roster run -- printenv "
                    "CUDA_VISIBLE_DEVICES", "/home/ada", TIMEOUT)
    assert said.split() == ["0,1"] * 3


def test_files_that_were_moved_aside_stay_as_they_are_under_nfs(site):
    said = in_job(site, "-N2 --ntasks-per-node=1", """
        for run in first second; do
            yes "echo $run \\$ROSTER_LINE; sleep 1" | head -n 6 > lines
            roster each lines > $run.lines
            roster run --output logs -- echo $run
            mv lines.log $run.log; mv logs $run.logs
        done 2> /dev/null
        sort first.lines second.lines; cat first.logs/*.out second.logs/*.out""")
    assert said.splitlines() == [f"{run} {line}" for run in ("first", "second")
                                 for line in range(1, 7)] + ["first"] * 2 + ["second"] * 2


@pytest.mark.parametrize("start", ["exec", ""])
def test_tasks_have_the_schedulers_grace(site, start):
    said = site.run(f"""cd "$(mktemp -d -p .)"; cat > job <<'END'\n#!/bin/bash
        {start} roster --mca run_grace 1 run -- bash -c \\
            'trap "sleep 12; touch saved.$RANK; exit" TERM; touch up.$RANK; sleep 300 & wait'\nEND
        job=$(sbatch --parsable -N2 -n2 -o output job)
        until ls | grep -c ^up | grep -q 2; do sleep 1; done; sleep 1; scancel $job
        while [ "$(squeue -hj $job)" ]; do sleep 1; done; ls""", "/home/ada", TIMEOUT)
    assert {"saved.0", "saved.1"} <= set(said.split())
