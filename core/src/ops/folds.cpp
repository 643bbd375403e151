#include "ops/folds.hpp"

#include <array>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>

#include "array/routine.hpp"
#include "ops/reducing.hpp"

namespace trine::detail {
namespace {

using ufunc::Function;

#define TRINE_BINARY(name) TableEntry{#name, trine::name},
#define TRINE_UNARY(name) TableEntry{#name, nullptr},
const std::array entries{TRINE_BINARY_FUNCTIONS(TRINE_BINARY) TRINE_UNARY_FUNCTIONS(TRINE_UNARY)};
#undef TRINE_BINARY
#undef TRINE_UNARY

Traced step(const TableEntry& entry, const Traced& total, const Traced& value, DType dtype) {
  const tracing::Value so_far = tracing::read(total.handle());
  return astype(
      entry.binary != nullptr ? Traced(entry.name, {so_far, value.handle()}) : Traced(entry.name, {so_far}),
      dtype);
}

struct SegmentFold {
  Traced operator()(const Traced& segment, const Traced& column, const TracedArray& first,
                    const TracedArray& values, const TracedArray& begins, const TracedArray& ends,
                    const TracedArray& mask) const {
    Traced total = var(first(segment, column), first.dtype());
    for_(begins(segment), ends(segment), [&](const Traced& row) {
      if_(mask(row, column), [&] { total = step(*entry, total, values(row, column), first.dtype()); });
    });
    return total;
  }

  const TableEntry* entry;
};

/// It has one point.
struct UpdatesInTurn {
  void operator()(const Traced& /*point*/, const TracedArray& elements, const TracedArray& offsets,
                  const TracedArray& values) const {
    for_(offsets.shape(0), [&](const Traced& pick) {
      // Read into a variable, it is not taken for an update that other points might contend for.
      const Traced old = var(elements(offsets(pick)), elements.dtype());
      elements(offsets(pick)) = step(*entry, old, values(pick), elements.dtype());
    });
  }

  const TableEntry* entry;
};

/// All its points take the same steps, so neighbouring columns share vectors.
struct WholeFold {
  Traced operator()(const Traced& column, const TracedArray& first, const TracedArray& values) const {
    Traced total = var(first(column), first.dtype());
    for_(values.shape(0),
         [&](const Traced& row) { total = step(*entry, total, values(row, column), first.dtype()); });
    return total;
  }

  const TableEntry* entry;
};

/// As `WholeFold`, from the first row.
struct RowFold {
  Traced operator()(const Traced& column, const TracedArray& values) const {
    Traced total = var(values(0, column), values.dtype());
    for_(1, values.shape(0),
         [&](const Traced& row) { total = step(*entry, total, values(row, column), values.dtype()); });
    return total;
  }

  const TableEntry* entry;
};

template <bool widens>
struct FoldBetween {
  Traced operator()(const Traced& segment, const Traced& column, const TracedArray& values,
                    const TracedArray& starts) const {
    const DType working = widens ? accumulator_of(values.dtype()) : values.dtype();
    // Another thread may have changed the starts since they were checked.
    const auto start_of = [&](const Traced& place) {
      return minimum(maximum(astype(starts(place), int64), 0), values.shape(0) - 1);
    };
    const Traced last = starts.shape(0) - 1;
    const Traced begin = start_of(segment);
    Traced total = var(astype(values(begin, column), working), working);
    for_(begin + 1, where(segment == last, values.shape(0), start_of(minimum(segment + 1, last))),
         [&](const Traced& row) { total = step(*entry, total, values(row, column), working); });
    return astype(total, values.dtype());
  }

  const TableEntry* entry;
};

struct RunningFold {
  void operator()(const Traced& column, const TracedArray& values, const TracedArray& results) const {
    Traced total = var(values(0, column), values.dtype());
    results(0, column) = total;
    for_(1, values.shape(0), [&](const Traced& row) {
      total = step(*entry, total, values(row, column), values.dtype());
      results(row, column) = total;
    });
  }

  const TableEntry* entry;
};

template <class Body>
const Kernel<Body>& kernel_for(Function function) {
  static const auto& kernels = *[] {
    auto* const all = new std::vector<Kernel<Body>>;
    all->reserve(entries.size());
    for (const TableEntry& entry : entries) {
      // The indices are in range, but an integer's power may be negative.
      const bool checks = &entry == &entry_of(Function::pow);
      all->push_back(kernel(entry.name, Body{&entry}, {.checks = checks, .frozen = true}));
    }
    return all;
  }();
  return kernels.at(static_cast<std::size_t>(function));
}

}  // namespace

const TableEntry& entry_of(Function function) {
  const auto place = static_cast<std::size_t>(function);
  if (place >= entries.size()) throw ValueError("ufunc: there is no such function");
  return entries.at(place);
}

Array fold_segments(Function function, const Array& first, const Array& values, const Segments& segments,
                    std::optional<Array> mask) {
  if (first.size() == 0 || values.size() == 0) return copy(first);
  if (!mask) mask = broadcast_to(ones({}, bool_, values.device()), values.shape());
  return kernel_for<SegmentFold>(function)(first.shape(), first, values, segments.begins, segments.ends,
                                           *mask);
}

Array fold_rows(Function function, const Array& first, const Array& values) {
  return values.size() == 0 ? copy(first) : kernel_for<WholeFold>(function)(first.shape(), first, values);
}

Array fold_rows(Function function, const Array& values) {
  return kernel_for<RowFold>(function)(values.shape()[1], values);
}

Array fold_between(Function function, const Array& values, const Array& starts, DType working) {
  const Shape shape{starts.size(), values.shape()[1]};
  return working == values.dtype() ? kernel_for<FoldBetween<false>>(function)(shape, values, starts)
                                   : kernel_for<FoldBetween<true>>(function)(shape, values, starts);
}

void update_in_turn(Function function, const Array& elements, const Array& offsets, const Array& values) {
  kernel_for<UpdatesInTurn>(function)(1, elements, offsets, values);
}

Array running_fold(Function function, const Array& values) {
  Array results = fresh(values.shape(), values.dtype(), values, "accumulate");
  kernel_for<RunningFold>(function)(values.shape()[1], values, results);
  return results;
}

}  // namespace trine::detail
