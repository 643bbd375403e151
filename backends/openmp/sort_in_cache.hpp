// Sorts, on one thread, items that fit in the cache. An item is an unsigned key, or has one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "backends/openmp/cpu_level.hpp"
#include "support/program_info.hpp"

// NOLINTBEGIN(misc-no-recursion): each level uses up at least five bits of the keys
namespace trine::openmp::sorting {

constexpr std::int64_t few = 24;
constexpr int most_digit_bits = 11;

template <class Item>
auto key_of(const Item& item) {
  if constexpr (std::is_integral_v<Item>) {
    return item;
  } else {
    return item.key;
  }
}

inline int width_of(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

/// Digits are taken from the distance above the least key, so that bits which all keys share cost nothing.
struct Span {
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t greatest = 0;

  int bits() const { return width_of(greatest - least); }

  template <class Get>
  static Span of(const Get& get, std::int64_t begin, std::int64_t end) {
    // In the keys' own type, which fills vectors better.
    using Key = decltype(key_of(get(0)));
    Key least = ~Key{0};
    Key greatest = 0;
    for (std::int64_t i = begin; i < end; ++i) {
      least = std::min(least, key_of(get(i)));
      greatest = std::max(greatest, key_of(get(i)));
    }
    return {least, greatest};
  }
};

struct Digit {
  std::uint64_t least;
  int shift;
  int bits;

  static Digit leading(Span span, int most_bits) {
    const int bits = std::min(most_bits, span.bits());
    return {span.least, span.bits() - bits, bits};
  }
  std::int64_t values() const { return std::int64_t{1} << bits; }
  template <class Item>
  std::size_t operator()(const Item& item) const {
    return (key_of(item) - least) >> shift & static_cast<std::uint64_t>(values() - 1);
  }
};
using SmallCounts = std::array<std::int32_t, 1 << most_digit_bits>;

template <class Item>
void insertion_sort(Item* items, std::int64_t count) {
  for (std::int64_t next = 1; next < count; ++next) {
    const Item item = items[next];
    std::int64_t place = next;
    for (; place > 0 && key_of(item) < key_of(items[place - 1]); --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

/// Leaves in `ends` where each digit's items end.
template <class Item>
void distribute(const Item* from, Item* to, std::int64_t count, const Digit digit, SmallCounts& ends) {
  std::fill_n(ends.begin(), digit.values(), 0);
  for (std::int64_t i = 0; i < count; ++i) ++ends[digit(from[i])];
  for (std::int32_t value = 0, start = 0; value < digit.values(); ++value)
    start += std::exchange(ends[value], start);
  for (std::int64_t i = 0; i < count; ++i) to[ends[digit(from[i])]++] = from[i];
}

/// From the last digit up. Each pass also counts the digits of the next.
template <class Item>
void sort_by_passes(Item* items, Item* spare, std::int64_t count, const Span span, int passes) {
  const auto bits = static_cast<int>(support::divide_up(span.bits(), passes));
  SmallCounts places;
  SmallCounts counts;
  const Digit last{span.least, 0, bits};
  std::fill_n(counts.begin(), last.values(), 0);
  for (std::int64_t i = 0; i < count; ++i) ++counts[last(items[i])];
  for (int pass = 0; pass < passes; ++pass, std::swap(items, spare)) {
    const Digit digit{span.least, pass * bits, bits};
    const Digit next{span.least, digit.shift + bits, bits};
    for (std::int32_t value = 0, start = 0; value < digit.values(); ++value) {
      places[value] = start;
      start += std::exchange(counts[value], 0);
    }
    const bool counts_next = pass + 1 < passes;
    for (std::int64_t i = 0; i < count; ++i) {
      const Item item = items[i];
      spare[places[digit(item)]++] = item;
      if (counts_next) ++counts[next(item)];
    }
  }
  if (passes % 2 != 0) std::copy_n(items, count, spare);
}

template <class Item>
void radix_sort(Item* items, Item* spare, std::int64_t count) {
  if (count <= few) return insertion_sort(items, count);
  const Span span = Span::of([&](std::int64_t i) { return items[i]; }, 0, count);
  if (span.bits() == 0) return;
  const int most_bits = std::min(width_of(count), most_digit_bits);
  SmallCounts ends;
  // Short keys are quickest from the last digit up. Long ones are told apart by their first digits.
  if (const auto passes = static_cast<int>(support::divide_up(span.bits(), most_bits)); passes <= 4)
    return sort_by_passes(items, spare, count, span, passes);
  const Digit digit = Digit::leading(span, most_bits);
  distribute(items, spare, count, digit, ends);
  std::copy_n(spare, count, items);
  for (std::int64_t value = 0, start = 0; value < digit.values(); start = ends[value++]) {
    if (ends[value] - start > few) radix_sort(items + start, spare, ends[value] - start);
  }
  insertion_sort(items, count);
}

/// Null for items that are more than their keys, as it would not keep equal ones in order.
template <class Item>
Quicksort<Item> quicksort_for() {
  if constexpr (std::is_same_v<Item, std::uint32_t>) return CpuLevel::chosen().routines.narrow_quicksort;
  if constexpr (std::is_same_v<Item, std::uint64_t>) return CpuLevel::chosen().routines.wide_quicksort;
  return nullptr;
}

/// Judged by a few of the keys.
template <class Item>
bool seems_to_need_one_pass(const Item* items, std::int64_t count) {
  constexpr std::int64_t samples = 8;
  const auto sample = [&](std::int64_t i) { return items[count / samples * i]; };
  return count >= 256 && Span::of(sample, 0, samples).bits() <= std::min(width_of(count), most_digit_bits);
}

/// `spare` has room for as many items.
template <class Item>
void sort_in_cache(Item* items, Item* spare, std::int64_t count) {
  constexpr std::int64_t least_for_vectors = 4;
  const Quicksort<Item> quicksort = quicksort_for<Item>();
  if (quicksort == nullptr || count < least_for_vectors || seems_to_need_one_pass(items, count))
    return radix_sort(items, spare, count);
  quicksort(items, spare, count);
}

}  // namespace trine::openmp::sorting
// NOLINTEND(misc-no-recursion)
