#include "extract/timeline/sheet.h"

#define ZLIB_CONST
#include <errno.h>
#include <zlib.h>

#include "common/json/json.h"
#include "common/text.h"

enum {
    BLOCK_BYTES = 512 * 1024,
    BLOCKS_PER_BATCH = 8,
    COMPRESSION_LEVEL = 3, /* the last of zlib's fast ones */
    MEMORY_LEVEL = 8,
    FLUSH_BYTES = 16, /* that deflateBound does not allow for */
};

static void write_bytes(Sheet *sheet, const void *bytes, size_t length)
{
    if (!sheet->write_errno && length && fwrite(bytes, 1, length, sheet->file.stream) != length)
        sheet->write_errno = errno;
}

bool sheet_begin(Sheet *sheet, const char *path, int workers, Error *error)
{
    /* RFC 1952: deflate, with no name and no time, from Unix. */
    static const unsigned char gzip_header[] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    *sheet = (Sheet){.gzipped = text_ends_with(path, ".gz"),
                     .workers = (int)number_min(workers, BLOCKS_PER_BATCH)};
    if (!file_begin(&sheet->file, path, error))
        return false;
    if (sheet->gzipped)
        write_bytes(sheet, gzip_header, sizeof gzip_header);
    return true;
}

/* A flushed block ends on a whole byte, so blocks that were compressed apart join into one stream.
 */
static Buffer compress_block(const char *text, size_t length, bool last)
{
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)length};
    if (deflateInit2(&stream, COMPRESSION_LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    Buffer block = {.capacity = deflateBound(&stream, length) + FLUSH_BYTES};
    block.text = memory_resize(NULL, block.capacity, 1);
    stream.next_out = (Bytef *)block.text;
    stream.avail_out = (uInt)block.capacity;
    deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
    block.length = stream.total_out;
    deflateEnd(&stream);
    return block;
}

static void write_compressed(Sheet *sheet, bool last)
{
    const Buffer *text = &sheet->text;
#pragma omp parallel for ordered schedule(dynamic) num_threads(sheet->workers)
    for (size_t first = 0; first < text->length; first += BLOCK_BYTES) {
        const size_t left = text->length - first;
        const size_t length = left < BLOCK_BYTES ? left : BLOCK_BYTES;
        const uLong checksum = crc32(0, (const Bytef *)text->text + first, (uInt)length);
        Buffer block = compress_block(text->text + first, length, last && length == left);
#pragma omp ordered
        {
            sheet->checksum = (uint32_t)crc32_combine(sheet->checksum, checksum, (z_off_t)length);
            write_bytes(sheet, block.text, block.length);
        }
        buffer_free(&block);
    }
}

static void write_text(Sheet *sheet, bool last)
{
    if (sheet->gzipped && !sheet->write_errno)
        write_compressed(sheet, last);
    else
        write_bytes(sheet, sheet->text.text, sheet->text.length);
    sheet->length += sheet->text.length;
    buffer_clear(&sheet->text);
}

void sheet_next_event(Sheet *sheet)
{
    if (sheet->text.length >= (size_t)BLOCKS_PER_BATCH * BLOCK_BYTES)
        write_text(sheet, false);
    buffer_add(&sheet->text, sheet->events++ ? ",\n" : "\n");
}

void sheet_add_time(Sheet *sheet, int64_t time_ns)
{
    const int64_t size = time_ns < 0 ? -time_ns : time_ns;
    const char fraction[] = {'.', (char)('0' + size / 100 % 10), (char)('0' + size / 10 % 10),
                             (char)('0' + size % 10)};
    if (time_ns < 0)
        buffer_add_char(&sheet->text, '-');
    json_add_integer(&sheet->text, size / 1000);
    buffer_add_bytes(&sheet->text, fraction, size % 1000 ? sizeof fraction : 0);
}

bool sheet_commit(Sheet *sheet, Error *error)
{
    buffer_add_char(&sheet->text, '\n');
    write_text(sheet, true);
    const uint64_t trailer = sheet->length << 32 | sheet->checksum;
    for (int shift = 0; sheet->gzipped && shift < 64; shift += 8)
        write_bytes(sheet, &(unsigned char){(unsigned char)(trailer >> shift)}, 1);
    errno = sheet->write_errno;
    return sheet->write_errno ? error_system(error, sheet->file.path, "write")
                              : file_commit(&sheet->file, error);
}

void sheet_free(Sheet *sheet)
{
    file_abandon(&sheet->file);
    buffer_free(&sheet->text);
}
