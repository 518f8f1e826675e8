#include "extract/sqlite/page_map.h"

#include <errno.h>
#include <unistd.h>

#include "extract/parallel.h"
#include "extract/sqlite/record.h"

enum {
    DEEPEST_TREE = 20, /* SQLite itself takes a deeper b-tree for a damaged one */
    PAGES_PER_THREAD = 4,
};

typedef VECTOR(uint32_t) PageList;

bool page_fail(const Database *database, int64_t page, const char *cause, Error *error)
{
    return error_set(error, "%s: damaged at page %jd, which %s; export it again", database->path,
                     (intmax_t)page, cause);
}

bool page_read(const Database *database, uint32_t first, size_t count, unsigned char *bytes,
               Error *error)
{
    off_t offset = (off_t)(first - 1) * database->page_size;
    for (size_t left = count * database->page_size; left;) {
        const ssize_t got = pread(database->descriptor, bytes, left, offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_system(error, database->path, "read");
        if (got == 0)
            return page_fail(database, first, "lies past the end of the file", error);
        bytes += got;
        offset += got;
        left -= (size_t)got;
    }
    return true;
}

static bool check_page_number(const Database *database, int64_t page, Error *error)
{
    return (page >= 2 && page <= database->page_count) ||
           page_fail(database, page, "is referred to but is outside the file", error);
}

bool page_map_claim(const PageMap *map, int64_t page, unsigned use, Error *error)
{
    if (!check_page_number(map->database, page, error))
        return false;
    return atomic_exchange_explicit(&map->use[page], (unsigned char)use, memory_order_relaxed) ==
               PAGE_USE_NONE ||
           page_fail(map->database, page, "is referred to twice", error);
}

/* Appends the children of an interior page that has been read into `bytes`. */
static bool list_children(const Database *database, uint32_t page, const unsigned char *bytes,
                          PageList *children, Error *error)
{
    const size_t cells = read_u16(bytes + PAGE_CELL_COUNT);
    const size_t content = PAGE_INTERIOR_HEADER_SIZE + 2 * cells;
    if (bytes[0] != PAGE_TABLE_INTERIOR || content > database->usable_size)
        return page_fail(database, page, "is not the interior page that it should be", error);
    for (size_t i = 0; i < cells; i++) {
        const size_t cell = read_u16(bytes + PAGE_INTERIOR_HEADER_SIZE + 2 * i);
        if (cell < content || cell + 4 > database->usable_size)
            return page_fail(database, page, "has a cell outside it", error);
        VECTOR_PUSH(children, read_u32(bytes + cell));
    }
    VECTOR_PUSH(children, read_u32(bytes + PAGE_RIGHT_CHILD));
    return true;
}

/* All of a b-tree's leaves are equally deep, so one path down gives their depth. */
static bool measure_depth(const Database *database, int64_t root, int *depth, Error *error)
{
    unsigned char *bytes = memory_new(database->page_size, 1);
    PageList children = {0};
    bool ok = true;
    *depth = 0;
    for (int64_t page = root; ok; ++*depth) {
        ok = check_page_number(database, page, error) &&
             page_read(database, (uint32_t)page, 1, bytes, error);
        if (!ok || bytes[0] == PAGE_TABLE_LEAF)
            break;
        children.count = 0;
        ok = *depth < DEEPEST_TREE
                 ? list_children(database, (uint32_t)page, bytes, &children, error)
                 : page_fail(database, page, "leads back to itself", error);
        page = children.count ? children.items[0] : 0;
    }
    free(children.items);
    free(bytes);
    return ok;
}

/* Marks the children of one level's pages, and lists them in `next` unless they are leaves. */
static void descend(PageMap *map, const PageList *level, unsigned use, PageList *next,
                    SharedFailure *failure)
{
    const Database *database = map->database;
    unsigned char *bytes = memory_new(database->page_size, 1);
    PageList children = {0};
#pragma omp for schedule(dynamic, PAGES_PER_THREAD)
    for (size_t i = 0; i < level->count; i++) {
        if (failure->failed)
            continue;
        Error error;
        children.count = 0;
        bool ok = page_read(database, level->items[i], 1, bytes, &error) &&
                  list_children(database, level->items[i], bytes, &children, &error);
        for (size_t c = 0; ok && c < children.count; c++)
            ok = page_map_claim(map, children.items[c], use, &error);
        if (!ok)
            scan_record_failure(failure, &error);
        if (use != PAGE_USE_INNER) {
            map->leaf_count += children.count;
        } else if (ok) {
#pragma omp critical(page_level)
            for (size_t c = 0; c < children.count; c++)
                VECTOR_PUSH(next, children.items[c]);
        }
    }
    free(children.items);
    free(bytes);
}

static bool map_table(PageMap *map, int64_t root, unsigned leaf_use, int workers, Error *error)
{
    int depth = 0;
    if (!measure_depth(map->database, root, &depth, error) ||
        !page_map_claim(map, root, depth ? PAGE_USE_INNER : leaf_use, error))
        return false;
    SharedFailure failure = {.error = error};
    PageList level = {0};
    VECTOR_PUSH(&level, (uint32_t)root);
    for (; depth > 0; depth--) {
        PageList next = {0};
#pragma omp parallel num_threads(parallel_team(workers, level.count, PAGES_PER_THREAD))
        descend(map, &level, depth > 1 ? PAGE_USE_INNER : leaf_use, &next, &failure);
        free(level.items);
        level = next;
    }
    free(level.items);
    return !failure.failed;
}

bool page_map_build(PageMap *map, const BoundScan *scans, size_t count, int workers, Error *error)
{
    map->use = memory_new((size_t)map->database->page_count + 1, sizeof *map->use);
    for (size_t i = 0; i < count; i++)
        if (!map_table(map, scans[i].table->root_page, PAGE_USE_LEAF + (unsigned)i, workers, error))
            return false;
    return true;
}
