/* What core and a backend tell each other about a kernel that a user wrote in the backend's own language. */
#ifndef TRINE_RAW_KERNELS_H
#define TRINE_RAW_KERNELS_H

#include <stdint.h>

typedef struct trine_raw_source {
  const char* text;
  const char* name; /* of the kernel, with its template arguments */
  const char* const* options;
  uint32_t option_count;
} trine_raw_source;

typedef enum trine_raw_kind {
  TRINE_RAW_OTHER, /* void, or a structure */
  TRINE_RAW_BOOL,
  TRINE_RAW_UNSIGNED,
  TRINE_RAW_SIGNED,
  TRINE_RAW_REAL,
  TRINE_RAW_PAIR /* two reals, as a complex number is */
} trine_raw_kind;

typedef enum trine_raw_passing {
  TRINE_RAW_BY_VALUE,
  TRINE_RAW_TO_READ, /* a pointer to const */
  TRINE_RAW_TO_WRITE
} trine_raw_passing;

/* The kind, size and alignment are those of the value, or of what the pointer points to. Void has size 0. */
typedef struct trine_raw_parameter {
  uint32_t passing; /* trine_raw_passing */
  uint32_t kind;    /* trine_raw_kind */
  uint32_t size;
  uint32_t alignment;
} trine_raw_parameter;

/* The backend owns it, and may keep more behind it. */
typedef struct trine_raw_kernel {
  const trine_raw_parameter* parameters;
  uint32_t parameter_count;
  int64_t most_threads; /* in a block of this kernel */
  int64_t largest_block[3];
  int64_t largest_grid[3];
  int64_t most_shared_bytes; /* beyond what the kernel declares */
} trine_raw_kernel;

/* Core has checked it against the kernel. */
typedef struct trine_raw_launch {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  void** arguments; /* the host address of each one's value */
} trine_raw_launch;

#endif
