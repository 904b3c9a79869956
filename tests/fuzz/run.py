"""Seeds and runs the fuzz targets: run.py FUZZER ROSTER PLUGINS FOLDER SECONDS [TARGET...]"""
import base64
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
FROZEN = TESTS / "compat/version1"
RESOURCES = json.dumps({"version": 1, "execution": {
    "nodelist": ["n[1-2]"], "expiration": 9.5,
    "R_lite": [{"rank": "0-1", "children": {"core": "0-3", "gpu": "0"}}]}})


def replies(program: str) -> list[bytes]:
    return [reply.encode() for path in sorted(TESTS.glob("cases/*/*.json"))
            for case in json.loads(path.read_text())
            for line, reply in case.get("commands", {}).items() if line.startswith(program)]


def scheduler_seeds() -> list[bytes]:
    seeds = [f"ras_flux_resources=@\f{RESOURCES}".encode()]
    for path in sorted(TESTS.glob("cases/**/*.json")):
        for case in json.loads(path.read_text()):
            settings = "".join(f"{name}={'@' if '@DIR@' in value else value}\n"
                               for name, value in case["env"].items())
            files = case.get("files", {"": ""})
            seeds += [f"{settings}\f{text}".encode() for text in files.values()]
    return seeds


def records_of(roster: str, plugins: str) -> list[str]:
    """What the command leaves for its children in the job that targets.cpp makes up."""
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "2(x2)",
           "SLURM_JOB_CPUS_PER_NODE": "8(x2)", "CUDA_VISIBLE_DEVICES": "0,1",
           "SLURM_GPUS_ON_NODE": "2", "ROSTER_MCA_hostname": "n1", "ROSTER_MCA_ask": "never",
           "ROSTER_MCA_mca_base_component_path": plugins}
    commands = ["env", "shell --dry-run n1 date", "run --dry-run -- a",
                "run --dry-run --bind --own-gpus --pin-threads --per gpu -- a",
                "run --dry-run -n 1 --host n1 a : -n 1 --host n1 --oversubscribe b",
                "run --dry-run --label --map-by node -c 2 -- a"]
    with tempfile.TemporaryDirectory() as stubs:
        Path(stubs, "srun").symlink_to("/bin/true")
        return [subprocess.check_output([roster, *part.split(), *command.split()], text=True,
                                        env=job | {"PATH": stubs})
                for part in ("", "--part 0/2", "--part 0-2/4", "--part 0/2,0/4")
                for command in commands]


def record_seeds(roster: str, plugins: str) -> list[bytes]:
    texts = records_of(roster, plugins)
    texts += [path.read_text() for path in sorted(TESTS.glob("compat/version3/*.yaml"))]
    seeds = []
    for version, record in re.findall(r"\bROSTER_JOB\W+([12])\.([\w-]+)", "".join(texts)):
        body = re.sub(rb"(?s)\A[\x80-\xff]*.", b"", base64.urlsafe_b64decode(record + "=="))
        seeds += [bytes([process + 128 * (version == "1")]) + body
                  for process in (0, 8, 40, 64, 69, 88, 95)]
    return seeds


def seeds_by_target(roster: str, plugins: str) -> dict[str, list[bytes]]:
    lists = (TESTS / "cases/hostlist.jsonl").read_text().splitlines()
    small_map = {"head": "h", "nodes": [{"name": "a1", "daemon": 1, "architecture": "x"}],
                 "ranks": [{"node": "a1", "local_rank": 1, "node_rank": 2, "cpus": "0-1"}]}
    return {
        "hostlist": [json.loads(line)["expr"].encode() for line in lists],
        "counts": [b"3,1(x6)", b"a 1 b 2 ", b"a:2,b.3", b"0-3,8"],
        "hostfile": [b"n1\nn1\nme@n[2-3] slots=2 max_slots=4 # x\r\n[::1]:2\nn4 2", b",a:2,b[1-2]",
                     b"2/ssh a\n2*b:22 c\ngroup main\nhost c ++cpus 2\nn[0-4/2]*2\n"],
        "qstat": replies("qstat -f -F"),
        "torque": replies("qstat -x"),
        **{client: replies(client) for client in ("bjobs", "oarstat", "scontrol")},
        "flux": [task_map + b"\f" + RESOURCES.encode() for task_map in replies("flux job taskmap")]
        + [b'\f{"attributes": {"system": {"job": {"name": "n"}, "queue": "q", "cwd": "/"}}}'],
        "pbs_conf": [b"# x\nPBS_HOME=/h\r\nPBS_MOM_HOME=/h\n"],
        "rankfile": [b"rank 1=+n1 slot=0\nrank 0=a slot=1:0-2\n", b"a\nb\na\nb\n"],
        "schedulers": scheduler_seeds(),
        "packed": [path.read_bytes()[:-4] for path in TESTS.glob("**/*.map")]
        + [json.dumps(small_map).encode()],
        "capture": [(FROZEN / "capture.yaml").read_bytes(),
                    *(re.sub(r"  clock: .*\n", "", path.read_text()).encode()
                      for path in TESTS.glob("compat/version[234]*/*.yaml"))],
        "events": [b"\x03text\x1et\n\x1et1 0 0 1 oa%0a\n", b"\x400 0 1 +abc", b"\x01\x01\x01\x03"],
        "record": record_seeds(roster, plugins),
    }


def main() -> None:
    fuzzer, roster, plugins, folder, seconds, *chosen = sys.argv[1:]
    seeds = seeds_by_target(roster, plugins)
    for target in chosen or seeds:
        corpus = Path(folder, target)
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds[target]):
            (corpus / f"seed{number}").write_bytes(seed)
        subprocess.run([fuzzer, f"-max_total_time={seconds}", "-max_len=3000", "-timeout=60",
                        "-rss_limit_mb=8000", "-verbosity=0", "-print_final_stats=1",
                        f"-artifact_prefix={corpus}-", corpus], check=True,
                       env={**os.environ, "ROSTER_FUZZ_TARGET": target,
                            "ROSTER_FUZZ_PLUGINS": plugins})


if __name__ == "__main__":
    main()
