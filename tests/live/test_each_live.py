"""`roster each` across nodes: real Slurm, pretend hosts, pods, and disks that fail."""
import os
import subprocess
from collections import Counter

import pytest
from launchers import MPIS, in_job, job_of

import clusters
import support

TORCH = os.environ.get("ROSTER_TEST_TORCH")
TWO = "-N2 -w n[01-02] --ntasks-per-node=2"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with clusters.start_slurm(HOME=tmp_path_factory.mktemp("home"), GPUS=4,
                              **clusters.OPEN_MPI) as cluster:
        yield cluster


def test_recipe_is_one_step_with_a_gpu_for_each_line(slurm, tmp_path):
    (tmp_path / "simulate").write_text(
        '#!/bin/sh\nreport line; touch "begun$1"\n'
        'until [ "$(ls begun* | wc -l)" = 8 ]; do sleep 0.1; done\n')
    (tmp_path / "simulate").chmod(0o755)
    said = slurm.sbatch("-N2 -w n[01-02] --ntasks-per-node=4 --gres=gpu:4",
                        clusters.recipe("Sub-jobs") + "srun -N1 -n1 printenv SLURM_STEP_ID",
                        tmp_path)
    assert said.splitlines() == ["roster: 8 lines: 8 succeeded", "1"]
    lines = clusters.reports(tmp_path, "line")
    assert sorted((line.host, line.environment["CUDA_VISIBLE_DEVICES"]) for line in lines) == [
        (host, gpu) for host in ("n01", "n02") for gpu in "0123"]
    assert {(line.model["num_nodes"], line.model["rank"]) for line in lines} == {(1, None)}


def test_requeued_job_resumes(slurm, tmp_path):
    (tmp_path / "lines").write_text("".join(
        f"echo {line} >> ran; [ {line} -le 6 -o -e requeued ] || sleep 100\n"
        for line in range(1, 13)))
    (tmp_path / "job").write_text("#!/bin/sh\nroster each lines && touch done\n")
    slurm.run(f"""job=$(sbatch --parsable --requeue {TWO} job)
        until [ "$(cat ran 2> /dev/null | wc -l)" = 10 ]; do sleep 0.1; done
        touch requeued; scontrol requeue $job
        until [ "$(squeue -h -j $job -o %T)" = PENDING ]; do sleep 0.1; done
        scontrol update job=$job StartTime=now""", tmp_path)
    assert clusters.wait_for(tmp_path / "done", 200)
    assert Counter(map(int, (tmp_path / "ran").read_text().split())) == {
        line: 2 if 7 <= line <= 10 else 1 for line in range(1, 13)}


def check_alone(folder, run, command, says):
    (folder / "lines").write_text(f"{command} > $ROSTER_LINE.said\n" * 3)
    run("roster each lines")
    assert [(folder / f"{line}.said").read_text() for line in (1, 2, 3)] == [says] * 3


def world_size(folder, compiler):
    (folder / "size.c").write_text(
        "#include <mpi.h>\n#include <stdio.h>\nint main(void) { int size; MPI_Init(0, 0);\n"
        'MPI_Comm_size(MPI_COMM_WORLD, &size); printf("%d", size); return MPI_Finalize(); }\n')
    support.succeed([compiler, folder / "size.c", "-o", folder / "size"])
    return "./size"


@pytest.mark.parametrize("mpi", MPIS)
def test_mpi_program_runs_alone_under_slurm(slurm, tmp_path, mpi):
    support.need_programs(*MPIS[mpi])
    check_alone(tmp_path, lambda script: slurm.sbatch(TWO, script, tmp_path),
                world_size(tmp_path, MPIS[mpi][1]), "1")


@pytest.mark.parametrize("mpi", MPIS)
def test_mpi_program_runs_alone_under_its_own_launcher(tmp_path, mpi):
    support.need_programs(*MPIS[mpi])
    job = job_of("pbs", tmp_path, ["a", "a", "b"])
    check_alone(tmp_path, lambda script: in_job(tmp_path, mpi, ["a", "b"], script, job),
                "PATH=$PATH:/usr/bin " + world_size(tmp_path, MPIS[mpi][1]), "1")


@pytest.mark.skipif(not TORCH,
                    reason="ROSTER_TEST_TORCH does not name the prefix of an installed PyTorch")
def test_torchrun_runs_alone(slurm, tmp_path):
    (tmp_path / "train.py").write_text(
        "import torch.distributed as d\nd.init_process_group('gloo')\nprint(d.get_world_size())\n")
    (tmp_path / "lines").write_text(f"{TORCH}/bin/torchrun train.py > $ROSTER_LINE.said\n" * 2)
    slurm.sbatch("-N1 -w n01 -n2", "GLOO_SOCKET_IFNAME=lo roster each lines", tmp_path, 200)
    assert [(tmp_path / f"{line}.said").read_text() for line in (1, 2)] == ["1\n"] * 2


def test_log_that_one_node_lacks_runs_no_line(tmp_path):
    (tmp_path / "lines").write_text("touch ran\n" * 4)
    (tmp_path / "local").mkdir()
    shells = {"blaunch": 'exec unshare --mount sh -c \'mount -t tmpfs none "$HOME/local" &&\n'
                         'exec pretend-ssh "$@"\' sh "$@"'}
    said = in_job(tmp_path, None, ["a", "b"], "! roster each lines --log local/log 2>&1",
                  job_of("lsf", tmp_path, ["a", "b"]), shells=shells)
    assert "b does not see" in said and not (tmp_path / "ran").exists()


def test_full_disk_loses_no_line(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "lines").write_text(
        "".join(f"echo {line} >> ran; [ {line} != 20 ] || cat /dev/zero > disk/fill || true\n"
                for line in range(1, 601)))
    said = in_job(tmp_path, None, ["a"], """mount -t tmpfs -o size=100k none disk
        ! roster each lines --log disk/log 2>&1; [ ! -e ran ]; mount -o remount,size=300k disk
        roster each lines --log disk/log 2>&1; roster each lines --log disk/log --status""",
                  {"HWLOC_SYNTHETIC": "pu:2"})
    assert "no room" in said and said.count("600 lines: 600 succeeded") == 2
    assert sorted(map(int, (tmp_path / "ran").read_text().split())) == list(range(1, 601))


def in_pods(folder, count, script="roster each lines", timeout=60):
    """The exit status of the script in each of so many pods, from the last to the first."""
    pods = [subprocess.Popen(["sh", "-ec", script], cwd=folder, env=(
        support.environment(KUBERNETES_SERVICE_HOST="10.0.0.1", JOB_COMPLETION_INDEX=pod,
                            JOB_POD=pod, ROSTER_MCA_hostname=f"sweep-{pod}",
                            ROSTER_MCA_ras_kubernetes_nodes=count)))
            for pod in reversed(range(count))]
    return [pod.wait(timeout) for pod in pods]


def test_pods_that_share_a_volume(tmp_path):
    (tmp_path / "lines").write_text("".join(
        f"echo {line} >> ran; touch on$JOB_POD; until [ -e on0 -a -e on1 ]; do sleep 0.05; done\n"
        for line in range(20)))
    for _ in range(2):
        assert in_pods(tmp_path, 2) == [0, 0]
        assert not list(tmp_path.glob("lines.log/run-*/work"))
        assert sorted(map(int, (tmp_path / "ran").read_text().split())) == list(range(20))


def test_no_pod_of_the_job_or_part_goes_on_before_the_lines_have_run(tmp_path):
    (tmp_path / "lines").write_text("touch ran; false\n")
    assert in_pods(tmp_path, 3, "roster each lines -n 2") == [1, 1, 1]
    assert not (tmp_path / "ran").exists()
    assert in_pods(tmp_path, 3, "roster each lines --part 0-1/3") == [0, 1, 1]
    assert (tmp_path / "ran").exists()


def test_pods_have_read_the_log_before_the_first_goes_on(tmp_path):
    (tmp_path / "lines").write_text("[ $JOB_POD != 0 ] || sleep 0.5\nsleep 0.1\n" * 4)
    assert in_pods(tmp_path, 4, """roster each lines; roster each lines --again
        [ $JOB_POD != 0 ] || rm -r lines.log""") == [0] * 4


@pytest.mark.parametrize("script, runs", [
    ("""roster each lines; [ $JOB_POD != 2 ] || sleep 2
        roster each lines; roster each lines --again""", 2),
    ("roster --part 0-1/3 each lines; roster each lines", 1)], ids=["late", "after a part"])
def test_pods_stay_in_step_when_nothing_is_left(tmp_path, script, runs):
    (tmp_path / "lines").write_text("echo >> ran\n" * 4)
    assert in_pods(tmp_path, 3, script) == [0, 0, 0]
    assert (tmp_path / "ran").read_text() == "\n" * 4 * runs


@pytest.mark.parametrize("count", ["$JOB_POD", "$((2 - JOB_POD))"])
def test_pods_with_different_commands_run_none(tmp_path, count):
    assert in_pods(tmp_path, 2, f"""seq -f 'touch ran%g' {count} |
        roster each - --log log 2> said$JOB_POD""") == [1, 1]
    assert not list(tmp_path.glob("ran*"))
    assert all("different commands" in (tmp_path / f"said{pod}").read_text() for pod in (0, 1))


def test_pods_stay_in_step_after_a_refusal(tmp_path):
    assert in_pods(tmp_path, 3, """[ $JOB_POD != 2 ] || sleep 2
        echo "echo $((JOB_POD % 2)) >> ran" | roster each - --log log && exit 9
        echo "echo same >> ran" | roster each - --log log""") == [0, 0, 0]
    assert (tmp_path / "ran").read_text() == "same\n"


def test_empty_file_in_pods_on_a_terminal(tmp_path):
    (tmp_path / "lines").write_text("")
    assert in_pods(tmp_path, 2, "script -qec 'roster each lines' /dev/null < /dev/null") == [0, 0]


def test_pod_that_never_comes_is_named(tmp_path):
    (tmp_path / "lines").write_text("")
    assert in_pods(tmp_path, 2, """[ $JOB_POD = 0 ] || exit 0
        roster --mca run_wait 3 each lines 2> said""") == [0, 1]
    assert "node 1 did not come" in (tmp_path / "said").read_text()


def test_pod_does_not_join_the_run_of_another_part(tmp_path):
    """Pod 3 is the second node of its part, as pod 1 is, and only pod 0 starts a run."""
    (tmp_path / "lines").write_text("echo $JOB_POD >> ran\n" * 4)
    assert in_pods(tmp_path, 4, """[ $JOB_POD = 0 -o $JOB_POD = 3 ] || exit 0
        roster --mca run_wait 3 --part $((JOB_POD / 2))/2 each lines""") == [1, 0, 0, 1]
    assert not (tmp_path / "ran").exists()


def test_slow_lines_among_quick_ones_spread_over_the_nodes(tmp_path):
    """The three slow lines fall into one batch, but end only if they all run at once."""
    slow = "touch on$JOB_POD; until [ -e on0 -a -e on1 -a -e on2 ]; do sleep 0.05; done"
    lines = [":"] * 200 + [slow] * 3 + [":"] * 400
    (tmp_path / "lines").write_text("".join(f"echo $ROSTER_LINE >> ran; {one}\n" for one in lines))
    assert in_pods(tmp_path, 3, "roster each lines --timeout 60", timeout=200) == [0, 0, 0]
    assert sorted(map(int, (tmp_path / "ran").read_text().split())) == list(range(1, 604))


@pytest.mark.parametrize("label", ["", "--label"])
def test_output_stays_whole_under_mpirun(tmp_path, label):
    (tmp_path / "lines").write_text("".join(f"seq -f {line}-%g 20000\n" for line in range(1, 5)))
    said = in_job(tmp_path, "openmpi", ["a", "b"], f"""roster each lines {label} > all
        roster each lines --again 2>&1 > /dev/full || echo status $?""",
                  job_of("pbs", tmp_path, ["a", "a", "b", "b"]))
    assert sorted((tmp_path / "all").read_text().splitlines()) == sorted(
        f"{line}: " * bool(label) + f"{line}-{number}"
        for line in range(1, 5) for number in range(1, 20001))
    assert "No space left" in said and said.endswith("status 1\n")


@pytest.mark.parametrize("options", ["", "--parts 2"])
def test_launch_in_a_line_gets_one_signal_and_its_time(slurm, tmp_path, options):
    (tmp_path / "save").write_text(
        "trap 'echo term >> got; asked=1' TERM; touch ready\n"
        "until [ $asked ]; do sleep 0.1; done; sleep 1; echo saved >> got")
    (tmp_path / "lines").write_text("roster run -n 1 -- bash save\n")
    slurm.sbatch(TWO, f"""roster each lines {options} &
        until [ -e ready ]; do sleep 0.1; done; kill $!; wait $! || [ $? = 143 ]""", tmp_path)
    assert (tmp_path / "got").read_text() == "term\nsaved\n"
