#include <stdlib.h>

#include "renderers.h"

#define FORMAT_AS_ROW(name, extension, need) {#name, extension, render_##name, need},
const struct format formats[] = {FORMATS(FORMAT_AS_ROW){0}};

const struct format *find_format(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (text_equal(format->name, name))
            return format;
    return NULL;
}

struct bytes render(const struct format *format, const struct view *view, const struct style *style)
{
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);
    if (!out)
        out_of_memory();
    format->render(out, view, style);
    if (fclose(out) != 0)
        out_of_memory();
    struct bytes rendered = {text_slice(view->arena, data, size), size};
    free(data);
    return rendered;
}
