"""The first GPU's health, against nvidia-smi, and the same GPU while another process has its memory."""

import subprocess
import sys

import pytest

from harness.report import alarms, evidence, verdict

# Takes plain allocations until none is left, and keeps them until its input ends.
HOLDER = """
import ctypes, sys
cuda, pointer = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(pointer), 0) == 0
assert cuda.cuCtxSetCurrent(pointer) == 0
for size in (1 << 33, 1 << 29, 1 << 24):
    while cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(size)) == 0:
        pass
print("full", flush=True)
sys.stdin.read()
"""


def first_card(report):
    address = report["facts"]["devices"][0]["pci_address"]
    return next(card for card in report["facts"]["nvml"]["cards"] if card["pci_address"] == address)


def ask_nvidia_smi(card, names):
    query = [f"--query-gpu={','.join(names)}", "--format=csv,noheader,nounits"]
    output = subprocess.check_output(["nvidia-smi", "-i", card["pci_address"], *query], text=True)
    return dict(zip(names, output.strip().split(", "), strict=True))


def test_a_healthy_card_passes(real):
    report = real("check", "--device", "0")
    assert alarms(report) == []
    assert report.check("health")["status"] == "pass"
    assert [holder for holder in first_card(report)["holders"] if holder["computes"]] == []


def test_the_facts_agree_with_nvidia_smi(real):
    card = first_card(real("check", "--passive"))
    switch = {True: "Enabled", False: "Disabled"}
    ours = {
        "name": card["name"],
        "uuid": card["uuid"],
        "serial": card["serial"],
        "vbios_version": card["vbios_version"],
        "compute_cap": card["compute_capability"],
        "persistence_mode": switch.get(card["persistence_mode"]),
        "display_active": switch.get(card["display_active"]),
        "mig.mode.current": switch.get(card["mig_enabled"]),
        "memory.total": round(card["memory_bytes"] / 2**20),
        "ecc.mode.current": switch.get(card["ecc"]["enabled"]),
        "ecc.errors.uncorrected.volatile.total": card["ecc"].get("uncorrected"),
        "ecc.errors.corrected.aggregate.total": card["ecc"].get("lifetime_corrected"),
        "enforced.power.limit": f"{card['ratings']['power_limit_mw'] / 1000:.2f}",
        "clocks.max.sm": card["ratings"]["max_sm_clock_mhz"],
        "clocks.max.memory": card["ratings"]["max_memory_clock_mhz"],
        "pcie.link.gen.max": card["pcie"]["max_generation"],
        "pcie.link.width.max": card["pcie"]["max_width"],
        "pcie.link.width.current": card["pcie"]["width"],
    }
    theirs = ask_nvidia_smi(card, [*ours, "temperature.gpu"])
    assert card["readings"]["temperature_c"] == pytest.approx(int(theirs.pop("temperature.gpu")), abs=5)
    assert {name: "[N/A]" if value is None else str(value) for name, value in ours.items()} == theirs


def test_memory_that_another_process_holds(real):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "full\n"
        report, passive = real("check", "--device", "0"), real("check", "--device", "0", "--passive")
    assert alarms(report) == ["gpu-memory-full"]
    assert verdict(report.finding("gpu-memory-full")) == ("error", "user")
    assert f"process {holder.pid} " in evidence(report.finding("gpu-memory-full"))
    assert verdict(passive.finding("gpu-memory-full")) == ("note", "none")
