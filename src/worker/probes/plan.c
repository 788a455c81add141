#include "plan.h"

#include <sys/param.h>

#include "cudadoctor/probes.h"

enum {
    MILLION = 1000000,
    // None of these is a multiple of its block, so the last blocks have threads that must stay idle.
    FLOAT_COUNT = 50000,
    MATRIX_WIDTH = 250,
    MATRIX_HEIGHT = 131,
    MATRIX_BLOCK_X = 32,
    MATRIX_BLOCK_Y = 8,
};

static struct plan vector_plan(const char *name, enum kernel kernel, enum inputs inputs, unsigned count,
                               unsigned block)
{
    unsigned grid = (unsigned)howmany((uint64_t)count, MAX(block, 1));
    return (struct plan){name, inputs, count, 1, {kernel, {grid, 1, 1}, {block, 1, 1}}};
}

static struct plan shared_plan(const char *name, unsigned count, unsigned block)
{
    struct plan plan = vector_plan(name, KERNEL_add_shared, INPUTS_RANDOM_INTEGERS, count, block);
    plan.launch.shared_bytes = 2 * block * (unsigned)sizeof(uint32_t);
    return plan;
}

static struct plan matrix_plan(const char *name, bool pitched)
{
    struct launch launch = {
        .kernel = KERNEL_add_matrices,
        .grid = {howmany(MATRIX_WIDTH, MATRIX_BLOCK_X), howmany(MATRIX_HEIGHT, MATRIX_BLOCK_Y), 1},
        .block = {MATRIX_BLOCK_X, MATRIX_BLOCK_Y, 1},
    };
    return (struct plan){name, INPUTS_RANDOM_FLOATS, MATRIX_WIDTH, MATRIX_HEIGHT, launch, true, pitched};
}

static struct plan requested_plan(const struct request *request)
{
    uint64_t block = is_known(request->block) ? (uint64_t)request->block.value : USUAL_BLOCK;
    // With no size given, a small grid is no mistake.
    uint64_t threads = block * (uint64_t)request->grid.value;
    uint64_t count = is_known(request->size) ? (uint64_t)request->size.value
                     : threads               ? MIN(threads, MILLION)
                                             : MILLION;
    struct plan plan =
        vector_plan(REQUESTED_PROBE, KERNEL_add_integers, INPUTS_COUNTING, (unsigned)count, (unsigned)block);
    if (is_known(request->grid))
        plan.launch.grid.x = (unsigned)request->grid.value;
    return plan;
}

struct plans plan_probes(struct arena *arena, const struct job *job, unsigned largest_block)
{
    const struct plan standard[] = {
        vector_plan("integer-blocks", KERNEL_add_blocks, INPUTS_COUNTING, 50, 1),
        vector_plan("float-vector", KERNEL_add_floats, INPUTS_RANDOM_FLOATS, FLOAT_COUNT, USUAL_BLOCK),
        vector_plan("random-integers", KERNEL_add_integers, INPUTS_RANDOM_INTEGERS, MILLION, USUAL_BLOCK),
        matrix_plan("matrix-flat", false),
        matrix_plan("matrix-pitched", true),
        shared_plan("shared-one-block", largest_block, largest_block),
        shared_plan("shared-many-blocks", 4 * largest_block + 37, largest_block),
    };
    bool is_requested = job->route.value == ROUTE_REQUESTED;
    struct plans plans = {0};
    if (!is_requested || is_known(job->request.arch))
        for (size_t i = 0; i < COUNT(standard); i++)
            *list_add(arena, plans) = standard[i];
    if (is_requested && request_has_shape(&job->request))
        *list_add(arena, plans) = requested_plan(&job->request);
    return plans;
}
