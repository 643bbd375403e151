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
#include "ops/apply.hpp"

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

Array with_word(Lowering lower, Array x, Operand word, DType result, const char* operation) {
  return apply({operation, lower, uint64, result}, {{Argument(x), uint64}, {Argument(word), uint64}});
}

Array with_axis_last(Array x, std::optional<std::int64_t> axis, const char* operation) {
  Array source = axis && x.ndim() > 0 ? consume(x) : ravel(std::move(x));
  const std::size_t moved = checked_axis(axis.value_or(0), source.shape().size(), operation);
  return source.ndim() == 1 ? source : moveaxis(std::move(source), moved, -1);
}

Array with_axis_back(Array x, std::optional<std::int64_t> axis) {
  return x.ndim() == 1 ? consume(x) : row_major(moveaxis(std::move(x), -1, axis.value_or(0)));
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
  const Lowering gather_bits = [](const Call& call) -> ir::Value {
    return cast(shift_right(call[0].re * call[1].re, 56), TRINE_TYPE_u8);
  };
  Array packed = with_word(gather_bits, viewed_as(bytes, uint64, words),
                           order == BitOrder::big ? rising_bits : falling_bits, uint8, "packbits");
  return with_axis_back(std::move(packed), axis);
}

Array unpackbits(Array x, std::optional<std::int64_t> axis, std::optional<std::int64_t> count,
                 BitOrder order) {
  if (x.dtype() != uint8) fail<TypeError>("unpackbits: takes uint8, not {}", name(x.dtype()));
  const Array source = with_axis_last(std::move(x), axis, "unpackbits");
  const std::int64_t length = 8 * source.shape()[source.shape().size() - 1];
  const std::int64_t wanted = count.value_or(length);
  if (wanted < -length) fail<ValueError>("unpackbits: a count of {} drops more than {} bits", wanted, length);
  // Each byte keeps one bit of its copy, which the addition then carries to the top.
  const Lowering spread_bits = [](const Call& call) -> ir::Value {
    const ir::Expr ones = call.builder.bits(TRINE_TYPE_u64, each_byte);
    return bit_and(shift_right(bit_and(call[0].re * ones, call[1].re) + ones * 0x7F, 7), ones);
  };
  const Array words = row_major(with_word(
      spread_bits, source, order == BitOrder::big ? falling_bits : rising_bits, uint64, "unpackbits"));
  Array bits = viewed_as(words, uint8, length);
  if (wanted != length) bits = bits[{ellipsis, Slice{0, wanted}}];
  if (wanted > length)
    bits = concat({bits, zeros(with_last(bits.shape(), wanted - length), uint8, bits.device())}, -1);
  return with_axis_back(std::move(bits), axis);
}

}  // namespace trine
