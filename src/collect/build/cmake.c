// CMakeLists.txt: variables, target properties, and the flags that commands are given.
#include <ctype.h>

#include "languages.h"

struct script {
    struct scope *scope;
    struct reader *reader;
    struct traced source;
    size_t at;
    bool has_target;
    bool is_project; // and not a part of one, which inherits its settings
};

bool is_cmake_flags_name(struct traced name)
{
    return is_among(name, "CMAKE_CUDA_FLAGS CMAKE_CUDA_FLAGS_INIT CUDA_NVCC_FLAGS");
}

// The inside of [[...]] or [=[...]=], which it steps over. False if none begins here.
static bool read_brackets(struct script *script, struct traced *inside)
{
    struct traced source = script->source;
    size_t second = skip_any(source, script->at + 1, "=");
    if (letter_at(source, script->at) != '[' || letter_at(source, second) != '[')
        return false;
    size_t width = second - script->at;
    size_t end = find_any(source, second, "]");
    while (end < source.length &&
           !(skip_any(source, end + 1, "=") == end + width && letter_at(source, end + width) == ']'))
        end = find_any(source, end + 1, "]");
    *inside = part(source, second + 1, end);
    script->at = end + width + 1;
    return true;
}

static void skip_blanks_and_comments(struct script *script)
{
    struct traced comment;
    while (letter_at(script->source, script->at = skip_any(script->source, script->at, BLANKS)) == '#') {
        script->at++;
        if (!read_brackets(script, &comment))
            script->at = find_any(script->source, script->at, "\n");
    }
}

static struct traced expand(struct script *script, struct traced text)
{
    struct builder out = {script->reader};
    if (!descend(script->reader))
        return built(&out);
    for (size_t at = 0; at < text.length && !script->reader->is_exhausted; at++) {
        struct traced here = rest(text, at);
        if (begins(here, "${") || begins(here, "$ENV{") || begins(here, "$CACHE{")) {
            size_t open = find_any(here, 0, "{");
            size_t close = find_closing(here, open);
            append_variable(script->scope, &out, expand(script, part(here, open + 1, close)),
                            part(here, 0, close + 1));
            at += close;
        } else if (begins(here, "\\\n")) {
            at++;
        } else {
            append(&out, part(here, 0, 1));
        }
    }
    ascend(script->reader);
    return built(&out);
}

static size_t find_unescaped(struct traced text, size_t at, const char *letters)
{
    while (at < text.length && !is_one_of(text.text[at], letters))
        at += 1 + (text.text[at] == '\\');
    return at;
}

static struct traced read_argument(struct script *script)
{
    struct traced source = script->source;
    struct traced text;
    if (read_brackets(script, &text))
        return text;
    bool is_quoted = letter_at(source, script->at) == '"';
    size_t end = find_unescaped(source, script->at + 1, is_quoted ? "\"" : BLANKS "()#\"");
    // -DLIST="a b" is one argument.
    while (!is_quoted && letter_at(source, end) == '"')
        end = find_unescaped(source, find_unescaped(source, end + 1, "\"") + 1, BLANKS "()#\"");
    text = part(source, script->at + is_quoted, end);
    script->at = end + is_quoted;
    return expand(script, text);
}

static struct words read_arguments(struct script *script)
{
    struct words arguments = {0};
    for (size_t depth = 0; script->at < script->source.length && !script->reader->is_exhausted;) {
        char letter = letter_at(script->source, script->at);
        if (!is_one_of(letter, "()"))
            add_word(script->reader, &arguments, read_argument(script));
        else if (script->at++, (depth += letter == '(' ? 1 : -1) == 0)
            break;
        skip_blanks_and_comments(script);
    }
    return arguments;
}

static size_t find_word(struct words words, const char *among)
{
    size_t index = 0;
    while (index < words.count && !is_among(*words.items[index], among))
        index++;
    return index;
}

// Leaves the flags of $<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_35> and SHELL:-gencode. Any other generator
// expression makes them conditional.
static struct traced bare_flags(struct reader *reader, struct traced text)
{
    if (!holds(text, "$<") && !holds(text, "SHELL:") && letter_at(text, text.length - 1) != '>')
        return text;
    struct traced bare = join_words(reader, split_words(reader, text, "<>:"));
    bool is_plain =
        !holds(text, "$<") || (holds(text, "COMPILE_LANG") && !holds(text, "$<AND") && !holds(text, "$<NOT"));
    return is_plain ? bare : as_conditional(reader, bare);
}

static struct traced list_value(struct script *script, struct words values)
{
    for_each (value, values)
        *value = bare_flags(script->reader, *value);
    return join_words(script->reader, values);
}

static void note_variable(struct script *script, struct build_variable *variable)
{
    if (!variable)
        return;
    variable->is_exported |= is_cmake_flags_name(variable->name);
    if (is_word(variable->name, "CMAKE_CUDA_COMPILER"))
        note_compiler(script->reader, built(&variable->value));
}

// A target takes the architectures when it is added, so a value set after the last one changes nothing.
static bool comes_too_late(const struct script *script, struct words arguments)
{
    struct traced later = rest(script->source, script->at);
    return script->has_target && is_word(word_at(arguments, 0), "CMAKE_CUDA_ARCHITECTURES") &&
           find_word(arguments, "CACHE PARENT_SCOPE") == arguments.count &&
           !holds(later, "CUDA_ARCHITECTURES") && !holds(later, "add_") && !holds(later, "ADD_") &&
           !holds(later, "include(") && !holds(later, "FetchContent");
}

static void do_set(struct script *script, struct words arguments)
{
    if (comes_too_late(script, arguments))
        return;
    struct traced name = word_at(arguments, 0);
    if (begins(name, "ENV{"))
        name = part(name, sizeof "ENV{" - 1, name.length - 1);
    struct words values = words_from(arguments, 1);
    bool is_default = find_word(values, "CACHE") < values.count && find_word(values, "FORCE") == values.count;
    values.count = find_word(values, "CACHE PARENT_SCOPE");
    if (!is_default || !find_variable(script->scope, name))
        note_variable(script, set_variable(script->scope, name, list_value(script, values)));
}

static void scan_property(struct script *script, struct traced name, struct words values)
{
    struct traced list = join_words(script->reader, values);
    enum answer reached = is_reached(script->scope);
    if (reached == ANSWER_OPEN)
        list = as_conditional(script->reader, list);
    if (holds(list, "$<")) {
        struct builder unknown = {script->reader};
        append_unknown(&unknown, list, true);
        list = built(&unknown);
    }
    if (reached != ANSWER_NO)
        scan_list(script->reader, name, split_words(script->reader, list, BLANKS ";"));
}

static void do_properties(struct script *script, struct words arguments, bool takes_many)
{
    size_t at = find_word(arguments, "CUDA_ARCHITECTURES");
    struct words values = words_from(arguments, at + 1);
    if (!takes_many && values.count)
        values.count = 1;
    scan_property(script, word_at(arguments, at), values);
}

// Only if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES) and its like, which give a default, are decided.
static enum answer answer_condition(struct script *script, struct words arguments)
{
    bool is_negated = is_word(word_at(arguments, 0), "NOT");
    size_t at = is_negated + is_word(word_at(arguments, is_negated), "DEFINED");
    struct traced name = word_at(arguments, at);
    if (arguments.count != at + 1 || !is_list_name(name))
        return ANSWER_OPEN;
    enum answer empty = is_empty(script->scope, name);
    return is_negated ? empty : opposite(empty);
}

static bool follow_blocks(struct script *script, struct traced command, struct words arguments)
{
    if (is_word(command, "if"))
        open_branch(script->scope, answer_condition(script, arguments));
    else if (is_among(command, "function macro while"))
        open_branch(script->scope, ANSWER_OPEN);
    else if (is_among(command, "else elseif"))
        next_branch(script->scope, is_word(command, "else") ? ANSWER_YES : ANSWER_OPEN);
    else if (is_among(command, "endif endfunction endmacro endwhile"))
        close_branch(script->scope);
    else
        return false;
    return true;
}

// A command that is not understood may write to any variable that it names.
static void do_other(struct script *script, struct traced command, struct words arguments)
{
    bool writes_variables = is_among(command, "list string unset foreach math execute_process") ||
                            holds(command, "arch") || begins(command, "get_");
    for_each (argument, arguments) {
        if (writes_variables && find_variable(script->scope, *argument))
            forget_variable(script->scope, *argument);
        *argument = bare_flags(script->reader, *argument);
    }
    if (!is_among(command, "list string foreach"))
        scan_reached(script->scope, arguments);
}

static void look_for_plain_build(struct script *script, struct traced command, struct words arguments)
{
    struct reader *reader = script->reader;
    script->is_project |= is_word(command, "project");
    reader->plain_build.in_doubt |=
        is_word(command, "include") ||
        (is_word(command, "find_package") && !is_word(word_at(arguments, 0), "CUDAToolkit"));
    for_each (argument, arguments)
        reader->plain_build.in_doubt |=
            (is_among(command, "target_compile_options add_compile_options") && has_unknown(*argument)) ||
            (is_among(command, "project enable_language") && is_word(*argument, "HIP"));
    if (!script->is_project || !is_among(command, "add_executable add_library") ||
        is_reached(script->scope) != ANSWER_YES)
        return;
    for_each (argument, arguments)
        if (text_ends(plain(reader, *argument), ".cu"))
            note_plain_build(reader, command);
}

static void run_command(struct script *script, struct traced command, struct words arguments)
{
    struct traced verb = word_at(arguments, 0);
    bool edits = is_among(command, "list string");
    script->has_target |=
        is_among(command, "add_executable add_library") && is_reached(script->scope) == ANSWER_YES;
    look_for_plain_build(script, command, arguments);
    if (follow_blocks(script, command, arguments) || is_among(command, "message option file") ||
        (edits && is_among(verb, "REMOVE_DUPLICATES SORT REVERSE LENGTH FIND JOIN GET")))
        return;
    if (is_word(command, "set"))
        do_set(script, arguments);
    else if (edits && is_among(verb, "APPEND PREPEND"))
        note_variable(script, extend_variable(script->scope, word_at(arguments, 1),
                                              is_word(command, "list") ? " " : "",
                                              list_value(script, words_from(arguments, 2))));
    else if (begins(command, "set_") && find_word(arguments, "CUDA_ARCHITECTURES") < arguments.count)
        do_properties(script, arguments, is_word(command, "set_property"));
    else
        do_other(script, command, arguments);
}

void read_cmake_lists(struct scope *scope, struct traced source)
{
    struct script script = {scope, scope->reader, source};
    for (; skip_blanks_and_comments(&script), script.at < source.length && !scope->reader->is_exhausted;
         end_statement(scope->reader)) {
        size_t end = skip_any(source, script.at, NAME_LETTERS);
        struct builder command = {scope->reader};
        append(&command, part(source, script.at, end));
        for (size_t i = 0; i < command.length; i++)
            command.text[i] = (char)tolower((unsigned char)command.text[i]);
        script.at = skip_any(source, end, " \t");
        if (letter_at(source, script.at) == '(')
            run_command(&script, built(&command), read_arguments(&script));
        else
            script.at = find_any(source, script.at, "\n");
    }
}
