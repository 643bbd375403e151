/* The Program: what core asks a backend to run. docs/architecture.md describes it with an example. */
#ifndef TRINE_PROGRAM_H
#define TRINE_PROGRAM_H

#include <stdint.h>

#include <trine/opcodes.h>

enum {
  TRINE_PROGRAM_VERSION = 1,
  TRINE_MAX_RANK = 64,
  TRINE_MAX_ACCUMULATORS = 4,
  /* Bounds rank + operand_count * (1 + rank) + scalar_count, so that arguments fit a kernel's parameters. */
  TRINE_MAX_ARGUMENT_WORDS = 480
};

/* Defines the value whose number is its own place in the list. It reads only earlier values of its section,
   outside any region that has ended. Only the body has regions and variables. */
typedef struct trine_instruction {
  uint16_t opcode; /* trine_opcode */
  uint16_t type;   /* trine_type of the result */
  uint32_t a, b, c;
} trine_instruction;

/* How an operand moves along the innermost axis. */
typedef enum trine_walk { TRINE_WALK_STRIDED, TRINE_WALK_CONTIGUOUS, TRINE_WALK_REPEATED } trine_walk;

/* At a point of the domain, an operand's offset is the sum of coordinate * stride, in whole elements. */
typedef struct trine_operand {
  uint8_t type; /* trine_type of one component */
  uint8_t
      components;  /* 1; 2 for complex; 0 for an operand without memory, of which only the offset is used */
  uint8_t walk;    /* trine_walk */
  uint8_t aligned; /* contiguous, and every row starts on a multiple of 16 bytes */
  uint16_t fixed;  /* every stride is 0 */
  /* Not 0 for a real table to which the program only adds, and whose old values it ignores: each thread may
     then add to a copy of its own. The table's offsets run from 0 to below scalar argument tally - 1. */
  uint16_t tally;
} trine_operand;

/* One member of a reduction's state. */
typedef struct trine_accumulator {
  uint64_t identity; /* bits of the state that combining leaves without effect */
  uint32_t input;    /* body value: the state of a single point */
  uint32_t combined; /* combine value: the state of two states merged */
} trine_accumulator;

/* Writes one value for each component of an operand: at every point, or once per reduced result. */
typedef struct trine_sink {
  uint32_t operand;
  uint32_t values[2];
} trine_sink;

/* Holds structure only: one Program serves all sizes, strides, addresses and scalars of its classes. */
typedef struct trine_program {
  uint32_t version;

  /* The domain has the kept axes, then the reduced ones; in each group the last axis moves fastest. */
  uint8_t kept_rank;
  uint8_t reduced_rank;
  uint8_t reduces_innermost; /* the innermost axis is the last reduced one, and not the last kept one */
  uint8_t row_multiple;      /* 1, 4 or 16: an aligned run this long stays within one innermost row */
  uint8_t wide_index;        /* a size or an offset is too near 2^31, or past it, for 32-bit arithmetic */
  /* The order of combining changes the bits. A backend must then derive that order from nothing but the
     number of results, the number of points in each, and reduces_innermost. */
  uint8_t order_matters;

  /* Sections: the body, then for a reduction combine and finish. Without one, both marks are at the end. */
  uint32_t combine_begin;
  uint32_t finish_begin;
  uint32_t instruction_count;
  uint32_t operand_count;
  uint32_t accumulator_count;
  uint32_t sink_count;
  uint32_t scalar_count;
  const trine_instruction* instructions;
  const trine_operand* operands;
  const trine_accumulator* accumulators;
  const trine_sink* sinks;
} trine_program;

/* Zero at launch. If checks fail, the backend records any one of them. */
typedef struct trine_fault {
  uint64_t site; /* the check's site plus 1 */
  uint64_t value;
} trine_fault;

/* The lists are host memory, valid until launch returns. An operand that is written overlaps none that is
   only read, unless it is a sink's and the two map every point to the same element. */
typedef struct trine_arguments {
  const int64_t* extents;  /* one for each axis, at least 1 */
  void* const* data;       /* one device address for each operand, aligned to its element */
  const int64_t* strides;  /* strides[operand * rank + axis], in elements */
  const uint64_t* scalars; /* each value's bits, in the low bytes */
  trine_fault* fault;      /* device address; null if the program has no check */
} trine_arguments;

#endif
