// -arch, -code and -gencode, as nvcc reads them.
#include <stdlib.h>

#include "cudadoctor/knowledge/targets.h"
#include "settings.h"

enum option_kind { OPTION_NONE, OPTION_ARCH, OPTION_CODE, OPTION_GENCODE };

struct option {
    enum option_kind kind;
    struct traced text;
    struct traced value;
};

struct command {
    struct reader *reader;
    struct build_setting setting;
    bool is_nvcc;
    bool has_unknown_word;
    struct option arch; // the last one counts
    struct words code;  // the text of each -code, then its value
};

static enum option_kind kind_of(struct traced name)
{
    if (is_among(name, "-arch --gpu-architecture"))
        return OPTION_ARCH;
    if (is_among(name, "-code --gpu-code"))
        return OPTION_CODE;
    return is_among(name, "-gencode --generate-code") ? OPTION_GENCODE : OPTION_NONE;
}

// Intermediate code for link-time optimisation ends as machine code.
static bool parse_code(struct reader *reader, struct traced word, struct target *target)
{
    if (begins(word, "lto_"))
        return target_parse(plain(reader, rest(word, sizeof "lto_" - 1)), target);
    const char *text = plain(reader, word);
    return target_parse(text, target) && text_equal(text, target_name(&reader->scratch.arena, *target));
}

static void refuse_word(struct reader *reader, struct build_flag *flag, struct traced word,
                        const char *example)
{
    set_text(flag->malformed,
             text_format(&reader->scratch.arena, "'%.40s' stands where nvcc takes a target such as %s",
                         plain(reader, word), example));
}

// What -arch=STAGE -code=CODES makes, and so -gencode too.
static void read_stages(struct reader *reader, struct build_flag *flag, struct traced stage,
                        struct words codes)
{
    struct arena *arena = &reader->scratch.arena;
    struct target from;
    struct target to;
    if (!parse_code(reader, stage, &from) || !from.is_ptx) {
        refuse_word(reader, flag, stage, "compute_86");
        return;
    }
    list_append(arena, flag->stages, target_name(arena, from));
    if (!codes.count)
        set_text(flag->malformed, "it lacks its code= part");
    for (size_t i = 0; i < codes.count && i < MOST_FLAGS && !is_known(flag->malformed); i++) {
        if (!parse_code(reader, *codes.items[i], &to))
            refuse_word(reader, flag, *codes.items[i], "sm_86");
        else if (to.architecture < from.architecture)
            set_text(flag->malformed, text_format(arena, "%s cannot be made from the newer %s",
                                                  target_name(arena, to), target_name(arena, from)));
        else if (to.is_ptx && (to.architecture != from.architecture || to.suffix != from.suffix))
            set_text(flag->malformed, text_format(arena, "%s gives PTX for itself alone, and not for %s",
                                                  target_name(arena, from), target_name(arena, to)));
        else
            list_append(arena, flag->targets, target_name(arena, to));
    }
}

static void add_gencode(struct command *command, struct option option)
{
    struct reader *reader = command->reader;
    struct build_flag *flag = add_flag(reader, &command->setting, option.text, option.value);
    if (is_known(flag->unresolved))
        return;
    struct traced stage = {0};
    struct words codes = {0};
    struct words parts = split_words(reader, option.value, ", ");
    for_each (piece, parts) {
        if (begins(*piece, "arch="))
            stage = rest(*piece, sizeof "arch=" - 1);
        else
            add_word(reader, &codes, begins(*piece, "code=") ? rest(*piece, sizeof "code=" - 1) : *piece);
    }
    read_stages(reader, flag, stage, codes);
}

static void add_lone_arch(struct command *command)
{
    struct reader *reader = command->reader;
    struct build_flag *flag = add_flag(reader, &command->setting, command->arch.text, command->arch.value);
    struct target target;
    if (is_known(flag->unresolved) || parse_keyword(command->arch.value, flag))
        return;
    if (!parse_code(reader, command->arch.value, &target)) {
        refuse_word(reader, flag, command->arch.value, "sm_86");
        return;
    }
    struct strings images = target_images(&reader->scratch.arena, target, true);
    for_each (image, images)
        list_append(&reader->scratch.arena, flag->targets, image);
}

// nvcc refuses -code without -arch, but where only part of the command is seen, the rest may have one.
static void read_lone_codes(const struct command *command, struct build_flag *flag, struct words codes)
{
    struct reader *reader = command->reader;
    struct target target;
    if (command->is_nvcc && !command->has_unknown_word)
        set_text(flag->malformed,
                 "nvcc takes -code only beside an -arch, such as -arch=compute_86 -code=sm_86");
    for (size_t i = 0; i < codes.count && i < MOST_FLAGS && !is_known(flag->malformed); i++) {
        if (parse_code(reader, *codes.items[i], &target))
            list_append(&reader->scratch.arena, flag->targets, target_name(&reader->scratch.arena, target));
        else
            refuse_word(reader, flag, *codes.items[i], "sm_86");
    }
}

static void add_arch_and_code(struct command *command)
{
    struct reader *reader = command->reader;
    struct words texts = {0};
    struct words values = {0};
    add_word(reader, &texts, command->arch.text);
    for (size_t i = 0; i < command->code.count; i++)
        add_word(reader, i % 2 ? &values : &texts, *command->code.items[i]);
    struct words codes = split_words(reader, join_words(reader, values), ", ");
    add_word(reader, &values, command->arch.value);
    struct build_flag *flag =
        add_flag(reader, &command->setting, join_words(reader, texts), join_words(reader, values));
    if (is_known(flag->unresolved))
        return;
    if (command->arch.kind)
        read_stages(reader, flag, command->arch.value, codes);
    else
        read_lone_codes(command, flag, codes);
}

// Other compilers have an -arch too, for the CPU.
static bool is_for_the_gpu(const struct command *command, struct option option)
{
    return command->is_nvcc || option.kind == OPTION_GENCODE || begins(option.text, "--gpu") ||
           holds(option.value, "sm_") || holds(option.value, "compute_") ||
           (holds(option.text, "=") &&
            (has_unknown(option.value) || is_among(option.value, "native all all-major")));
}

static void take_option(struct command *command, struct option option)
{
    if (!option.value.length || !is_for_the_gpu(command, option))
        return;
    if (option.kind == OPTION_GENCODE) {
        add_gencode(command, option);
    } else if (option.kind == OPTION_CODE) {
        add_word(command->reader, &command->code, option.text);
        add_word(command->reader, &command->code, option.value);
    } else {
        // One that may or may not replace an earlier one leaves both in doubt.
        if (command->arch.kind && is_conditional(option.text)) {
            command->arch.text = as_conditional(command->reader, command->arch.text);
            add_lone_arch(command);
        }
        command->arch = option;
    }
}

// Gives the number of pieces that the option takes, or 0 if the first is none.
static size_t read_option(struct command *command, struct words pieces)
{
    struct traced first = *pieces.items[0];
    size_t equals = find_any(first, 0, "=");
    struct option option = {kind_of(part(first, 0, equals))};
    if (!option.kind)
        return 0;
    size_t count = equals + 1 < first.length || pieces.count == 1 ? 1 : 2;
    while (count < pieces.count &&
           letter_at(*pieces.items[count - 1], pieces.items[count - 1]->length - 1) == ',')
        count++;
    option.text = join_words(command->reader, (struct words){pieces.items, count});
    option.value = trimmed(rest(option.text, equals + 1));
    take_option(command, option);
    return count;
}

static struct traced without_quotes(struct reader *reader, struct traced text)
{
    struct builder bare = {reader};
    struct words runs = split_words(reader, text, "\"'\\[]");
    for_each (run, runs)
        append(&bare, *run);
    return built(&bare);
}

// NAME=LIST or -DNAME:TYPE=LIST, whose list goes on for as long as the pieces of its word look like entries.
static size_t read_list(struct reader *reader, struct words pieces)
{
    struct traced first = *pieces.items[0];
    size_t equals = find_any(first, 0, "=");
    struct traced name = part(first, begins(first, "-D") ? 2 : 0, find_any(first, 0, ":="));
    if (equals == first.length || !is_list_name(name))
        return 0;
    struct words entries = split_words(reader, rest(first, equals + 1), " ");
    size_t count = 1;
    for (; count < pieces.count; count++) {
        struct traced piece = *pieces.items[count];
        if (!is_one_of(letter_at(piece, 0), "0123456789ABHKMPTV") ? !has_unknown_targets(piece)
                                                                  : holds(piece, "="))
            break;
        add_word(reader, &entries, piece);
    }
    scan_list(reader, name, entries);
    return count;
}

// Flags arrive inside quoted words too, and as values: make NVCCFLAGS="-O2 -arch=sm_35".
static void add_pieces(struct reader *reader, struct words *all, struct traced word)
{
    struct words pieces = split_words(reader, without_quotes(reader, word), BLANKS ";");
    for (size_t i = 0; i < pieces.count;) {
        struct traced *piece = pieces.items[i];
        size_t equals = find_any(*piece, 0, "=");
        bool is_assignment = !begins(*piece, "-") || begins(*piece, "-D");
        if (is_assignment && letter_at(*piece, equals + 1) == '-')
            *piece = rest(*piece, equals + 1);
        size_t taken = read_list(reader, words_from(pieces, i));
        if (!taken)
            add_word(reader, all, *piece);
        i += taken ? taken : 1;
    }
}

static bool is_nvcc(struct reader *reader, struct traced piece)
{
    if (!holds(piece, "nvcc") && !holds(piece, "NVCC") && !has_unknown(piece))
        return false;
    const char *text = plain(reader, piece);
    if (text_ends(text, "/nvcc"))
        note_compiler(reader, piece);
    return text_equal(path_name(text), "nvcc") || text_equal(text, "$(NVCC)") || text_equal(text, "$NVCC") ||
           text_equal(text, "${NVCC}");
}

// Whether the word may bring in flags that cannot be read here. make's own variables hold only file names.
static bool may_hide_flags(struct reader *reader, struct traced piece)
{
    const char *text = plain(reader, piece);
    bool is_makefile = reader->file->kind.value == BUILD_FILE_MAKE;
    bool is_file = (is_makefile && text[0] == '$' && is_one_of(text[1], "@<^+*")) || holds(piece, "/") ||
                   text_ends(text, ".cu");
    return begins(piece, "-optf") || begins(piece, "--options-file") ||
           (has_unknown(part(piece, 0, 1)) && !is_file && !is_nvcc(reader, piece));
}

// A run of nvcc without a source only links, or asks for its version.
static void scan_plain_command(struct reader *reader, struct words pieces)
{
    bool has_source = false;
    bool in_doubt = false;
    struct traced latest = word_at(pieces, 0);
    for_each (piece, pieces) {
        const char *text = plain(reader, *piece);
        has_source |= text_ends(text, ".cu") || text_equal(text, "$<") || text_equal(text, "$^");
        // The compiler and the flags are often variables, which were written above the command.
        if (abs(line_at(*piece, 0)) > abs(line_at(latest, 0)))
            latest = *piece;
        in_doubt |= may_hide_flags(reader, *piece);
    }
    if (!has_source)
        return;
    note_plain_build(reader, latest);
    reader->plain_build.in_doubt |= in_doubt;
}

void scan_command(struct reader *reader, struct words words)
{
    struct command command = {reader, {.syntax = KNOWN(SYNTAX_NVCC)}};
    struct words pieces = {0};
    struct words unknowns = {0};
    for_each (word, words)
        add_pieces(reader, &pieces, *word);
    command.is_nvcc = reader->file->kind.value == BUILD_FILE_FLAGS;
    for (size_t i = 0; i < pieces.count && !reader->is_exhausted;) {
        struct traced piece = *pieces.items[i];
        size_t taken = read_option(&command, words_from(pieces, i));
        command.is_nvcc |= !taken && is_nvcc(reader, piece);
        command.has_unknown_word |= has_unknown(piece);
        if (!taken && has_unknown_targets(part(piece, 0, 1)) && !holds(piece, "/"))
            add_word(reader, &unknowns, piece);
        i += taken ? taken : 1;
    }
    if (command.code.count)
        add_arch_and_code(&command);
    else if (command.arch.kind)
        add_lone_arch(&command);
    for_each (unknown, unknowns)
        if ((command.is_nvcc || command.setting.flags.count) && !reader->is_exhausted)
            add_flag(reader, &command.setting, *unknown, *unknown);
    if (command.is_nvcc && !command.setting.flags.count)
        scan_plain_command(reader, pieces);
    keep_setting(reader, &command.setting);
}
