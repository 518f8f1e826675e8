#include "common/profile.h"

#include <string.h>

const char *const section_keys[SECTION_COUNT] = {
    [SECTION_KERNELS] = "kernels",     [SECTION_KERNEL_VARIANTS] = "kernel_variants",
    [SECTION_TRANSFERS] = "transfers", [SECTION_API] = "api",
    [SECTION_NVTX] = "nvtx",           [SECTION_MPI] = "mpi",
    [SECTION_NCCL] = "nccl",           [SECTION_UCX] = "ucx",
    [SECTION_GRAPHS] = "graphs",
};

const MetricInfo metric_info[METRIC_COUNT] = {
    [METRIC_DURATION] = {"duration_ns", UNIT_NS},
    [METRIC_LAUNCH_OVERHEAD] = {"launch_overhead_ns", UNIT_NS},
    [METRIC_SLACK] = {"slack_ns", UNIT_NS},
    [METRIC_SIZE] = {"size_bytes", UNIT_BYTES},
    [METRIC_BANDWIDTH] = {"bandwidth_bytes_per_s", UNIT_BYTES_PER_S},
};

Profile *profile_new(void)
{
    Profile *profile = memory_new(1, sizeof *profile);
    profile->origin_epoch_ns = MISSING;
    profile->window.from_ns = profile->window.to_ns = MISSING;
    profile->tiny_kernel_ns = profile->burst_window_ns = MISSING;
    return profile;
}

static void free_entry(Entry *entry)
{
    free(entry->name);
    for (int m = 0; m < METRIC_COUNT; m++)
        stats_free(entry->metric[m]);
    for (size_t i = 0; i < entry->sizes.count; i++)
        stats_free(entry->sizes.items[i].bandwidth);
    free(entry->sizes.items);
}

static void free_section(Section *section)
{
    for (size_t i = 0; i < section->entries.count; i++)
        free_entry(&section->entries.items[i]);
    free(section->entries.items);
    for (int m = 0; m < METRIC_COUNT; m++)
        stats_free(section->all[m]);
}

static void free_process(Process *process)
{
    for (size_t i = 0; i < process->ranges.count; i++)
        free(process->ranges.items[i].name);
    free(process->ranges.items);
    free(process->memberships.items);
    free(process->traffic.items);
    free(process->peer_copies.items);
}

static void free_device(Device *device)
{
    free(device->model);
    for (size_t i = 0; i < device->gaps.count; i++) {
        free(device->gaps.items[i].range);
        free(device->gaps.items[i].call);
    }
    free(device->gaps.items);
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    free(profile->window.region);
    text_list_free(&profile->warnings);
    for (size_t i = 0; i < profile->sources.count; i++) {
        free(profile->sources.items[i].file);
        free(profile->sources.items[i].format);
        free(profile->sources.items[i].schema);
    }
    for (int s = 0; s < SECTION_COUNT; s++)
        free_section(&profile->section[s]);
    for (size_t i = 0; i < profile->processes.count; i++)
        free_process(&profile->processes.items[i]);
    for (size_t i = 0; i < profile->devices.count; i++)
        free_device(&profile->devices.items[i]);
    for (size_t i = 0; i < profile->gpu_metrics.count; i++)
        free(profile->gpu_metrics.items[i].name);
    free(profile->sources.items);
    free(profile->processes.items);
    free(profile->devices.items);
    free(profile->gpu_metrics.items);
    tree_free(&profile->tree);
    free(profile);
}

Entry *profile_add_entry(Section *section, const char *name)
{
    Entry *entry = VECTOR_ADD(&section->entries, (Entry){.name = text_copy(name)});
    for (int t = 0; t < TALLY_COUNT; t++)
        entry->tally[t] = MISSING;
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static int compare_name_with_entry(const void *name, const void *entry)
{
    return strcmp(name, ((const Entry *)entry)->name);
}

const Entry *profile_find(const Section *section, const char *name)
{
    if (!section->entries.count)
        return NULL;
    return bsearch(name, section->entries.items, section->entries.count, sizeof(Entry),
                   compare_name_with_entry);
}
