"""What the tests of `run` on a real GPU share."""

import fcntl
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import REPOSITORY

PROGRAMS = REPOSITORY / "tests" / "gpu" / "programs"


def build_once(tmp_path_factory, source, builds):
    """The folder with a build of the source for each name's flags. pytest-xdist's processes share it."""
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "programs"
    folder.mkdir(exist_ok=True)
    with (folder / f"{source}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        compilers = [
            subprocess.Popen(["nvcc", *flags, source, "-o", folder / name], cwd=PROGRAMS)
            for name, flags in builds.items()
            if not (folder / name).exists()
        ]
        assert not any(compiler.wait() for compiler in compilers)
    return folder


def python_command(script):
    """The command for one of the Python programs, whose name ends in the framework that it needs."""
    framework = script.rpartition("_")[2]
    if not importlib.util.find_spec(framework):
        pytest.skip(f"needs {framework}")
    return [sys.executable, PROGRAMS / f"{script}.py"]


def as_fixture(report):
    """The facts that the rules of a run read, without this machine's folders and UUIDs."""
    facts = {key: report["facts"][key] for key in ("request", "trace", "devices") if key in report["facts"]}
    if "devices" in facts:
        facts["driver"] = report["facts"]["driver"]
    text = json.dumps({**{key: report[key] for key in ("format", "version", "command")}, "facts": facts})
    text = re.sub(r'/[^"]*/programs\d*/', "./", text).replace(sys.prefix, "/opt/venv")
    return re.sub(r"GPU-[0-9a-f-]{36}", "GPU-00000000-0000-0000-0000-000000000001", text) + "\n"


def problems(report):
    """A fault also leaves an Xid in the kernel's log, which is no matter of this test."""
    return [
        finding
        for finding in report["findings"]
        if finding["severity"] != "note" and finding["subject"]["kind"] in ("call", "file")
    ]


def only_problem(report, id):
    assert [finding["id"] for finding in problems(report)] == [id]
    return problems(report)[0]
