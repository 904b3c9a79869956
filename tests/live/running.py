"""What `roster run` must do under every launcher: one script, and the checks of what it left."""
import re
import shlex
from collections import Counter

from clusters import reports

WORDS = ["a b", ":", "", "$(touch no)", "'\"", "--mca", "{{id}}", "x\ny", "%41", "*"]
SCRIPT = f"""
export USERS_OWN='a b;c'
roster run -- report slot
roster run --per node -- report node
roster run -n 2 -- sh -c 'printf "%s\\0" "$@" > words.$RANK' sh {shlex.join(WORDS)}
roster run -- sh -c '[ $RANK != 1 ] || exit 7; sleep 100' 2> failure || echo $? > status.of.failure
roster run -- bash -c \\
  'trap "touch signalled.$RANK; exit" USR1; touch ready.$RANK; while sleep 0.1; do :; done' 2> log &
until [ "$(find . -name 'ready.*' | wc -l)" = "$(ls -d slot.* | wc -l)" ]; do sleep 0.1; done
kill -USR1 $!
wait
"""


def check_tasks(tasks, hosts):
    """They ran on these hosts, in order of rank, and were told so."""
    assert [task.host for task in tasks] == hosts
    before = Counter()
    for rank, task in enumerate(tasks):
        expected = {"RANK": rank, "WORLD_SIZE": len(hosts), "LOCAL_RANK": before[task.host],
                    "LOCAL_WORLD_SIZE": hosts.count(task.host),
                    "MASTER_PORT": tasks[0].environment["MASTER_PORT"]}
        assert {name: task.environment[name] for name in expected} == {
            name: str(value) for name, value in expected.items()}
        assert task.environment["MASTER_ADDR"].split(".")[0] in (hosts[0], "localhost")
        assert task.model["warnings"] == []
        before[task.host] += 1


def check_script(folder, hosts):
    """`hosts` has the host of each slot."""
    check_tasks(reports(folder, "slot"), hosts)
    on_nodes = reports(folder, "node")
    check_tasks(on_nodes, list(dict.fromkeys(hosts)))
    for number, task in enumerate(on_nodes):
        assert task.environment["USERS_OWN"] == "a b;c" and task.environment["ROSTER_JOB"]
        assert [task.environment[name] for name in ("PET_NNODES", "PET_NODE_RANK")] == [
            str(len(on_nodes)), str(number)]
        assert int(task.environment["PET_NPROC_PER_NODE"]) == (
            len(task.model["gpu_ids"]) or hosts.count(task.host))
    for rank in (0, 1):
        assert (folder / f"words.{rank}").read_text().split("\0")[:-1] == WORDS
    assert len(list(folder.glob("signalled.*"))) == len(hosts)
    assert (folder / "status.of.failure").read_text() == "7\n"


def check_mpi(output, hosts):
    """The ranks of mpi_report.c were one world."""
    ranks = sorted((int(rank), host, int(total)) for rank, host, total in
                   re.findall(r"^parent (\d+) \S+ (\S+) \S+ (\d+)$", output, re.M))
    assert ranks == [(rank, host, sum(range(len(hosts)))) for rank, host in enumerate(hosts)]
