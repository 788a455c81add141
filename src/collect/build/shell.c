#include "shell.h"

#include "languages.h"

// Their arguments are prose or patterns.
#define NOT_COMPILERS "echo printf : sed grep awk git test [ [[ read"
#define BUILD_TOOLS "pip pip3 uv python python3 cmake make ninja"

static bool is_assignment(struct traced word)
{
    size_t end = skip_any(word, 0, NAME_LETTERS);
    return end > 0 && (letter_at(word, end) == '=' || begins(rest(word, end), "+="));
}

// `[ -z "$ARCH" ]` introduces a default. No other test is decided.
static enum answer answer_test(struct scope *scope, struct words words)
{
    if (words.count != 4 || !is_among(word_at(words, 0), "[ [[") || !is_word(word_at(words, 1), "-z"))
        return ANSWER_OPEN;
    struct traced value = word_at(words, 2);
    if (!has_unknown(value))
        return is_conditional(value) ? ANSWER_OPEN : value.length ? ANSWER_NO : ANSWER_YES;
    struct traced spelling = trace_text(scope->reader, plain(scope->reader, value), 1);
    size_t start = skip_any(spelling, 0, "${");
    return is_empty(scope, part(spelling, start, skip_any(spelling, start, NAME_LETTERS)));
}

// Acts on the reserved words that a command begins with, and gives what follows them.
static struct words follow_keywords(struct scope *scope, struct words words)
{
    for (;; words = words_from(words, 1)) {
        struct traced first = word_at(words, 0);
        if (is_among(first, "if case"))
            open_branch(scope, answer_test(scope, words_from(words, 1)));
        else if (is_among(first, "elif else"))
            next_branch(scope, is_word(first, "else") ? ANSWER_YES : ANSWER_OPEN);
        else if (is_among(first, "fi esac"))
            close_branch(scope);
        else if (!is_among(first, "then do while until { ! time sudo exec"))
            return words;
    }
}

static void declare(struct scope *scope, struct words words, bool exports)
{
    for_each (word, words) {
        struct build_variable *variable =
            is_assignment(*word) ? assign_shell_word(scope, *word) : find_variable(scope, *word);
        if (variable)
            variable->is_exported |= exports;
    }
}

// After these, "nvcc" need not be the one on our PATH.
static bool changes_toolkit(struct words words, struct traced program)
{
    for_each (word, words)
        if (begins(*word, "PATH=") && holds(*word, "cuda"))
            return true;
    return is_among(program,
                    "module ml spack conda mamba micromamba docker podman apptainer singularity ssh");
}

static void run_command(struct scope *scope, struct words words)
{
    size_t assignments = 0;
    while (is_assignment(word_at(words, assignments)))
        assignments++;
    struct traced program = word_at(words, assignments);
    scope->reader->plain_build.in_doubt |= is_among(program, "source .");
    if (changes_toolkit(words, program))
        set_absent(scope->reader->file->compiler);
    if (assignments == words.count || is_among(program, "export local declare readonly typeset")) {
        declare(scope, words, is_word(program, "export"));
    } else if (is_among(program, "for select read unset")) {
        size_t end = is_among(program, "for select") ? assignments + 2 : words.count;
        for (size_t i = assignments + 1; i < end; i++)
            forget_variable(scope, word_at(words, i));
    } else if (!is_among(program, NOT_COMPILERS)) {
        scan_reached(scope, words);
        if (is_among(program, BUILD_TOOLS) && is_reached(scope) == ANSWER_YES && !assignments)
            scan_list_variables(scope);
    }
}

static bool run_next_command(struct shell *shell)
{
    struct scope *scope = shell->scope;
    struct words words = follow_keywords(scope, read_shell_words(shell));
    struct traced separator = read_shell_separator(shell);
    if (shell->is_guarded)
        open_branch(scope, ANSWER_OPEN);
    run_command(scope, words);
    if (shell->is_guarded)
        close_branch(scope);
    bool is_test = is_among(word_at(words, 0), "[ [[ test");
    if (words.count)
        shell->is_guarded =
            is_word(separator, "||") || (is_word(separator, "&&") && (is_test || shell->is_guarded));
    if (is_word(separator, ";;"))
        next_branch(scope, ANSWER_OPEN);
    return shell->at < shell->source.length && !scope->reader->is_exhausted;
}

void run_shell(struct scope *scope, struct traced source)
{
    struct shell shell = {scope, source};
    while (run_next_command(&shell))
        continue;
    while (scope->depth)
        close_branch(scope);
}

void read_shell_script(struct scope *scope, struct traced source)
{
    struct shell shell = {scope, source};
    while (run_next_command(&shell))
        end_statement(scope->reader);
}
