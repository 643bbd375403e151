/* Trine from C, and so from ctypes, Rust and Fortran. docs/c.md has an example.

   A function that can fail returns a trine_code. It writes its results, through its last parameters, only if
   it succeeds, and the caller then releases each array. Arguments are never consumed. A device is a name, or
   null for the default. Strides are in elements. The operations are those of the same names in the C++
   headers. */
#ifndef TRINE_H
#define TRINE_H

#include <stdint.h>

#include <trine/elementwise_table.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct trine_array trine_array;

typedef enum trine_code {
  TRINE_SUCCESS,
  TRINE_VALUE_ERROR,
  TRINE_SHAPE_ERROR,
  TRINE_AXIS_ERROR,
  TRINE_DEVICE_ERROR,
  TRINE_LINALG_ERROR,
  TRINE_TYPE_ERROR,
  TRINE_INDEX_ERROR,
  TRINE_OVERFLOW_ERROR,
  TRINE_MEMORY_ERROR,
  TRINE_BACKEND_ERROR,
  TRINE_FILE_ERROR,
  TRINE_OTHER_ERROR
} trine_code;

/* A dtype is passed as an int32_t. */
enum {
  TRINE_BOOL,
  TRINE_INT8,
  TRINE_INT16,
  TRINE_INT32,
  TRINE_INT64,
  TRINE_UINT8,
  TRINE_UINT16,
  TRINE_UINT32,
  TRINE_UINT64,
  TRINE_FLOAT16,
  TRINE_FLOAT32,
  TRINE_FLOAT64,
  TRINE_COMPLEX64,
  TRINE_COMPLEX128
};

/* The message of this thread's latest failure, valid until its next one. */
const char* trine_last_error(void);
const char* trine_version(void);

/* Views keep their elements alive, so arrays may be released in any order. Null is ignored. */
void trine_release(trine_array* x);

/* Of null, these give -1 or null. The lists and the name are valid until the array is released. */
int32_t trine_ndim(const trine_array* x);
int64_t trine_size(const trine_array* x);
int32_t trine_dtype(const trine_array* x);
const int64_t* trine_shape(const trine_array* x);
const int64_t* trine_strides(const trine_array* x);
const char* trine_device(const trine_array* x);

/* In and out. Null strides mean row-major; Fortran's are 1, shape[0], shape[0] * shape[1] and so on. */

trine_code trine_from_host(const void* data, int32_t dtype, int32_t ndim, const int64_t* shape,
                           const int64_t* strides, const char* device, trine_array** result);
/* Describes the destination in the same way. Its shape must be the array's, and the elements are cast. */
trine_code trine_to_host(const trine_array* x, void* data, int32_t dtype, int32_t ndim, const int64_t* shape,
                         const int64_t* strides);
/* An array over the device's own memory, with no copy. If it succeeds, `deleter(context)` is called, unless
   the deleter is null, when the last view is released. */
trine_code trine_wrap(void* data, int32_t dtype, int32_t ndim, const int64_t* shape, const int64_t* strides,
                      const char* device, void (*deleter)(void*), void* context, trine_array** result);
struct DLManagedTensorVersioned;
trine_code trine_to_dlpack(const trine_array* x, struct DLManagedTensorVersioned** result);
/* Takes the tensor over, even if it fails. */
trine_code trine_from_dlpack(struct DLManagedTensorVersioned* tensor, trine_array** result);
trine_code trine_to_device(const trine_array* x, const char* device, trine_array** result);
/* After TRINE_FILE_ERROR, errno has the system's reason, or 0 if the file's contents are bad. */
trine_code trine_load(const char* path, const char* device, trine_array** result);
trine_code trine_save(const char* path, const trine_array* x);

trine_code trine_eval(const trine_array* x);
trine_code trine_synchronize(void);
int64_t trine_bytes_in_use(void);

/* Creation. */

/* A read-only 0-d array that, as an operand beside another array, is a weak number and takes that one's dtype
 * and device. */
trine_code trine_integer(int64_t value, trine_array** result);
trine_code trine_number(double value, trine_array** result);
trine_code trine_full(int32_t ndim, const int64_t* shape, double value, int32_t dtype, const char* device,
                      trine_array** result);
trine_code trine_arange(int64_t start, int64_t stop, int64_t step, int32_t dtype, const char* device,
                        trine_array** result);
trine_code trine_linspace(double start, double stop, int64_t count, int32_t dtype, const char* device,
                          trine_array** result);
trine_code trine_eye(int64_t rows, int64_t columns, int64_t diagonal, int32_t dtype, const char* device,
                     trine_array** result);
/* These draw from the stream of `seed`, and move `counter` on. It starts at 0. */
trine_code trine_random(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape, int32_t dtype,
                        const char* device, trine_array** result);
trine_code trine_standard_normal(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape,
                                 int32_t dtype, const char* device, trine_array** result);

/* Views, picks and writes. */

/* Along one axis, with Python's rules: ends past the range, such as INT64_MAX and INT64_MIN, are clipped. */
trine_code trine_slice(const trine_array* x, int32_t axis, int64_t start, int64_t stop, int64_t step,
                       trine_array** result);
trine_code trine_index(const trine_array* x, int32_t axis, int64_t position, trine_array** result);
trine_code trine_reshape(const trine_array* x, int32_t ndim, const int64_t* shape, trine_array** result);
trine_code trine_broadcast_to(const trine_array* x, int32_t ndim, const int64_t* shape, trine_array** result);
trine_code trine_permute_dims(const trine_array* x, int32_t ndim, const int64_t* axes, trine_array** result);
trine_code trine_astype(const trine_array* x, int32_t dtype, trine_array** result);
trine_code trine_concat(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result);
trine_code trine_stack(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result);
trine_code trine_assign(trine_array* x, const trine_array* values);
/* A subscript has an array of integers or a mask for each of the first axes, or null to keep that axis whole.
 */
trine_code trine_copy_at(const trine_array* x, int32_t count, const trine_array* const* subscript,
                         trine_array** result);
trine_code trine_assign_at(trine_array* x, int32_t count, const trine_array* const* subscript,
                           const trine_array* values);
trine_code trine_add_at(trine_array* x, int32_t count, const trine_array* const* subscript,
                        const trine_array* values);

/* Families of one signature: each name below stands for a function such as trine_sin. */

/* clang-format off */
#define TRINE_OF_ONE_ARRAY(X) \
  TRINE_UNARY_FUNCTIONS(X) X(round) X(real) X(imag) X(copy) X(ravel) X(transpose) X(matrix_transpose) \
  X(unique_values) X(inv) X(det) X(pinv) X(eigvalsh) X(eigvals) X(svdvals)
#define TRINE_OF_TWO_OPERANDS(X) TRINE_BINARY_FUNCTIONS(X) X(isin) X(isclose)
#define TRINE_OF_TWO_ARRAYS(X) X(matmul) X(dot) X(vecdot) X(solve)
#define TRINE_REDUCTIONS(X) \
  X(sum) X(prod) X(mean) X(median) X(var) X(std) X(min) X(max) X(argmin) X(argmax) X(any) X(all) \
  X(count_nonzero) X(nansum) X(nanprod) X(nanmean) X(nanmedian) X(nanvar) X(nanstd) X(nanmin) X(nanmax) \
  X(nanargmin) X(nanargmax)
#define TRINE_TRANSFORMS(X) X(fftn) X(ifftn) X(rfftn) X(irfftn)
/* clang-format on */

#define TRINE_DECLARE(name) trine_code trine_##name(const trine_array* x, trine_array** result);
TRINE_OF_ONE_ARRAY(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name) \
  trine_code trine_##name(const trine_array* a, const trine_array* b, trine_array** result);
TRINE_OF_TWO_OPERANDS(TRINE_DECLARE)
TRINE_OF_TWO_ARRAYS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* Null axes mean all of them. */
#define TRINE_DECLARE(name)                                                                           \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, int32_t keepdims, \
                          trine_array** result);
TRINE_REDUCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* Null axes or lengths mean the default. The inverse transforms are divided by the length. */
#define TRINE_DECLARE(name)                                                                                 \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, const int64_t* lengths, \
                          trine_array** result);
TRINE_TRANSFORMS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* The rest. */

trine_code trine_where(const trine_array* condition, const trine_array* a, const trine_array* b,
                       trine_array** result);
trine_code trine_divmod(const trine_array* a, const trine_array* b, trine_array** quotient,
                        trine_array** remainder);
trine_code trine_modf(const trine_array* x, trine_array** fraction, trine_array** whole);
trine_code trine_frexp(const trine_array* x, trine_array** mantissa, trine_array** exponent);
trine_code trine_cumulative_sum(const trine_array* x, int32_t axis, trine_array** result);
trine_code trine_cumulative_prod(const trine_array* x, int32_t axis, trine_array** result);
trine_code trine_sort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result);
trine_code trine_argsort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result);
trine_code trine_searchsorted(const trine_array* sorted, const trine_array* values, int32_t on_right,
                              trine_array** result);
trine_code trine_cholesky(const trine_array* x, int32_t upper, trine_array** result);
trine_code trine_qr(const trine_array* x, int32_t complete, trine_array** q, trine_array** r);
trine_code trine_eigh(const trine_array* x, trine_array** values, trine_array** vectors);
trine_code trine_eig(const trine_array* x, trine_array** values, trine_array** vectors);
trine_code trine_svd(const trine_array* x, int32_t full_matrices, trine_array** u, trine_array** s,
                     trine_array** vh);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
