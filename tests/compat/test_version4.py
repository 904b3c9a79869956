"""What capture format 4, and the tagged record in it, promised. version4/ may not change."""
import base64
import json
import re
import zlib

import pytest
from support import SOURCE, model

FROZEN = SOURCE / "tests/compat/version4"


def check_replay(capture, name):
    got = model("--replay", capture)
    wanted = json.loads((FROZEN / f"{name}.json").read_text())
    assert {key: got[key] for key in wanted} == wanted


@pytest.mark.parametrize("name", ["slurm_bound_task", "slurm_task_in_part"])
def test_capture(name):
    check_replay(FROZEN / f"{name}.yaml", name)


def with_unknown_section(match):
    body = re.sub(rb"(?s)\A[\x80-\xff]*.", b"", base64.urlsafe_b64decode(match[1] + "=="))
    body += b"\x63\x03new"
    digits = [zlib.crc32(body) >> shift & 0x7f for shift in range(0, 35, 7)]
    checksum = bytes([digit | 0x80 for digit in digits[:-1]] + digits[-1:])
    return f"'2.{base64.urlsafe_b64encode(checksum + body).decode().rstrip('=')}'"


def test_section_of_a_later_release_is_skipped(tmp_path):
    text, count = re.subn(r"'2\.([\w-]{99,})'", with_unknown_section,
                          (FROZEN / "slurm_task_in_part.yaml").read_text())
    (tmp_path / "later.yaml").write_text(text)
    assert count == 1
    check_replay(tmp_path / "later.yaml", "slurm_task_in_part")
