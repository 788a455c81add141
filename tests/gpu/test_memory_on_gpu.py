"""`run --memory` and the argument checks, on mistakes that fail no call and on their healthy look-alikes."""

import re

import pytest

from harness import process
from harness.report import advice, alarms, evidence
from harness.watching import build_once, only_problem, python_command

UNWRITTEN, OVERRUN = "memory-unwritten", "memory-overrun"
SIZES = {
    "float": 1_000_000,
    "double": 5_003,
    "int": 70_001,
    "char": 1_027,
    "half": 3_333,
    "pixel": 2_049,
    "particle": 1_000,
}
WIDE = ["float", "double", "int", "half"]

# For each mistake: the element types, the finding, and what its summary and its fix say.
MISTAKES = {
    "short_grid": (
        SIZES,
        UNWRITTEN,
        "{rest} of {n:,} elements w.* the grid was rounded down",
        "(n + 255) / 256",
    ),
    "short_grid_async": (["float"], UNWRITTEN, "{rest} of {n:,} elements", "(n + 255) / 256"),
    "short_grid_managed": (["float", "int"], UNWRITTEN, "{rest} of {n:,} elements", "(n + 255) / 256"),
    "short_grid_cleared": (["double", "half"], UNWRITTEN, "{rest} of {n:,} elements", "(n + 255) / 256"),
    "no_upload_unqualified": (WIDE, UNWRITTEN, "argument 2 .* never uploaded", "cudaMemcpyHostToDevice"),
    "thread_index": (SIZES, UNWRITTEN, "threadIdx alone", "blockIdx.x * blockDim.x"),
    "matrix": (["float", "char", "pixel"], UNWRITTEN, "does not cover the matrix", "(width + 15) / 16"),
    "no_upload": (
        [*WIDE, "char"],
        UNWRITTEN,
        "argument 2 of add<.*> was never uploaded",
        "cudaMemcpyHostToDevice",
    ),
    "short_upload": (
        [*WIDE, "pixel"],
        UNWRITTEN,
        "argument 2 .* uploaded: the copy lacks sizeof",
        "* sizeof(",
    ),
    "short_download": (["float", "particle"], UNWRITTEN, "copied back: the copy lacks sizeof", "* sizeof("),
    "short_memset": (["int"], UNWRITTEN, "the memset lacks sizeof", "256 * sizeof(unsigned int)"),
    "accumulator": (
        ["int", "float", "double", "long"],
        UNWRITTEN,
        "argument 1 .* never zeroed",
        "cudaMemset",
    ),
    "no_bounds": (
        SIZES,
        OVERRUN,
        "wrote {spare} (element|byte)s .*past the end of its argument 3",
        "if (i < n)",
    ),
    "managed_no_bounds": (["float"], OVERRUN, "wrote {spare} elements", "if (i < n)"),
    "off_by_one": (["float", "char"], OVERRUN, "wrote 1 (element|byte) ", "not i <= n"),
    "small_allocation": (["half"], OVERRUN, "past the end of its argument 3", "* sizeof(__half)"),
}
# These need no option.
POINTER_MISTAKES = {
    "freed": ("illegal-address", "argument 2 of add<.*> is device memory that was already freed"),
    "host_pointer": ("illegal-address", "argument 2 of add<.*> is host memory from malloc"),
    "host_read": ("device-pointer-on-host", "CPU code read or wrote device memory"),
}
CASES = [(name, type) for name, (types, *_) in MISTAKES.items() for type in types]


@pytest.fixture(scope="session")
def silent(real_gpu, tmp_path_factory):
    return build_once(tmp_path_factory, "silent.cu", {"silent": ["-g", f"-arch={real_gpu}"]}) / "silent"


def size_for(name, type):
    return 3_700 if name == "matrix" else SIZES.get(type, 1_000)


@pytest.mark.parametrize(("name", "type"), CASES)
def test_memory(watch, silent, name, type):
    _, id, summary, fix = MISTAKES[name]
    n = size_for(name, type)
    report = watch(silent, name, type, str(n), options=["--memory"])
    finding = only_problem(report, id)
    assert (report.exit_status, finding["severity"]) == (1, "error")
    assert re.search(summary.format(n=n, rest=n % 256, spare=-n % 256), finding["summary"])
    assert fix in advice(finding)
    assert re.search(r"allocated in \w+(<.*>)?, at .*silent\.cu:\d+", evidence(finding))


@pytest.mark.parametrize(("name", "type"), CASES)
def test_the_fix_makes_it_right(watch, silent, name, type):
    report = watch(silent, name, type, str(size_for(name, type)), "mended", options=["--memory"])
    assert (report.exit_status, alarms(report), report.result.stdout) == (0, [], "right\n")


@pytest.mark.parametrize("options", [[], ["--memory"], ["--sync"]], ids=["plain", "memory", "sync"])
@pytest.mark.parametrize("size", ["1000", "1024", "4000000"])
@pytest.mark.parametrize("name", POINTER_MISTAKES)
def test_pointer(watch, silent, name, size, options):
    report = watch(silent, name, "float", size, options=options)
    id, summary = POINTER_MISTAKES[name]
    finding = only_problem(report, id)
    assert re.search(summary, finding["summary"])
    assert re.search(r"silent\.cu:\d+", evidence(finding))
    assert report.exit_status == (139 if name == "host_read" else 1)


@pytest.mark.parametrize("options", [[], ["--memory"]], ids=["plain", "memory"])
@pytest.mark.parametrize(
    ("name", "type"),
    [
        *((name, type) for name in ("grid_stride", "spare_room") for type in ("float", "char", "particle")),
        ("pool", "float"),
        ("capture", "float"),
    ],
)
def test_look_alike(watch, silent, name, type, options):
    report = watch(silent, name, type, "4096" if name == "spare_room" else "5000", options=options)
    assert (report.exit_status, alarms(report), report.result.stdout) == (0, [], "right\n")


@pytest.mark.parametrize("options", [[], ["--memory"]], ids=["plain", "memory"])
def test_a_million_allocations_take_no_more_memory(watch, silent, options):
    report = watch(silent, "churn", "char", "1000000", options=options)
    assert (report.exit_status, alarms(report), report.result.stdout) == (0, [], "right\n")


@pytest.mark.parametrize("script", ["training_torch", "healthy_jax", "healthy_cupy"])
def test_framework(watch, script):
    command = python_command(script)
    alone = process.run(["env", "XLA_PYTHON_CLIENT_PREALLOCATE=false", *command])
    for options in ([], ["--memory"]):
        report = watch(*command, options=options, XLA_PYTHON_CLIENT_PREALLOCATE="false")
        assert (report.exit_status, alarms(report), report.result.stdout) == (0, [], alone.stdout)
        assert "arch-mismatch" not in report.finding_ids
