#include "extract/kineto/vocabulary.h"

#include <ctype.h>
#include <strings.h>

typedef struct {
    const char *word;
    int meaning;
} Word;

/* Without regard to case. The first for each kind is the one to write. */
static const Word categories[] = {
    {"user_annotation", EVENT_RANGE},
    {"cpu_op", EVENT_RANGE},
    {"python_function", EVENT_RANGE},
    {"cuda_runtime", EVENT_API},
    {"kernel", EVENT_KERNEL},
    {"gpu_memcpy", EVENT_COPY},
    {"gpu_memset", EVENT_MEMSET},
    {"cuda_driver", EVENT_API},
    {"gpu_user_annotation", KIND_IGNORED},
    {"cuda_sync", KIND_IGNORED},
    {"cuda_event", KIND_IGNORED},
    {"overhead", KIND_IGNORED},
    {"Trace", KIND_IGNORED},
    /* Until 2022 */
    {"Operator", EVENT_RANGE},
    {"Runtime", EVENT_API},
    {"Memcpy", EVENT_COPY},
    {"Memset", EVENT_MEMSET},
    {"", EVENT_RANGE},
    /* Only in what `navc merge` makes of an Nsight export */
    {"gpu_graph", EVENT_GRAPH},
    {"mpi", EVENT_MPI},
    {"ucx", EVENT_UCX},
};

static const Word element_types[] = {
    {"Float", 4},
    {"BFloat16", 2},
    {"Half", 2},
    {"Double", 8},
    {"Long", 8},
    {"Int", 4},
    {"Short", 2},
    {"Char", 1},
    {"Byte", 1},
    {"Bool", 1},
    {"UInt16", 2},
    {"UInt32", 4},
    {"UInt64", 8},
    {"ComplexHalf", 4},
    {"ComplexFloat", 8},
    {"ComplexDouble", 16},
    {"Float8_e4m3fn", 1},
    {"Float8_e5m2", 1},
    {"Float8_e4m3fnuz", 1},
    {"Float8_e5m2fnuz", 1},
    {"Float8_e8m0fnu", 1},
};

static const Word *find_word(JsonSpan text, const Word *words, size_t count)
{
    for (const Word *row = words; row < words + count; row++)
        if (strlen(row->word) == text.length && strncasecmp(row->word, text.text, text.length) == 0)
            return row;
    return NULL;
}

int vocabulary_kind(JsonSpan category)
{
    const Word *row = find_word(category, categories, COUNT_OF(categories));
    return row ? row->meaning : KIND_UNKNOWN;
}

const char *vocabulary_category(EventKind kind)
{
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (categories[i].meaning == (int)kind)
            return categories[i].word;
    return NULL;
}

int64_t vocabulary_element_bytes(JsonSpan type)
{
    const Word *row = find_word(type, element_types, COUNT_OF(element_types));
    return row ? row->meaning : MISSING;
}

/* The first that occurs in a copy's name decides. */
static const struct {
    const char *direction, *name;
} copy_kinds[] = {
    {"Unified HtoD", "Unified Host-to-Device"},
    {"Unified DtoH", "Unified Device-to-Host"},
    {"Unified DtoD", "Unified Device-to-Device"},
    {"HtoD", "Host-to-Device"},
    {"DtoH", "Device-to-Host"},
    {"DtoD", "Device-to-Device"},
    {"HtoH", "Host-to-Host"},
    {"PtoP", "Peer-to-Peer"},
    {"HtoA", "Host-to-Array"},
    {"AtoH", "Array-to-Host"},
    {"AtoA", "Array-to-Array"},
    {"AtoD", "Array-to-Device"},
    {"DtoA", "Device-to-Array"},
    /* Older ROCm */
    {"HostToDevice", "Host-to-Device"},
    {"DeviceToHost", "Device-to-Host"},
    {"DeviceToDevice", "Device-to-Device"},
    {"", "Unknown"},
};

const char *vocabulary_copy_name(const char *name, HostMemory *memory)
{
    *memory = strstr(name, "Pinned") ? HOST_MEMORY_PINNED : HOST_MEMORY_NONE;
    *memory = strstr(name, "Pageable") ? HOST_MEMORY_PAGEABLE : *memory;
    size_t row = 0;
    while (!strstr(name, copy_kinds[row].direction))
        row++;
    return copy_kinds[row].name;
}

void vocabulary_add_copy_title(Buffer *out, const char *copy_name, HostMemory memory)
{
    buffer_add(out, "Memcpy");
    for (size_t i = 0; *copy_kinds[i].direction; i++) {
        if (strcmp(copy_kinds[i].name, copy_name) == 0) {
            buffer_printf(out, " %s", copy_kinds[i].direction);
            break;
        }
    }
    if (memory != HOST_MEMORY_NONE)
        buffer_add(out, memory == HOST_MEMORY_PINNED ? " (Pinned)" : " (Pageable)");
}

/* ROCm leaves some names mangled: _Z3fooI..., or _ZN2ns3fooI... within namespaces. */
static JsonSpan mangled_short_name(const char *name)
{
    const char *end = name + strlen(name);
    JsonSpan last = {name, (size_t)(end - name)};
    const bool nested = name[2] == 'N';
    const char *at = name + 2 + nested;
    do {
        at += *at == 'L';
        char *text = NULL;
        const size_t length = isdigit((unsigned char)*at) ? strtoul(at, &text, 10) : 0;
        if (!length || length > (size_t)(end - text))
            break;
        last = (JsonSpan){text, length};
        at = text + length;
    } while (nested);
    return last;
}

/* From an opening bracket to after its partner. Within parentheses, < and > are operators. */
static const char *skip_brackets(const char *at)
{
    size_t angles = 0;
    size_t parentheses = 0;
    do {
        if (*at == '(' || *at == '[' || *at == '{')
            parentheses++;
        else if (parentheses)
            parentheses -= *at == ')' || *at == ']' || *at == '}';
        else
            angles = angles + (*at == '<') - (*at == '>' && angles);
        at++;
    } while (*at && (angles || parentheses));
    return at;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character >= 0x80;
}

JsonSpan vocabulary_short_name(const char *name)
{
    static const char clone[] = " [clone ";
    if (text_starts_with(name, "_Z"))
        return mangled_short_name(name);
    const char *suffix = strstr(name, clone);
    JsonSpan last = {name, suffix && suffix > name ? (size_t)(suffix - name) : strlen(name)};
    last.length -= last.length > 3 && memcmp(name + last.length - 3, ".kd", 3) == 0 ? 3 : 0;
    if (!strpbrk(name, "(<") && !strstr(name, "::"))
        return last;
    /* The last word outside all brackets before the parameters, which no "::" follows. */
    const char *end = name + last.length;
    for (const char *at = name; at < end;) {
        const char *first = at;
        if (*at == '(' || *at == '<' || *at == '{' || *at == '[') {
            at = skip_brackets(at);
            if (*first == '(' && !text_starts_with(at, "::") && !json_span_is(last, "decltype"))
                break;
        } else if (is_name_character(*at)) {
            while (is_name_character(*at))
                at++;
            last = (JsonSpan){first, (size_t)(at - first)};
        } else {
            at++;
        }
    }
    return last;
}

JsonSpan vocabulary_range_name(JsonSpan name, Buffer *scratch)
{
    static const char step[] = "ProfilerStep#";
    static const char address[] = " at 0x";
    if (name.length >= sizeof step && memcmp(name.text, step, sizeof step - 1) == 0)
        return (JsonSpan){name.text, sizeof step - 2};
    const char *end = name.text + name.length;
    if (!name.length || !memchr(name.text, '>', name.length))
        return name;
    buffer_clear(scratch);
    const char *kept = name.text;
    for (const char *at; (at = memmem(kept, (size_t)(end - kept), address, sizeof address - 1));) {
        buffer_add_bytes(scratch, kept, (size_t)(at - kept));
        for (kept = at + sizeof address - 1; kept < end && isxdigit((unsigned char)*kept);)
            kept++;
    }
    buffer_add_bytes(scratch, kept, (size_t)(end - kept));
    return (JsonSpan){scratch->text, scratch->length};
}
