"""GPU models. A GPU is a dictionary, and each of its keys reaches the stand-ins as `gpu.N.KEY`."""

COMMON = {
    "max_threads_per_block": 1024,
    "max_block_x": 1024,
    "max_block_y": 1024,
    "max_block_z": 64,
    "max_grid_x": 2**31 - 1,
    "max_grid_y": 65535,
    "max_grid_z": 65535,
    "max_shared_bytes": 48 << 10,
    "max_registers_per_block": 65536,
    "integrated": 0,
    "compute_mode": 0,
}

# Name, compute capability, MiB of memory, multiprocessors, KiB of shared memory on request, PCI device id.
MODELS = {
    "H200": ("NVIDIA H200", 90, 143156, 132, 227, 0x2335),
    "A100": ("NVIDIA A100-SXM4-80GB", 80, 81153, 108, 163, 0x20B2),
    "RTX 4090": ("NVIDIA GeForce RTX 4090", 89, 24210, 128, 99, 0x2684),
    "RTX 5090": ("NVIDIA GeForce RTX 5090", 120, 32109, 170, 99, 0x2B85),
    "T4": ("Tesla T4", 75, 14913, 40, 64, 0x1EB8),
    "V100": ("Tesla V100-SXM2-16GB", 70, 16144, 80, 96, 0x1DB1),
    "GTX 1080": ("NVIDIA GeForce GTX 1080", 61, 8107, 20, 48, 0x1B80),
    "K80": ("Tesla K80", 37, 11441, 13, 48, 0x102D),
}
MAX_GPUS = 64

# What NVML says of a healthy, idle card. tests/standin/nvml.c has more keys, for what such a card lacks.
IDLE = {
    "vbios_version": "96.00.A5.00.1A",
    "persistence_mode": 1,
    "display_active": 0,
    "virtualization": 0,
    "memory_used_bytes": 0,
    "recovery_action": 0,
    "clock_events": 0x1,
    "temperature_c": 36,
    "slowdown_temperature_c": 89,
    "power_mw": 80_000,
    "power_limit_mw": 700_000,
    "default_power_limit_mw": 700_000,
    "sm_clock_mhz": 345,
    "max_sm_clock_mhz": 1980,
    "memory_clock_mhz": 3201,
    "max_memory_clock_mhz": 3201,
    "pcie_generation": 5,
    "pcie_max_generation": 5,
    "pcie_width": 16,
    "pcie_max_width": 16,
    "pcie_replays": 0,
}
ECC = {
    "serial": "1000000000001",
    "ecc_enabled": 1,
    "ecc_corrected": 0,
    "ecc_uncorrected": 0,
    "ecc_lifetime_corrected": 0,
    "ecc_lifetime_uncorrected": 0,
}
RETIRES_PAGES = {**ECC, "retirement_pending": 0, "pages_for_corrected": 0, "pages_for_uncorrected": 0}
REMAPS_ROWS = {
    **ECC,
    "remap_pending": 0,
    "sram_threshold_exceeded": 0,
    "channel_repair_pending": 0,
    "mig_enabled": 0,
}
FEATURES = {
    "H200": REMAPS_ROWS,
    "A100": REMAPS_ROWS,
    "T4": RETIRES_PAGES,
    "V100": RETIRES_PAGES,
    "K80": RETIRES_PAGES,
}


def gpu(model, **changes):
    """One of MODELS, with any of its keys changed or added. None takes a key away."""
    name, capability, memory_mib, multiprocessors, shared_kib, pci_device_id = MODELS[model]
    return {
        **COMMON,
        **IDLE,
        **FEATURES.get(model, {}),
        "name": name,
        "capability_major": capability // 10,
        "capability_minor": capability % 10,
        "memory_bytes": memory_mib << 20,
        "multiprocessors": multiprocessors,
        "max_shared_opt_in_bytes": shared_kib << 10,
        "pci_device_id": pci_device_id,
        **changes,
    }


def plug_in(models):
    """Gives each GPU a UUID and a slot. Slots count down, so NVML's order is the reverse of CUDA's."""
    assert len(models) <= MAX_GPUS
    return [
        {
            "uuid": f"GPU-{0xA0 + index:02x}c0ffee-1111-2222-3333-{index:012x}",
            "pci_address": f"0000:{0x10 + len(models) - 1 - index:02x}:00.0",
            "minor_number": len(models) - 1 - index,
            **(gpu(model) if isinstance(model, str) else model),
        }
        for index, model in enumerate(models)
    ]
