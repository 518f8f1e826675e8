/* Loads the .nav and .json files of NAV, the tool that navc replaces. */
#ifndef NAVC_COMMON_FORMATS_NAV_H
#define NAVC_COMMON_FORMATS_NAV_H

#include "common/error.h"
#include "common/profile/profile.h"

/* Statistics are recomputed from the file's raw samples. NAV stores no ranks, devices or times of
 * day, so the profile has one source, with the capture's length, and no processes. */
Profile *nav_load(const char *path, Error *error);

#endif
