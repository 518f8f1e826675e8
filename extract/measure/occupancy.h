/* What a process's devices were doing during one slice of time. */
#ifndef NAVC_EXTRACT_MEASURE_OCCUPANCY_H
#define NAVC_EXTRACT_MEASURE_OCCUPANCY_H

#include "extract/measure/measure.h"

/* The unions that are followed. */
enum {
    UNION_BUSY,
    UNION_COMPUTE,
    UNION_KERNELS,
    UNION_COMM,
    UNION_COUNT
};

/* The state as one piece of work begins: each union's length so far, and how far it now reaches. */
typedef struct {
    int64_t start_ns;
    int64_t before_ns[UNION_COUNT], reach_ns[UNION_COUNT];
} WorkStep;

typedef struct {
    int64_t number, launches, tiny_launches, kernel_ns;
} BurstWindow;

typedef struct {
    const Device *device;
    Device found; /* in this slice */
    VECTOR(WorkStep) steps;
    size_t cursor;
    BurstWindow window;
    int64_t window_end_ns;
} DeviceSlice;

/* Where a device's work begins and ends within a slice; gaps between slices lie between these. */
typedef struct {
    size_t device;
    int64_t first_ns, last_ns;
} WorkEdge;

/* What slices leave for the end, because it crosses their borders. */
typedef struct {
    Measurement *measurement;
    VECTOR(WorkEdge) edges;
    Ledger windows; /* by device and burst window */
} Borders;

/* One thread's. Empty when zeroed but for the first two members. */
typedef struct {
    Borders *borders;
    int worker;
    int64_t from_ns, to_ns;
    VECTOR(DeviceSlice) devices; /* at least as many as the lane has */
    size_t first_device, device_count;
} Occupancy;

/* Summed over the devices. */
typedef struct {
    int64_t idle_ns, busy_ns, compute_ns, exposed_comm_ns;
} DeviceTime;

/* Takes the timeline's rows that reach into the slice, and adds its sums to the profile. */
void occupancy_follow(Occupancy *occupancy, uint32_t lane, int64_t from_ns, int64_t to_ns,
                      Rows *timeline);

/* Of the part of a stretch that is within the slice. Quickest if stretches come in rising order. */
DeviceTime occupancy_during(Occupancy *occupancy, int64_t start_ns, int64_t end_ns);

void occupancy_free(Occupancy *occupancy);

/* Adds the gaps and bursts that cross borders to the profile, and frees them. */
void occupancy_close_borders(Borders *borders);

#endif
