"""Runs inside a cluster's namespaces, so that one cluster serves many tests.

It reads a request a line, in JSON, and answers each with the script's status and output.
"""
import json
import subprocess
import sys
import tempfile

print(json.dumps("ready"), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    # A file, since a daemon that the script leaves behind would hold a pipe open.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        status = subprocess.call(
            ["timeout", "-k", "5", str(request["timeout"]), "bash", "-euc", request["script"]],
            cwd=request["folder"], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        output.seek(0)
        print(json.dumps([status, output.read()]), flush=True)
