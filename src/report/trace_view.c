// What a program did under `run`, and what that run does and does not show.
#include <inttypes.h>

#include "cudadoctor/trace_causes.h"
#include "machine_view.h"

static struct section *add_minor_section(struct view *view, enum section_kind kind, const char *title)
{
    struct section *section = view_add_section(view, kind, title);
    section->is_minor = true;
    return section;
}

static void add_kernels(struct view *view, const struct trace *trace)
{
    struct arena *arena = view->arena;
    struct section *section = add_minor_section(view, SECTION_TABLE, "Kernels");
    add_row(view, section, "Launches", "Threads in each", "First launch");
    for_each (kernel, trace->kernels) {
        const char *threads = text_grouped(arena, kernel->fewest_threads.value);
        if (kernel->most_threads.value != kernel->fewest_threads.value)
            threads =
                text_format(arena, "%s to %s", threads, text_grouped(arena, kernel->most_threads.value));
        add_row(view, section, text_grouped(arena, kernel->launches.value), threads,
                text_format(arena, "%s%s", text_or(kernel->name, ""), shape_text(arena, &kernel->shape)));
    }
}

static const char *elements_text(struct arena *arena, int64_t bytes, int64_t element_bytes)
{
    return bytes % element_bytes ? "-" : text_grouped(arena, bytes / element_bytes);
}

static void add_allocations(struct view *view, const struct trace *trace)
{
    struct arena *arena = view->arena;
    struct section *section = add_minor_section(view, SECTION_TABLE, "Device allocations");
    add_row(view, section, "Count", "Bytes", "As floats", "As doubles");
    for_each (size, trace->allocations)
        add_row(view, section, text_grouped(arena, size->count.value), text_grouped(arena, size->bytes.value),
                elements_text(arena, size->bytes.value, sizeof(float)),
                elements_text(arena, size->bytes.value, sizeof(double)));
}

static void add_libraries(struct view *view, const struct trace *trace)
{
    struct section *section =
        add_minor_section(view, SECTION_LINES, "CUDA libraries that the program loaded");
    for_each (path, trace->libraries)
        add_row(view, section, path);
}

static const char *ending_text(struct arena *arena, const struct trace *trace)
{
    const char *program = trace->command.items[0];
    if (is_known(trace->signal))
        return text_format(arena, "%s was killed by a signal (%s).", program, trace->signal.value);
    return text_format(arena, "%s exited %" PRId64 ".", program, trace->exit_status.value);
}

static bool calls_have(const struct diagnosis *diagnosis, enum severity severity)
{
    for_each (finding, diagnosis->findings)
        if (finding->subject_kind == SUBJECT_CALL && finding->severity == severity)
            return true;
    return false;
}

static const char *calls_verdict(const struct view *view, const struct trace *trace)
{
    if (never_started_cuda(trace))
        return count_findings(view->diagnosis, SEVERITY_ERROR)
                   ? "CUDA could not start."
                   : "The program was not seen to start CUDA, so no call was checked.";
    if (calls_have(view->diagnosis, SEVERITY_ERROR))
        return "A CUDA call failed.";
    if (went_unwatched(trace))
        return "Not every CUDA call could be watched.";
    if (calls_have(view->diagnosis, SEVERITY_WARNING))
        return "A CUDA call may have gone wrong; the results were not checked.";
    if (calls_have(view->diagnosis, SEVERITY_NOTE))
        return "No CUDA call failed in a way that stopped the program; the results were not checked.";
    return trace->watched_processes.value ? "No CUDA call failed; the results were not checked."
                                          : "The driver logged no failed call; the results were not checked.";
}

static void add_next_steps(struct view *view, const struct trace *trace)
{
    struct arena *arena = view->arena;
    bool has_error = count_findings(view->diagnosis, SEVERITY_ERROR);
    if (never_started_cuda(trace)) {
        if (!has_error)
            list_append(
                arena, view->next_steps,
                "If it does use CUDA, it cannot be seen through sudo, a container, a profiler or a cleared "
                "environment: put cudadoctor run inside those.");
    } else if (is_known(trace->why_no_cupti) &&
               trace->watched_processes.value < (trace->processes.value ?: 1)) {
        list_append(arena, view->next_steps,
                    text_format(arena, "%s: %s.%s",
                                trace->has_driver_log.value ? "The driver's log stood in for CUPTI"
                                                            : "CUPTI could not watch",
                                trace->why_no_cupti.value,
                                trace->has_driver_log.value
                                    ? " It names no kernel or line, and misses what the runtime refuses by "
                                      "itself, such as a wrong pitch."
                                    : ""));
    } else if (!has_error) {
        list_append(arena, view->next_steps,
                    "If they are wrong: --verbose holds each kernel's threads against the allocations, and "
                    "compute-sanitizer finds stray accesses and races.");
    }
}

static const char *start_advice(struct arena *arena, const char *program)
{
    if (text_ends(program, ".cu"))
        return text_format(arena, "That is a source; for the command that builds it: cudadoctor inspect %s",
                           shell_quote(arena, program));
    if (text_ends(program, ".py"))
        return text_format(arena, "Name its interpreter too: cudadoctor run -- python3 %s",
                           shell_quote(arena, program));
    if (!text_contains(program, "/"))
        return text_format(arena, "It was looked for on PATH; for one in this folder: cudadoctor run -- ./%s",
                           shell_quote(arena, program));
    return text_format(arena, "See that it is there and may be executed: ls -l %s",
                       shell_quote(arena, program));
}

void add_trace_details(struct view *view, const struct facts *facts)
{
    const struct trace *trace = &facts->trace;
    if (!was_traced(trace))
        return;
    if (trace->kernels.count)
        add_kernels(view, trace);
    if (trace->allocations.count)
        add_allocations(view, trace);
    if (trace->libraries.count)
        add_libraries(view, trace);

    bool has_run = !is_known(trace->start_error);
    const char *verdict = has_run ? text_format(view->arena, "%s %s", calls_verdict(view, trace),
                                                ending_text(view->arena, trace))
                                  : text_format(view->arena, "%s could not be started: %s.",
                                                trace->command.items[0], trace->start_error.value);
    // A ticket has tested the machine as well, and keeps that verdict too.
    bool is_ticket = !text_equal(facts->request.command.value, "run");
    view->verdict = is_ticket ? text_format(view->arena, "%s %s", view->verdict, verdict) : verdict;
    view->is_incomplete = (is_ticket && view->is_incomplete) || !has_run || went_unwatched(trace);
    view->next_steps = (struct strings){0};
    if (has_run)
        add_next_steps(view, trace);
    else
        list_append(view->arena, view->next_steps, start_advice(view->arena, trace->command.items[0]));
}
