// The C interface's operations.
#include <vector>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "c/boundary.hpp"
#include "ops/axis_views.hpp"

using namespace trine;
using namespace trine::c;
using namespace trine::linalg;
using trine::fft::fftshift, trine::fft::ifftshift;

namespace {

std::vector<Selector> subscript_from(int32_t count, const trine_array* const* handles) {
  std::vector<Selector> subscript;
  for (const trine_array* handle : handles_from(count, handles)) {
    // A plain integer has no device of its own.
    const bool plain = handle != nullptr && handle->weak && detail::is_integer(handle->weak->dtype());
    if (plain) {
      subscript.emplace_back(handle->array.item<std::int64_t>());
    } else {
      subscript.push_back(handle != nullptr ? Selector(handle->array) : Slice{});
    }
  }
  return subscript;
}

trine_code view_along(const trine_array* x, int32_t axis, Index index, trine_array** result) {
  return giving(
      [&] {
        return detail::along(array_of(x), detail::checked_axis(axis, array_of(x).shape().size(), "index"),
                             index);
      },
      result);
}

std::optional<Operand> optional_operand(const trine_array* x) {
  return x == nullptr ? std::nullopt : std::optional(operand_of(x));
}

std::optional<int64_t> optional_length(int64_t length) {
  return length == -1 ? std::nullopt : std::optional(length);
}

/// Some scans take their axis among options, and some by itself.
Array scan(Array (*function)(Array, CumulativeOptions), const Array& x, int64_t axis) {
  return function(x, {.axis = axis});
}
Array scan(Array (*function)(Array, std::optional<int64_t>), const Array& x, int64_t axis) {
  return function(x, axis);
}

std::array<trine_array, 2> both(const std::pair<Array, Array>& results) {
  return {{{results.first}, {results.second}}};
}

}  // namespace

#define TRINE_DEFINE(name)                                              \
  trine_code trine_##name(const trine_array* x, trine_array** result) { \
    return giving([&] { return name(array_of(x)); }, result);           \
  }
TRINE_OF_ONE_ARRAY(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE_WITH(convert, name)                                                      \
  trine_code trine_##name(const trine_array* a, const trine_array* b, trine_array** result) { \
    return giving([&] { return name(convert(a), convert(b)); }, result);                      \
  }
#define TRINE_DEFINE(name) TRINE_DEFINE_WITH(operand_of, name)
TRINE_OF_TWO_OPERANDS(TRINE_DEFINE)
#undef TRINE_DEFINE
#define TRINE_DEFINE(name) TRINE_DEFINE_WITH(array_of, name)
TRINE_OF_TWO_ARRAYS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                                 \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, int32_t keepdims,      \
                          trine_array** result) {                                                          \
    return giving(                                                                                         \
        [&] { return trine::name(array_of(x), optional_list(count, axes), {.keepdims = keepdims != 0}); }, \
        result);                                                                                           \
  }
TRINE_REDUCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                                  \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, const int64_t* lengths, \
                          trine_array** result) {                                                           \
    return giving(                                                                                          \
        [&] {                                                                                               \
          return fft::name(array_of(x),                                                                     \
                           {.s = optional_list(count, lengths), .axes = optional_list(count, axes)});       \
        },                                                                                                  \
        result);                                                                                            \
  }
TRINE_TRANSFORMS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                              \
  trine_code trine_##name(const trine_array* x, int32_t axis, int64_t length, trine_array** result) {   \
    return giving([&] { return fft::name(array_of(x), {.n = optional_length(length), .axis = axis}); }, \
                  result);                                                                              \
  }
TRINE_TRANSFORMS_OF_ONE_AXIS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                                  \
  trine_code trine_##name(const trine_array* x, int32_t type, int32_t axis, int64_t length,                 \
                          trine_array** result) {                                                           \
    return giving(                                                                                          \
        [&] { return fft::name(array_of(x), {.type = type, .n = optional_length(length), .axis = axis}); }, \
        result);                                                                                            \
  }
TRINE_COSINE_TRANSFORMS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                         \
  trine_code trine_corrected_##name(const trine_array* x, double correction, int32_t count,        \
                                    const int64_t* axes, int32_t keepdims, trine_array** result) { \
    return giving(                                                                                 \
        [&] {                                                                                      \
          return trine::name(array_of(x), optional_list(count, axes),                              \
                             {.keepdims = keepdims != 0, .correction = correction});               \
        },                                                                                         \
        result);                                                                                   \
  }
TRINE_VARIANCES(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                             \
  trine_code trine_##name(const trine_array* x, double q, int32_t count, const int64_t* axes,          \
                          int32_t keepdims, trine_array** result) {                                    \
    return giving(                                                                                     \
        [&] { return name(array_of(x), q, optional_list(count, axes), {.keepdims = keepdims != 0}); }, \
        result);                                                                                       \
  }
TRINE_QUANTILES(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                            \
  trine_code trine_##name(const trine_array* x, int32_t axis, trine_array** result) { \
    return giving([&] { return scan(name, array_of(x), axis); }, result);             \
  }
TRINE_SCANS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                                  \
  trine_code trine_##name(const trine_array* x, int32_t count, const int64_t* axes, trine_array** result) { \
    return giving([&] { return name(array_of(x), optional_list(count, axes)); }, result);                   \
  }
TRINE_ALONG_AXES(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                      \
  trine_code trine_special_##name(const trine_array* x, trine_array** result) { \
    return giving([&] { return special::name(array_of(x)); }, result);          \
  }
TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                            \
  trine_code trine_special_##name(const trine_array* a, const trine_array* b, trine_array** result) { \
    return giving([&] { return special::name(operand_of(a), operand_of(b)); }, result);               \
  }
TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                             \
  trine_code trine_special_##name(const trine_array* a, const trine_array* b, const trine_array* x,    \
                                  trine_array** result) {                                              \
    return giving([&] { return special::name(operand_of(a), operand_of(b), operand_of(x)); }, result); \
  }
TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

trine_code trine_special_logsumexp(const trine_array* x, int32_t count, const int64_t* axes, int32_t keepdims,
                                   trine_array** result) {
  return giving(
      [&] {
        return special::logsumexp(array_of(x),
                                  {.axis = optional_list(count, axes), .keepdims = keepdims != 0});
      },
      result);
}

trine_code trine_special_softmax(const trine_array* x, int32_t count, const int64_t* axes,
                                 trine_array** result) {
  return giving([&] { return special::softmax(array_of(x), optional_list(count, axes)); }, result);
}

trine_code trine_special_log_softmax(const trine_array* x, int32_t count, const int64_t* axes,
                                     trine_array** result) {
  return giving([&] { return special::log_softmax(array_of(x), optional_list(count, axes)); }, result);
}

trine_code trine_full(int32_t ndim, const int64_t* shape, double value, int32_t dtype, const char* device,
                      trine_array** result) {
  return giving([&] { return full(list_from(ndim, shape), value, dtype_from(dtype), device_from(device)); },
                result);
}

trine_code trine_arange(int64_t start, int64_t stop, int64_t step, int32_t dtype, const char* device,
                        trine_array** result) {
  return giving([&] { return arange(start, stop, step, dtype_from(dtype), device_from(device)); }, result);
}

trine_code trine_linspace(double start, double stop, int64_t count, int32_t dtype, const char* device,
                          trine_array** result) {
  return giving([&] { return linspace(start, stop, count, dtype_from(dtype), device_from(device)); }, result);
}

trine_code trine_eye(int64_t rows, int64_t columns, int64_t diagonal, int32_t dtype, const char* device,
                     trine_array** result) {
  return giving([&] { return eye(rows, columns, diagonal, dtype_from(dtype), device_from(device)); }, result);
}

trine_code trine_slice(const trine_array* x, int32_t axis, int64_t start, int64_t stop, int64_t step,
                       trine_array** result) {
  return view_along(x, axis, Slice{start, stop, step}, result);
}

trine_code trine_index(const trine_array* x, int32_t axis, int64_t position, trine_array** result) {
  return view_along(x, axis, position, result);
}

trine_code trine_reshape(const trine_array* x, int32_t ndim, const int64_t* shape, trine_array** result) {
  return giving([&] { return reshape(array_of(x), list_from(ndim, shape)); }, result);
}

trine_code trine_broadcast_to(const trine_array* x, int32_t ndim, const int64_t* shape,
                              trine_array** result) {
  return giving([&] { return broadcast_to(array_of(x), list_from(ndim, shape)); }, result);
}

trine_code trine_permute_dims(const trine_array* x, int32_t ndim, const int64_t* axes, trine_array** result) {
  return giving([&] { return permute_dims(array_of(x), list_from(ndim, axes)); }, result);
}

trine_code trine_expand_dims(const trine_array* x, int32_t count, const int64_t* axes, trine_array** result) {
  return giving([&] { return expand_dims(array_of(x), list_from(count, axes)); }, result);
}

trine_code trine_astype(const trine_array* x, int32_t dtype, trine_array** result) {
  return giving([&] { return astype(array_of(x), dtype_from(dtype)); }, result);
}

trine_code trine_concat(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result) {
  return giving([&] { return concat(arrays_from(count, arrays), axis); }, result);
}

trine_code trine_stack(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result) {
  return giving([&] { return stack(arrays_from(count, arrays), axis); }, result);
}

trine_code trine_take(const trine_array* x, const trine_array* indices, int32_t axis, trine_array** result) {
  return giving([&] { return take(array_of(x), array_of(indices), axis); }, result);
}

trine_code trine_take_along_axis(const trine_array* x, const trine_array* indices, int32_t axis,
                                 trine_array** result) {
  return giving([&] { return take_along_axis(array_of(x), array_of(indices), axis); }, result);
}

trine_code trine_assign(trine_array* x, const trine_array* values) {
  return guarded([&] { Array(array_of(x)).assign(operand_of(values)); });
}

trine_code trine_copy_at(const trine_array* x, int32_t count, const trine_array* const* subscript,
                         trine_array** result) {
  return giving([&] { return copy_at(array_of(x), subscript_from(count, subscript)); }, result);
}

trine_code trine_assign_at(trine_array* x, int32_t count, const trine_array* const* subscript,
                           const trine_array* values) {
  return guarded([&] { assign_at(array_of(x), subscript_from(count, subscript), operand_of(values)); });
}

trine_code trine_add_at(trine_array* x, int32_t count, const trine_array* const* subscript,
                        const trine_array* values) {
  return guarded([&] { add_at(array_of(x), subscript_from(count, subscript), operand_of(values)); });
}

trine_code trine_clip(const trine_array* x, const trine_array* low, const trine_array* high,
                      trine_array** result) {
  return giving([&] { return clip(array_of(x), optional_operand(low), optional_operand(high)); }, result);
}

trine_code trine_where(const trine_array* condition, const trine_array* a, const trine_array* b,
                       trine_array** result) {
  return giving([&] { return where(array_of(condition), operand_of(a), operand_of(b)); }, result);
}

trine_code trine_divmod(const trine_array* a, const trine_array* b, trine_array** quotient,
                        trine_array** remainder) {
  return giving([&] { return both(divmod(operand_of(a), operand_of(b))); }, quotient, remainder);
}

trine_code trine_modf(const trine_array* x, trine_array** fraction, trine_array** whole) {
  return giving([&] { return both(modf(array_of(x))); }, fraction, whole);
}

trine_code trine_frexp(const trine_array* x, trine_array** mantissa, trine_array** exponent) {
  return giving([&] { return both(frexp(array_of(x))); }, mantissa, exponent);
}

trine_code trine_average(const trine_array* x, const trine_array* weights, int32_t count, const int64_t* axes,
                         int32_t keepdims, trine_array** result) {
  return giving(
      [&] {
        return average(array_of(x), {.axis = optional_list(count, axes),
                                     .weights = optional_array(weights),
                                     .keepdims = keepdims != 0});
      },
      result);
}

trine_code trine_sort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result) {
  return giving([&] { return sort(array_of(x), {.axis = axis, .descending = descending != 0}); }, result);
}

trine_code trine_argsort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result) {
  return giving([&] { return argsort(array_of(x), {.axis = axis, .descending = descending != 0}); }, result);
}

trine_code trine_partition(const trine_array* x, int64_t kth, int32_t axis, trine_array** result) {
  return giving([&] { return partition(array_of(x), kth, axis); }, result);
}

trine_code trine_argpartition(const trine_array* x, int64_t kth, int32_t axis, trine_array** result) {
  return giving([&] { return argpartition(array_of(x), kth, axis); }, result);
}

trine_code trine_lexsort(int32_t count, const trine_array* const* keys, int32_t axis, trine_array** result) {
  return giving([&] { return lexsort(arrays_from(count, keys), axis); }, result);
}

trine_code trine_unique_all(const trine_array* x, trine_array** values, trine_array** indices,
                            trine_array** inverse_indices, trine_array** counts) {
  return giving(
      [&] {
        const UniqueAll found = unique_all(array_of(x));
        return std::array<trine_array, 4>{
            {{found.values}, {found.indices}, {found.inverse_indices}, {found.counts}}};
      },
      values, indices, inverse_indices, counts);
}

trine_code trine_interp(const trine_array* x, const trine_array* points, const trine_array* values,
                        trine_array** result) {
  return giving([&] { return interp(operand_of(x), array_of(points), array_of(values)); }, result);
}

trine_code trine_searchsorted(const trine_array* sorted, const trine_array* values, int32_t on_right,
                              trine_array** result) {
  return giving(
      [&] {
        return searchsorted(array_of(sorted), operand_of(values), on_right != 0 ? Side::right : Side::left);
      },
      result);
}

trine_code trine_fftfreq(int64_t length, double spacing, int32_t dtype, const char* device,
                         trine_array** result) {
  return giving([&] { return fft::fftfreq(length, spacing, dtype_from(dtype), device_from(device)); },
                result);
}

trine_code trine_rfftfreq(int64_t length, double spacing, int32_t dtype, const char* device,
                          trine_array** result) {
  return giving([&] { return fft::rfftfreq(length, spacing, dtype_from(dtype), device_from(device)); },
                result);
}
