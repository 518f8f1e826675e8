/* Random bytes seldom leave JSON valid, so half of the changes to it swap a number for a hard one.
 */
#include <ctype.h>
#include <string.h>

#include "common/memory.h"
#include "tests/fuzz/harness.h"

static const char *const hard_values[] = {
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "null",
    "\"\"",
    "[]",
    "{}",
    "1e300",
    "2147483648",
    "4611686018427387",
    "-4611686018427387", /* the most microseconds that a time can have */
    "4611686018427387903",
    "-4611686018427387903",
    "9223372036854775807",
    "-9223372036854775807",
};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (seed % 2 || !size || (*data != '{' && *data != '['))
        return LLVMFuzzerMutate(data, size, most);
    const char *value = hard_values[seed / 2 % COUNT_OF(hard_values)];
    const size_t length = strlen(value);
    size_t first = seed / 2 / COUNT_OF(hard_values) % size;
    while (first < size && !(first && isdigit(data[first]) && strchr(":,[ ", data[first - 1])))
        first++;
    size_t end = first;
    while (end < size && (isdigit(data[end]) || data[end] == '.'))
        end++;
    if (first == size || size - (end - first) + length > most)
        return LLVMFuzzerMutate(data, size, most);
    memmove(data + first + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[first + i] = (uint8_t)value[i];
    return size - (end - first) + length;
}
