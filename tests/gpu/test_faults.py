"""Real faults on a real GPU. With SAVE_REPORTS=FOLDER, each report is kept there."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
import with_fault

from harness import process
from harness.report import Report, alarms, evidence

# A trial can undo these.
PROVABLE = ("visible", "device-order", "stub", "empty", "old-compat", "soft")


@pytest.fixture
def scratch():
    """Unlike tmp_path, a folder that another user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def public_binary(binary, real_gpu):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield shutil.copy(binary, folder)


@pytest.fixture
def check(public_binary):
    def run(name, prefix, *arguments):
        result = process.run([*prefix, public_binary, "check", "--format", "json", *arguments], cwd="/")
        if folder := os.environ.get("SAVE_REPORTS"):
            Path(folder, f"{name}.json").write_text(result.stdout)
        return Report(result)

    return run


@pytest.fixture(params=["root", "user"])
def who(request):
    if request.param == "root":
        with_fault.needs_root()
    return request.param


def become(who):
    return with_fault.as_user() if who == "user" else []


def test_the_healthy_machine_gives_no_warning(check, who):
    report = check(f"healthy-{who}", become(who), "--strict")
    assert (alarms(report), report.exit_status) == ([], 0)


@pytest.mark.parametrize("name", with_fault.FAULTS)
def test_the_cause_is_the_first_finding_and_the_only_alarm(check, scratch, who, name):
    make_prefix, expected = with_fault.FAULTS[name]
    prefix = make_prefix(scratch)
    if "setpriv" not in prefix:
        prefix += become(who)
    elif who == "root":
        pytest.skip("root would repair the nodes")
    report = check(f"{name}-{who}", prefix)
    assert report.finding_ids[0] in expected
    assert set(alarms(report)) == {report.finding_ids[0]}
    assert ("confirmed: CUDA works" in evidence(report["findings"][0])) == name.startswith(PROVABLE)


def test_a_gpu_whose_memory_another_process_holds(check, who):
    with with_fault.memory_held():
        report = check(f"memory-held-{who}", become(who), "--device", "0")
        passive = check(f"memory-held-passive-{who}", become(who), "--device", "0", "--passive")
    assert (alarms(report), report.exit_status) == (["gpu-memory-full"], 1)
    assert (alarms(passive), passive.exit_status) == ([], 0)
