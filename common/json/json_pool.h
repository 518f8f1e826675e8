/* Parses large documents that are only read, in half the time: their many small items are cut from
 * a few blocks, and freed together. */
#ifndef NAVC_COMMON_JSON_JSON_POOL_H
#define NAVC_COMMON_JSON_JSON_POOL_H

#include "common/json/json.h"
#include "common/memory.h"

/* Empty when zeroed. */
typedef struct {
    VECTOR(char *) blocks;
    char *next;
    size_t room;
} JsonPool;

/* As json_parse, but the result lives until json_pool_free. */
const cJSON *json_pool_parse(JsonPool *pool, const char *text, size_t length, const char *name,
                             Error *error);
void json_pool_free(JsonPool *pool);

#endif
