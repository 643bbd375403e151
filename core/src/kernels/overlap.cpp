// Two views meet if the distance from the lowest byte of one to the highest of the other is a sum of steps
// along their axes and within their elements. That sum is searched for, the longest steps first.
#include "kernels/overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <vector>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"

namespace trine::detail {
namespace {

std::int64_t start(const View& view) {
  return reinterpret_cast<std::intptr_t>(view.storage->data) + view.offset;
}

}  // namespace

bool same_elements(const View& a, const View& b) {
  if (start(a) != start(b) || a.dtype != b.dtype || a.shape != b.shape) return false;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

bool share_bytes(const View& a, const View& b) {
  if (!may_overlap(a, b)) return false;
  std::map<std::int64_t, std::int64_t, std::greater<>> counts;  // The most steps of each length.
  for (const View* view : {&a, &b}) {
    for (std::size_t axis = 0; axis < view->shape.size(); ++axis) {
      if (view->shape[axis] > 1 && view->strides[axis] != 0)
        counts[std::abs(view->strides[axis]) * itemsize(view->dtype)] += view->shape[axis] - 1;
    }
  }
  const std::int64_t slack = itemsize(a.dtype) + itemsize(b.dtype) - 2;
  const std::int64_t distance = start(b) + (reach_of(b.shape, b.strides).highest + 1) * itemsize(b.dtype) -
                                1 - (start(a) + reach_of(a.shape, a.strides).lowest * itemsize(a.dtype));
  std::int64_t reach = slack;  // Of the steps that are still to be chosen.
  std::int64_t divisor = 0;
  for (const auto& [length, count] : counts) {
    reach += length * count;
    divisor = std::gcd(divisor, length);
  }
  if (divisor != 0 && distance % divisor > slack) return false;

  constexpr std::size_t most_candidates = std::size_t{1} << 20;
  std::vector<std::int64_t> remainders{distance};
  for (const auto& [length, count] : counts) {
    reach -= length * count;
    std::vector<std::int64_t> next;
    for (const std::int64_t left : remainders) {
      for (std::int64_t steps = std::min(count, left / length); steps >= 0 && left - steps * length <= reach;
           --steps) {
        if (next.size() == most_candidates) return true;
        next.push_back(left - steps * length);
      }
    }
    remainders = std::move(next);
  }
  return !remainders.empty();
}

}  // namespace trine::detail
