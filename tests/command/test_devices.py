"""Only the GPUs that a process can open, on made-up systems and with real file modes."""
import json
import os
import shlex

import pytest
from machines import Tree
from support import (ROSTER, SANITIZED, SOURCE, copy_roster, model, need_namespaces, need_programs,
                     pbs_job, roster, run, stand_ins, succeed)

SLURM = {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "n1", "SLURM_JOB_CPUS_PER_NODE": 1,
         "SLURM_TASKS_PER_NODE": 1, "SLURMD_NODENAME": "n1", "ROSTER_MCA_hostname": "n1"}


def nvidia(root, minors, present):
    """`minors` are the numbers of the device files, in the order of the bus."""
    put = Tree(1, 1, 1, 4).write_system(root)
    put("dev/nvidiactl", "")
    for place, minor in enumerate(minors):
        put(f"proc/driver/nvidia/gpus/0000:{place + 1:02x}:00.0/information",
            f"GPU UUID: \t GPU-{place}abc\nDevice Minor: \t {minor}")
    for minor in present:
        put(f"dev/nvidia{minor}", "")
    return {"HWLOC_FSROOT": root}


def seen(env):
    """The ids, the list that `env` exports, and the warnings. A replay must agree."""
    got = model(env=env)
    again = model("--replay", "-", stdin=roster("capture", env=env))
    assert (again["gpu_ids"], again["warnings"]) == (got["gpu_ids"], got["warnings"])
    exported = json.loads(roster("env", "--json", env=env))
    name = {"amd": "ROCR_VISIBLE_DEVICES", "intel": "ZE_AFFINITY_MASK"}.get(
        got["gpu_vendor"], "CUDA_VISIBLE_DEVICES")
    return ",".join(got["gpu_ids"]), exported.get(name), " ".join(got["warnings"])


@pytest.mark.parametrize("present, variables, ids, exported, warning", [
    ([0, 1, 2, 3], {}, "0,1,2,3", None, ""),
    ([0], {}, "2", None, ""),
    ([], {"NVIDIA_VISIBLE_DEVICES": "all"}, "", None, ""),
    ([0, 3], {"NVIDIA_VISIBLE_DEVICES": "/var/run/nvidia-container-devices"}, "1,2", None, ""),
    ([0, 3], {"CUDA_VISIBLE_DEVICES": "1"}, "2", None, ""),
    ([0], {"CUDA_VISIBLE_DEVICES": "1", "NVIDIA_VISIBLE_DEVICES": "1"}, "", None, "can open 1"),
    ([0, 3], {"CUDA_VISIBLE_DEVICES": "0,7,1"}, "1", None, "names the GPU 7"),
    ([0], {"CUDA_VISIBLE_DEVICES": "GPU-2a"}, "GPU-2a", None, ""),
    ([0], {"CUDA_VISIBLE_DEVICES": "GPU-0abc"}, "", None, "names the GPU GPU-0abc"),
    ([0, 1, 2, 3], {"NVIDIA_VISIBLE_DEVICES": "GPU-1abc"}, "GPU-1abc", "GPU-1abc", ""),
    ([0, 1], {"NVIDIA_VISIBLE_DEVICES": "nvidia.com/gpu=all"}, "2,3", None, ""),
    ([0, 1], {"NVIDIA_VISIBLE_DEVICES": "3"}, "3", "1", ""),
    ([0, 1], {"NVIDIA_VISIBLE_DEVICES": "1"}, "2,3", None, ""),
    ([0, 1], {"NVIDIA_VISIBLE_DEVICES": "0,1"}, "2,3", None, ""),
    ([0, 1, 2, 3], {**SLURM, "SLURM_JOB_GPUS": "2", "CUDA_VISIBLE_DEVICES": "GPU-0a"}, "2", "2",
     "on this host the job has 2"),
    ([0], {"SLURM_JOB_ID": 5}, "2", None, "ssh login"),
    ([0], {**SLURM, "SLURM_JOB_GPUS": "2"}, "2", None, ""),
    ([0], {**SLURM, "SLURM_GPUS_ON_NODE": 1}, "2", None, ""),
    ([0], SLURM, "2", None, ""),
    ([0, 1, 2, 3], SLURM, "", None, ""),
    ([], {**SLURM, "SLURM_JOB_GPUS": "2"}, "", None, "can open 0"),
    ([0, 1, 2, 3], {**SLURM, "SLURM_JOB_GPUS": "2,3"}, "2,3", "2,3", ""),
    ([0, 1, 2, 3], {**SLURM, "SLURM_JOB_GPUS": "2,3", "CUDA_VISIBLE_DEVICES": "0"}, "2,3", "2,3",
     "on this host the job has 2,3"),
    ([0, 1, 2, 3], {**SLURM, "SLURM_JOB_GPUS": "2", "CUDA_VISIBLE_DEVICES": "0",
                    "CUDA_MPS_PIPE_DIRECTORY": "/x"}, "2", None, "")])
def test_nvidia(tmp_path, present, variables, ids, exported, warning):
    got = seen(nvidia(tmp_path, [2, 3, 0, 1], present) | variables)
    assert got[:2] == (ids, exported) and (warning in got[2] if warning else not got[2])


def test_device_files_that_are_made_on_first_use(tmp_path):
    env = nvidia(tmp_path, [0, 1], [])
    (tmp_path / "dev/nvidiactl").unlink()
    assert seen(env)[0] == ""
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/nvidia-modprobe").touch(0o755)
    assert seen(env)[0] == "0,1"


def test_amd_without_a_render_node_and_with_a_display(tmp_path):
    put = Tree(1, 1, 1, 4).write_system(tmp_path)
    nodes = "sys/class/kfd/kfd/topology/nodes"
    put(f"{nodes}/0/properties", "simd_count 0")
    for node, model_id in ((1, 5), (2, 9), (3, 9), (4, 9)):
        put(f"{nodes}/{node}/properties", f"simd_count 4\nlocation_id {node << 8}\n"
            f"device_id {model_id}\ndrm_render_minor {127 + node}")
    put("sys/bus/pci/devices/0000:01:00.2/vendor", "0x1022")
    for minor in (128, 130, 131):
        put(f"dev/dri/renderD{minor}", "")
    env = {"HWLOC_FSROOT": tmp_path}
    assert seen(env)[0] == ""
    put("dev/kfd", "")
    assert seen(env) == ("2,3", "1,2", "")
    assert seen(env | {"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "0"})[0] == "3"


def test_intels_tiles(tmp_path):
    put = Tree(1, 1, 1, 4).write_system(tmp_path)
    for card in range(3):
        directory = f"sys/bus/pci/drivers/i915/0000:0{card + 1}:00.0"
        put(f"{directory}/uevent", "PCI_CLASS=38000\nPCI_ID=8086:0BD6")
        put(f"{directory}/drm/renderD{128 + card}/dev", "")
    for minor in (128, 130):
        put(f"dev/dri/renderD{minor}", "")
    env = {"HWLOC_FSROOT": tmp_path}
    assert seen(env | {"ZE_AFFINITY_MASK": ""})[0] == "0,1,4,5"
    assert seen(env | {"ZE_AFFINITY_MASK": "3"})[0] == "5"
    assert seen(env | {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"})[0] == "0,2"
    assert seen(env | SLURM | {"SLURM_JOB_GPUS": "2"})[:2] == ("4,5", "2,3")


def test_each_task_of_a_launch_has_its_own_mig_instance():
    said = roster("run", "--per", "gpu", "--", "sh", "-c",
                  "echo $RANK $CUDA_VISIBLE_DEVICES $ROSTER_DEVICE $(roster get gpu_ids)",
                  env={"CUDA_VISIBLE_DEVICES": "MIG-a,MIG-b", "ROSTER_MCA_run_launcher": "local"})
    assert sorted(said.splitlines()) == ["0 MIG-a 0 MIG-a", "1 MIG-b 0 MIG-b"]


@pytest.mark.parametrize("gpus, options, devices", [
    ("0,1", "--per node", ["unset"]), ("0,1", "--per node --bind", ["unset"]),
    ("1", "--per node", ["0"]), ("0,1", "-n 1", ["0"]), ("0,1", "--per node -n 2", ["0", "1"])])
def test_workers_of_a_nodes_only_task_do_not_all_inherit_one_device(gpus, options, devices):
    said = roster("run", *options.split(), "--oversubscribe", "--", "sh", "-c",
                  "echo ${ROSTER_DEVICE-unset}",
                  env={"CUDA_VISIBLE_DEVICES": gpus, "ROSTER_MCA_run_launcher": "local"})
    assert sorted(said.split()) == devices


@pytest.mark.parametrize("gpus, words, devices", [
    ("0,1", "exec -- torchrun", ["unset"]), ("0,1", "run -n 1 -- torchrun", ["unset"]),
    ("0,1", "run --per node -c 1 -- conda run torchrun", ["unset"]),
    ("0,1", "run -n 1 -- apptainer exec a.sif /opt/bin/torchrun", ["unset"]),
    ("0,1", "exec -- python -m torch.distributed.run", ["unset"]),
    ("0,1", "exec -- bash -c 'cd /;torchrun a.py'", ["unset"]),
    ("0,1", "exec -- python torchrun/no_torchrun torchrun.py", ["0"]),
    ("0,1", "exec -- python train.py", ["0"]), ("1", "exec -- torchrun", ["0"]),
    ("0,1", "run --per gpu -- torchrun --standalone", ["0", "1"])])
def test_torchruns_workers_do_not_all_inherit_one_device(tmp_path, gpus, words, devices):
    programs = dict.fromkeys(("torchrun", "python", "conda", "bash"), "echo ${ROSTER_DEVICE-unset}")
    env = stand_ins(tmp_path, programs | {"apptainer": "echo ${APPTAINERENV_ROSTER_DEVICE-unset}"})
    said = roster(*shlex.split(words),
                  env=env | {"CUDA_VISIBLE_DEVICES": gpus, "ROSTER_MCA_run_launcher": "local"})
    assert sorted(said.split()) == devices


@pytest.mark.parametrize("per, device", [("node", "unset"), ("gpu", "0")])
def test_line_has_a_device_only_if_it_has_one_gpu(tmp_path, per, device):
    done = run([ROSTER, "each", "-", "--log", tmp_path / "log", "--per", per],
               stdin="echo ${ROSTER_DEVICE-unset}\n",
               env={"CUDA_VISIBLE_DEVICES": "0,1", "ROSTER_MCA_run_launcher": "local"})
    assert (done.returncode, done.stdout) == (0, device + "\n")


def test_ids_of_a_capture_hold_only_on_its_host(tmp_path):
    (tmp_path / "gpus").write_text("a-gpu3\nb-gpu0\n")
    job = pbs_job(tmp_path, "a b c", PBS_NP=3, PBS_GPUFILE=tmp_path / "gpus")
    capture = roster("capture", env=job | {"CUDA_VISIBLE_DEVICES": "3"})

    def exported(host, **more):
        return json.loads(roster("--replay", "-", "--here", "--mca", "hostname", host, "env",
                                 "--json", stdin=capture, env=more)).get("CUDA_VISIBLE_DEVICES")

    assert (exported("a"), exported("b")) == ("3", "0")
    assert exported("c", CUDA_VISIBLE_DEVICES="3") == ""


def test_nearly_whole_node_gets_no_gpu_but_a_warning(tmp_path):
    env = nvidia(tmp_path, [0], [0])
    Tree(1, 1, 1, 8).write_system(tmp_path)
    ids, _, warning = seen(env | SLURM | {"SLURM_JOB_CPUS_PER_NODE": 7})
    assert not ids and "7 of this host's 8 CPUs" in warning


def test_info_names_the_source(tmp_path):
    def sources(env):
        facts = json.loads(roster("info", "--json", env=env))["facts"]
        return [fact["source"] for fact in facts if fact["key"] in ("gpu_ids", "device")]

    env = nvidia(tmp_path, [0, 1], [0, 1])
    assert sources(env) == ["the driver's list and the device files"] * 2
    assert sources(env | SLURM | {"SLURM_JOB_GPUS": "1"}) == ["slurm: SLURM_JOB_GPUS"] * 2
    assert sources(env | {"CUDA_VISIBLE_DEVICES": "0,1", "ROSTER_RANK": 1, "ROSTER_SIZE": 2}) == [
        "CUDA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES, dealt by local rank"]


def test_task_opens_no_device_and_does_not_walk_the_machine(tmp_path):
    need_programs("strace")
    if SANITIZED:
        pytest.skip("LeakSanitizer does not run under strace")
    task = {"ROSTER_RANK": 1, "ROSTER_SIZE": 2, "CUDA_VISIBLE_DEVICES": "0,1",
            "ROCR_VISIBLE_DEVICES": "0,1"}
    succeed(["strace", "-e", "trace=%file", "-o", tmp_path / "calls", ROSTER, "get", "device"],
            env=nvidia(tmp_path, [0, 1], [0, 1]) | task)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert [call.split("(")[0] for call in calls if "/dev/nvidia1" in call] == ["access"]
    assert not [call for call in calls
                if "information" in call or "cpu0/topology" in call or "roster_pbs" in call]


def test_file_modes_count_for_a_user(tmp_path):
    need_namespaces()
    if os.geteuid() != 0 or SANITIZED:
        pytest.skip("this needs root, and no sanitizer")
    copy_roster(tmp_path / "r")
    setup = f"cp -a {tmp_path}/r /mnt; nvidia 2; device nvidia0 644; device nvidia1 666"

    def on_node(*variables):
        return run([SOURCE / "tests/command/pretend-node", setup, "LD_LIBRARY_PATH=/mnt/r",
                    "ROSTER_MCA_mca_base_component_path=/mnt/r/plugins", *variables,
                    "/mnt/r/roster", "get", "gpu_ids"])

    assert (on_node().stdout, on_node().stderr) == ("1\n", "")
    missing = on_node("CUDA_VISIBLE_DEVICES=1")
    assert missing.stdout == "\n" and "CUDA_VISIBLE_DEVICES names the GPU 1" in missing.stderr
