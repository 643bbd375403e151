#include "ops/distributions.hpp"

#include <atomic>
#include <cmath>
#include <numbers>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>

#include "graph/scope.hpp"
#include "ops/apply.hpp"

namespace trine::detail {

using ir::Expr;

namespace {

/// The high word of a 128-bit product.
Expr multiply_high(Expr a, Expr b) {
  const auto low = [](Expr x) { return bit_and(x, 0xFFFF'FFFF); };
  const auto high = [](Expr x) { return shift_right(x, 32); };
  const Expr middle = high(a) * low(b) + high(low(a) * low(b));
  return high(a) * high(b) + high(middle) + high(low(a) * high(b) + low(middle));
}

}  // namespace

ReservedWords reserve_words(random::Generator& generator, std::uint64_t count) {
  ReservedWords words{{{std::atomic_ref(Variables::counter_of(generator)).fetch_add(count)}},
                      {{Variables::seed_of(generator)}}};
  if (Scope* scope = Scope::current()) scope->note_draw(generator, count, words.counter, words.seed);
  return words;
}

Array draw_words(random::Generator& generator, const Shape& shape, DeviceState& device,
                 const char* operation) {
  const auto count = static_cast<std::uint64_t>(checked_bytes(shape, 1, operation));
  const Lowering lower = [](const Call& call) -> ir::Value {
    return threefry(cast(call[0].re, TRINE_TYPE_u64) + call[1].re, call[2].re);
  };
  Node node(operation, lower, uint64, {shape, row_major_order(shape.size())});
  const auto [counter, seed] = reserve_words(generator, count);
  node.inputs = {Input::position(row_major_strides(shape)), Input::scalar(counter, uint64),
                 Input::scalar(seed, uint64)};
  return make_pending(std::move(node), device);
}

Expr below(Expr first, Expr second, Expr count) {
  const Expr middle = first * count;
  const Expr carry = middle + multiply_high(second, count) < middle;
  return select(count == 0, first, multiply_high(first, count) + cast(carry, TRINE_TYPE_u64));
}

Array fraction(Array words, DType dtype) {
  const int bits = dtype == float32 ? 24 : 53;
  Array whole = astype(std::move(words) >> (64 - bits), dtype == float32 ? int32 : int64);
  return astype(std::move(whole), dtype) * std::ldexp(1.0, -bits);
}

Array minus_log(Array words, DType dtype) {
  return 0 - log(in_dtype(1 - fraction(std::move(words), float64), dtype));
}

Array box_muller(Array first, Array second, DType dtype) {
  Array radius = sqrt(2 * minus_log(std::move(first), dtype));
  return std::move(radius) * cos((2 * std::numbers::pi) * fraction(std::move(second), dtype));
}

}  // namespace trine::detail
