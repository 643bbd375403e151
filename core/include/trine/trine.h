/* Trine from C, and so from ctypes, Rust and Fortran. docs/c.md has an example.

   A function that can fail returns a trine_code. It writes its results, through its last parameters, only if
   it succeeds, and the caller then releases each array. Arguments are never consumed. A device is a name, or
   null for the default. Strides are in elements. The operations are those of the same names in the C++
   headers. */
#ifndef TRINE_H
#define TRINE_H

#include <stdint.h>

#include <trine/elementwise_table.h>
#include <trine/special_table.h>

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

/* Views, picks and writes. */

/* Along one axis, with Python's rules: ends past the range, such as INT64_MAX and INT64_MIN, are clipped. */
trine_code trine_slice(const trine_array* x, int32_t axis, int64_t start, int64_t stop, int64_t step,
                       trine_array** result);
trine_code trine_index(const trine_array* x, int32_t axis, int64_t position, trine_array** result);
trine_code trine_reshape(const trine_array* x, int32_t ndim, const int64_t* shape, trine_array** result);
trine_code trine_broadcast_to(const trine_array* x, int32_t ndim, const int64_t* shape, trine_array** result);
trine_code trine_permute_dims(const trine_array* x, int32_t ndim, const int64_t* axes, trine_array** result);
trine_code trine_expand_dims(const trine_array* x, int32_t count, const int64_t* axes, trine_array** result);
trine_code trine_astype(const trine_array* x, int32_t dtype, trine_array** result);
trine_code trine_concat(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result);
trine_code trine_stack(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result);
trine_code trine_take(const trine_array* x, const trine_array* indices, int32_t axis, trine_array** result);
trine_code trine_take_along_axis(const trine_array* x, const trine_array* indices, int32_t axis,
                                 trine_array** result);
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
  TRINE_UNARY_FUNCTIONS(X) X(round) X(nan_to_num) X(real) X(imag) X(copy) X(ravel) X(transpose) \
  X(matrix_transpose) X(flatnonzero) X(argwhere) X(sort_complex) X(unique_values) X(cov) X(corrcoef) \
  X(inv) X(det) X(pinv) X(eigvalsh) X(eigvals) X(svdvals) X(matrix_rank) X(cond) X(norm) X(expm)
#define TRINE_OF_TWO_OPERANDS(X) TRINE_BINARY_FUNCTIONS(X) X(isin) X(isclose)
#define TRINE_OF_TWO_ARRAYS(X) \
  X(matmul) X(dot) X(vecdot) X(vdot) X(inner) X(outer) X(cross) X(kron) X(solve) \
  X(union1d) X(intersect1d) X(setdiff1d) X(setxor1d)
#define TRINE_REDUCTIONS(X) \
  X(sum) X(prod) X(mean) X(median) X(var) X(std) X(min) X(max) X(ptp) X(argmin) X(argmax) X(any) X(all) \
  X(count_nonzero) X(nansum) X(nanprod) X(nanmean) X(nanmedian) X(nanvar) X(nanstd) X(nanmin) X(nanmax) \
  X(nanargmin) X(nanargmax)
#define TRINE_VARIANCES(X) X(var) X(std) X(nanvar) X(nanstd)
#define TRINE_QUANTILES(X) X(quantile) X(nanquantile) X(percentile) X(nanpercentile)
#define TRINE_SCANS(X) \
  X(cumulative_sum) X(cumulative_prod) X(cumulative_min) X(cumulative_max) X(nancumsum) X(nancumprod)
#define TRINE_ALONG_AXES(X) X(flip) X(squeeze) X(fftshift) X(ifftshift)
#define TRINE_TRANSFORMS(X) \
  X(fftn) X(ifftn) X(rfftn) X(irfftn) X(fft2) X(ifft2) X(rfft2) X(irfft2) X(dctn) X(idctn)
#define TRINE_TRANSFORMS_OF_ONE_AXIS(X) X(fft) X(ifft) X(rfft) X(irfft) X(hfft) X(ihfft)
#define TRINE_COSINE_TRANSFORMS(X) X(dct) X(idct) X(dst) X(idst)
#define TRINE_STANDARD_DRAWS(X) X(random) X(standard_normal) X(standard_exponential) X(standard_cauchy)
#define TRINE_DRAWS_OF_ONE_PARAMETER(X) \
  X(exponential) X(chisquare) X(pareto) X(power) X(rayleigh) X(standard_gamma) X(standard_t) X(weibull) \
  X(geometric) X(poisson)
#define TRINE_DRAWS_OF_TWO_PARAMETERS(X) \
  X(uniform) X(normal) X(beta) X(f) X(gamma) X(gumbel) X(laplace) X(logistic) X(lognormal) X(vonmises) \
  X(wald) X(binomial) X(negative_binomial)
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

/* The divisor is the number of elements less the correction: trine_corrected_var with 1 is the sample
   variance. */
#define TRINE_DECLARE(name)                                                                 \
  trine_code trine_corrected_##name(const trine_array* x, double correction, int32_t count, \
                                    const int64_t* axes, int32_t keepdims, trine_array** result);
TRINE_VARIANCES(TRINE_DECLARE)
#undef TRINE_DECLARE

/* They interpolate linearly between elements. */
#define TRINE_DECLARE(name)                                                                   \
  trine_code trine_##name(const trine_array* x, double q, int32_t count, const int64_t* axes, \
                          int32_t keepdims, trine_array** result);
TRINE_QUANTILES(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name) trine_code trine_##name(const trine_array* x, int32_t axis, trine_array** result);
TRINE_SCANS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* Null axes mean the default. */
#define TRINE_DECLARE(name) \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, trine_array** result);
TRINE_ALONG_AXES(TRINE_DECLARE)
#undef TRINE_DECLARE

/* Null axes or lengths mean the default. The inverse transforms are divided by the length. The cosine
   transforms among these are of type 2. */
#define TRINE_DECLARE(name)                                                                                 \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, const int64_t* lengths, \
                          trine_array** result);
TRINE_TRANSFORMS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* A length of -1 means the default. */
#define TRINE_DECLARE(name) \
  trine_code trine_##name(const trine_array* x, int32_t axis, int64_t length, trine_array** result);
TRINE_TRANSFORMS_OF_ONE_AXIS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* The same, with a type from 1 to 4. */
#define TRINE_DECLARE(name)                                                                 \
  trine_code trine_##name(const trine_array* x, int32_t type, int32_t axis, int64_t length, \
                          trine_array** result);
TRINE_COSINE_TRANSFORMS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* The functions of `trine::special` have its name in theirs, as trine_special_gamma does. */

#define TRINE_DECLARE(name) trine_code trine_special_##name(const trine_array* x, trine_array** result);
TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name) \
  trine_code trine_special_##name(const trine_array* a, const trine_array* b, trine_array** result);
TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name)                                                                         \
  trine_code trine_special_##name(const trine_array* a, const trine_array* b, const trine_array* x, \
                                  trine_array** result);
TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

trine_code trine_special_logsumexp(const trine_array* x, int32_t count, const int64_t* axes, int32_t keepdims,
                                   trine_array** result);
trine_code trine_special_softmax(const trine_array* x, int32_t count, const int64_t* axes,
                                 trine_array** result);
trine_code trine_special_log_softmax(const trine_array* x, int32_t count, const int64_t* axes,
                                     trine_array** result);

/* Random numbers. Each function draws from the stream of `seed`, and moves `counter` on if it succeeds. The
   counter starts at 0. */

#define TRINE_DECLARE(name)                                                                     \
  trine_code trine_##name(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape, \
                          int32_t dtype, const char* device, trine_array** result);
TRINE_STANDARD_DRAWS(TRINE_DECLARE)
#undef TRINE_DECLARE

/* These have names such as trine_random_poisson. Their parameters are those of NumPy, and broadcast to the
   shape. A null device means that of a parameter that is an array, or else the default. */
#define TRINE_DECLARE(name)                                                                            \
  trine_code trine_random_##name(uint64_t seed, uint64_t* counter, const trine_array* a, int32_t ndim, \
                                 const int64_t* shape, int32_t dtype, const char* device,              \
                                 trine_array** result);
TRINE_DRAWS_OF_ONE_PARAMETER(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name)                                                                               \
  trine_code trine_random_##name(uint64_t seed, uint64_t* counter, const trine_array* a,                  \
                                 const trine_array* b, int32_t ndim, const int64_t* shape, int32_t dtype, \
                                 const char* device, trine_array** result);
TRINE_DRAWS_OF_TWO_PARAMETERS(TRINE_DECLARE)
#undef TRINE_DECLARE

trine_code trine_random_triangular(uint64_t seed, uint64_t* counter, const trine_array* left,
                                   const trine_array* mode, const trine_array* right, int32_t ndim,
                                   const int64_t* shape, int32_t dtype, const char* device,
                                   trine_array** result);
/* From `low` up to, but never, `high`. */
trine_code trine_random_integers(uint64_t seed, uint64_t* counter, int64_t low, int64_t high, int32_t ndim,
                                 const int64_t* shape, int32_t dtype, const char* device,
                                 trine_array** result);
/* A copy, shuffled along the axis. */
trine_code trine_random_permutation(uint64_t seed, uint64_t* counter, const trine_array* x, int32_t axis,
                                    trine_array** result);
/* Picks along the first axis, which the shape replaces. Null probabilities are equal ones. */
trine_code trine_random_choice(uint64_t seed, uint64_t* counter, const trine_array* x,
                               const trine_array* probabilities, int32_t replace, int32_t ndim,
                               const int64_t* shape, trine_array** result);

/* The rest. */

/* Either bound may be null. */
trine_code trine_clip(const trine_array* x, const trine_array* low, const trine_array* high,
                      trine_array** result);
trine_code trine_where(const trine_array* condition, const trine_array* a, const trine_array* b,
                       trine_array** result);
trine_code trine_divmod(const trine_array* a, const trine_array* b, trine_array** quotient,
                        trine_array** remainder);
trine_code trine_modf(const trine_array* x, trine_array** fraction, trine_array** whole);
trine_code trine_frexp(const trine_array* x, trine_array** mantissa, trine_array** exponent);
/* Null weights are equal ones. */
trine_code trine_average(const trine_array* x, const trine_array* weights, int32_t count, const int64_t* axes,
                         int32_t keepdims, trine_array** result);
trine_code trine_sort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result);
trine_code trine_argsort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result);
trine_code trine_partition(const trine_array* x, int64_t kth, int32_t axis, trine_array** result);
trine_code trine_argpartition(const trine_array* x, int64_t kth, int32_t axis, trine_array** result);
trine_code trine_lexsort(int32_t count, const trine_array* const* keys, int32_t axis, trine_array** result);
trine_code trine_unique_all(const trine_array* x, trine_array** values, trine_array** indices,
                            trine_array** inverse_indices, trine_array** counts);
trine_code trine_interp(const trine_array* x, const trine_array* points, const trine_array* values,
                        trine_array** result);
trine_code trine_searchsorted(const trine_array* sorted, const trine_array* values, int32_t on_right,
                              trine_array** result);
trine_code trine_fftfreq(int64_t length, double spacing, int32_t dtype, const char* device,
                         trine_array** result);
trine_code trine_rfftfreq(int64_t length, double spacing, int32_t dtype, const char* device,
                          trine_array** result);

/* Linear algebra. */

trine_code trine_einsum(const char* subscripts, int32_t count, const trine_array* const* arrays,
                        trine_array** result);
trine_code trine_diagonal(const trine_array* x, int64_t offset, trine_array** result);
trine_code trine_trace(const trine_array* x, int64_t offset, trine_array** result);
trine_code trine_matrix_power(const trine_array* x, int64_t exponent, trine_array** result);
/* The order may be infinite. */
trine_code trine_vector_norm(const trine_array* x, double order, int32_t count, const int64_t* axes,
                             int32_t keepdims, trine_array** result);
/* The order is "fro", "nuc", or a number such as "2" or "-inf". */
trine_code trine_matrix_norm(const trine_array* x, const char* order, trine_array** result);
trine_code trine_slogdet(const trine_array* x, trine_array** sign, trine_array** logabsdet);
trine_code trine_lstsq(const trine_array* a, const trine_array* b, trine_array** solution,
                       trine_array** residuals, trine_array** rank, trine_array** singular_values);
trine_code trine_solve_triangular(const trine_array* a, const trine_array* b, int32_t upper,
                                  trine_array** result);
trine_code trine_solve_banded(int64_t below, int64_t above, const trine_array* bands, const trine_array* b,
                              trine_array** result);
trine_code trine_lu_factor(const trine_array* a, trine_array** lu, trine_array** pivots);
trine_code trine_lu_solve(const trine_array* lu, const trine_array* pivots, const trine_array* b,
                          trine_array** result);
/* It takes the factor that trine_cholesky gives. */
trine_code trine_cho_solve(const trine_array* factor, const trine_array* b, int32_t upper,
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
