// DRIVER(&outcome, cuInit, 0) announces the call, makes it, and is true if it succeeded. Likewise the others.
#pragma once

#include "driver.h"
#include "library.h"
#include "nvml.h"
#include "nvrtc.h"
#include "runtime.h"

DECLARE_API(driver, DRIVER_FUNCTIONS);
DECLARE_API(runtime, RUNTIME_FUNCTIONS);
DECLARE_API(nvrtc, NVRTC_FUNCTIONS);
DECLARE_API(nvml, NVML_FUNCTIONS);

// Asks the driver for the failure's name, since it may be newer than our table. Always false.
bool name_driver_failure(struct call *outcome);

#define DRIVER(outcome, ...) (CHECKED_CALL(driver_api, outcome, __VA_ARGS__) || name_driver_failure(outcome))
#define RUNTIME(outcome, ...) CHECKED_CALL(runtime_api, outcome, __VA_ARGS__)
#define NVRTC(outcome, ...) CHECKED_CALL(nvrtc_api, outcome, __VA_ARGS__)
#define NVML(outcome, ...) CHECKED_CALL(nvml_api, outcome, __VA_ARGS__)

// As the kernel spells it: "0000:3b:00.0".
const char *pci_address_text(struct arena *arena, unsigned domain, unsigned bus, unsigned device);
