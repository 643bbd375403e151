// A stable radix sort. The team splits a long row by its leading bits into buckets that fit the cache, and
// each thread then finishes whole buckets.
#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <utility>
#include <vector>

#include "backends/cpu/routines.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/routines.hpp"
#include "support/program_info.hpp"

// NOLINTBEGIN(misc-no-recursion): each level uses up at least five bits of the keys
namespace trine::openmp {
namespace {

using cpu::Scratch;
using cpu::Team;

constexpr std::int64_t few = 24;
constexpr std::int64_t most_in_cache = 1 << 16;
constexpr int most_digit_bits = 11;
constexpr double cost_of_item = 15;

template <class Key, class Position>
struct Tagged {
  Key key;
  Position position;
};

template <class Item>
auto key_of(const Item& item) {
  if constexpr (std::is_integral_v<Item>) {
    return item;
  } else {
    return item.key;
  }
}

template <class Item, class Key>
Item item_at(const Key* keys, std::int64_t i) {
  if constexpr (std::is_integral_v<Item>) {
    return keys[i];
  } else {
    return {keys[i], static_cast<decltype(Item::position)>(i)};
  }
}

int width_of(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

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
using Counts = std::array<std::int64_t, 1 << most_digit_bits>;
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
void sort_in_cache(Item* items, Item* spare, std::int64_t count) {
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
    if (ends[value] - start > few) sort_in_cache(items + start, spare, ends[value] - start);
  }
  insertion_sort(items, count);
}

template <class Item>
void sort_large_bucket(Item* items, std::int64_t count, const Team& team);

template <class Item, class Get>
void sort_long(const Get& get, Item* sorted, std::int64_t count, const Team& team) {
  const double cost = cost_of_item * static_cast<double>(count);
  const std::int64_t threads = team.threads_for(cost);
  // With several each, a thread that is held up leaves some to the others.
  const std::int64_t parts =
      threads == 1 ? 1 : threads * std::clamp<std::int64_t>(count / threads >> 18, 1, 8);
  const auto for_each_part = [&](const auto& work) {
    team.for_each_task(parts, cost, [&](std::int64_t part) {
      work(part, count * part / parts, count * (part + 1) / parts);
    });
  };
  std::vector<Span> spans(parts);
  for_each_part([&](std::int64_t part, std::int64_t begin, std::int64_t end) {
    spans[part] = Span::of(get, begin, end);
  });
  Span span;
  for (const Span& part : spans)
    span = {std::min(span.least, part.least), std::max(span.greatest, part.greatest)};

  const Digit digit = Digit::leading(span, std::clamp(width_of(count) - 11, 6, most_digit_bits));
  std::vector<Counts> places(parts);
  for_each_part([&, digit](std::int64_t part, std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++places[part][digit(get(i))];
  });
  for (std::int64_t value = 0, start = 0; value < digit.values(); ++value) {
    for (Counts& part : places) start += std::exchange(part[value], start);
  }
  for_each_part([&, digit](std::int64_t part, std::int64_t begin, std::int64_t end) {
    Counts& next = places[part];
    for (std::int64_t i = begin; i < end; ++i) {
      Item* place = sorted + next[digit(get(i))]++;
      *place = get(i);
      // There are too many streams for the hardware to follow.
      __builtin_prefetch(reinterpret_cast<const char*>(place) + 64, 1);
    }
  });
  if (digit.shift == 0) return;

  const Counts& ends = places.back();
  const auto start_of = [&](std::int64_t value) { return value == 0 ? 0 : ends[value - 1]; };
  const auto needs_team = [&](std::int64_t size) {
    return size > std::max(most_in_cache, count / threads / 2);
  };
  const std::int64_t groups = std::min(digit.values(), 32 * threads);
  team.for_each_task(groups, cost, [&](std::int64_t group) {
    const Scratch<Item> spare(most_in_cache);
    for (std::int64_t value = group; value < digit.values(); value += groups) {
      const std::int64_t size = ends[value] - start_of(value);
      if (size <= most_in_cache) {
        sort_in_cache(sorted + start_of(value), spare.data(), size);
      } else if (!needs_team(size)) {
        sort_large_bucket(sorted + start_of(value), size, Team());
      }
    }
  });
  for (std::int64_t value = 0; value < digit.values(); ++value) {
    if (needs_team(ends[value] - start_of(value)))
      sort_large_bucket(sorted + start_of(value), ends[value] - start_of(value), team);
  }
}

template <class Item>
void sort_large_bucket(Item* items, std::int64_t count, const Team& team) {
  const Scratch<Item> copy(count);
  team.for_each_range(count, 1, [&](std::int64_t begin, std::int64_t end) {
    std::copy(items + begin, items + end, &copy[begin]);
  });
  sort_long([from = copy.data()](std::int64_t i) { return from[i]; }, items, count, team);
}

template <class Key, class Item>
void sort_rows(const trine_routine_call& call, const Team& team) {
  constexpr bool tagged = !std::is_integral_v<Item>;
  const std::int64_t length = call.sort.length;
  team.for_each_problem(call.sort.rows, cost_of_item * static_cast<double>(length),
                        [&](std::int64_t begin, std::int64_t end, const Team& inner) {
                          const Scratch<Item> pairs(tagged ? length : 0);
                          const Scratch<Item> spare(length <= most_in_cache ? length : 0);
                          for (std::int64_t row = begin; row < end; ++row) {
                            const auto get = [keys = cpu::part_of<const Key>(call, 0, row, length)](
                                                 std::int64_t i) { return item_at<Item>(keys, i); };
                            Item* sorted = tagged ? pairs.data() : cpu::part_of<Item>(call, 1, row, length);
                            if (length <= most_in_cache) {
                              for (std::int64_t i = 0; i < length; ++i) sorted[i] = get(i);
                              sort_in_cache(sorted, spare.data(), length);
                            } else {
                              sort_long(get, sorted, length, inner);
                            }
                            if constexpr (!std::is_integral_v<Item>) {
                              Key* keys = cpu::part_of<Key>(call, 1, row, length);
                              auto* positions = cpu::part_of<std::int64_t>(call, 2, row, length);
                              inner.for_each_range(length, 2, [&](std::int64_t first, std::int64_t last) {
                                for (std::int64_t i = first; i < last; ++i) {
                                  keys[i] = sorted[i].key;
                                  positions[i] = sorted[i].position;
                                }
                              });
                            }
                          }
                        });
}

}  // namespace

void sort(const trine_routine_call& call, const Team& team) {
  using Narrow = std::uint32_t;
  using Wide = std::uint64_t;
  const bool narrow = call.type == TRINE_TYPE_u32;
  if (call.data[2] == nullptr)
    return narrow ? sort_rows<Narrow, Narrow>(call, team) : sort_rows<Wide, Wide>(call, team);
  if (narrow && call.sort.length <= UINT32_MAX) return sort_rows<Narrow, Tagged<Narrow, Narrow>>(call, team);
  narrow ? sort_rows<Narrow, Tagged<Wide, std::int64_t>>(call, team)
         : sort_rows<Wide, Tagged<Wide, std::int64_t>>(call, team);
}

}  // namespace trine::openmp
// NOLINTEND(misc-no-recursion)
