// Fixes that were tried: CUDA started again with one thing changed.
#pragma once

#include "cudadoctor/facts/cuda.h"

// A change is one of these, or the name of a variable that was unset.
#define TRIAL_LIBRARY_PATH "LD_LIBRARY_PATH"
#define TRIAL_LIMITS "soft limits"
#define TRIAL_ALL "all together"

#define TRIAL_FIELDS(FIELD) \
    FIELD(TEXT, change, KEY, "What was changed") \
    FIELD(TEXT, value, PLAIN, "The variable's new value; null if it was unset") \
    FIELD(TEXT, open_to_others, PLAIN, "Root did not try it, since another user can write to this") \
    FIELD(RECORD(call), init, PLAIN, "cuInit, and counting the devices") \
    FIELD(INT, device_count, PLAIN, "How many devices CUDA then showed")
DEFINE_RECORD(trial, TRIAL_FIELDS)

// NULL if that change was not tried.
const struct trial *find_trial(const struct trial_list *trials, const char *change);

static inline bool trial_worked(const struct trial *trial)
{
    return trial && trial->device_count.value > 0;
}

// Whether libcuda was tried, and did not load, did not start or showed no device.
static inline bool driver_failed(const struct driver *driver)
{
    return is_known(driver->library.load_error) || call_failed(&driver->init) ||
           fact_is(driver->device_count, 0);
}
