// The statements of a Makefile. Its settings are the flags that its recipes end up with.
#include "make.h"

#include "languages.h"
#include "shell.h"

#define CONDITIONS "ifeq ifneq ifdef ifndef"

static struct traced expand_lazy(struct scope *scope, struct build_variable *variable)
{
    if (variable->is_expanding)
        return (struct traced){0};
    variable->is_expanding = true;
    struct traced value = expand_make((struct makefile *)scope, built(&variable->value));
    variable->is_expanding = false;
    return value;
}

static struct traced read_logical_line(struct reader *reader, struct traced source, size_t *at)
{
    struct builder line = {reader};
    for (bool goes_on = true; goes_on && *at < source.length;) {
        size_t end = find_any(source, *at, "\n");
        goes_on = end > *at && source.text[end - 1] == '\\';
        append(&line, part(source, *at, end - goes_on));
        if (goes_on)
            append_text(&line, " ", line_at(source, end));
        *at = end + 1;
    }
    return built(&line);
}

static struct traced without_comment(struct traced line)
{
    size_t at = find_outside_references(line, 0, "#");
    while (at < line.length && letter_at(line, at - 1) == '\\')
        at = find_outside_references(line, at + 1, "#");
    return trimmed(part(line, 0, at));
}

static struct traced first_word(struct traced line)
{
    return part(line, 0, find_any(line, 0, BLANKS "("));
}

static struct traced after_first_word(struct traced line)
{
    return trimmed(rest(line, first_word(line).length));
}

static enum answer are_equal(struct makefile *make, struct traced left, struct traced right)
{
    struct traced inner =
        begins(left, "$(strip ") ? trimmed(part(left, sizeof "$(strip", left.length - 1)) : left;
    struct traced name = part(inner, 2, inner.length - 1);
    if (!right.length && begins(inner, "$") && name.length && skip_any(name, 0, NAME_LETTERS) == name.length)
        return is_empty(&make->scope, name);
    left = trimmed(expand_make(make, left));
    right = trimmed(expand_make(make, right));
    if (has_unknown(left) || has_unknown(right) || is_conditional(left) || is_conditional(right))
        return ANSWER_OPEN;
    return is_same_text(left, right) ? ANSWER_YES : ANSWER_NO;
}

static enum answer answer_condition(struct makefile *make, struct traced line)
{
    struct traced keyword = first_word(line);
    struct traced operands = after_first_word(line);
    if (is_among(keyword, "ifdef ifndef")) {
        enum answer empty = is_empty(&make->scope, expand_make(make, operands));
        return is_word(keyword, "ifndef") ? empty : opposite(empty);
    }
    if (!begins(operands, "("))
        return ANSWER_OPEN;
    struct traced inside = part(operands, 1, find_closing(operands, 0));
    size_t comma = find_outside_references(inside, 0, ",");
    enum answer equal = are_equal(make, trimmed(part(inside, 0, comma)), trimmed(rest(inside, comma + 1)));
    return is_word(keyword, "ifeq") ? equal : opposite(equal);
}

static bool follow_condition(struct makefile *make, struct traced line)
{
    struct traced keyword = first_word(line);
    struct traced more = after_first_word(line);
    if (is_among(keyword, CONDITIONS))
        open_branch(&make->scope, answer_condition(make, line));
    else if (is_word(keyword, "else"))
        next_branch(&make->scope, more.length ? answer_condition(make, more) : ANSWER_YES);
    else if (is_word(keyword, "endif"))
        close_branch(&make->scope);
    else
        return false;
    return true;
}

// `sign` is what stands before the "=".
static struct build_variable *assign(struct makefile *make, struct traced name, char sign,
                                     struct traced value)
{
    struct scope *scope = &make->scope;
    const struct build_variable *old = find_variable(scope, name);
    if (sign == '?' && old)
        return NULL;
    if (sign == '!') {
        forget_variable(scope, name);
        return NULL;
    }
    bool is_lazy = sign == '+' ? !old || old->is_lazy : sign != ':';
    if (!is_lazy)
        value = expand_make(make, value);
    struct build_variable *variable =
        sign == '+' ? extend_variable(scope, name, " ", value) : set_variable(scope, name, value);
    if (variable)
        variable->is_lazy = is_lazy;
    return variable;
}

static void add_recipe(struct makefile *make, struct traced text)
{
    struct reader *reader = make->scope.reader;
    enum answer reached = is_reached(&make->scope);
    if (reached == ANSWER_NO || !spend(reader, &reader->kept, sizeof(struct builder)))
        return;
    struct builder *recipe = list_add(&reader->kept.arena, make->recipes);
    *recipe = (struct builder){reader, true};
    append(recipe, text);
    if (reached == ANSWER_OPEN)
        mark_conditional(recipe, 0);
}

static void read_definition(struct makefile *make, struct traced line, struct traced source, size_t *at)
{
    size_t start = *at;
    size_t end = start;
    while (*at < source.length &&
           !is_word(first_word(trimmed(read_logical_line(make->scope.reader, source, at))), "endef"))
        end = *at;
    struct builder body = {make->scope.reader};
    while (start < end) {
        append(&body, read_logical_line(make->scope.reader, source, &start));
        append_text(&body, start < end ? "\n" : "", line_at(source, start));
    }
    assign(make, part(line, 0, skip_any(line, 0, NAME_LETTERS "-.")), '=', built(&body));
}

// "target: prerequisites; recipe", or "target: NAME += value", whose flags count for that target alone.
static void read_rule(struct makefile *make, struct traced after_colon)
{
    size_t at = find_outside_references(after_colon, 0, ";=");
    make->is_in_rule = letter_at(after_colon, at) != '=';
    if (make->is_in_rule) {
        add_recipe(make, rest(after_colon, at + 1));
        return;
    }
    struct traced name = trimmed(part(after_colon, 0, find_outside_references(after_colon, 0, "+:?=")));
    open_branch(&make->scope, ANSWER_OPEN);
    assign(make, name, letter_at(after_colon, at - 1), trimmed(rest(after_colon, at + 1)));
    close_branch(&make->scope);
}

static void run_plain_statement(struct makefile *make, struct traced line, bool exports)
{
    size_t at = find_outside_references(line, 0, ":=");
    size_t equals = skip_any(line, at, ":");
    if (at == line.length) {
        struct build_variable *variable = find_variable(&make->scope, expand_make(make, line));
        if (variable)
            variable->is_exported |= exports;
    } else if (letter_at(line, equals) != '=') {
        read_rule(make, rest(line, equals));
    } else {
        char sign = letter_at(line, equals - 1);
        size_t name_end = at - (at == equals && is_one_of(sign, "+?!"));
        struct traced name = trimmed(expand_make(make, part(line, 0, name_end)));
        struct build_variable *variable = assign(make, name, sign, trimmed(rest(line, equals + 1)));
        if (variable)
            variable->is_exported |= exports;
        make->is_in_rule = false;
    }
}

// A recipe that an editor indented with spaces is still meant as one.
static bool is_recipe(const struct makefile *make, struct traced line)
{
    struct traced statement = trimmed(line);
    size_t after_name = skip_any(statement, skip_any(statement, 0, NAME_LETTERS), " +?:");
    bool is_directive = letter_at(statement, after_name) == '=' ||
                        is_among(first_word(statement), CONDITIONS " else endif export override define");
    return make->is_in_rule && (begins(line, "\t") || (begins(line, " ") && !is_directive));
}

void run_make_statement(struct makefile *make, struct traced source, size_t *at)
{
    struct traced line = read_logical_line(make->scope.reader, source, at);
    if (is_recipe(make, line)) {
        add_recipe(make, line);
        return;
    }
    line = without_comment(line);
    if (!line.length || follow_condition(make, line))
        return;
    make->scope.reader->plain_build.in_doubt |= is_among(first_word(line), "include -include sinclude");
    bool exports = false;
    for (; is_among(first_word(line), "export override private"); line = after_first_word(line))
        exports |= begins(line, "export");
    if (is_word(first_word(line), "define"))
        read_definition(make, after_first_word(line), source, at);
    else if (is_reached(&make->scope) != ANSWER_NO)
        run_plain_statement(make, line, exports);
}

static void run_recipe(struct makefile *make, struct scope *shell, struct traced recipe)
{
    struct traced commands = expand_make(make, recipe);
    if (is_conditional(part(recipe, 0, 1)))
        commands = as_conditional(shell->reader, commands);
    struct words lines = split_words(shell->reader, commands, "\n");
    for_each (line, lines)
        run_shell(shell, rest(*line, skip_any(*line, 0, BLANKS "@-+")));
}

void read_makefile(struct scope *scope, struct traced source)
{
    struct reader *reader = scope->reader;
    struct makefile *make = arena_new(&reader->kept.arena, struct makefile);
    make->scope.reader = reader;
    make->scope.expand = expand_lazy;
    for (size_t at = 0; at < source.length && !reader->is_exhausted; end_statement(reader))
        run_make_statement(make, source, &at);
    for (size_t i = 0; i < make->recipes.count && !reader->is_exhausted; i++, end_statement(reader))
        run_recipe(make, scope, built(make->recipes.items[i]));
    finish_scope(&make->scope);
}
