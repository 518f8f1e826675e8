#include "cli/shell.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

static bool is_plain(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("%+,-./:=@_", byte));
}

static bool is_printable(const char *text)
{
    char *printable = text_printable(text);
    const bool same = strcmp(text, printable) == 0;
    free(printable);
    return same;
}

void shell_add_word(Buffer *out, const char *text)
{
    const char *unsafe = text;
    while (is_plain(*unsafe))
        unsafe++;
    if (*text && !*unsafe) {
        buffer_add(out, text);
        return;
    }
    const bool printable = is_printable(text);
    buffer_add(out, printable ? "'" : "$'");
    for (; *text; text++) {
        if (printable ? *text != '\'' : is_plain(*text))
            buffer_add_char(out, *text);
        else if (printable)
            buffer_add(out, "'\\''");
        else
            buffer_printf(out, "\\%03o", (unsigned char)*text);
    }
    buffer_add_char(out, '\'');
}

void shell_add_words(Buffer *out, const char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        buffer_add(out, i ? " " : "");
        shell_add_word(out, words[i]);
    }
}
