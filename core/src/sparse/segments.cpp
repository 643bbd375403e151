#include "sparse/segments.hpp"

#include <array>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/kernel.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>

#include "array/routine.hpp"
#include "base/dtypes.hpp"
#include "sparse/unchecked.hpp"

namespace trine::detail::sparsity {
namespace {

using std::int64_t;

constexpr int64_t longest_segment = 64;
/// Neighbouring threads read segments up to this long from the same few cache lines, and need no group.
constexpr int64_t longest_without_groups = 8;
constexpr int group_lanes = 128;
constexpr int entries_of_a_lane = 8;
constexpr int group_entries = group_lanes * entries_of_a_lane;

/// What one of the kernels below does.
struct Task {
  bool multiplies;
  bool has_targets;
};

/// The arrays that those kernels share, and what they do with them. `column` is none or one index.
struct Sums {
  template <class... Column>
  Traced term(const Traced& entry, const Column&... column) const {
    if (!task.multiplies) return x(entry, column...);
    return astype(data(entry), results.dtype()) * astype(x(columns(entry), column...), results.dtype());
  }

  template <class Term>
  Traced total(const Traced& begin, const Traced& end, const Term& term_at) const {
    Traced sum = var(astype(0, results.dtype()), results.dtype());
    for_(begin, end, [&](const Traced& entry) { sum = astype(sum + term_at(entry), results.dtype()); });
    return sum;
  }

  Traced target_of(const Traced& segment) const { return task.has_targets ? targets(segment) : segment; }

  template <class... Column>
  void store(const Traced& target, const Traced& sum, const Column&... column) const {
    const auto finish = [&] { results(target, column...) = sum; };
    if (!task.has_targets) return finish();
    if_(target >= 0, finish, [&] { partials(~target, column...) = sum; });
  }

  template <class... Column>
  void add_segment(const Traced& segment, const Column&... column) const {
    const Traced sum = total(starts(segment), starts(segment + 1),
                             [&](const Traced& entry) { return term(entry, column...); });
    store(target_of(segment), sum, column...);
  }

  Task task;
  TracedArray starts, targets, data, columns, x, results, partials;
};

struct BySegment {
  template <std::same_as<TracedArray>... Arrays>
  void operator()(const Traced& segment, const Arrays&... arrays) const {
    Sums{task, arrays...}.add_segment(segment);
  }

  Task task;
};

/// Neighbouring points take neighbouring columns of `x`, so they read whole cache lines with no group.
struct BySegmentAndColumn {
  template <std::same_as<TracedArray>... Arrays>
  void operator()(const Traced& segment, const Traced& column, const Arrays&... arrays) const {
    Sums{task, arrays...}.add_segment(segment, column);
  }

  Task task;
};

struct ByGroup {
  /// The gaps keep segments whose length is a power of two out of each other's memory banks.
  static Traced place_of(const Traced& entry) { return entry + (entry >> 4); }

  template <std::same_as<TracedArray>... Arrays>
  void operator()(const Traced& group, const TracedArray& groups, const Arrays&... arrays) const {
    const Sums sums{task, arrays...};
    const Traced first = groups(group, 0);
    const Traced past = groups(group + 1, 0);
    const Traced begin = groups(group, 1);
    const Traced last_entry = max(groups(group + 1, 1) - 1, 0);
    const TracedArray terms = local(group_entries + group_entries / 16, sums.results.dtype());
    const TracedArray ahead = local({3, group_lanes}, groups.dtype());
    // A lane that has no entry or segment reads the last one. With no branch, all its loads go out at once.
    lanes(group_lanes, [&](const Traced& lane) {
      const Traced segment = min(first + lane, past - 1);
      const std::array bounds{sums.starts(segment), sums.starts(segment + 1), sums.target_of(segment)};
      std::vector<Traced> own;
      own.reserve(entries_of_a_lane);
      for (int entry = 0; entry < entries_of_a_lane; ++entry)
        own.push_back(sums.term(min(begin + lane + entry * group_lanes, last_entry)));
      for (int entry = 0; entry < entries_of_a_lane; ++entry)
        terms(place_of(lane + entry * group_lanes)) = own[entry];
      for (int part = 0; part < 3; ++part) ahead(part, lane) = bounds.at(part);
    });
    const auto add = [&](const Traced& start, const Traced& end, const Traced& target) {
      sums.store(target, sums.total(astype(start - begin, int32), astype(end - begin, int32),
                                    [&](const Traced& entry) { return terms(place_of(entry)); }));
    };
    lanes(group_lanes, [&](const Traced& lane) {
      if_(first + lane < past, [&] { add(ahead(0, lane), ahead(1, lane), ahead(2, lane)); });
      for_(first + lane + group_lanes, past, group_lanes, [&](const Traced& segment) {
        add(sums.starts(segment), sums.starts(segment + 1), sums.target_of(segment));
      });
    });
  }

  Task task;
};

template <class Body>
const Kernel<Body>& kernel_for(Task task) {
  const auto make = [](bool multiplies, bool has_targets) {
    return kernel(multiplies ? "sparse product" : "sparse sum", Body{{multiplies, has_targets}}, trusting);
  };
  static const auto& kernels =
      *new std::array{make(false, false), make(false, true), make(true, false), make(true, true)};
  return kernels.at((task.multiplies ? 2 : 0) + (task.has_targets ? 1 : 0));
}

/// A group takes the segments that begin in one stretch of a path that has a step for each entry and for each
/// segment. So it has at least one segment, and no more entries than it can hold.
Array groups_of(const Array& starts) {
  constexpr int64_t stretch = group_entries - longest_segment;
  const int64_t segments = starts.size() - 1;
  const Device device = starts.device();
  const Array steps = starts[Slice{0, -1}] + arange(segments, int64, device);
  const int64_t groups = steps[-1].item<int64_t>() / stretch + 1;
  const Array firsts = searchsorted(steps, arange(groups + 1, int64, device) * stretch);
  return stack({astype(firsts, starts.dtype()), elements_at(starts, firsts)}, 1);
}

}  // namespace

Array owners_of(const Array& starts, int64_t count) {
  static const auto& mark = lasting_kernel(
      "sparse rows", [](const Traced& run, const TracedArray& begins, const TracedArray& marks) {
        if_(begins(run) < begins(run + 1), [&] { marks(begins(run)) = run; });
      });
  Array marks = zeros(count, starts.dtype(), starts.device());
  if (count == 0) return marks;
  mark(starts.size() - 1, starts, marks);
  return cumulative_max(marks);
}

Segments::Segments(const Array& starts, int64_t count, Walk walk) : run_count_(starts.size() - 1) {
  if (count == 0) return;
  const Device device = starts.device();
  const DType index = starts.dtype();
  Array runs = starts;
  Array owners = arange(run_count_, index, device);
  while (count > 0) {
    const Array lengths = diff(runs);
    const auto longest = max(lengths).item<int64_t>();
    Level level{runs, levels_.empty() ? std::nullopt : std::optional(owners), std::nullopt, 0};
    if (longest > longest_segment) {
      const Array is_long = lengths > longest_segment;
      const Array pieces = where(is_long, floor_divide(lengths - 1, longest_segment) + 1, 1);
      const Array firsts = cumulative_sum(pieces, {.include_initial = true});
      const Array places = cumulative_sum(where(is_long, pieces, 0), {.include_initial = true});
      const auto segments = firsts[-1].item<int64_t>();
      const Array run = owners_of(firsts, segments);
      const auto of_run = [&](const Array& table) { return elements_at(table, run); };
      const Array piece = arange(segments, int64, device) - of_run(firsts);
      level.starts = concat({astype(of_run(runs) + piece * longest_segment, index), runs[Slice{-1}]});
      level.targets = astype(where(of_run(is_long), ~(of_run(places) + piece), of_run(owners)), index);
      level.partial_count = places[-1].item<int64_t>();
      const Array long_runs = flatnonzero(is_long);
      runs = astype(concat({elements_at(places, long_runs), places[Slice{-1}]}), index);
      owners = elements_at(owners, long_runs);
    }
    const bool suits_groups = !device.uses_host_memory() && longest > longest_without_groups;
    if (walk == Walk::automatic ? suits_groups : walk == Walk::by_group)
      level.groups = groups_of(level.starts);
    count = level.partial_count;
    levels_.push_back(std::move(level));
  }
}

Array Segments::sums(const Array& terms) const { return add_up(std::nullopt, terms, terms.dtype()); }

Array Segments::products(const Array& data, const Array& columns, const Array& x) const {
  const DType dtype = computed_in(result_type(data.dtype(), x.dtype()));
  return add_up(Factors{data, columns}, x.ndim() == 1 ? x : dense(x, x.dtype(), "matmul"), dtype);
}

Array Segments::add_up(std::optional<Factors> factors, Array x, DType dtype) const {
  const auto shape_for = [&](int64_t rows) {
    return x.ndim() == 1 ? Shape(rows) : Shape{rows, x.shape()[1]};
  };
  if (levels_.empty() || x.size() == 0) return zeros(shape_for(run_count_), dtype, x.device());
  Array results = fresh(shape_for(run_count_), dtype, x, "matmul");
  for (const Level& level : levels_) {
    const Task task{factors.has_value(), level.targets.has_value()};
    const int64_t segments = level.starts.size() - 1;
    // It stands for each array that the task does not use.
    const Array& spare = level.starts;
    Array partials = level.targets ? fresh(shape_for(level.partial_count), dtype, x, "matmul") : spare;
    const auto run = [&](const auto& chosen, const Shape& points, const auto&... more) {
      chosen(points, more..., level.starts, level.targets.value_or(spare), factors ? factors->data : spare,
             factors ? factors->columns : spare, x, results, partials);
    };
    if (x.ndim() == 2) {
      run(kernel_for<BySegmentAndColumn>(task), shape_for(segments));
    } else if (level.groups) {
      run(kernel_for<ByGroup>(task), level.groups->shape()[0] - 1, *level.groups);
    } else {
      run(kernel_for<BySegment>(task), segments);
    }
    factors.reset();
    x = std::move(partials);
  }
  return results;
}

void Segments::list_arrays(std::vector<Array>& list) const {
  for (const Level& level : levels_) {
    list.push_back(level.starts);
    if (level.targets) list.push_back(*level.targets);
    if (level.groups) list.push_back(*level.groups);
  }
}

}  // namespace trine::detail::sparsity
