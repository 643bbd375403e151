// Every dtype is sorted as unsigned keys.
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "ops/apply.hpp"
#include "ops/counting.hpp"
#include "ops/excerpts.hpp"
#include "ops/offsets.hpp"
#include "ops/sort_keys.hpp"

namespace trine {

using namespace detail;
using ir::Expr;

namespace {

/// The map between the elements of a real dtype and keys that ascend in the wanted order.
class Keys {
 public:
  Keys(DType dtype, bool descending) : dtype_(dtype), descending_(descending) {}

  DType dtype() const { return bits() == 64 ? uint64 : uint32; }
  int bits() const { return 8 * static_cast<int>(itemsize(dtype_)); }

  Array of(Array x) const {
    if (is_inexact(dtype_)) return with_floats(lower_key, reinterpret(std::move(x), integers()), words());
    return flipped(in_dtype(std::move(x), words()));
  }

  /// Every NaN comes back as one, and every zero as +0.
  Array elements(Array keys) const {
    if (is_inexact(dtype_)) return reinterpret(with_floats(lower_float, std::move(keys), integers()), dtype_);
    return in_dtype(flipped(in_dtype(std::move(keys), words())), dtype_);
  }

 private:
  DType integers() const { return integer_of_size(itemsize(dtype_), true); }
  DType words() const { return integer_of_size(itemsize(dtype_), false); }
  std::uint64_t all_bits() const { return dtype_ == bool_ ? 1 : ~std::uint64_t{0} >> (64 - bits()); }

  /// The key of an integer, and its own inverse.
  Array flipped(Array x) const {
    const bool has_sign = kind_of(dtype_) >= Kind::signed_integer;
    const std::uint64_t mask = (has_sign ? all_bits() / 2 + 1 : 0) ^ (descending_ ? all_bits() : 0);
    return mask == 0 ? consume(x) : std::move(x) ^ mask;
  }

  /// The lowering's inputs are the element, all bits but the sign, the bits of infinity, and the direction.
  Array with_floats(Lowering lower, Array x, DType result) const {
    Operand largest = all_bits() / 2;
    Operand infinity = bits_of(INFINITY, dtype_, "sort")[0];
    Operand direction = descending_ ? -1 : 1;
    const DType as = integers();
    return apply(
        {"sort", lower, as, result},
        {{Argument(x), as}, {Argument(largest), as}, {Argument(infinity), as}, {Argument(direction), as}});
  }

  /// A float's bits are a sign and a magnitude, and so rank it. Flipping the rank's sign bit gives the key.
  static ir::Value lower_key(const Call& call) {
    const Expr magnitude = bit_and(call[0].re, call[1].re);
    const Expr rank = select(magnitude > call[2].re, call[1].re,
                             select(call[0].re < 0, -magnitude, magnitude) * call[3].re);
    return cast(rank + call[1].re + 1, ir::type_of(call.result));
  }

  static ir::Value lower_float(const Call& call) {
    const Expr rank = call[0].re + call[1].re + 1;
    const Expr is_negative = rank * call[3].re < 0 && rank <= call[2].re;
    return select(is_negative, abs(rank) - call[1].re - 1, abs(rank));
  }

  DType dtype_;
  bool descending_;
};

/// For one long row of narrow elements. It needs no wide keys, and so little memory.
Array sort_by_counting(Array x, const Keys& keys) {
  const Shape shape = x.shape();
  const std::int64_t size = x.size();
  const DType narrow = integer_of_size(itemsize(x.dtype()), false);
  Array counts = tally(ravel(keys.of(std::move(x))), std::nullopt, std::int64_t{1} << keys.bits());
  Array runs = run_numbers(cumulative_sum(std::move(counts), {.include_initial = true}), size, narrow);
  return reshape(keys.elements(std::move(runs)), shape);
}

/// Sorts each row of dense keys of so many bits. The positions are null unless they are wanted.
std::pair<Array, Array> sorted_with_positions(Array given, int bits, Wanted wanted, const char* operation) {
  Array sorted = fresh(given.shape(), given.dtype(), given, operation);
  Array positions = wanted == Wanted::positions ? fresh(given.shape(), int64, given, operation) : Array();
  if (given.size() > 0) {
    const std::int64_t length = given.shape()[given.shape().size() - 1];
    trine_routine_call call = routine_call(TRINE_ROUTINE_SORT, given.dtype());
    call.sort = {given.size() / length, length, bits};
    run_routine(call, {consume(given)}, {sorted, positions}, operation);
  }
  return {std::move(sorted), std::move(positions)};
}

Array sort_rows(Array x, bool descending, Wanted wanted, const char* operation) {
  const Keys keys(x.dtype(), descending);
  if (wanted == Wanted::elements && keys.bits() <= 16 && x.size() >= std::int64_t{64} << keys.bits() &&
      x.size() == x.shape()[x.shape().size() - 1])
    return sort_by_counting(std::move(x), keys);
  auto [sorted, positions] = sorted_with_positions(dense(keys.of(std::move(x)), keys.dtype(), operation),
                                                   keys.bits(), wanted, operation);
  return wanted == Wanted::positions ? positions : keys.elements(std::move(sorted));
}

Array nan_classes(const Array& z) { return astype(isnan(real(z)), uint8) * 2 + isnan(imag(z)); }

/// Whether more work on a GPU would cost less than to wait for it, and look at a value.
bool is_quicker_than_a_wait(const Array& x, std::int64_t steps_of_each) {
  return !x.device().uses_host_memory() && x.size() > 0 && x.size() <= (1 << 22) / steps_of_each;
}

/// Each element of a complex vector counts those that go before it, and so learns its place.
Array positions_by_ranks(const Array& z, bool descending, const char* operation) {
  const Keys keys(component_of(z.dtype()), descending);
  const Array numbers = arange(z.size(), int64, z.device());
  Array goes_before = numbers < numbers[{Slice{}, newaxis}];
  for (const Array& key : {keys.of(imag(z)), keys.of(real(z)), nan_classes(z)}) {
    const Array own = key[{Slice{}, newaxis}];
    goes_before = where(key == own, std::move(goes_before), key < own);
  }
  Array order = fresh(z.shape(), int64, z, operation);
  scatter_at(order, count_nonzero(std::move(goes_before), 1), numbers, TRINE_UPDATE_STORE, operation);
  return order;
}

Array positions_in_rows(const Array& x, bool descending, const char* operation) {
  if (!is_complex(x.dtype())) return sort_rows(x, descending, Wanted::positions, operation);
  if (x.ndim() == 1 && is_quicker_than_a_wait(x, x.size()))
    return positions_by_ranks(x, descending, operation);
  // Mostly, the real parts decide.
  Array order = sort_rows(real(x), descending, Wanted::positions, operation);
  const Array parts = gather_along_rows(real(x), order, operation);
  if (!assume(any(isnan(x)) || any(parts[{ellipsis, Slice{1}}] == parts[{ellipsis, Slice{0, -1}}])))
    return order;
  // Stable passes, from the least significant key to the most.
  order = sort_rows(imag(x), descending, Wanted::positions, operation);
  const auto refine = [&](Array key, bool downward) {
    order = take_along_axis(
        order, sort_rows(take_along_axis(std::move(key), order), downward, Wanted::positions, operation));
  };
  refine(real(x), descending);
  refine(nan_classes(x), false);
  return order;
}

/// Keys lose the sign of a zero, so then the elements themselves must be moved.
bool survives_as_keys(const Array& x) {
  if (kind_of(x.dtype()) != Kind::real) return !is_complex(x.dtype());
  if (is_quicker_than_a_wait(x, 1024)) return false;
  const auto sign_bit = static_cast<std::int64_t>(~std::uint64_t{0} << (8 * itemsize(x.dtype()) - 1));
  return x.size() == 0 || assume(min(reinterpret(x, integer_of_size(itemsize(x.dtype()), true))) != sign_bit);
}

}  // namespace

Array detail::sort_keys(Array x) {
  const Keys keys(x.dtype(), false);
  return keys.of(std::move(x));
}

Array detail::argsort_of_random(Array words, const char* operation) {
  // Below the first, a GPU's wait for the kernel's compiler would count. Beyond the second, ties are common.
  if (words.size() < 1 << 20 || words.size() > 1 << 30) return argsort(std::move(words));
  // The first point of each run of equal high halves sorts that run by insertion.
  static const auto break_ties = kernel(
      "permutation",
      [](auto first, auto highs, auto lows, auto order) {
        const Traced count = highs.shape(0);
        if_(first == 0 || highs(maximum(first - 1, 0)) != highs(first), [&] {
          Traced next = var(first + 1, int64);
          while_([&] { return next < count && highs(minimum(next, count - 1)) == highs(first); },
                 [&] {
                   const Traced moved = var(order(next), int64);
                   Traced place = var(next, int64);
                   while_(
                       [&] { return place > first && lows(order(maximum(place - 1, first))) > lows(moved); },
                       [&] {
                         const Traced earlier = var(order(place - 1), int64);
                         order(place) = earlier;
                         place -= 1;
                       });
                   order(place) = moved;
                   next += 1;
                 });
        });
      },
      {.checks = false, .frozen = true});
  const auto [highs, order] =
      sorted_with_positions(astype(words >> 32, uint32), 32, Wanted::positions, operation);
  break_ties(highs.size(), highs, astype(std::move(words), uint32), order);
  return order;
}

Array sort(Array x, SortOptions options) {
  const Shape order = order_of(x);
  Array rows = with_axis_last(std::move(x), options.axis, "sort");
  rows = survives_as_keys(rows)
             ? sort_rows(std::move(rows), options.descending, Wanted::elements, "sort")
             : gather_along_rows(rows, positions_in_rows(rows, options.descending, "sort"), "sort");
  return with_order(moveaxis(std::move(rows), -1, options.axis), order);
}

Array argsort(Array x, SortOptions options) {
  Array positions =
      positions_in_rows(with_axis_last(std::move(x), options.axis, "argsort"), options.descending, "argsort");
  return row_major(moveaxis(std::move(positions), -1, options.axis));
}

}  // namespace trine
