/* Reads an SQLite file's pages, and finds which are the leaves of the tables being scanned. */
#ifndef NAVC_EXTRACT_SQLITE_PAGE_MAP_H
#define NAVC_EXTRACT_SQLITE_PAGE_MAP_H

#include <stdatomic.h>

#include "extract/sqlite/scan.h"

/* A b-tree page's first byte, and offsets in its header. */
enum {
    PAGE_TABLE_INTERIOR = 5,
    PAGE_TABLE_LEAF = 13,
    PAGE_CELL_COUNT = 3,
    PAGE_RIGHT_CHILD = 8,
    PAGE_LEAF_HEADER_SIZE = 8,
    PAGE_INTERIOR_HEADER_SIZE = 12,
};

/* What a page is for. A leaf is marked PAGE_USE_LEAF plus its scan's number. */
enum {
    PAGE_USE_NONE,
    PAGE_USE_INNER, /* an interior or overflow page */
    PAGE_USE_LEAF,
};

typedef struct {
    const Database *database;
    atomic_uchar *use; /* by page number, which counts from 1 */
    atomic_size_t leaf_count;
} PageMap;

/* Walks the interior pages of each table. The caller frees `map->use` whatever the outcome. */
bool page_map_build(PageMap *map, const BoundScan *scans, size_t count, int workers, Error *error);

/* Marks a page. Fails if it is outside the file or already marked, so no chain of pages loops. */
bool page_map_claim(const PageMap *map, int64_t page, unsigned use, Error *error);

bool page_read(const Database *database, uint32_t first, size_t count, unsigned char *bytes,
               Error *error);

/* Says that the page is damaged, and how. Returns false. */
bool page_fail(const Database *database, int64_t page, const char *cause, Error *error);

#endif
