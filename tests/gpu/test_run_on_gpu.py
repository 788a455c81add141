"""`run` on unchecked programs and on healthy frameworks."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from harness.report import advice, evidence
from harness.watching import build_once, only_problem, python_command

# For each mistake: the finding, and what its summary says.
MISTAKES = {
    "big_block": ("launch-config-invalid", r"vecAdd<<<1, 2048>>> .* allows 1024"),
    "empty_grid": ("launch-config-invalid", r"vecAdd<<<0, 256>>> .* no blocks"),
    "tall_grid": ("launch-config-invalid", r"scale<<<dim3\(1, 70000\), 32>>> .* 65535 blocks along y"),
    "shared_memory": ("launch-config-invalid", r"staged<<<1, 256, 65536>>> .* allowed 49,152"),
    "registers": ("launch-config-invalid", r"hungry<<<1, 1024>>> .* registers per thread"),
    "pitch": ("copy-invalid", r"rows of 128 bytes, and a destination pitch of only 32"),
    "long_copy": ("copy-invalid", r"16,384 bytes, and its destination has room for 8,192"),
    "big_allocation": ("out-of-memory", r"asked for 1.* free on GPU"),
    "first_call": ("out-of-memory", r"asked for 1.* free on GPU"),
    "wild_pointer": (
        "illegal-address",
        r"vecAdd used an illegal address: argument 1 of vecAdd is a null pointer",
    ),
    "bad_device": ("device-index-invalid", r"cudaSetDevice was given GPU 99, which does not exist"),
    "swapped_launch": (
        "launch-config-invalid",
        r"vecAdd<<<256, 4000>>> .* the grid and the block look swapped",
    ),
    "wrong_direction": (
        "copy-invalid",
        r"direction cudaMemcpyDeviceToHost, but its destination is device memory",
    ),
    "swapped_pointers": (
        "copy-invalid",
        r"direction cudaMemcpyHostToDevice, but its destination is host memory",
    ),
    "double_free": ("api-error", r"cudaFree was given memory that was already freed"),
    "host_free": ("api-error", r"cudaFree was given host memory from malloc"),
    "misaligned": (
        "illegal-address",
        r"misaligned address: argument 1 of widen is 4 bytes into its allocation",
    ),
    "assertion": ("api-error", r"checked failed a device-side assert: `index < N`"),
    "repeated": ("launch-config-invalid", r"vecAdd<<<1, 2048>>>"),
    "in_thread": ("launch-config-invalid", r"vecAdd<<<1, 2048>>>"),
    "then_crash": ("launch-config-invalid", r"vecAdd<<<1, 2048>>>"),
}


@pytest.fixture(scope="session")
def programs(real_gpu, tmp_path_factory):
    """The folder of mistakes.cu's builds."""
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    other = "80" if real_gpu.startswith("sm_7") else "75"
    builds = {
        "mistakes": ["-g", f"-arch={real_gpu}"],
        "optimised": ["-O2", "-cudart=shared", f"-arch={real_gpu}", "-Xlinker=-rpath," + runtime_folder()],
        "other_arch": ["-g", f"-gencode=arch=compute_{other},code=sm_{other}"],
        "new_ptx": ["-g", "-no-compress", "-gencode=arch=compute_75,code=compute_75"],
    }
    return build_once(tmp_path_factory, "mistakes.cu", builds)


def postdate_ptx(path):
    """Makes the PTX, and its entry in the fatbin, say that it comes from a toolkit newer than any driver."""
    content = path.read_bytes()
    version = re.search(rb"\.version (\d)\.(\d)", content)
    entry = struct.pack("<HHI", int(version[2]), int(version[1]), 75)
    assert entry in content
    path.write_bytes(
        content.replace(version[0], b".version 9.9").replace(entry, struct.pack("<HHI", 9, 9, 75))
    )


def runtime_folder():
    return str(Path(shutil.which("nvcc")).resolve().parents[1] / "lib64")


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(watch, programs, name):
    report = watch(programs / "mistakes", name)
    finding = only_problem(report, MISTAKES[name][0])
    assert report.exit_status == (134 if name == "then_crash" else 1)
    assert re.search(MISTAKES[name][1], finding["summary"])
    callers = {"first_call": "main", "wild_pointer": "main", "misaligned": "main", "assertion": "main"}
    caller = "big_block" if "2048" in MISTAKES[name][1] else callers.get(name, name)
    assert re.search(rf"called in {caller}, at .*mistakes\.cu:\d+", evidence(finding))
    assert "returned" in report.result.stderr or finding["id"] == "out-of-memory"


@pytest.mark.parametrize("name", [*MISTAKES, "add"])
def test_mended(watch, programs, name):
    report = watch(programs / "mistakes", name, "mended")
    assert (report.exit_status, report["findings"], report.check_statuses) == (0, [], {"calls": "pass"})


def test_other_arch(watch, programs):
    finding = only_problem(watch(programs / "other_arch", "add"), "arch-mismatch")
    assert finding["summary"].startswith("vecAdd has no code for GPU")
    assert re.search(r"other_arch has machine code \(SASS\) for sm_(75|80)", evidence(finding))


def test_new_ptx(watch, programs):
    postdate_ptx(programs / "new_ptx")
    finding = only_problem(watch(programs / "new_ptx", "add"), "ptx-too-new")
    assert finding["summary"].startswith("vecAdd must be compiled from PTX for GPU")


def test_sync(watch, programs):
    finding = only_problem(
        watch(programs / "mistakes", "wild_pointer", options=["--sync"]), "illegal-address"
    )
    assert finding["summary"].startswith("vecAdd<<<8, 256>>> used an illegal address: argument 1")
    assert "called in wild_pointer, at" in evidence(finding)


def test_in_flight(watch, programs):
    finding = only_problem(watch(programs / "optimised", "wild_pointer"), "illegal-address")
    assert "synchronization: scale and vecAdd" in evidence(finding)


def test_children(watch, programs):
    report = watch("sh", "-c", '"$0" registers & "$0" registers; wait', programs / "optimised")
    assert "2 times" in evidence(only_problem(report, "launch-config-invalid"))
    assert any("libcudart" in path for path in report["facts"]["trace"]["libraries"])


def test_retried_allocation(watch, programs):
    report = watch(programs / "mistakes", "retried_allocation")
    assert (report.exit_status, report.finding("out-of-memory")["severity"]) == (0, "note")


def test_short_grid(watch, programs):
    trace = watch(programs / "mistakes", "short_grid")["facts"]["trace"]
    assert [(kernel["name"], kernel["most_threads"]) for kernel in trace["kernels"]] == [("vecAdd", 1800)]
    assert trace["allocations"] == [{"bytes": 2048 * 4, "count": 1}]


@pytest.mark.parametrize("name", ["long_copy", "pitch"])
def test_a_guard_does_not_make_room_for_a_copy(watch, programs, name):
    finding = only_problem(watch(programs / "mistakes", name, options=["--memory"]), "copy-invalid")
    assert re.search(MISTAKES[name][1], finding["summary"])


@pytest.mark.parametrize(("options", "line"), [([], 10), (["--sync"], 9)], ids=["plain", "sync"])
def test_bad_label(watch, options, line):
    finding = only_problem(watch(*python_command("bad_label_torch"), options=options), "api-error")
    assert "t < n_classes" in finding["summary"]
    assert f"bad_label_torch.py:{line}" in evidence(finding)
    assert "an index or a label is out of range" in advice(finding)
    assert "-lineinfo" not in advice(finding)


def test_mended_label(watch):
    report = watch(*python_command("bad_label_torch"), "mended")
    assert (report.exit_status, report["status"], report.check("calls")["status"]) == (0, "pass", "pass")


def test_hidden_gpu(watch, programs):
    report = watch(programs / "mistakes", "add", CUDA_VISIBLE_DEVICES="")
    assert (report.exit_status, report.finding_ids[0]) == (1, "visible-devices")


@pytest.mark.parametrize("name", ["big_block", "long_copy", "big_allocation", "wild_pointer"])
def test_driver_log(watch, programs, name):
    only_problem(watch(programs / "mistakes", name, options=["--driver-log"]), MISTAKES[name][0])


@pytest.mark.parametrize("way", ["cupti", "log"])
@pytest.mark.parametrize("framework", ["torch", "jax", "cupy"])
def test_healthy(watch, framework, way):
    options = ["--driver-log"] if way == "log" else []
    command = python_command(f"healthy_{framework}")
    report = watch(*command, options=options, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    assert (report.exit_status, report["status"], report.check("calls")["status"]) == (0, "pass", "pass")
    assert way == "log" or report["facts"]["trace"]["launches"] > 0
    assert report.result.stderr.count("cudadoctor:") == 0


def test_a_profiler_works_beside_the_log(watch):
    report = watch(*python_command("profiled_torch"), options=["--driver-log"])
    assert (report.exit_status, report["status"]) == (0, "pass")
    assert int(report.result.stdout) > 0
