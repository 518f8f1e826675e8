/* Words for bash: in job scripts, and in commands that messages suggest. */
#ifndef NAVC_CLI_SHELL_H
#define NAVC_CLI_SHELL_H

#include "common/buffer.h"

/* Appends `text` as one word that bash reads back byte for byte. The word is printable, on one
 * line, and quoted only if it must be. */
void shell_add_word(Buffer *out, const char *text);

/* Appends the words, which end in NULL, with spaces between them. */
void shell_add_words(Buffer *out, const char *const *words);

#endif
