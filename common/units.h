/* Quantities as people read them: "12.3 ms", "1.17 GB", "27.7 GB/s". */
#ifndef NAVC_COMMON_UNITS_H
#define NAVC_COMMON_UNITS_H

typedef enum {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_BYTES_PER_S,
    UNIT_PER_S,
    UNIT_PERCENT,  /* 0 to 100 */
    UNIT_FRACTION, /* 0 to 1, shown as a percentage */
    UNIT_RATIO,    /* shown as "1.25×" */
} Unit;

/* Returned by value, so that `units_format(...).text` can be an argument of printf. */
typedef struct {
    char text[48];
} Quantity;

/* Three significant digits and decimal prefixes; counts in full; a dash for NAN. */
Quantity units_format(double value, Unit unit);

#endif
