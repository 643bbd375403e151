// Eight elements of one byte each are handled as one little-endian word, so that a multiplication moves all
// their bits at once.
#include <bit>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "array/orders.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t each_byte = 0x0101010101010101;
/// Byte `i` has bit `i` in the first of these, and bit `7 - i` in the second.
constexpr std::uint64_t rising_bits = 0x8040201008040201;
constexpr std::uint64_t falling_bits = 0x0102040810204080;

Shape with_last(Shape shape, std::int64_t extent) {
  shape[shape.size() - 1] = extent;
  return shape;
}

/// The memory of a new row-major array, as another dtype with a last axis of this extent.
Array viewed_as(const Array& x, DType dtype, std::int64_t extent) {
  eval(x);
  const Shape shape = with_last(x.shape(), extent);
  return make_view(x, {state_of(x).storage, 0, shape, row_major_strides(shape), dtype});
}

Array with_axis_last(Array x, std::optional<std::int64_t> axis, const char* operation) {
  Array source = axis && x.ndim() > 0 ? consume(x) : ravel(std::move(x));
  const std::size_t moved = checked_axis(axis.value_or(0), source.shape().size(), operation);
  return moveaxis(std::move(source), moved, -1);
}

}  // namespace

Array packbits(Array x, std::optional<std::int64_t> axis, BitOrder order) {
  if (is_inexact(x.dtype())) fail<TypeError>("packbits: takes bool or integers, not {}", name(x.dtype()));
  const Array source = with_axis_last(std::move(x), axis, "packbits");
  const std::int64_t length = source.shape()[source.shape().size() - 1];
  const std::int64_t words = (length + 7) / 8;
  const Array bytes = empty(with_last(source.shape(), 8 * words), uint8, source.device());
  bytes[{ellipsis, Slice{0, length}}] = in_dtype(source, bool_);
  bytes[{ellipsis, Slice{length}}] = 0;
  const std::uint64_t gatherer = order == BitOrder::big ? rising_bits : falling_bits;
  Array packed = astype((viewed_as(bytes, uint64, words) * gatherer) >> 56, uint8);
  return row_major(moveaxis(std::move(packed), -1, axis.value_or(0)));
}

Array unpackbits(Array x, std::optional<std::int64_t> axis, std::optional<std::int64_t> count,
                 BitOrder order) {
  if (x.dtype() != uint8) fail<TypeError>("unpackbits: takes uint8, not {}", name(x.dtype()));
  const Array source = with_axis_last(std::move(x), axis, "unpackbits");
  const std::int64_t length = 8 * source.shape()[source.shape().size() - 1];
  const std::int64_t wanted = count.value_or(length);
  if (wanted < -length) fail<ValueError>("unpackbits: a count of {} drops more than {} bits", wanted, length);
  // Each byte keeps one bit of its copy, which the addition then carries to the top.
  Array kept = (astype(source, uint64) * each_byte) & (order == BitOrder::big ? falling_bits : rising_bits);
  const Array words = copy(((std::move(kept) + 0x7F * each_byte) >> 7) & each_byte);
  Array bits = viewed_as(words, uint8, length)[{ellipsis, Slice{0, wanted}}];
  if (wanted > length)
    bits = concat({bits, zeros(with_last(bits.shape(), wanted - length), uint8, bits.device())}, -1);
  return row_major(moveaxis(std::move(bits), -1, axis.value_or(0)));
}

}  // namespace trine
