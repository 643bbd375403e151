// The C interface's operations.
#include <vector>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "c/boundary.hpp"
#include "ops/axis_views.hpp"

using namespace trine;
using namespace trine::c;
using namespace trine::linalg;

namespace {

std::span<const trine_array* const> handles_from(int32_t count, const trine_array* const* handles) {
  if (count < 0) detail::fail<ValueError>("there cannot be {} arrays", count);
  if (count > 0) require(handles, "a list of arrays");
  return {handles, static_cast<std::size_t>(count)};
}

std::vector<Array> arrays_from(int32_t count, const trine_array* const* handles) {
  std::vector<Array> arrays;
  for (const trine_array* handle : handles_from(count, handles)) arrays.push_back(array_of(handle));
  return arrays;
}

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

trine_code draw(Array (random::Generator::*method)(const Shape&, random::DrawOptions), uint64_t seed,
                uint64_t* counter, int32_t ndim, const int64_t* shape, int32_t dtype, const char* device,
                trine_array** result) {
  return giving(
      [&] {
        require(counter, "the counter");
        require(result, "the result");
        random::Generator generator(seed, *counter);
        Array drawn = (generator.*method)(list_from(ndim, shape),
                                          {.dtype = dtype_from(dtype), .device = device_from(device)});
        *counter = generator.counter();
        return drawn;
      },
      result);
}

std::array<trine_array, 2> both(const Eigenpairs& pairs) {
  return {{{pairs.eigenvalues}, {pairs.eigenvectors}}};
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

trine_code trine_random(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape, int32_t dtype,
                        const char* device, trine_array** result) {
  return draw(&random::Generator::random, seed, counter, ndim, shape, dtype, device, result);
}

trine_code trine_standard_normal(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape,
                                 int32_t dtype, const char* device, trine_array** result) {
  return draw(&random::Generator::standard_normal, seed, counter, ndim, shape, dtype, device, result);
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

trine_code trine_astype(const trine_array* x, int32_t dtype, trine_array** result) {
  return giving([&] { return astype(array_of(x), dtype_from(dtype)); }, result);
}

trine_code trine_concat(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result) {
  return giving([&] { return concat(arrays_from(count, arrays), axis); }, result);
}

trine_code trine_stack(int32_t count, const trine_array* const* arrays, int32_t axis, trine_array** result) {
  return giving([&] { return stack(arrays_from(count, arrays), axis); }, result);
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

trine_code trine_cumulative_sum(const trine_array* x, int32_t axis, trine_array** result) {
  return giving([&] { return cumulative_sum(array_of(x), {.axis = axis}); }, result);
}

trine_code trine_cumulative_prod(const trine_array* x, int32_t axis, trine_array** result) {
  return giving([&] { return cumulative_prod(array_of(x), {.axis = axis}); }, result);
}

trine_code trine_sort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result) {
  return giving([&] { return sort(array_of(x), {.axis = axis, .descending = descending != 0}); }, result);
}

trine_code trine_argsort(const trine_array* x, int32_t axis, int32_t descending, trine_array** result) {
  return giving([&] { return argsort(array_of(x), {.axis = axis, .descending = descending != 0}); }, result);
}

trine_code trine_searchsorted(const trine_array* sorted, const trine_array* values, int32_t on_right,
                              trine_array** result) {
  return giving(
      [&] {
        return searchsorted(array_of(sorted), operand_of(values), on_right != 0 ? Side::right : Side::left);
      },
      result);
}

trine_code trine_cholesky(const trine_array* x, int32_t upper, trine_array** result) {
  return giving([&] { return cholesky(array_of(x), upper != 0); }, result);
}

trine_code trine_eigh(const trine_array* x, trine_array** values, trine_array** vectors) {
  return giving([&] { return both(eigh(array_of(x))); }, values, vectors);
}

trine_code trine_eig(const trine_array* x, trine_array** values, trine_array** vectors) {
  return giving([&] { return both(eig(array_of(x))); }, values, vectors);
}

trine_code trine_qr(const trine_array* x, int32_t complete, trine_array** q, trine_array** r) {
  return giving(
      [&] {
        const Qr factors = qr(array_of(x), complete != 0 ? QrMode::complete : QrMode::reduced);
        return std::array<trine_array, 2>{{{factors.q}, {factors.r}}};
      },
      q, r);
}

trine_code trine_svd(const trine_array* x, int32_t full_matrices, trine_array** u, trine_array** s,
                     trine_array** vh) {
  return giving(
      [&] {
        const Svd factors = svd(array_of(x), full_matrices != 0);
        return std::array<trine_array, 3>{{{factors.u}, {factors.s}, {factors.vh}}};
      },
      u, s, vh);
}
