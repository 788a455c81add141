// libcuda.so.1: the calls that need no context.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "private_table.h"
#include "status.h"
#include "worker/api/driver.h"

DRIVER_FUNCTIONS(DECLARE_EXPORT)
INTERCEPT_LOADING("libcuda")

#define PRIVATE_ENTRY(name) name,
const struct private_table standin_private_table = {PRIVATE_FUNCTIONS(PRIVATE_ENTRY)};

#define ATTRIBUTE_AS_NAME(name, number, theirs) [name] = #name,
static const char *const attribute_names[] = {DRIVER_ATTRIBUTES(ATTRIBUTE_AS_NAME)};
enum { ATTRIBUTE_COUNT = sizeof attribute_names / sizeof *attribute_names, KEY_BYTES = 64 };

// An H200's, for a GPU of the scenario that does not give its own.
static const char *const usual_values[ATTRIBUTE_COUNT] = {
    [DRIVER_CLOCK_KHZ] = "1980000", [DRIVER_MEMORY_CLOCK_KHZ] = "3201000", [DRIVER_MEMORY_BUS_BITS] = "6016",
    [DRIVER_HAS_WATCHDOG] = "0",    [DRIVER_USES_HOST_PAGE_TABLES] = "0",
};

static int init_status = NOT_INITIALIZED;

static int enter(const char *name)
{
    return intercept((struct call){.name = name, .gpu = NO_GPU});
}

static int enter_device(const char *name, int device)
{
    int gpu = device_gpu(device);
    TRY(intercept((struct call){.name = name, .gpu = gpu}));
    if (init_status != SUCCESS)
        return NOT_INITIALIZED;
    return gpu == NO_GPU ? INVALID_DEVICE : SUCCESS;
}

int cuGetErrorName(int code, const char **name)
{
    TRY(enter(__func__));
    *name = driver_status_name(code);
    return *name ? SUCCESS : INVALID_VALUE;
}

int cuDriverGetVersion(int *version)
{
    TRY(enter(__func__));
    *version = scenario_version("cuda_version");
    return SUCCESS;
}

static int initialise(void)
{
    init_status = enter("cuInit");
    if (init_status == SUCCESS)
        init_status = devices_start();
    return init_status;
}

int initialise_once(void)
{
    return init_status == NOT_INITIALIZED ? initialise() : init_status;
}

int cuInit(unsigned flags)
{
    return flags == 0 ? initialise() : INVALID_VALUE;
}

// Unless it is given --no-cache, NVRTC asks libcuda for the driver's cache, and crashes without this symbol.
DECLARE_EXPORT(cuGetExportTable, "", (const void **table, const void *uuid))

int cuGetExportTable(const void **table, __attribute__((unused)) const void *uuid)
{
    TRY(enter(__func__));
    *table = NULL;
    return NOT_FOUND;
}

int cuDeviceGetCount(int *count)
{
    TRY(enter(__func__));
    if (init_status != SUCCESS)
        return NOT_INITIALIZED;
    *count = device_count();
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal)
{
    TRY(enter_device(__func__, ordinal));
    *device = ordinal;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int size, int device)
{
    TRY(enter_device(__func__, device));
    snprintf(name, (size_t)size, "%s", gpu_text(device_gpu(device), "name"));
    return SUCCESS;
}

static int get_uuid(const char *name, unsigned char *uuid, int device)
{
    TRY(enter_device(name, device));
    const char *digits = gpu_text(device_gpu(device), "uuid") + strlen("GPU");
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        if (sscanf(digits, "%2hhx", &uuid[i]) != 1)
            scenario_error("GPU %d has no valid uuid", device_gpu(device));
    }
    return SUCCESS;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    return get_uuid(__func__, uuid, device);
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    return get_uuid(__func__, uuid, device);
}

// The key of DRIVER_CLOCK_KHZ is "clock_khz". NULL where the GPU has no value.
static const char *attribute_text(int gpu, int attribute)
{
    if (attribute < 0 || attribute >= ATTRIBUTE_COUNT || !attribute_names[attribute])
        return NULL;
    const char *name = attribute_names[attribute] + strlen("DRIVER_");
    char key[KEY_BYTES] = "";
    for (size_t i = 0; name[i] && i < KEY_BYTES - 1; i++)
        key[i] = (char)tolower(name[i]);
    const char *text = gpu_text(gpu, key);
    return text ? text : usual_values[attribute];
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    TRY(enter_device(__func__, device));
    int gpu = device_gpu(device);
    const char *text = attribute_text(gpu, attribute);
    if (attribute == DRIVER_PCI_DOMAIN)
        *value = (int)gpu_pci_address(gpu).domain;
    else if (attribute == DRIVER_PCI_BUS)
        *value = (int)gpu_pci_address(gpu).bus;
    else if (attribute == DRIVER_PCI_DEVICE)
        *value = (int)gpu_pci_address(gpu).device;
    else if (text)
        *value = (int)number_or(text, 0);
    else
        return INVALID_VALUE;
    return SUCCESS;
}

int cuDeviceTotalMem(size_t *bytes, int device)
{
    TRY(enter_device(__func__, device));
    *bytes = (size_t)gpu_number(device_gpu(device), "memory_bytes");
    return SUCCESS;
}

// A context is only an address that says which GPU it is for.
static char primary_contexts[MAX_GPUS];

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    TRY(enter_device(__func__, device));
    *context = &primary_contexts[device_gpu(device)];
    return SUCCESS;
}

int gpu_of_context(const void *context)
{
    return context ? (int)((const char *)context - primary_contexts) : NO_GPU;
}

int cuCtxSetCurrent(void *context)
{
    int gpu = gpu_of_context(context);
    TRY(intercept((struct call){.name = __func__, .gpu = gpu}));
    if (gpu < NO_GPU || gpu >= MAX_GPUS)
        return INVALID_CONTEXT;
    set_current_gpu(gpu);
    return SUCCESS;
}
