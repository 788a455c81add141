#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cudadoctor/knowledge/releases.h"
#include "languages.h"
#include "shell.h"

static struct traced next_line(struct traced source, size_t *at)
{
    size_t start = *at;
    *at = find_any(source, start, "\n") + 1;
    return part(source, start, *at);
}

// Comments and empty lines may stand between the lines of one instruction.
static void read_continued_lines(struct builder *instruction, struct traced source, size_t *at)
{
    while (*at < source.length) {
        struct traced line = next_line(source, at);
        struct traced content = trimmed(line);
        if (!content.length || begins(content, "#"))
            continue;
        bool goes_on = letter_at(content, content.length - 1) == '\\';
        size_t indent = skip_any(line, 0, BLANKS);
        append(instruction, goes_on ? part(line, 0, indent + content.length - 1) : line);
        if (!goes_on)
            return;
    }
}

static void read_heredoc(struct builder *instruction, struct traced source, size_t *at)
{
    struct traced first = built(instruction);
    size_t start = 0;
    while ((start = find_any(first, start, "<") + 1) < first.length)
        if (letter_at(first, start) == '<')
            break;
    start = skip_any(first, start, "<-'\"");
    struct traced end = part(first, start, skip_any(first, start, NAME_LETTERS));
    bool is_open = end.length && !is_one_of(letter_at(end, 0), "0123456789");
    while (is_open && *at < source.length) {
        struct traced line = next_line(source, at);
        append(instruction, line);
        is_open = !is_same_text(trimmed(line), end);
    }
}

static void set_variables(struct scope *scope, struct traced arguments, bool is_env)
{
    struct builder guarded = {scope->reader};
    // Docker gives no meaning to the shell's punctuation: ENV LIST=7.0;8.0 is one value.
    char quote = 0;
    for (size_t i = 0; i < arguments.length; i++) {
        char letter = arguments.text[i];
        if (is_one_of(letter, "\"'") && (!quote || quote == letter))
            quote = (char)(quote ? 0 : letter);
        if (!quote && is_one_of(letter, ";&|()#"))
            append_text(&guarded, "\\", arguments.lines[i]);
        append(&guarded, part(arguments, i, i + 1));
    }
    struct words words = read_shell_words(&(struct shell){scope, built(&guarded)});
    bool is_old_form = is_env && !holds(word_at(words, 0), "=");
    for_each (word, words) {
        struct build_variable *variable =
            is_old_form ? set_variable(scope, *word, join_words(scope->reader, words_from(words, 1)))
                        : assign_shell_word(scope, *word);
        if (variable)
            variable->is_exported = true;
        if (is_old_form)
            break;
    }
}

// nvidia/cuda:12.4.1-devel-ubuntu22.04 and pytorch/pytorch:2.5.1-cuda12.4-cudnn9-devel; only those have nvcc.
static int64_t toolkit_of_image(struct arena *arena, const char *image)
{
    const char *tag = strstr(image, "/cuda:") ? strstr(image, "/cuda:") : strstr(image, "-cuda");
    if (!tag || !strstr(tag, "-devel"))
        return 0;
    tag += strcspn(tag, "0123456789");
    int64_t version;
    return cuda_version_parse(text_slice(arena, tag, strcspn(tag, "-")), &version) && find_release(version)
               ? version
               : 0;
}

// Settings are not kept by stage, so one release must hold for the whole file.
struct stages {
    bool is_in_unknown_image;
    bool may_use_another_toolkit;
};

static void begin_stage(struct scope *scope, struct traced arguments, struct stages *stages)
{
    struct reader *reader = scope->reader;
    struct build_file *file = reader->file;
    struct words words = read_shell_words(&(struct shell){scope, arguments});
    struct traced image = word_at(words, begins(word_at(words, 0), "--"));
    const char *name = plain(reader, part(image, 0, LONGEST_FLAG));
    int64_t version = toolkit_of_image(&reader->scratch.arena, name);
    if (version && !is_known(file->image)) {
        set_text(file->image, text_copy(reader->arena, name));
        set_fact(file->image_line, abs(line_at(arguments, 0)));
        set_fact(file->image_version, version);
    }
    stages->is_in_unknown_image = !version;
    stages->may_use_another_toolkit |= version && version != file->image_version.value;
}

static bool may_use_another_toolkit(const struct stages *stages, struct traced arguments)
{
    return holds(arguments, "cuda-toolkit") || holds(arguments, "cuda-nvcc") ||
           holds(arguments, "cuda-compiler") ||
           (stages->is_in_unknown_image && (holds(arguments, "nvcc") || mentions_targets(arguments)));
}

static void run_instruction(struct scope *scope, struct traced instruction, struct stages *stages)
{
    size_t end = find_any(instruction, 0, BLANKS);
    const char *name = plain(scope->reader, part(instruction, 0, end));
    struct traced arguments = trimmed(rest(instruction, end));
    stages->may_use_another_toolkit |= may_use_another_toolkit(stages, arguments);
    if (!strcasecmp(name, "FROM")) {
        begin_stage(scope, arguments, stages);
    } else if (!strcasecmp(name, "ARG") || !strcasecmp(name, "ENV")) {
        set_variables(scope, arguments, !strcasecmp(name, "ENV"));
    } else if (!strcasecmp(name, "RUN") || !strcasecmp(name, "CMD") || !strcasecmp(name, "ENTRYPOINT")) {
        if (!begins(arguments, "[\"") && !begins(arguments, "[ \"")) {
            run_shell(scope, arguments);
            return;
        }
        // In ["nvcc", "-arch=sm_35"], every second run between quotes is a word.
        struct words runs = split_words(scope->reader, arguments, "\"");
        struct words words = {0};
        for (size_t i = 1; i < runs.count; i += 2)
            add_word(scope->reader, &words, word_at(runs, i));
        scan_command(scope->reader, words);
    }
}

void read_dockerfile(struct scope *scope, struct traced source)
{
    struct stages stages = {0};
    for (size_t at = 0; at < source.length && !scope->reader->is_exhausted;) {
        struct builder instruction = {scope->reader};
        read_continued_lines(&instruction, source, &at);
        read_heredoc(&instruction, source, &at);
        run_instruction(scope, trimmed(built(&instruction)), &stages);
        end_statement(scope->reader);
    }
    struct build_file *file = scope->reader->file;
    // A command that brings in another toolkit, as conda may, leaves the image's in doubt.
    bool calls_another = is_known(file->compiler) && !text_starts(file->compiler.value, "/usr/local/cuda/");
    if (stages.may_use_another_toolkit || calls_another || is_absent(file->compiler))
        file->image_version = (typeof(file->image_version)){0};
    // Whatever nvcc it names is the image's.
    set_absent(file->compiler);
}
