"""What version 1's pmix.h promised. Neither this file nor version1_pmix/ may change."""
import pytest
from support import LIBRARIES, SOURCE, compile_c, succeed

COMPAT = SOURCE / "tests/compat"


def test_program_built_against_its_header(tmp_path):
    if not (LIBRARIES / "libroster-pmix.so").exists():
        pytest.skip("libroster-pmix is not built")
    pmix = succeed(["pkg-config", "--cflags", "--libs", "pmix"]).replace("-I", "-isystem ").split()
    program = compile_c(COMPAT / "version1_pmix/program.c", tmp_path / "program", "-std=gnu11",
                        f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lroster-pmix", "-lroster",
                        *pmix, include=COMPAT / "version1")
    assert succeed([program]) == "5 ranks\n"
    assert "roster_pmix_job_data@ROSTER" in succeed(["nm", "-D", program])
