/* Routines: the work that a Program cannot express, for which devices have libraries. All are optional: one
   that a backend does not support is run on the serial backend, through copies.

   Each comment lists the routine's `data`. Unless it says otherwise, an entry is dense, aligned to 16 bytes,
   of the call's type, and overlaps no entry that is written. Every size is at least 1. */
#ifndef TRINE_ROUTINES_H
#define TRINE_ROUTINES_H

#include <stdint.h>

#include <trine/opcodes.h>

typedef enum trine_routine {
  /* keys; out sorted keys; out i64 positions, or null. Sorts each row stably. The type is u32 or u64. */
  TRINE_ROUTINE_SORT,
  /* values (outer, length, inner); out totals (outer, skipped + length, inner), of which the first `skipped`
     along the middle axis are left alone. The type is i64, u64, floating, or u8 with i64 totals. Floats
     accumulate in double precision, in an order that depends on nothing but the sizes. */
  TRINE_ROUTINE_SCAN,
  /* a (rows, depth) and b (depth, columns), both strided and aligned to their elements; out the row-major
     products. The type is floating. */
  TRINE_ROUTINE_MATMUL,
  /* values; out transforms, not scaled. Only a complex-to-real transform may overwrite its values. The call's
     type is complex. Of the last axis of a real transform, length / 2 + 1 terms are stored. */
  TRINE_ROUTINE_FFT,

  /* The next six take `trine_factor_sizes`, and batches of column-major matrices. The type is floating. The
     first entry is the matrices (rows, columns), which may be overwritten; the second is out i32 statuses, 0
     for success.

     ...; out i32 pivots (rows), from 1; in and out right-hand sides (rows, extra), or null if `extra` is 0.
     Leaves LAPACK's LU factors in the matrices. A pivot of exactly 0 is a failure, but ends nothing. */
  TRINE_ROUTINE_SOLVE,
  /* Reads the lower triangles, and leaves the factors there. */
  TRINE_ROUTINE_CHOLESKY,
  /* ...; out Q (rows, extra), where min(rows, columns) <= extra <= rows. Leaves R in the upper triangles. */
  TRINE_ROUTINE_QR,
  /* ...; out real values, ascending. Reads the lower triangles; if `extra` is 1, leaves the vectors there. */
  TRINE_ROUTINE_EIGH,
  /* ...; out complex values; out vectors of any length, or null if `extra` is 0. For real matrices, conjugate
     values are neighbours, the positive one first, and their columns hold the two parts of its vector. */
  TRINE_ROUTINE_EIG,
  /* ...; out real values, descending; out U (rows, extra) and V^H (columns, columns), or nulls if `extra` is
     0. Here rows >= columns, and `extra` is otherwise one of those two. */
  TRINE_ROUTINE_SVD,

  /* values (outer, length, inner); first states (outer, inner, sections, order), or null for zeros; out
     values; out last states, or null. Passes each line through the sections in turn, in transposed direct
     form II. The type is floating; the states, the coefficients and the arithmetic have double precision. */
  TRINE_ROUTINE_IIR,
  /* points (rows, depth); others (columns, depth); f64 factors (rows) and (columns) by which each point is
     first multiplied, or two nulls; out distances (rows, columns). The type is f32 or f64. */
  TRINE_ROUTINE_DISTANCES,
  /* images (batch, y.source, x.source, channels); out images (batch, y.target, x.target, channels). The type
     is u8, u16, f32 or f64. Integers are rounded to the nearest, and halves upward. */
  TRINE_ROUTINE_RESIZE,
  /* matrices (batch, rows, rows); in and out right-hand sides (batch, rows, columns); each is column-major.
     Solves with one triangle, and reads nothing else. The type is floating. */
  TRINE_ROUTINE_TRIANGULAR
} trine_routine;

typedef struct trine_sort_sizes {
  int64_t rows, length;
  int32_t key_bits; /* the higher bits are zero */
} trine_sort_sizes;

typedef struct trine_scan_sizes {
  int64_t outer, length, inner, skipped;
  uint32_t opcode; /* add, multiply, or for real types minimum or maximum */
} trine_scan_sizes;

/* One axis has stride 1, and the stride of the other is at least that axis's extent. */
typedef struct trine_matrices {
  int64_t batch_stride; /* 0 or more */
  int64_t leading_stride;
  uint32_t column_major;
} trine_matrices;

typedef struct trine_matmul_sizes {
  int64_t batch, rows, columns, depth;
  trine_matrices a, b;
} trine_matmul_sizes;

typedef enum trine_fft_kind {
  TRINE_FFT_FORWARD,
  TRINE_FFT_INVERSE,
  TRINE_FFT_FROM_REAL, /* forward */
  TRINE_FFT_TO_REAL    /* inverse, of values that have the symmetry of a real array's transform */
} trine_fft_kind;

enum { TRINE_MAX_FFT_RANK = 3 };

typedef struct trine_fft_sizes {
  int64_t batch;
  int64_t lengths[TRINE_MAX_FFT_RANK]; /* row-major */
  uint32_t rank;
  uint32_t kind; /* trine_fft_kind */
} trine_fft_sizes;

/* `rows`, `columns` and `extra` are below 2^31. */
typedef struct trine_factor_sizes {
  int64_t batch, rows, columns, extra;
} trine_factor_sizes;

/* With more states than this, a call has only one section. */
enum { TRINE_FEW_IIR_STATES = 16 };

typedef struct trine_iir_sizes {
  int64_t outer, length, inner;
  int32_t sections, order; /* several sections have order 2 */
  /* Host memory, all finite, and complex if the call is: for each section b[0..order], and then a[0..order],
     where a[0] is 1. */
  const double* coefficients;
} trine_iir_sizes;

typedef enum trine_metric {
  TRINE_METRIC_EUCLIDEAN,
  TRINE_METRIC_SQUARED,
  TRINE_METRIC_CITYBLOCK,
  TRINE_METRIC_CHEBYSHEV, /* NaN propagates */
  TRINE_METRIC_COSINE     /* the factors give unit vectors, so this is half the squared distance, at most 2 */
} trine_metric;

typedef struct trine_distance_sizes {
  int64_t rows, columns, depth;
  uint32_t metric;    /* trine_metric */
  uint32_t condensed; /* if 1, the others are the points, and only what is above the diagonal is stored */
} trine_distance_sizes;

/* Target pixel i covers the source from i * step to (i + 1) * step, where pixel k spans k to k + 1. */
typedef struct trine_resize_axis {
  int64_t source, target; /* below 2^31; each target pixel starts inside the source */
  double step;
} trine_resize_axis;

typedef enum trine_resize_method {
  TRINE_RESIZE_LINEAR, /* between the two pixels around its centre; the edges repeat */
  TRINE_RESIZE_AREA,   /* the mean of what it covers */
  /* As the area, but all that lies past the pixel in which it starts counts for the next pixel. */
  TRINE_RESIZE_AREA_OF_TWO
} trine_resize_method;

typedef struct trine_resize_sizes {
  int64_t batch, channels;
  trine_resize_axis y, x;
  uint32_t method; /* trine_resize_method */
} trine_resize_sizes;

/* `rows` and `columns` are below 2^31. */
typedef struct trine_triangular_sizes {
  int64_t batch, rows, columns;
  uint32_t lower;         /* which triangle is read */
  uint32_t transposed;    /* if 1, the system is that of its transpose, which is not conjugated */
  uint32_t unit_diagonal; /* if 1, the diagonal counts as ones */
} trine_triangular_sizes;

/* Host memory, valid until run_routine returns. */
typedef struct trine_routine_call {
  uint32_t routine;   /* trine_routine */
  uint8_t type;       /* trine_type of one component */
  uint8_t components; /* 2 for complex */
  void* const* data;  /* device addresses */
  union {
    trine_sort_sizes sort;
    trine_scan_sizes scan;
    trine_matmul_sizes matmul;
    trine_fft_sizes fft;
    trine_factor_sizes factor;
    trine_iir_sizes iir;
    trine_distance_sizes distances;
    trine_resize_sizes resize;
    trine_triangular_sizes triangular;
  };
} trine_routine_call;

#endif
