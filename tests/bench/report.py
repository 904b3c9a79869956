"""Runs every benchmark and prints one table: report.py BENCH ROSTER FOLDER [GROUP...]

ROSTER_BENCH_BUNDLE may name a bundle's command, ROSTER_BENCH_FSROOT a large machine's recorded
/sys and /proc, and ROSTER_BENCH_TOPOLOGY one's hwloc XML.
"""
import json
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from time import monotonic, sleep

SIZE = 160000
SIZES = (SIZE, 10 * SIZE)
INPUTS = ("dense", "holes", "cray", "shuffled", "cloud")
LAUNCH_SIZE = 100000
PMIX_SIZE = 10000  # libpmix takes minutes for SIZE names
LIVE = Path(__file__).resolve().parent.parent / "live"
BENCH, ROSTER, FOLDER = (str(Path(word).resolve()) for word in sys.argv[1:4])
# A private configuration, so that libslurm and scontrol never look for a cluster.
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": FOLDER, "SLURM_CONF": f"{FOLDER}/slurm.conf"}


def tool(name: str) -> str:
    """Its path, since some commands run with only stubs on PATH."""
    return shutil.which(name) or sys.exit(f"{name} is not installed")


def output(command: list[str], **more: str) -> str:
    done = subprocess.run(command, env=ENVIRONMENT | more, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)}: {done.stderr}")
    return done.stdout


def names_file(name: str, size: int) -> Path:
    path = Path(FOLDER, f"{name}-{size}")
    if not path.exists():
        workloads = str(Path(__file__).with_name("workloads"))
        path.write_text(output([sys.executable, workloads, name, str(size)]))
    return path


def peak_megabytes(command: list[str], **more: str) -> float:
    report = Path(FOLDER, "peak")
    subprocess.run([tool("time"), "-f", "%M", "-o", str(report), *command], env=ENVIRONMENT | more,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return int(report.read_text()) / 1000


def in_turns(commands: list[tuple[list[str], dict[str, str]]], runs: int, rounds: int = 10,
             wall: bool = False) -> list[float]:
    """Milliseconds of CPU time, or of wall time, of each command in its own environment.

    The commands take turns, so that a change in the machine's load meets them all.
    """
    report = f"{FOLDER}/hyperfine.json"
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for kept, (command, more) in zip(times, commands):
            output([tool("hyperfine"), "-N", "--style=none", "--warmup=1", f"--runs={runs}",
                    "--export-json", report, shlex.join(command)], **more)
            [result] = json.loads(Path(report).read_text())["results"]
            kept += result["times"] if wall else [result["user"] + result["system"]]
    return [1000 * statistics.median(each) for each in times]


def milliseconds(commands: list[list[str]], runs: int, **more: str) -> list[float]:
    return in_turns([(command, more) for command in commands], runs, wall=True)


def traced(calls: str, command: list[str], **more: str) -> list[str]:
    """The system calls of that kind, of the command and all that it starts."""
    report = Path(FOLDER, "calls")
    output([tool("strace"), "-fqq", "-e", f"trace={calls}", "-e", "signal=none", "-o", str(report),
            *command], **more)
    return [line for line in report.read_text().splitlines() if " resumed>" not in line]


def file_calls(command: list[str], environment: dict[str, str]) -> int:
    root = os.environ.get("ROSTER_BENCH_FSROOT")
    return len(traced("%file", command, **environment, **({"HWLOC_FSROOT": root} if root else {})))


def row(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def over(ours: float, theirs: float) -> str:
    scale, unit = (1000, "s") if max(ours, theirs) >= 999.5 else (1, "ms")
    return f"{factor(ours / theirs)} ({ours / scale:.3g} / {theirs / scale:.3g} {unit})"


def library_times(name: str, size: int, pattern: str) -> dict[str, float]:
    """Medians of five runs each, in random order."""
    names_file(name, size)
    runs = json.loads(output([
        BENCH, FOLDER, name, str(size), f"--benchmark_filter={pattern}", "--benchmark_format=json",
        "--benchmark_min_time=0.05", "--benchmark_repetitions=5",
        "--benchmark_enable_random_interleaving=true"]))["benchmarks"]
    return {"/".join(run["name"].split("/")[:2]): run["cpu_time"] for run in runs
            if run.get("aggregate_name") == "median"}


def library_rows() -> None:
    small = {name: library_times(name, SIZE, "-nodemap/peer") for name in INPUTS}
    few = {name: library_times(name, PMIX_SIZE, "nodemap") for name in INPUTS}
    for work, title, times in (
            ("expand", "expand, beside libslurm", small), ("fold", "fold, beside libslurm", small),
            ("find", "find 200 hosts, beside libslurm", small),
            ("nodemap", f"encode and decode {PMIX_SIZE:,} names, beside libpmix", few),
            ("onehost", "decode and list a host's ranks, beside visiting all", small)):
        ratios = sorted((each[f"{work}/peer"] / each[f"{work}/roster"], name)
                        for name, each in times.items() if f"{work}/peer" in each)
        row(title, " to ".join(f"{factor(ratio)} ({name})"
                               for ratio, name in sorted({ratios[0], ratios[-1]})))
    growth, key, name = max((time / small[name][key], key, name) for name in INPUTS
                            for key, time in library_times(name, 10 * SIZE, "roster").items())
    row("the worst of those at ten times the size", f"{factor(growth)} ({key[:-7]}, {name})")


def slurm_job(nodes: int) -> dict[str, str]:
    names = f"nid[000001-{nodes:06}]"
    return {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": names, "SLURM_NODELIST": names,
            "SLURM_JOB_NUM_NODES": str(nodes), "SLURM_TASKS_PER_NODE": f"128(x{nodes})",
            "SLURM_JOB_CPUS_PER_NODE": f"128(x{nodes})", "SLURMD_NODENAME": "nid000001"}


def scontrol_rows() -> None:
    bundle = os.environ.get("ROSTER_BENCH_BUNDLE")
    for nodes in (4, 10000):
        job = slurm_job(nodes)
        commands = {"scontrol": ["scontrol", "show", "hostnames"], "`hosts`": [ROSTER, "hosts"]}
        if bundle:
            commands["the bundle's `hosts`"] = [bundle, "hosts"]
        if len({output(command, **job) for command in commands.values()}) != 1:
            sys.exit("roster and scontrol disagree")
        scontrol, *times = milliseconds(list(commands.values()), 40, **job)
        for title, time in zip(list(commands)[1:], times):
            row(f"{title} in a Slurm job of {nodes:,} nodes, over scontrol", over(time, scontrol))


def task_rows() -> None:
    task = slurm_job(4) | {"SLURM_STEP_ID": "0", "SLURM_STEP_NODELIST": "nid[000001-000004]",
                           "SLURM_STEP_NUM_TASKS": "512", "SLURM_PROCID": "5", "SLURM_LOCALID": "5"}
    through = [ROSTER, "exec", "--", "/bin/true"]
    row("`exec -- true` in a Slurm task, over `env true`",
        over(*in_turns([(through, task), (["env", "/bin/true"], task)], 40)))
    calls = [file_calls(command, task) for command in (through, [ROSTER, "cores"])]
    row("file calls of that `exec`, and of `cores`", f"{calls[0]}, {calls[1]}")


def pbs_job(nodes: int, cyclic: bool = False) -> dict[str, str]:
    """It has 128 slots on each node, and an mpirun that only keeps the environment that it gets."""
    lines = names_file("dense", nodes).read_text().splitlines(keepends=True)
    with Path(FOLDER, "nodefile").open("w") as file:
        file.writelines(["".join(lines)] * 128 if cyclic else (line * 128 for line in lines))
    mpirun = Path(FOLDER, "stubs/mpirun")
    mpirun.parent.mkdir(exist_ok=True)
    mpirun.write_text('#!/bin/sh\n[ "$1" != --version ] || echo "mpirun (Open MPI) 4.1.4"\n'
                      f'{tool("env")} -0 > "$HOME/launched"\n')
    mpirun.chmod(0o755)
    return {"PBS_JOBID": "7.head", "PBS_NODEFILE": f"{FOLDER}/nodefile", "NCPUS": "128",
            "PATH": str(mpirun.parent), "ROSTER_MCA_hostname": lines[0].strip()}


def last_task(nodes: int) -> dict[str, str]:
    """The environment in which mpirun would start the last rank of `roster run`."""
    output([ROSTER, "run", "--", "/bin/true"], **pbs_job(nodes))
    task = dict(re.findall(r"([^=]+)=([^\0]*)\0", Path(FOLDER, "launched").read_text()))
    size = 128 * nodes
    task |= {"OMPI_COMM_WORLD_RANK": str(size - 1), "OMPI_COMM_WORLD_SIZE": str(size),
             "OMPI_COMM_WORLD_LOCAL_RANK": "127", "OMPI_COMM_WORLD_LOCAL_SIZE": "128",
             "ROSTER_MCA_hostname": f"nid{nodes:06}"}
    if output([ROSTER, "task", tool("printenv"), "NODE_RANK"], **task) != f"{nodes - 1}\n":
        sys.exit("the task took the wrong row")
    return task


def launch_rows() -> None:
    dry_run = [ROSTER, "run", "--dry-run", "--", "/bin/true"]
    for cyclic, title in ((False, f"`run --dry-run` for a PBS file of {LAUNCH_SIZE:,} x 128 lines"),
                          (True, "the same with a cyclic file")):
        job = pbs_job(LAUNCH_SIZE, cyclic)
        [time] = in_turns([(dry_run, job)], 1, rounds=3)
        row(title, f"{time:.0f} ms, in {peak_megabytes(dry_run, **job):.0f} MB")
    command = [ROSTER, "task", "/bin/true"]
    many, few = last_task(LAUNCH_SIZE), last_task(2)
    large, small, bare = in_turns(
        [(command, many), (command, few), ([tool("env"), "/bin/true"], few)], 40)
    row("a task of that launch, over one of a 2-node launch", over(large, small))
    row("a task of the 2-node launch, over `env true`", over(small, bare))
    row("file calls of those two tasks", f"{file_calls(command, many)}, {file_calls(command, few)}")
    Path(FOLDER, "nodefile").unlink()


def ending_rows() -> None:
    """From SIGTERM until the end, for tasks that sleep. The CPU time is the whole machine's."""
    def busy() -> float:
        ticks = Path("/proc/stat").read_text().split()
        return 1000 * sum(map(int, ticks[1:4])) / os.sysconf("SC_CLK_TCK")

    def end(ranks: int) -> float:
        command = [ROSTER, "--mca", "run_launcher", "local", "run", "-n", str(ranks),
                   "--oversubscribe", "--", "sh", "-c", "echo; exec sleep 100"]
        with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as launch:
            assert launch.stdout and len(launch.stdout.read(ranks)) == ranks
            sleep(1)
            start = busy()
            launch.terminate()
        return busy() - start

    many, few = (statistics.mean(end(ranks) for _ in range(10)) for ranks in (500, 50))
    row("ending 500 local ranks with SIGTERM, over ending 50", over(many, few))


def slurm_job_rows() -> None:
    """Runs in the job that srun_rows() submits."""
    command = [ROSTER, "run", "--", "/bin/true"]
    kind = "a Slurm job with GPUs" if "SLURM_JOB_GPUS" in os.environ else "a Slurm job"
    job = dict(os.environ)
    times = in_turns([(command, job), (["srun", "/bin/true"], job)], 2, rounds=30, wall=True)
    clients = [line for line in traced("execve", command, **job)
               if re.search(r'execve\("[^"]*/(scontrol|squeue|sinfo|scancel|sacct)"', line)]
    row(f"`run -- true` in {kind}, over `srun true`; its other calls to the controller",
        f"{over(*times)}; {len(clients)}")


def rows_of_job(group: str, *options: str) -> None:
    script = shlex.join([sys.executable, str(Path(__file__).resolve()), BENCH, ROSTER, FOLDER,
                         group])
    output([str(LIVE / "slurm-cluster"), "sbatch", "--wait", "-o", f"{FOLDER}/job", *options,
            "--wrap", script], GPUS="4")
    print(Path(FOLDER, "job").read_text(), end="", flush=True)


def srun_rows() -> None:
    for gpus in ("none", "gpu:2"):
        rows_of_job("slurm_job", "-w", "n01,n02", "--ntasks-per-node=2", f"--gres={gpus}")


def each_rows() -> None:
    lines = Path(FOLDER, "lines")
    log = Path(FOLDER, "lines.log")
    each = [ROSTER, "each", str(lines)]
    count = 10000
    lines.write_text("true\n" * count)
    shutil.rmtree(log, ignore_errors=True)
    xargs = ["xargs", "-a", str(lines), "-d", "\n", "-n1", "-P", output([ROSTER, "cores"]).strip(),
             "bash", "-c"]
    row(f"`each` of {count:,} lines of `true`, over `xargs -P` with bash",
        over(*in_turns([([*each, "--again"], {}), (xargs, {})], 1, rounds=2, wall=True)))
    shutil.rmtree(log)
    calls = [call for call in traced("%file,%desc", ["-y", *each]) if str(log) in call]
    writes = sum(" write(" in call for call in calls)
    row("its calls on the log for each line: writes, and all others",
        f"{writes / count:.2f}, {(len(calls) - writes) / count:.3f}")
    commands = [f"./simulate --seed {seed} > results/{seed}.txt" for seed in range(10**6)]
    lines.write_text("\n".join(commands))
    Path(log, "run-1/node-0").write_text("".join(
        f"ok {line} 0 n01 1 {len(text)} {text}\n" for line, text in enumerate(commands, 1)))
    [time] = in_turns([(each, {})], 1, rounds=3, wall=True)
    row("`each` of a million lines that have all succeeded",
        f"{time:.0f} ms, in {peak_megabytes(each):.0f} MB")
    shutil.rmtree(log)


def slurm_farm_rows() -> None:
    """Runs in the job that farm_rows() submits."""
    job = dict(os.environ)
    chance = random.Random(1)
    seconds = [round(min(chance.expovariate(2.5), 2), 2) for _ in range(500)]
    Path(FOLDER, "uneven").write_text("".join(f"sleep {time}\n" for time in seconds))
    start = monotonic()
    output([ROSTER, "each", f"{FOLDER}/uneven", "--again"], **job)
    taken, ideal = monotonic() - start, sum(seconds) / int(job["SLURM_NTASKS"])
    row("`each` of 500 uneven sleeps on 3 Slurm nodes, over their sum by the slots",
        f"{factor(taken / ideal)} ({taken:.3g} / {ideal:.3g} s)")


def slurm_check_rows() -> None:
    job = dict(os.environ)
    check, run = in_turns([([ROSTER, "check"], job), ([ROSTER, "run", "--", "/bin/true"], job)], 2,
                          rounds=5, wall=True)
    row("`check` on 3 Slurm nodes, beside `run -- true`", f"{check:.0f} ms, {run:.0f} ms")


def farm_rows() -> None:
    rows_of_job("slurm_farm", "-w", "n01,n02,n03", "-n10")


def check_rows() -> None:
    rows_of_job("slurm_check", "-w", "n01,n02,n03", "-n3")
    shell = Path(FOLDER, "shells/blaunch")
    shell.parent.mkdir(exist_ok=True)
    shell.write_text('#!/bin/sh\nexport ROSTER_MCA_hostname=$1; shift; eval "$*"\n')
    shell.chmod(0o755)
    start = monotonic()
    output([str(LIVE / "pretend-hosts"), "n0", ROSTER, "check"], MASTER_ADDR="10.78.0.1",
           LSB_JOBID="1", LSB_HOSTS=" ".join(f"n{node}" for node in range(1000)),
           ROSTER_MCA_run_launcher="shell", PATH=f"{shell.parent}:{ENVIRONMENT['PATH']}")
    row("`check` on 1,000 simulated nodes, all on this machine", f"{monotonic() - start:.1f} s")


def binding_rows() -> None:
    machine = os.environ.get("ROSTER_BENCH_TOPOLOGY", f"{FOLDER}/machine.xml")
    output(["lstopo-no-graphics", "-f", "-i", "pack:2 l3:12 core:8 pu:2", f"{FOLDER}/machine.xml"])
    [plan] = json.loads(output([BENCH, machine, "--benchmark_format=json"]))["benchmarks"]
    tasks = plan["name"].split("/")[1]
    command = [ROSTER, "bind", "--topology", machine, "--tasks", tasks, "--json"]
    [whole] = milliseconds([command], 10)
    row(f"planning {tasks} tasks; all of `bind --json`, with reading the XML",
        f"{plan['cpu_time'] / 1000:.2g} ms; {whole:.2g} ms")
    # A task for each CPU; under `strict` it is really bound, or fails.
    cpus = str(len(os.sched_getaffinity(0)))
    task = slurm_job(1) | {"SLURM_STEP_ID": "0", "SLURM_STEP_NODELIST": "nid000001",
                           "SLURM_STEP_NUM_TASKS": cpus, "SLURM_STEP_TASKS_PER_NODE": cpus,
                           "SLURM_PROCID": "0", "SLURM_LOCALID": "0",
                           "ROSTER_MCA_hostname": "nid000001"}
    commands = [[ROSTER, "--mca", "strict", "1", "exec", "--bind", "--", "/bin/true"],
                ["hwloc-bind", "core:0", "--", "/bin/true"]]
    row("`exec --bind -- true` in a Slurm task, over `hwloc-bind`",
        over(*milliseconds(commands, 40, **task)))


def node_file_rows() -> None:
    path = Path(FOLDER, "nodefile")
    commands = {"hosts": [ROSTER, "hosts"], "encode": [ROSTER, "encode", "--hostfile", str(path)]}
    jobs: dict[str, dict[str, str]] = {"hosts": {"PBS_NODEFILE": str(path)}, "encode": {}}
    for size in SIZES:
        names = names_file("dense", size).read_text()
        with path.open("w") as file:
            file.writelines(line * 48 for line in names.splitlines(keepends=True))
        if output(commands["hosts"], **jobs["hosts"]) != names:
            sys.exit("roster misread the node file")
        for work, command in commands.items():
            times = milliseconds([command, ["wc", "-l", str(path)]], 1, **jobs[work])
            row(f"`{work}` of {size:,} x 48 lines, over `wc -l`",
                f"{over(*times)}, in {peak_megabytes(command, **jobs[work]):.0f} MB")
    path.unlink()


def main() -> None:
    Path(ENVIRONMENT["SLURM_CONF"]).write_text("ClusterName=bench\nSlurmctldHost=localhost\n")
    groups = {"task": task_rows, "launch": launch_rows, "ending": ending_rows, "srun": srun_rows,
              "each": each_rows, "farm": farm_rows, "check": check_rows, "binding": binding_rows,
              "scontrol": scontrol_rows, "node_file": node_file_rows, "library": library_rows}
    if not sys.argv[4:]:
        print("| work | result |\n|---|---|")
    for name in sys.argv[4:] or groups:
        (groups | {"slurm_job": slurm_job_rows, "slurm_farm": slurm_farm_rows,
                   "slurm_check": slurm_check_rows})[name]()


if __name__ == "__main__":
    main()
