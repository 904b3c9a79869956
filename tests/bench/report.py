"""Runs every benchmark and prints one table: report.py BENCH ROSTER FOLDER

ROSTER_BENCH_BUNDLE may name a bundle's command, ROSTER_BENCH_FSROOT a large machine's recorded
/sys and /proc, and ROSTER_BENCH_TOPOLOGY one's hwloc XML.
"""
import json
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

SIZE = 160000
SIZES = (SIZE, 10 * SIZE)
INPUTS = ("dense", "holes", "cray", "shuffled", "cloud")
PMIX_SIZE = 10000  # libpmix takes minutes for SIZE names
BENCH, ROSTER, FOLDER = (str(Path(word).resolve()) for word in sys.argv[1:4])
# A private configuration, so that libslurm and scontrol never look for a cluster.
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": FOLDER, "SLURM_CONF": f"{FOLDER}/slurm.conf"}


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
    subprocess.run(["time", "-f", "%M", "-o", str(report), *command], env=ENVIRONMENT | more,
                   stdout=subprocess.DEVNULL, check=True)
    return int(report.read_text()) / 1000


def milliseconds(commands: list[list[str]], runs: int, **more: str) -> list[float]:
    """The commands take turns, so that a change in the machine's load meets them all."""
    report = f"{FOLDER}/hyperfine.json"
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(10):
        output(["hyperfine", "-N", "--style=none", "--warmup=1", f"--runs={runs}", "--export-json",
                report, *map(shlex.join, commands)], **more)
        for kept, result in zip(times, json.loads(Path(report).read_text())["results"]):
            kept += result["times"]
    return [1000 * statistics.median(each) for each in times]


def row(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def over(ours: float, theirs: float) -> str:
    return f"{factor(ours / theirs)} ({ours:.3g} / {theirs:.3g} ms)"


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
        over(*milliseconds([through, ["env", "/bin/true"]], 40, **task)))
    if root := os.environ.get("ROSTER_BENCH_FSROOT"):
        task["HWLOC_FSROOT"] = root
    calls = []
    for command in (through, [ROSTER, "cores"]):
        output(["strace", "-qq", "-e", "trace=%file", "-o", f"{FOLDER}/calls", *command], **task)
        calls.append(len(Path(FOLDER, "calls").read_text().splitlines()))
    row("file calls of that `exec`, and of `cores`", f"{calls[0]}, {calls[1]}")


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
    print("| work | result |\n|---|---|")
    task_rows()
    binding_rows()
    scontrol_rows()
    node_file_rows()
    library_rows()


if __name__ == "__main__":
    main()
