#include "common/json/json_pool.h"

#include <pthread.h>
#include <stdalign.h>

enum {
    BLOCK_BYTES = 1 << 16
};

/* cJSON has one allocator for all threads, and passes it no context. */
static _Thread_local JsonPool *current;

static void *allocate(size_t size)
{
    JsonPool *pool = current;
    if (!pool)
        return malloc(size);
    size = (size + alignof(cJSON) - 1) / alignof(cJSON) * alignof(cJSON);
    if (size > pool->room) {
        pool->room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        pool->next = memory_resize(NULL, pool->room, 1);
        VECTOR_PUSH(&pool->blocks, pool->next);
    }
    pool->next += size;
    pool->room -= size;
    return pool->next - size;
}

static void release(void *item)
{
    if (!current)
        free(item);
}

static void install_allocator(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

const cJSON *json_pool_parse(JsonPool *pool, const char *text, size_t length, const char *name,
                             Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_allocator);
    current = pool;
    const cJSON *root = json_parse(text, length, name, error);
    current = NULL;
    return root;
}

void json_pool_free(JsonPool *pool)
{
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    free((void *)pool->blocks.items);
    *pool = (JsonPool){0};
}
