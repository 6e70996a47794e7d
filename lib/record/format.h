/* What the writers and the reader share: names, limits, and which member of the model each key and
 * column stands for. docs/formats.md describes the result. */
#ifndef RECORD_FORMAT_H
#define RECORD_FORMAT_H

#include "profile/tensor.h"

#define FORMAT_RECORDING "tidyscope-recording"
#define FORMAT_SNAPSHOT "tidyscope-snapshot"

/* How these two lines start as we write them, which tells a torn line from a damaged one. */
#define FORMAT_HEADER_START "{\"format\":\"" FORMAT_RECORDING "\""
#define FORMAT_AMEND_START "{\"type\":\"amend\""

enum {
    FORMAT_VERSION = 1,
    FORMAT_MAX_TEXT_BYTES = 16 << 10, /* longer texts are cut when written */
    FORMAT_MAX_LINE_BYTES = 4 << 20,
    FORMAT_MAX_NESTING = 32,
    FORMAT_MAX_PROFILE_MIB = 256,      /* unpacked */
    FORMAT_MAX_TENSORS_MIB = 16 << 10, /* a snapshot's list, on top of that */
    FORMAT_MAX_MEMORY_MIB = 512,       /* that one profile may take once it is read */
    FORMAT_MAX_MODULES = 1 << 14,
    FORMAT_MAX_FRAMES = 1 << 22,
    FORMAT_MAX_STACKS = 1 << 21,
    FORMAT_MAX_DEPTH = 4096,
    FORMAT_MAX_LOCATIONS = 256, /* of one frame */
    FORMAT_MAX_DEVICES = 1 << 16,
    FORMAT_MAX_SITES = 1 << 20,
    FORMAT_MAX_EVENTS = 1 << 18,
    FORMAT_MAX_INTERVALS = 1 << 14
};

typedef enum field_kind {
    FIELD_COUNT,  /* uint64_t */
    FIELD_SMALL,  /* uint32_t */
    FIELD_FLAG,   /* bool */
    FIELD_TEXT,   /* const char *, or NULL */
    FIELD_NAME,   /* const char *, never NULL */
    FIELD_WORD,   /* an enumeration, by the names in `words` */
    FIELD_SHAPE,  /* a profile_shape: "dtype" and "shape" */
    FIELD_MODULE, /* these four are uint32_t numbers that must have been defined, or 0 */
    FIELD_STACK,
    FIELD_DEVICE,
    FIELD_SITE
} field_kind;

/* A key of a JSON object, which is left out when its member is zero or NULL. A table of fields ends
 * with a NULL key. */
typedef struct field {
    const char *key;
    field_kind kind;
    size_t offset;
    const char *const *words; /* by value; NULL where there is none */
    size_t word_count;
} field;

extern const field format_process[];  /* profile_process, but for its rank */
extern const field format_probe[];    /* profile_probe */
extern const field format_bound[];    /* profile_bound */
extern const field format_module[];   /* stack_module */
extern const field format_frame[];    /* stack_frame, but for its locations */
extern const field format_location[]; /* stack_location */
extern const field format_device[];   /* profile_device, but for its samples */
extern const field format_site[];     /* profile_site: what never changes */
extern const field format_state[];    /* profile_site: the plain part of its latest state */
extern const field format_budget[];   /* profile_budget */
extern const field format_tally[];    /* profile_tally */
extern const field format_interval[]; /* profile_interval */
extern const field format_event[];    /* profile_event, but for its holders */
extern const field format_lifetime[]; /* profile_lifetime */
extern const field format_holder[];   /* profile_holder */

/* The keys of a snapshot's tensor that stand for TIDY_TENSOR_* flags, lowest bit first. */
enum { FORMAT_TENSOR_FLAGS = 5 };
extern const char *const format_tensor_flags[FORMAT_TENSOR_FLAGS];

/* A sample as a row of numbers, after the number of its site or device. Trailing zeros are not
 * written. Unpacking is false if the row gives a figure below zero. */
enum { FORMAT_COLUMNS = 14 };

typedef struct format_row {
    int64_t columns[FORMAT_COLUMNS];
} format_row;

format_row format_pack_sample(const profile_sample *sample);
bool format_unpack_sample(const format_row *row, profile_sample *out_sample);
format_row format_pack_device_sample(const profile_device_sample *sample);
bool format_unpack_device_sample(const format_row *row, profile_device_sample *out_sample);

#endif
