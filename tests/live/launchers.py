"""Jobs on pretend hosts in which `roster run` has just one launcher to choose."""
import re
import shutil
import sys

import clusters
import support

# The launcher and the compiler of each MPI. Debian 12 has Open MPI 4, and Debian 13 has 5.
MPIS = {"openmpi": ("mpirun.openmpi", "mpicc.openmpi"), "hydra": ("mpiexec.hydra", "mpicc.mpich")}
# Like the real ones, they pass on none of the script's variables. PBS's runs no shell, takes no
# input, and writes to the job's own file.
SHELLS = {"pbs_tmrsh": 'host=$1; shift; [ "$1 $2" = "/bin/sh -c" ] &&\n'
                       'exec pretend-ssh $host "$3" < /dev/null >> "$HOME/job.log" 2>&1',
          "blaunch": 'exec pretend-ssh "$@"'}
TOOLS = """awk bash cat cut date dirname env find grep head hostname id kill ln ls mkdir mktemp
    mkfifo mount mv nice nproc pgrep printenv ps readlink rm sed seq setpriv setsid sh sleep
    sort tail timeout touch tr true uname uniq unshare wc which whoami xargs yes"""
TWO_CPUS = {"HWLOC_SYNTHETIC": "pu:2"}


def everyday_path(folder, *first):
    """A PATH with everyday tools, and no launcher but those in the `first` directories."""
    (folder / "tools").mkdir()
    for name in TOOLS.split():
        if path := shutil.which(name):
            (folder / "tools" / name).symlink_to(path)
    (folder / "tools/python3").symlink_to(sys.executable)
    return ":".join(map(str, [*first, folder / "tools", support.ROSTER.parent, clusters.LIVE]))


def put_on_path(folder, mpi):
    """Returns the directories in which `mpirun` is this MPI's."""
    if mpi is None:
        return []
    if mpi == "intel":
        return [support.provided("ROSTER_TEST_INTEL_MPI", "the prefix of Intel MPI") / "bin"]
    support.need_programs(*MPIS[mpi])
    (folder / "mpi").mkdir()
    (folder / "mpi/mpirun").symlink_to(shutil.which(MPIS[mpi][0]))
    for daemon in ("hydra_pmi_proxy", "orted", "prted"):
        if path := shutil.which(daemon):
            (folder / "mpi" / daemon).symlink_to(path)
    return [folder / "mpi"]


def job_of(scheduler, folder, slots):
    """`slots` has the host of each."""
    if scheduler == "lsf":
        return {"LSB_JOBID": 5, "LSB_HOSTS": " ".join(slots)}
    job = support.pbs_job(folder, " ".join(slots))
    del job["ROSTER_MCA_hostname"]
    return job


def in_job(folder, mpi, hosts, script, job, timeout=60, shells=SHELLS, more_path=()):
    """Runs the script on the first host. ssh works only where there are no other `shells`."""
    (folder / "shells").mkdir()
    for name, code in shells.items():
        (folder / "shells" / name).write_text(f'#!/bin/sh\necho "$1" >> {folder}/entered\n{code}\n')
        (folder / "shells" / name).chmod(0o755)
    prepare = "rm bin/ssh; unset OMPI_MCA_plm_rsh_agent PRTE_MCA_plm_ssh_agent\n" if shells else ""
    path = everyday_path(folder, *put_on_path(folder, mpi), folder / "shells", *more_path)
    said = clusters.on_pretend_hosts(hosts, prepare + script, folder, job | {"PATH": path}, timeout)
    # Open MPI warns when its child wins a harmless race with it.
    return re.sub(r"(?m)^.* plm:(ssh|rsh): Warning: setpgid.*\n", "", said)
