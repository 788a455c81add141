"""The aarch64 binary with its workers, under qemu and on glibc 2.17, against stand-ins built for it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import REPOSITORY, wheels
from harness.report import Report

COMPILERS = wheels.CACHE / "compilers"
CROSS_FILE = REPOSITORY / "build-aarch64/cross.ini"
SPAWN_IN_QEMU = Path(__file__).with_name("spawn_in_qemu.c")


@pytest.fixture(scope="session")
def standins(tmp_path_factory):
    if not CROSS_FILE.exists():
        pytest.skip("needs ./dev dist")
    folder = tmp_path_factory.mktemp("aarch64")
    options = ["-Dstatic_deps=true", "-Dcpp_link_args=-static-libstdc++ -static-libgcc"]
    libraries = [f"tests/standin/{name}" for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libcudart.so")]
    compiler = COMPILERS / "bin/aarch64-conda-linux-gnu-gcc"
    for command in (
        ["meson", "setup", ".", REPOSITORY, "--cross-file", CROSS_FILE, *options],
        ["ninja", *libraries],
        [compiler, "-shared", "-fPIC", SPAWN_IN_QEMU, "-ldl", "-o", "tests/standin/spawn_in_qemu.so"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder / "tests/standin"


@pytest.fixture
def machine(machine, standins):
    machine.standins = standins
    return machine.nvrtc(None).env(
        QEMU_PATH=shutil.which("qemu-aarch64"),
        QEMU_LD_PREFIX=COMPILERS / "aarch64-conda-linux-gnu/sysroot",
        QEMU_SET_ENV=f"LD_PRELOAD={standins}/spawn_in_qemu.so",
    )


def check(machine, dist):
    words = ["check", "--timeout", "60", "--sysroot", machine.root.folder, "--format", "json"]
    return Report(machine.run_program(shutil.which("qemu-aarch64"), dist / "cudadoctor-aarch64", *words))


def test_check_passes_a_healthy_machine(machine, dist):
    report = check(machine, dist)
    assert (report["status"], set(report.verified_probes(0))) == ("pass", {"ptx", "runtime"})


def test_check_names_a_crash_and_a_wrong_sum(machine, dist):
    machine.gpus("H200", "H200").crash("cuDevicePrimaryCtxRetain", gpu=0).corrupt("tail", 5, gpu=1)
    assert sorted(check(machine, dist).finding_ids) == ["nvrtc-missing", "probe-crashed", "wrong-results"]
