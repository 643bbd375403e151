// A stable sort. The team splits a long row by its leading bits into buckets that fit the cache, and
// each thread then finishes whole buckets.
#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "backends/cpu/routines.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/own_routines.hpp"
#include "backends/openmp/sort_in_cache.hpp"

// NOLINTBEGIN(misc-no-recursion): each level uses up at least five bits of the keys
namespace trine::openmp {
namespace {

using cpu::Scratch;
using cpu::Team;
using namespace sorting;
using Counts = std::array<std::int64_t, 1 << most_digit_bits>;

template <class Item>
constexpr std::int64_t most_in_cache = sizeof(Item) == 4 ? 1 << 17 : 1 << 16;
constexpr int least_leading_bits = 6;
constexpr double cost_of_item = 15;

template <class Key, class Position>
struct Tagged {
  Key key;
  Position position;
};

template <class Item, class Key>
Item item_at(const Key* keys, std::int64_t i) {
  if constexpr (std::is_integral_v<Item>) {
    return keys[i];
  } else {
    return {keys[i], static_cast<decltype(Item::position)>(i)};
  }
}

/// The shortest digit of which no value has more than `most` items. Each part's counts are changed to suit.
Digit shortened(Digit digit, std::vector<Counts>& parts, std::int64_t most) {
  for (; digit.bits > least_leading_bits; --digit.bits, ++digit.shift) {
    for (std::int64_t value = 0; value < digit.values(); value += 2) {
      std::int64_t items = 0;
      for (const Counts& part : parts) items += part[value] + part[value + 1];
      if (items > most) return digit;
    }
    for (Counts& part : parts) {
      for (std::int64_t value = 0; value < digit.values(); value += 2)
        part[value / 2] = part[value] + part[value + 1];
    }
  }
  return digit;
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

  Digit digit = Digit::leading(span, std::clamp(width_of(count) - 11, least_leading_bits, most_digit_bits));
  std::vector<Counts> places(parts);
  for_each_part([&, digit](std::int64_t part, std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++places[part][digit(get(i))];
  });
  // Writing to many pages at once is slow, and a bucket twice as long costs a quicksort little.
  if (digit.shift > 0 && quicksort_for<Item>() != nullptr)
    digit = shortened(digit, places, std::min(most_in_cache<Item>, count / threads / 16));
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
    return size > std::max(most_in_cache<Item>, count / threads / 2);
  };
  const std::int64_t groups = std::min(digit.values(), 32 * threads);
  team.for_each_task(groups, cost, [&](std::int64_t group) {
    const Scratch<Item> spare(most_in_cache<Item>);
    for (std::int64_t value = group; value < digit.values(); value += groups) {
      const std::int64_t size = ends[value] - start_of(value);
      if (size <= most_in_cache<Item>) {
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
                          const Scratch<Item> spare(length <= most_in_cache<Item> ? length : 0);
                          for (std::int64_t row = begin; row < end; ++row) {
                            const auto get = [keys = cpu::part_of<const Key>(call, 0, row, length)](
                                                 std::int64_t i) { return item_at<Item>(keys, i); };
                            Item* sorted = tagged ? pairs.data() : cpu::part_of<Item>(call, 1, row, length);
                            if (length <= most_in_cache<Item>) {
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
