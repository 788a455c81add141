#include <unistd.h>

#include "cudadoctor/cli.h"
#include "cudadoctor/collect.h"
#include "cudadoctor/trace.h"
#include "cudadoctor/trace_causes.h"

// As env and timeout have it, so that it is not taken for the program's.
enum { OWN_FAILURE = 125 };

static struct trace_options watching;

static bool set_sync(struct invocation *invocation, const char *value, struct error *error)
{
    (void)invocation, (void)value, (void)error;
    return watching.synchronise = true;
}

static bool set_driver_log(struct invocation *invocation, const char *value, struct error *error)
{
    (void)invocation, (void)value, (void)error;
    return watching.use_driver_log = true;
}

static const struct cli_option options[] = {
    {"sync", NULL, "wait for each kernel, so that a fault names the very one", set_sync},
    {"driver-log", NULL, "use the driver's log, and leave CUPTI to a profiler", set_driver_log},
    {0},
};

static int run(struct invocation *invocation, struct error *error)
{
    if (!invocation->program) {
        set_error(error, EXIT_BAD_INPUT, "run needs a program: cudadoctor run -- ./program ARGS");
        return -1;
    }
    struct facts facts = {.request = invocation->request};
    watching.program = invocation->program;
    watching.root = invocation->sysroot;
    // A document on standard error must not have lines of ours before it.
    if (invocation->output || text_equal(invocation->format->name, "text"))
        watching.announce = print_message;
    if (!trace_program(invocation->arena, &facts, &watching, error))
        return -1;
    // The run cannot be had again, so it is reported even without the machine's side.
    struct error cause;
    if (trace_needs_machine(invocation->arena, &facts.trace) &&
        !collect(invocation->arena, &facts, invocation->sysroot, DEPTH_DEVICES, &cause))
        print_message("%s", cause.message);

    // Standard output is the program's.
    if (!invocation->output)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    struct view view = judged_view(invocation, &facts);
    int status = present(invocation, &view, error);
    if (status >= 0 && traced_exit_status(&facts.trace))
        return traced_exit_status(&facts.trace);
    return status == EXIT_CANNOT_FINISH ? OWN_FAILURE : status;
}

const struct command run_command = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "Which CUDA call fails in my program, which checks none?",
    .options = {options, machine_options, verdict_options, output_options},
    .examples = {"cudadoctor run -- ./add", "cudadoctor run --sync -- python3 train.py",
                 "cudadoctor run --output run.json -- ./server"},
    .runs_a_program = true,
    .failure_status = OWN_FAILURE,
    .run = run,
};
