"""Runs every benchmark and prints one table of ratios: report.py BENCH ROSTER FOLDER"""
import json
import os
import random
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

SIZE = 160000
SIZES = (SIZE, 10 * SIZE)
INPUTS = ("dense", "holes", "cray", "shuffled", "cloud")
BENCH, ROSTER, FOLDER = (str(Path(word).resolve()) for word in sys.argv[1:4])
# A private configuration, so that libslurm and scontrol never look for a cluster.
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": FOLDER, "SLURM_CONF": f"{FOLDER}/slurm.conf"}


def output(command: list[str], **more: str) -> str:
    return subprocess.run(command, env=ENVIRONMENT | more, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def names_file(name: str, size: int) -> Path:
    path = Path(FOLDER, f"{name}-{size}")
    if not path.exists() and name == "random":
        chance = random.Random(1)
        letters = "abcdefghijklmnopqrstuvwxyz0123456789"
        path.write_text("".join("".join(chance.choices(letters, k=12)) + "\n" for _ in range(size)))
    elif not path.exists():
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
    for _ in range(3):
        output(["hyperfine", "-N", "--style=none", "--warmup=1", f"--runs={runs}", "--export-json",
                report, *map(shlex.join, commands)], **more)
        for kept, result in zip(times, json.loads(Path(report).read_text())["results"]):
            kept += result["times"]
    return [1000 * statistics.median(each) for each in times]


def row(work: str, measured: str, ratio: float, bound: str, target: float, unit: str = "x") -> None:
    met = ratio >= target if bound == "at least" else ratio <= target
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    print(f"| {work} | {measured} | {shown}{unit} | {bound} {target:g}{unit} | "
          f"{'yes' if met else 'NO'} |", flush=True)


def pair(ours: float, theirs: float) -> str:
    shown = (f"{time:.0f}" if time >= 1000 else f"{time:.4g}" for time in (ours, theirs))
    return " / ".join(shown) + " ms"


def library_times(name: str, size: int) -> dict[str, float]:
    names_file(name, size)
    runs = json.loads(output([BENCH, FOLDER, name, str(size), "--benchmark_format=json",
                              "--benchmark_min_time=0.3"]))["benchmarks"]
    return {"/".join(run["name"].split("/")[:2]): run["cpu_time"] / 1000 for run in runs}


def library_rows() -> None:
    small, large = ({name: library_times(name, size) for name in (*INPUTS, "random")}
                    for size in SIZES)
    works = (("expand", "expand, beside libslurm", 15), ("fold", "fold, beside libslurm", 8),
             ("find", "find 200 hosts, beside libslurm", 500),
             ("nodemap", "encode and decode names, beside libpmix", 20),
             ("onehost", "decode and list a host's ranks, beside visiting all", 100))
    for work, title, target in works:
        for name in INPUTS if work != "onehost" else ["dense"]:
            ours, theirs = small[name][f"{work}/roster"], small[name][f"{work}/peer"]
            row(f"{title}: {name}", pair(ours, theirs), theirs / ours, "at least",
                0.5 if (work, name) == ("find", "dense") else target)
    for work, _, _ in works:
        key = f"{work}/roster"
        growth, name = max((large[name][key] / small[name][key], name)
                           for name in small if key in small[name])
        row(f"{work} at ten times the size, worst input: {name}",
            pair(large[name][key], small[name][key]), growth, "at most", 20)


def scontrol_rows() -> None:
    for nodes, for_expand, for_hosts in ((4, 1.3, 1.8), (10000, 0.7, 0.9)):
        expression = f"nid[000001-{nodes:06}]"
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": expression,
               "SLURM_JOB_NUM_NODES": str(nodes), "SLURM_TASKS_PER_NODE": f"48(x{nodes})",
               "SLURM_JOB_CPUS_PER_NODE": f"48(x{nodes})", "SLURMD_NODENAME": "nid000001"}
        commands = [["scontrol", "show", "hostnames", expression],
                    [ROSTER, "hostlist", "expand", expression], [ROSTER, "hosts"]]
        if len({output(command, **job) for command in commands}) != 1:
            sys.exit("roster and scontrol disagree")
        scontrol, expand, hosts = milliseconds(commands, 150, **job)
        row(f"`hostlist expand` of {nodes:,} nodes, over scontrol", pair(expand, scontrol),
            expand / scontrol, "at most", for_expand)
        row(f"`hosts` in a Slurm job of {nodes:,}, over scontrol", pair(hosts, scontrol),
            hosts / scontrol, "at most", for_hosts)


def node_file_rows(title: str, name: str, interleaved: bool) -> None:
    path = Path(FOLDER, "nodefile")
    commands = {"hosts": [ROSTER, "hosts"], "encode": [ROSTER, "encode", "--hostfile", str(path)]}
    jobs: dict[str, dict[str, str]] = {"hosts": {"PBS_NODEFILE": str(path)}, "encode": {}}
    plain = name == "dense" and not interleaved
    times: dict[str, list[float]] = {work: [] for work in commands}
    peaks: dict[str, list[float]] = {work: [] for work in commands}
    for size in SIZES:
        names = names_file(name, size).read_text()
        with path.open("w") as file:
            file.writelines([names] * 48 if interleaved else
                            (line * 48 for line in names.splitlines(keepends=True)))
        if output(commands["hosts"], **jobs["hosts"]) != names:
            sys.exit("roster misread the node file")
        for work, command in commands.items():
            ours, count = milliseconds([command, ["wc", "-l", str(path)]],
                                       10 if plain and size == SIZE else 1, **jobs[work])
            times[work].append(ours)
            peaks[work].append(peak_megabytes(command, **jobs[work]))
            if plain and size == SIZE:
                row(f"`{work}` of {SIZE:,} x 48 lines, over `wc -l`", pair(ours, count),
                    ours / count, "at most", 2.5 if work == "hosts" else 3)
                row("the same, peak memory", "", peaks[work][0], "at most", 20, " MB")
    path.unlink()
    for work in commands:
        (small, large), (low, high) = times[work], peaks[work]
        row(f"`{work}` at ten times the size, {title}", pair(large, small), large / small,
            "at most", 20)
        row("the same, peak memory", f"{high:.0f} / {low:.0f} MB", high / low, "at most", 12)


def main() -> None:
    Path(ENVIRONMENT["SLURM_CONF"]).write_text("ClusterName=bench\nSlurmctldHost=localhost\n")
    print("| work | roster / other | result | target | met |\n|---|---|---|---|---|")
    library_rows()
    scontrol_rows()
    node_file_rows("dense", "dense", False)
    node_file_rows("interleaved lines", "dense", True)
    node_file_rows("names with no pattern", "random", False)


if __name__ == "__main__":
    main()
