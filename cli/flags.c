/* Finding flags among a command's arguments, and printing its help. */
#include "cli/flags.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 32,
    HELP_WIDTH = 100
};

char *flags_trim(const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (text < end && isspace((unsigned char)end[-1]))
        end--;
    return text_format("%.*s", (int)(end - text), text);
}

void flags_split(const char *text, char separator, TextList *parts)
{
    for (bool more = true; more;) {
        const char *end = strchrnul(text, separator);
        VECTOR_PUSH(parts, flags_trim(text, (size_t)(end - text)));
        more = *end != '\0';
        text = end + more;
    }
}

static const char *skip_dashes(const char *word)
{
    return word[0] != '-' ? word : word + 1 + (word[1] == '-');
}

static bool is_joiner(char letter)
{
    return letter == '-' || letter == '_';
}

static bool has_name(const Flag *flag, const char *name)
{
    for (const char *at = flag->names; at; at = strchr(at, ' ')) {
        at = skip_dashes(at + (*at == ' '));
        const char *wanted = name;
        while (*at && *at != ' ' && (*at == *wanted || (is_joiner(*at) && is_joiner(*wanted)))) {
            at++;
            wanted++;
        }
        if (!*wanted && (!*at || *at == ' '))
            return true;
    }
    return false;
}

FlagMatch flags_find(const FlagGroup *groups, const char *name)
{
    for (const FlagGroup *group = groups; group->flags; group++)
        for (const Flag *flag = group->flags; flag->names; flag++)
            if (has_name(flag, name))
                return (FlagMatch){flag, group->offset + flag->offset};
    return (FlagMatch){0};
}

char *flags_nearest(const FlagGroup *groups, const char *others, const char *name)
{
    TextList names = {0};
    flags_split(others, ' ', &names);
    for (const FlagGroup *group = groups; group->flags; group++)
        for (const Flag *flag = group->flags; flag->names; flag++)
            flags_split(flag->names, ' ', &names);
    const char **bare = memory_new(names.count, sizeof *bare);
    for (size_t i = 0; i < names.count; i++)
        bare[i] = skip_dashes(names.items[i]);
    const char *found = text_nearest(name, bare, names.count);
    /* A name that was cut short, like "output" for "output_dir", is far off by edit distance. */
    for (size_t i = 0; !found && strlen(name) > 2 && i < names.count; i++)
        if (strstr(bare[i], name))
            found = bare[i];
    char *nearest = NULL;
    for (size_t i = 0; i < names.count; i++)
        if (found == bare[i])
            nearest = text_copy(names.items[i]);
    free((void *)bare);
    text_list_free(&names);
    return nearest;
}

static void print_flag(const char *names, const char *value, const char *help)
{
    int column = printf("  ");
    for (const char *at = names; *at; at++)
        column += *at == ' ' ? printf(", ") : printf("%c", *at);
    if (value)
        column += printf(" %s", value);
    if (column > HELP_COLUMN - 2)
        column = printf("\n") - 1;
    while (*help) {
        const int length = (int)strcspn(help, " ");
        if (column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, help);
        help += length + (help[length] == ' ');
    }
    printf("\n");
}

void flags_print_help(const Command *command)
{
    printf("Usage: navc %s%s%s\n\n%s\n", command->name ? command->name : "",
           command->name ? " " : "", command->usage, command->summary);
    for (const FlagGroup *group = command->groups; group->flags; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const Flag *flag = group->flags; flag->names; flag++)
            print_flag(flag->names, flag->value, flag->help);
    }
    printf("\n");
    print_flag("-h --help", NULL, "Show this help");
    printf("\nExamples:\n%s", command->examples);
}

static bool looks_like_flag(const char *argument)
{
    return argument[0] == '-' && argument[1];
}

/* The name in "--name=value", for the caller to free. */
static char *name_of(const char *argument)
{
    const char *name = skip_dashes(argument);
    return text_format("%.*s", (int)strcspn(name, "="), name);
}

static FlagMatch find_argument(const Command *command, const char *argument)
{
    char *name = name_of(argument);
    const FlagMatch match = flags_find(command->groups, name);
    free(name);
    return match;
}

static bool is_help(const Command *command, const char *argument)
{
    const char *name = skip_dashes(argument);
    return (strcmp(name, "h") == 0 || strcmp(name, "help") == 0) &&
           !flags_find(command->groups, name).flag;
}

static bool refuse_unknown(const Command *command, const char *argument, Error *error)
{
    char *name = name_of(argument);
    char *nearest =
        flags_nearest(command->groups, command->name ? "--help" : "--help --version", name);
    const int length = (int)strcspn(argument, "=");
    if (nearest && strcmp(nearest, argument) == 0)
        error_usage(error, "%s goes alone", argument);
    else if (nearest)
        error_usage(error, "unknown flag %.*s; did you mean %s?", length, argument, nearest);
    else
        error_usage(error, "unknown flag %.*s; see navc %s%s--help", length, argument,
                    command->name ? command->name : "", command->name ? " " : "");
    free(nearest);
    free(name);
    return false;
}

/* A value may begin with a dash, as a negative time does, but a known flag is never a value. */
static bool is_value(const Command *command, const char *argument)
{
    return argument && (!looks_like_flag(argument) || !find_argument(command, argument).flag);
}

/* Reads the flag at `*cursor` with its values, and leaves `*cursor` at the last one used. */
static bool read_flag(const Command *command, char ***cursor, void *options, Error *error)
{
    const char *argument = **cursor;
    const FlagMatch match = find_argument(command, argument);
    const Flag *flag = match.flag;
    if (!flag)
        return refuse_unknown(command, argument, error);
    void *field = (char *)options + match.offset;
    const char *equals = strchrnul(argument, '=');
    bool ok = false;
    if (*equals || !flag->value)
        ok = flag->read(flag, *equals ? equals + 1 : "true", field, error);
    else if (is_value(command, (*cursor)[1]))
        ok = flag->read(flag, *++*cursor, field, error);
    else
        error_usage(error, "needs a value: %s", flag->value);
    if (flag->value && text_ends_with(flag->value, "..."))
        while (ok && (*cursor)[1] && !looks_like_flag((*cursor)[1]))
            ok = flag->read(flag, *++*cursor, field, error);
    if (!ok) {
        char *typed = text_format("%.*s", (int)(equals - argument), argument);
        error_prefix(error, typed);
        free(typed);
    }
    return ok;
}

bool flags_parse(const Command *command, char **arguments, void *options, TextList *operands,
                 Error *error)
{
    bool flags_ended = false;
    for (char **cursor = arguments; *cursor; cursor++) {
        if (flags_ended || !looks_like_flag(*cursor)) {
            if (!operands)
                return error_usage(error,
                                   "'%s' belongs to no flag; inputs follow -df or -jf, and a "
                                   "value with spaces needs quotes",
                                   *cursor);
            VECTOR_PUSH(operands, text_copy(*cursor));
        } else if (strcmp(*cursor, "--") == 0) {
            flags_ended = true;
        } else if (is_help(command, *cursor)) {
            flags_print_help(command);
            *error = (Error){.status = STATUS_DONE};
            return false;
        } else if (!read_flag(command, &cursor, options, error)) {
            return false;
        }
    }
    return true;
}
