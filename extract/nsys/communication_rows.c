/* Turns the rows of the MPI and UCX tables into events. */
#include "extract/nsys/export.h"

/* One order serves every table; each lacks some of the columns. */
enum {
    START,
    END,
    GLOBAL_ID,
    NAME,
    BYTES,
    REQUEST,
    COMMUNICATOR,
    PEER
};

/* clang-format off */
#define CALL_COLUMNS \
    {"start", COLUMN_REQUIRED}, {"end", COLUMN_REQUIRED}, {"globalTid", 0}, \
    {"textId", COLUMN_REQUIRED}
#define MPI_COLUMNS(request) \
    CALL_COLUMNS, {"size", 0}, {request, 0}, {"commHandle", 0}, {"remoteRank", 0}
/* clang-format on */

static Event *add_call(Export *export, int worker, EventKind kind, const int64_t *value)
{
    Event *event = export_add(export, worker, kind, value[START], value[END], value[GLOBAL_ID]);
    if (event) {
        event->name = export_name(export, worker, value[NAME], STRING_PLAIN);
        event->bytes = value[BYTES];
    }
    return event;
}

static void add_mpi(Export *export, int worker, const int64_t *value, uint8_t flags)
{
    Event *event = add_call(export, worker, EVENT_MPI, value);
    if (event) {
        event->request = value[REQUEST];
        event->communicator = value[COMMUNICATOR];
        event->peer = value[PEER] >= 0 && value[PEER] <= INT32_MAX ? (int32_t)value[PEER] : -1;
        event->flags = flags;
    }
}

static void take_mpi(void *export, int worker, const Row *row)
{
    add_mpi(export, worker, row->value, 0);
}

static void take_collective(void *export, int worker, const Row *row)
{
    add_mpi(export, worker, row->value, EVENT_COLLECTIVE);
}

static void take_ucx(void *export, int worker, const Row *row)
{
    add_call(export, worker, EVENT_UCX, row->value);
}

const EventTable communication_tables[] = {
    {1U << EVENT_MPI, {"MPI_P2P_EVENTS", take_mpi, {MPI_COLUMNS("requestHandle")}}},
    {1U << EVENT_MPI, {"MPI_START_WAIT_EVENTS", take_mpi, {MPI_COLUMNS("requestHandle")}}},
    {1U << EVENT_MPI, {"MPI_OTHER_EVENTS", take_mpi, {MPI_COLUMNS("requestHandle")}}},
    {1U << EVENT_MPI, {"MPI_COLLECTIVES_EVENTS", take_collective, {MPI_COLUMNS("recvSize")}}},
    {1U << EVENT_UCX, {"UCP_SUBMIT_EVENTS", take_ucx, {CALL_COLUMNS, {"packedSize", 0}}}},
    {1U << EVENT_UCX, {"UCP_PROGRESS_EVENTS", take_ucx, {CALL_COLUMNS, {"packedSize", 0}}}},
    {1U << EVENT_UCX, {"UCP_EVENTS", take_ucx, {CALL_COLUMNS, {"packedSize", 0}}}},
    {0},
};
