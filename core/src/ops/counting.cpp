#include "ops/counting.hpp"

#include <trine/creation.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/sorting.hpp>

#include "array/routine.hpp"

namespace trine::detail {

Array tally(Array bins, std::optional<Array> weights, std::int64_t bin_count) {
  // As kernels, they get a private histogram for each thread or block.
  static const auto count =
      kernel("histogram", [](auto i, auto bin_of, auto totals) { totals(bin_of(i)) += 1; },
             {.checks = false, .frozen = true});
  static const auto add =
      kernel("histogram",
             [](auto i, auto bin_of, auto weight_of, auto totals) { totals(bin_of(i)) += weight_of(i); },
             {.checks = false, .frozen = true});
  Array totals = zeros(bin_count, weights ? weights->dtype() : int64, bins.device());
  const Shape shape = bins.shape();
  if (bins.dtype() == bool_) bins = astype(std::move(bins), uint8);
  weights ? add(shape, std::move(bins), *std::move(weights), totals) : count(shape, std::move(bins), totals);
  return totals;
}

Array run_numbers(const Array& bounds, std::int64_t total, DType dtype) {
  // One long run would keep a single thread of a GPU busy, so there each element searches.
  if (!bounds.device().uses_host_memory() || total == 0)
    return in_dtype(searchsorted(bounds[Slice{1}], arange(total, int64, bounds.device()), Side::right),
                    dtype);
  static const auto fill = kernel("repeat",
                                  [](auto run, auto bound_of, auto numbers) {
                                    for_(bound_of(run), bound_of(run + 1),
                                         [&](auto i) { numbers(i) = astype(run, numbers.dtype()); });
                                  },
                                  {.checks = false, .frozen = true});
  Array numbers = fresh(total, dtype, bounds, "repeat");
  fill(bounds.size() - 1, bounds, numbers);
  return numbers;
}

}  // namespace trine::detail
