"""Private clusters for the live tests, and what the jobs that ran on them reported."""
import contextlib
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import support

LIVE = Path(__file__).resolve().parent
# What Open MPI needs where all nodes are one machine. The tree fence may make MPI_Init's rare
# crash on a busy machine rarer, as docs/troubleshooting.md tells.
OPEN_MPI = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_mpi_yield_when_idle": 1, "SLURM_PMIX_FENCE": "tree"}
# Slurm frees a step or a job a moment after its srun has ended, so the next srun may have to wait.
SRUN_WAITED = re.compile(
    r"^srun: (Job \d+ step creation (temporarily|still) disabled, retrying "
    r"\(Requested nodes are busy\)|Step created for job \d+"
    r"|job \d+ (queued and waiting for|has been allocated) resources)\n", re.M)


class Cluster:
    def __init__(self, shell):
        self.shell = shell

    def run(self, script, folder, timeout=60):
        """The output of a script that must succeed on the cluster's login host."""
        request = {"script": script, "folder": str(folder), "timeout": timeout}
        print(json.dumps(request), file=self.shell.stdin, flush=True)
        status, output = json.loads(self.shell.stdout.readline())
        assert status == 0, output[-4000:]
        return output

    def batch(self, submit, script, folder, timeout=60):
        """The output of a job that must succeed. `submit` must send it to the file `output`."""
        (folder / "script").write_text(script)
        # The schedulers' own ways to wait for a job poll only every few seconds.
        (folder / "job").write_text("#!/bin/bash\nbash -eu script; echo $? > end; mv end status\n")
        self.run(f"{submit} job", folder)
        finished = wait_for(folder / "status", timeout)
        output = (folder / "output").read_text() if (folder / "output").exists() else "not started"
        assert finished and (folder / "status").read_text() == "0\n", output[-4000:]
        return output


class Slurm(Cluster):
    def run(self, script, folder, timeout=60):
        return without_waits(super().run(script, folder, timeout))

    def sbatch(self, options, script, folder, timeout=60):
        return without_waits(self.batch(f"sbatch -o output {options}", script, folder, timeout))

    def cancel_jobs(self):
        """Frees the nodes that a failed test may still hold."""
        self.run("squeue -h -o %A | xargs -r scancel -Q", "/")


def without_waits(output):
    return SRUN_WAITED.sub("", output)


def wait_for(path, timeout=60):
    return support.wait_until(path.exists, timeout)


def search_path(*folders):
    return ":".join([*map(str, folders), str(LIVE), support.environment()["PATH"]])


@contextlib.contextmanager
def start(kind, starter, python=(sys.executable,), **variables):
    support.need_namespaces()
    environment = support.environment(**{"PATH": search_path(), "ROSTER_MCA_ask": "", **variables})
    # Leaving closes the shell's input, and the daemons end with its PID namespace.
    with subprocess.Popen([LIVE / starter, *python, LIVE / "cluster_shell.py"], text=True,
                          env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout.readline() == '"ready"\n', f"{starter} did not start"
        yield kind(shell)


def start_slurm(**variables):
    support.need_programs("slurmctld", "slurmd", "sbatch", "srun")
    return start(Slurm, "slurm-cluster", **variables)


@contextlib.contextmanager
def start_vm(*shown):
    """Its hosts see the build, the tests and the `shown` folders, but only to read."""
    support.need_programs("slurmctld", "slurmd", "qemu-system-x86_64")
    files = support.provided("ROSTER_TEST_VM", "the files of vm-cluster")
    if os.geteuid() != 0:
        pytest.skip("vm-cluster needs root")
    words = [f"{name}={value}" for name, value in support.environment(
        PATH=f"{support.ROSTER.parent}:{LIVE}:/usr/bin:/bin", ROSTER_MCA_ask="").items()]
    with start(Slurm, "vm-cluster", ["env", *words, "python3"], UNPACKED=files,
               SHARE=":".join(map(str, [support.BUILD, LIVE, *shown]))) as cluster:
        yield cluster


def on_pretend_hosts(hosts, script, folder, env, timeout=60):
    """Runs a script on the first of `hosts`, from where `ssh` leads to the others."""
    support.need_namespaces()
    (folder / "bin").mkdir()
    (folder / "bin/ssh").symlink_to(LIVE / "pretend-ssh")
    # Open MPI takes names that share an address for one host.
    (folder / "addresses").write_text(
        "".join(f"127.0.1.{number} {host}\n" for number, host in enumerate(hosts, 1)))
    path = f"{folder / 'bin'}:{env.get('PATH', search_path())}"
    return support.succeed([LIVE / "pretend-hosts", hosts[0], "timeout", "-k", 5, timeout,
                            "bash", "-euc", f'cat addresses >> "$TMPDIR/hosts"\n{script}'],
                           env={**env, "HOME": folder, "PATH": path}, cwd=folder,
                           timeout=timeout + 10)


@dataclass
class Report:
    host: str
    environment: dict
    model: dict

    @property
    def slots(self):
        return [(node["name"], node["slots"]) for node in self.model["nodes"]]

    @property
    def own_node(self):
        return self.model["nodes"][self.model["node_rank"]]["name"]


def reports(folder, tag):
    """What each run of `report TAG` recorded, in order of rank and then of host."""
    found = []
    for one in folder.glob(f"{tag}.??????"):
        entries = (one / "environment").read_text(errors="replace").split("\0")[:-1]
        found.append(Report((one / "host").read_text().strip(),
                            dict(entry.split("=", 1) for entry in entries),
                            json.loads((one / "model").read_text())))
    assert found, f"nothing reported as {tag}"
    return sorted(found, key=lambda report: (report.model["rank"] or 0, report.host))


def blocks(page):
    return re.findall(r"^```\w+\n(.*?)^```$", page, re.M | re.S)


def readme_lines():
    """The README's examples of one line each, without their comments."""
    block = blocks((support.SOURCE / "README.md").read_text())[2]
    return [line.split("#")[0].strip() for line in block.splitlines()]


def recipe(heading, index=0):
    """A code block of the recipes page, so that the tests run what the page shows."""
    page = (support.SOURCE / "docs/recipes.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return blocks(section)[index]
