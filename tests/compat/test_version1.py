"""What version 1 promised. Neither this file nor version1/ may change: fix the product."""
import json

from support import LIBRARIES, PLUGINS, SOURCE, compile_c, model, roster, succeed

FROZEN = SOURCE / "tests/compat/version1"


def test_plugin_built_against_its_header(tmp_path):
    compile_c(FROZEN / "plugin.c", tmp_path / "roster_frozen.so", "-shared", "-fPIC",
              include=FROZEN)
    (tmp_path / "hosts").write_text("b")
    got = model("--mca", "mca_base_component_path", tmp_path, "--mca", "hostname", "h",
                env={"FROZEN_FILE": tmp_path / "hosts", "HWLOC_SYNTHETIC": "pu:1"})
    wanted = json.loads((FROZEN / "plugin.json").read_text())
    assert {key: got[key] for key in wanted} == wanted


def test_program_built_against_its_header(tmp_path):
    program = compile_c(FROZEN / "threads.c", tmp_path / "program", FROZEN / "tour.c", "-pthread",
                        f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lroster", include=FROZEN)
    assert succeed([program, PLUGINS]) == "0 faults\n"


def test_symbols_keep_their_version():
    listing = succeed(["nm", "-D", "--defined-only", LIBRARIES / "libroster.so.1"])
    exported = set(listing.replace("@@", "@").split())
    assert {f"{name}@ROSTER_1" for name in (FROZEN / "symbols").read_text().split()} <= exported


def test_capture():
    got = model("--replay", FROZEN / "capture.yaml")
    wanted = json.loads((FROZEN / "capture.json").read_text())
    assert {key: got[key] for key in wanted} == wanted
    assert roster("--replay", FROZEN / "capture.yaml", "cores", "--physical") == "2\n"


def test_parameter_file():
    env = {"XDG_CONFIG_HOME": FROZEN, "LSB_MCPU_HOSTS": "x.y 1 a.y 2 b.y 3", "PMIX_RANK": "1",
           "SLURM_JOB_NODELIST": "s"}
    got = model(env=env)
    assert [(node["name"], node["slots"]) for node in got["nodes"]] == [("b", 3)]
    assert (got["launch_node"], got["node_rank"], got["rank"]) == ("x", 0, None)


def test_packed_maps():
    for name in ("decimal", "hexadecimal", "plain"):
        got = json.loads(roster("decode", FROZEN / f"{name}.map", "--format", "json"))
        wanted = json.loads((FROZEN / f"{name}.json").read_text())
        assert got["head"] == wanted.pop("head")
        for key, items in wanted.items():
            assert len(got[key]) == len(items)
            assert all(item.items() <= found.items() for item, found in zip(items, got[key]))
