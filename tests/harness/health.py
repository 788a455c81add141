"""Short ways to a sick card, a kernel log and a toolkit on a simulated machine."""

from harness.gpus import gpu

UPTIME_S = 30 * 86400
# Where the only GPU of a machine is.
ADDRESS = "0000:10:00.0"
GIB = 1 << 30


def with_card(machine, model="H200", **keys):
    return machine.gpus(gpu(model, **keys))


def with_kernel_log(machine, *entries):
    """Each entry is an age in seconds and a text."""
    records = [
        f"4,{index},{(UPTIME_S - age) * 10**6},-;{text}\n" for index, (age, text) in enumerate(entries)
    ]
    return machine.write("/proc/uptime", f"{UPTIME_S}.00 1.00\n").write("/dev/kmsg", "".join(records))


def xid_line(number, address=ADDRESS):
    return f"NVRM: Xid (PCI:{address.removesuffix('.0')}): {number}, pid=4242, name=python3, Ch 00000008"


def card(report):
    (only,) = report["facts"]["nvml"]["cards"]
    return only
