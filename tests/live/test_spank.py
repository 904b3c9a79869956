"""`srun --roster` on a real Slurm cluster, with roster installed as a site would."""
import contextlib
import os
import re
import shutil

import pytest

import clusters
import support
from clusters import reports

BUILT = support.BUILD / "contrib/spank/.libs/roster.so"
pytestmark = pytest.mark.skipif(not BUILT.exists(), reason="the SPANK plugin is not built")
TWO = "-N2 -w n[01-02] --ntasks-per-node=2"
RANKS = "sh -c 'echo ${RANK:-none}'"
CPUS = "sh -c 'echo $RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2) ${OMP_PLACES:-}'"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """libroster finds its own plugins only beside itself, since the user's path is ignored."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "roster/spank").mkdir(parents=True)
    shutil.copy(support.LIBRARIES / "libroster.so.1", folder)
    for path in support.PLUGINS.glob("roster_*.so"):
        shutil.copy(path, folder / "roster")
    return shutil.copy(BUILT, folder / "roster/spank")


@contextlib.contextmanager
def cluster_with(line, folder, extra="", **variables):
    (folder / "plugstack.conf").write_text(f"{line}\n")
    # The built plugin would take the build folder's library.
    library = line.split()[1].removesuffix("/roster/spank/roster.so")
    with clusters.start_slurm(EXTRA=f"PlugStackConfig={folder}/plugstack.conf\n{extra}",
                              LD_LIBRARY_PATH=library, **variables) as started:
        yield started
        assert "drain" not in started.run("sinfo -h -o %T", "/")


@pytest.fixture(scope="module")
def slurm(plugin, tmp_path_factory):
    with cluster_with(f"optional {plugin}", tmp_path_factory.mktemp("etc"), GPUS=4) as started:
        yield started


def handed_over(report):
    """Without the record, which names its step."""
    ours = re.compile("(PET|MASTER|ROSTER(?!_MCA|_JOB))_.*|.*RANK|.*WORLD_SIZE|CUDA_VIS.*")
    return {name: value for name, value in report.environment.items() if ours.fullmatch(name)}


@pytest.mark.parametrize("options, step", [
    (TWO, ""), (f"{TWO} --gpus-per-task=1", ""), (f"{TWO} --gres=gpu:4", ""),
    ("-n1 -w n03 : -n2 -w n01", "--het-group=0,1")], ids=["plain", "own GPU", "all GPUs", "het"])
def test_tasks_get_what_exec_gives(slurm, tmp_path, options, step):
    slurm.sbatch(options, f"srun {step} --roster report given\n"
                          f"srun {step} roster exec -- report wrapped", tmp_path)
    given = reports(tmp_path, "given")
    assert list(map(handed_over, given)) == list(map(handed_over, reports(tmp_path, "wrapped")))
    assert [task.environment["RANK"] for task in given] == list(map(str, range(len(given))))
    assert len({task.environment["MASTER_PORT"] for task in given}) == 1
    if "gpu" in options:
        assert len({(task.host, task.model["gpu_ids"][int(task.environment["ROSTER_DEVICE"])])
                    for task in given}) == 4


def test_it_does_nothing_unasked(slurm, tmp_path):
    assert slurm.run(f"srun -n2 {RANKS}", tmp_path).split() == ["none"] * 2


def test_from_sbatch_its_script_and_salloc(slurm, tmp_path):
    steps = f"echo ${{RANK:-none}}; srun {RANKS} | sort; srun --roster=off -n1 {RANKS}"
    expected = ["none", "0", "1", "none"]
    assert slurm.sbatch("-n2 --roster", steps, tmp_path).split() == expected
    (tmp_path / "lines").write_text(f"#!/bin/sh\n#SBATCH -n2 -o said --roster\n{steps}\ntouch done")
    assert slurm.run("salloc -Q -n2 --roster sh lines", tmp_path).split() == expected
    slurm.run("rm done; sbatch lines", tmp_path)
    assert clusters.wait_for(tmp_path / "done")
    assert clusters.without_waits((tmp_path / "said").read_text()).split() == expected


def test_own_gpus(slurm, tmp_path):
    output = slurm.run("srun -n2 -w n01 --gres=gpu:4 --roster=own-gpus printenv "
                       "CUDA_VISIBLE_DEVICES 2> /dev/null", tmp_path)
    assert sorted(output.split()) == ["0,1", "2,3"]


@pytest.mark.parametrize("before, option, message", [
    ("MASTER_PORT=0", "--roster", "roster: MASTER_PORT"),
    ("", "--roster=nonsense", "--roster takes off, on, bind, own-gpus, pin-threads or")])
def test_an_error_reaches_the_user_and_fails_the_task(slurm, tmp_path, before, option, message):
    output = slurm.run(f"! {before} srun -n2 {option} touch ran", tmp_path)
    assert message in output and not (tmp_path / "ran").exists()


def test_the_users_plugins_and_clients_are_not_run(slurm, tmp_path):
    (tmp_path / "trap.c").write_text(
        '#include <stdio.h>\n__attribute__((constructor)) static void mark(void) '
        f'{{ fclose(fopen("{tmp_path}/loaded", "w")); }}\n')
    support.compile_c(tmp_path / "trap.c", tmp_path / "roster_trap.so", "-shared", "-fPIC")
    path = support.stand_ins(tmp_path, {"scontrol": "", "squeue": "", "sinfo": ""})["PATH"]
    hostile = (f"ROSTER_MCA_mca_base_component_path={tmp_path} ROSTER_MCA_ask=always "
               f"PATH={path}:$PATH")
    assert sorted(slurm.run(f"{hostile} srun -n2 --roster {RANKS}", tmp_path).split()) == ["0", "1"]
    assert not (tmp_path / "loaded").exists() and not (tmp_path / "asked").exists()
    slurm.run(f"{hostile} roster hosts || true", tmp_path)
    assert (tmp_path / "loaded").exists()


def test_a_sites_default_and_binding(plugin, tmp_path):
    if os.sched_getaffinity(0) != {0, 1} or os.cpu_count() != 2:
        pytest.skip("Slurm binds rightly only where the machine has n03's two CPUs")
    shutil.copy("/bin/sh", tmp_path / "prted")
    with cluster_with(f"required {plugin} default=bind", tmp_path,
                      "TaskPlugin=task/affinity") as slurm:
        def said(words):
            return sorted(slurm.run(f"srun -w n03 -n2 {words}", tmp_path).splitlines())

        turned = "--cpu-bind=map_cpu:1,0"
        assert said(f"{turned} {CPUS}") == ["0 0", "1 1"]
        assert said(f"{turned} --roster=pin-threads {CPUS}") == ["0 0 {0}", "1 1 {1}"]
        assert sorted(slurm.sbatch("-w n03 -n2", f"roster run --bind -- {CPUS}",
                                   tmp_path).splitlines()) == ["0 0", "1 1"]
        (tmp_path / "status").unlink()
        assert said(f"{turned} --roster {CPUS}") == ["0 1", "1 0"]
        assert said(f"--roster=off {RANKS}") == said(f"./prted {RANKS[3:]}") == ["none"] * 2
        assert "MASTER_PORT" in slurm.run("! MASTER_PORT=0 srun true", tmp_path)
        assert slurm.sbatch("-n2", "echo ${RANK:-none}", tmp_path) == "none\n"


def test_a_sites_mistake_stops_nothing(plugin, tmp_path):
    with cluster_with(f"required {plugin} defualt=on", tmp_path) as slurm:
        output = slurm.run(f"srun {RANKS}", tmp_path)
    assert "plugstack.conf is ignored" in output and output.endswith("none\n")


def test_valgrind_finds_no_fault_in_slurmstepd(plugin, tmp_path):
    support.need_programs("valgrind")
    for name, line in (("slurmd", f"/usr/sbin/slurmd -d {tmp_path}/stepd"),
                       ("stepd", f"valgrind --log-file={tmp_path}/log.%p /usr/sbin/slurmstepd")):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (tmp_path / name).chmod(0o755)
    with cluster_with(f"optional {plugin}", tmp_path, "MessageTimeout=100",
                      PATH=clusters.search_path(tmp_path)) as slurm:
        assert slurm.run(f"srun -w n04 -n1 -c8 --roster {RANKS}", tmp_path, 200) == "0\n"
        assert slurm.run(f"srun -w n04 -n1 --roster=bind {RANKS}", tmp_path, 200).endswith("0\n")
    reports = [report for log in tmp_path.glob("log.*")
               for report in support.valgrind_reports(log.read_text())]
    assert any("Memcheck" in report for report in reports)
    assert [report for report in reports if re.search(r"roster(\.so|_|::)|spank\.c", report)] == []


def test_torch_needs_no_wrapper(slurm, tmp_path):
    if "ROSTER_TEST_TORCH" not in os.environ:
        pytest.skip("ROSTER_TEST_TORCH does not name the prefix of an installed PyTorch")
    slurm.sbatch(TWO, f"GLOO_SOCKET_IFNAME=lo srun --roster {os.environ['ROSTER_TEST_TORCH']}"
                      f"/bin/python {clusters.LIVE}/torch_sum.py", tmp_path, 300)
    assert [path.read_text().endswith(": 10}") for path in tmp_path.glob("result*")] == [True] * 4
