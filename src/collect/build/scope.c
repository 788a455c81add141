#include "scope.h"

static struct build_variable **bucket_of(struct scope *scope, struct traced name)
{
    unsigned hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (unsigned char)name.text[i];
    return &scope->buckets[hash % VARIABLE_BUCKETS];
}

struct build_variable *find_variable(struct scope *scope, struct traced name)
{
    struct build_variable *variable = *bucket_of(scope, name);
    while (variable && !is_same_text(name, variable->name))
        variable = spend(scope->reader, NULL, 0) ? variable->same_hash : NULL;
    return variable;
}

static struct build_variable *need_variable(struct scope *scope, struct traced name)
{
    struct reader *reader = scope->reader;
    struct build_variable *variable = find_variable(scope, name);
    if (is_reached(scope) == ANSWER_NO)
        return NULL;
    if (variable || !name.length || !spend(reader, &reader->kept, sizeof *variable))
        return variable;
    struct builder kept_name = {reader, true};
    append(&kept_name, name);
    variable = list_add(&reader->kept.arena, scope->variables);
    *variable =
        (struct build_variable){built(&kept_name), {reader, true}, .same_hash = *bucket_of(scope, name)};
    return *bucket_of(scope, name) = variable;
}

static struct traced value_of(struct scope *scope, struct build_variable *variable)
{
    return variable->is_lazy ? scope->expand(scope, variable) : built(&variable->value);
}

void append_variable(struct scope *scope, struct builder *out, struct traced name, struct traced spelling)
{
    struct build_variable *variable = find_variable(scope, name);
    size_t start = out->length;
    if (variable && !variable->is_expanding) {
        variable->was_read = true;
        append(out, value_of(scope, variable));
    } else {
        append_unknown(out, spelling, false);
    }
    if (names_targets(name))
        mark_unknowns_as_targets(out, start);
}

// The value is not written over, since the statement that is running may still point into it.
static void replace_value(struct build_variable *variable, struct traced value)
{
    variable->value = (struct builder){variable->value.reader, true};
    append(&variable->value, value);
    variable->is_lazy = variable->was_read = false;
}

static void make_unknown(struct scope *scope, struct build_variable *variable, int line,
                         bool may_hold_targets)
{
    struct builder spelling = {scope->reader};
    struct builder unknown = {scope->reader};
    append_text(&spelling, "$", line);
    append(&spelling, variable->name);
    append_unknown(&unknown, built(&spelling), may_hold_targets);
    replace_value(variable, built(&unknown));
}

// One of the values that the variable may turn out to have. Gives whether it has to do with targets.
static bool scan_alternative(struct scope *scope, struct build_variable *variable)
{
    struct traced value = value_of(scope, variable);
    bool is_only_unknown = has_unknown(part(value, 0, 1)) && find_any(value, 0, BLANKS) == value.length;
    if (!is_only_unknown && (!variable->was_read || is_list_name(variable->name)))
        scan_variable(scope->reader, variable->name, as_conditional(scope->reader, value));
    return mentions_targets(value);
}

static void append_reached(struct scope *scope, struct build_variable *variable, struct traced text)
{
    size_t start = variable->value.length;
    append(&variable->value, text);
    if (is_reached(scope) == ANSWER_OPEN)
        mark_conditional(&variable->value, start);
    variable->was_read = false;
}

struct build_variable *set_variable(struct scope *scope, struct traced name, struct traced value)
{
    struct build_variable *variable = need_variable(scope, name);
    if (!variable)
        return NULL;
    struct traced old = built(&variable->value);
    bool is_open = is_reached(scope) == ANSWER_OPEN;
    // FLAGS="$FLAGS more" adds to the variable.
    if (is_open && variable->was_read && !variable->is_lazy &&
        is_same_text(part(value, 0, old.length), old)) {
        append_reached(scope, variable, rest(value, old.length));
        return variable;
    }
    if (is_open && variable->branch != scope->depth && spend(scope->reader, &scope->reader->kept, 0)) {
        variable->held_targets = scan_alternative(scope, variable);
        list_append(&scope->reader->kept.arena, scope->branches[scope->depth - 1].replaced, variable);
    }
    variable->branch = is_open ? scope->depth : 0;
    replace_value(variable, (struct traced){0});
    append_reached(scope, variable, value);
    return variable;
}

struct build_variable *extend_variable(struct scope *scope, struct traced name, const char *separator,
                                       struct traced more)
{
    struct build_variable *variable = need_variable(scope, name);
    if (!variable)
        return NULL;
    if (variable->value.length && *separator)
        append_reached(scope, variable, trace_text(scope->reader, separator, line_at(name, 0)));
    append_reached(scope, variable, more);
    return variable;
}

void forget_variable(struct scope *scope, struct traced name)
{
    struct build_variable *variable = need_variable(scope, name);
    if (variable)
        make_unknown(scope, variable, line_at(name, 0), mentions_targets(built(&variable->value)));
}

static void end_branch(struct scope *scope)
{
    struct branch *branch = &scope->branches[scope->depth - 1];
    typeof(branch->replaced) replaced = branch->replaced;
    branch->replaced = (typeof(replaced)){0};
    for_each (variable, replaced) {
        int line = line_at(variable->value.length ? built(&variable->value) : variable->name, 0);
        bool holds_targets = scan_alternative(scope, variable) || variable->held_targets;
        make_unknown(scope, variable, line < 0 ? -line : line, holds_targets);
        variable->branch = 0;
    }
}

void open_branch(struct scope *scope, enum answer answer)
{
    scope->reader->is_exhausted |= scope->depth == DEEPEST_BRANCH;
    if (scope->depth < DEEPEST_BRANCH)
        scope->branches[scope->depth++] = (struct branch){answer, ANSWER_NO};
}

void next_branch(struct scope *scope, enum answer answer)
{
    if (!scope->depth)
        return;
    struct branch *branch = &scope->branches[scope->depth - 1];
    end_branch(scope);
    if (branch->earlier != ANSWER_YES && branch->answer != ANSWER_NO)
        branch->earlier = branch->answer;
    if (branch->earlier == ANSWER_YES || answer == ANSWER_NO)
        branch->answer = ANSWER_NO;
    else
        branch->answer = branch->earlier == ANSWER_OPEN ? ANSWER_OPEN : answer;
}

void close_branch(struct scope *scope)
{
    if (scope->depth)
        end_branch(scope);
    scope->depth -= scope->depth > 0;
}

enum answer is_reached(const struct scope *scope)
{
    enum answer reached = ANSWER_YES;
    for (size_t i = 0; i < scope->depth && reached != ANSWER_NO; i++)
        if (scope->branches[i].answer != ANSWER_YES)
            reached = scope->branches[i].answer;
    return reached;
}

enum answer is_empty(struct scope *scope, struct traced name)
{
    struct build_variable *variable = find_variable(scope, name);
    if (!variable)
        return names_targets(name) ? ANSWER_YES : ANSWER_OPEN;
    struct traced value = trimmed(value_of(scope, variable));
    if (has_unknown(value) || is_conditional(value))
        return ANSWER_OPEN;
    return value.length ? ANSWER_NO : ANSWER_YES;
}

enum answer opposite(enum answer answer)
{
    return answer == ANSWER_OPEN ? ANSWER_OPEN : answer == ANSWER_YES ? ANSWER_NO : ANSWER_YES;
}

void scan_reached(struct scope *scope, struct words words)
{
    enum answer reached = is_reached(scope);
    if (reached == ANSWER_OPEN)
        for_each (word, words)
            *word = as_conditional(scope->reader, *word);
    if (reached != ANSWER_NO)
        scan_command(scope->reader, words);
}

void scan_list_variables(struct scope *scope)
{
    struct words names = split_words(scope->reader, trace_text(scope->reader, LIST_NAMES, 1), " ");
    for_each (name, names) {
        struct build_variable *variable = find_variable(scope, *name);
        if (variable)
            scan_variable(scope->reader, *name, value_of(scope, variable));
    }
}

static size_t count_flag_settings(const struct build_file *file)
{
    size_t count = 0;
    for_each (setting, file->settings)
        count += setting->syntax.value == SYNTAX_NVCC && !setting->flags.items[0]->conditional.value;
    return count;
}

// Flags that no command here uses are for another file's commands, or are spare. Only an exported variable,
// or the one such variable of a file that compiles nothing itself, is sure to count.
static void scan_unused_variables(struct scope *scope)
{
    struct reader *reader = scope->reader;
    bool compiles =
        count_flag_settings(reader->file) > 0 || (reader->plain_build.line && !reader->plain_build.in_doubt &&
                                                  reader->file->kind.value != BUILD_FILE_CMAKE);
    typeof(scope->variables) variables = scope->variables;
    typeof(scope->variables) holders = {0};
    for_each (variable, variables) {
        struct traced value = is_list_name(variable->name) ? (struct traced){0} : value_of(scope, variable);
        if (holds(value, "-arch") || holds(value, "-gencode") || holds(value, "--g") ||
            holds(value, "CUDA_ARCH"))
            list_append(&reader->kept.arena, holders, variable);
        end_statement(reader);
    }
    size_t unused = 0;
    for_each (variable, holders)
        unused += !variable->was_read;
    for_each (variable, holders) {
        if (variable->was_read && (compiles || !variable->is_exported))
            continue;
        struct traced value = value_of(scope, variable);
        bool is_sure = variable->is_exported || (!compiles && unused == 1);
        scan_variable(reader, variable->name, is_sure ? value : as_conditional(reader, value));
        end_statement(reader);
    }
}

void finish_scope(struct scope *scope)
{
    while (scope->depth && !scope->reader->is_exhausted)
        close_branch(scope);
    scan_list_variables(scope);
    scan_unused_variables(scope);
}
