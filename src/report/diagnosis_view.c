// The view of every command that judges.
#include "cudadoctor/rules.h"
#include "machine_view.h"

static bool machine_has_error(const struct diagnosis *diagnosis)
{
    for_each (finding, diagnosis->findings)
        if (finding->severity == SEVERITY_ERROR && !blames_the_program(finding))
            return true;
    return false;
}

struct coverage {
    size_t selected;
    size_t verified;
    bool request_untried;
};

static struct coverage coverage_of(const struct facts *facts)
{
    const struct request *request = &facts->request;
    struct coverage coverage = {0};
    for_each (device, facts->devices) {
        if (!is_selected(device))
            continue;
        coverage.selected++;
        coverage.verified += device_verified(device);
        coverage.request_untried |=
            (is_known(request->arch) || request_has_shape(request)) && !find_route(device, ROUTE_REQUESTED);
    }
    return coverage;
}

static const char *counts_text(struct arena *arena, const struct diagnosis *diagnosis)
{
    struct strings counts = {0};
    for (enum severity severity = SEVERITY_ERROR; severity < SEVERITY_NOTE; severity++)
        if (count_findings(diagnosis, severity))
            list_append(
                arena, counts,
                text_plural(arena, (int64_t)count_findings(diagnosis, severity), severity_names[severity]));
    return counts.count ? text_format(arena, " %s.", text_join(arena, counts, ", ")) : "";
}

static const char *conclusion(const struct view *view, const struct facts *facts, struct coverage coverage)
{
    bool all_work = coverage.selected && coverage.verified == coverage.selected;
    if (machine_has_error(view->diagnosis)) {
        if (!coverage.verified)
            return facts->request.passive.value ? "This machine has a fault." : "CUDA does not work here.";
        return all_work ? "CUDA runs here, but with a fault."
                        : text_format(view->arena, "CUDA works on %zu of %zu GPUs.", coverage.verified,
                                      coverage.selected);
    }
    if (count_findings(view->diagnosis, SEVERITY_ERROR))
        return all_work ? "The machine is fine; the build is not." : "The build has a fault.";
    if (facts->request.passive.value)
        return "No fault was found; no kernel was run, because of --passive.";
    if (view->is_incomplete)
        return all_work ? "CUDA works here, but what was asked could not be built: that needs a usable NVRTC."
                        : "Not every GPU could be tested.";
    return "CUDA works here.";
}

void view_diagnosis(struct view *view, const struct facts *facts)
{
    struct diagnosis diagnosis = diagnose(view->arena, facts);
    view->diagnosis = arena_copy(view->arena, &diagnosis, sizeof diagnosis);
    struct coverage coverage = coverage_of(facts);
    view->is_incomplete =
        !facts->request.passive.value &&
        (!coverage.selected || coverage.verified < coverage.selected || coverage.request_untried);
    view->verdict = text_format(view->arena, "%s%s", conclusion(view, facts, coverage),
                                counts_text(view->arena, &diagnosis));
    if (!count_findings(&diagnosis, SEVERITY_ERROR) && !view->is_incomplete && !facts->request.paths.count)
        list_append(view->arena, view->next_steps,
                    "No program of yours was tested. Try: cudadoctor check ./program, or cudadoctor run -- "
                    "./program");
    void (*const parts[])(struct view *, const struct facts *) = {
        add_machine_details,   add_host_details,    add_health_details,
        add_inventory_details, add_program_details, add_build_file_details,
        add_log_details,       add_trace_details,   add_acceptance_details};
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i](view, facts);
    view_attach(view, "facts", facts_type(), facts);
}
