// Two regions meet if some byte is both a number of strides past the lowest byte of one, and a number of
// strides before the highest byte of the other. So the question is whether the distance between those two
// bytes is a sum of strides, each taken at most so many times.
#include "graph/regions.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace trine::detail {
namespace {

using std::int64_t;

/// From the start of `a`'s storage to that of `b`'s.
int64_t gap_between(const Region& a, const Region& b) {
  if (&a.storage == &b.storage) return 0;
  return reinterpret_cast<std::intptr_t>(b.storage.data) - reinterpret_cast<std::intptr_t>(a.storage.data);
}

class Strides {
 public:
  /// Gives the offsets of the region's lowest and highest bytes.
  Reach add(const Region& region) {
    const int64_t size = itemsize(region.dtype);
    Reach reach{region.offset, region.offset + size - 1};
    slack_ += size - 1;
    for (std::size_t axis = 0; axis < region.shape.size(); ++axis) {
      const int64_t length = region.strides[axis] * size;
      const int64_t count = region.shape[axis] - 1;
      if (length == 0 || count == 0) continue;
      (length < 0 ? reach.lowest : reach.highest) += length * count;
      insert(std::abs(length), count);
    }
    return reach;
  }

  bool can_add_up_to(int64_t distance, int steps) const {
    int64_t reach = slack_;
    int64_t divisor = 0;
    for (std::size_t place = 0; place < size_; ++place) {
      reach += strides_[place].length * strides_[place].count;
      divisor = std::gcd(divisor, strides_[place].length);
    }
    return (divisor == 0 || distance % divisor <= slack_) && search(0, distance, reach, steps);
  }

 private:
  struct Stride {
    int64_t length;  ///< In bytes.
    int64_t count;
  };

  /// The longest come first, since they leave the fewest choices.
  void insert(int64_t length, int64_t count) {
    Stride* const end = strides_.data() + size_;
    Stride* const place =
        std::find_if(strides_.data(), end, [&](auto& each) { return each.length <= length; });
    if (place != end && place->length == length) {
      place->count += count;
      return;
    }
    std::move_backward(place, end, end + 1);
    *place = {length, count};
    ++size_;
  }

  /// `reach` is the most that the strides from `first` on can add up to.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  bool search(std::size_t first, int64_t distance, int64_t reach, int& steps) const {
    if (first == size_) return true;
    const auto [length, count] = strides_[first];
    reach -= length * count;
    for (int64_t taken = std::min(count, distance / length); taken >= 0 && distance - taken * length <= reach;
         --taken) {
      if (--steps < 0 || search(first + 1, distance - taken * length, reach, steps)) return true;
    }
    return false;
  }

  std::array<Stride, 2 * TRINE_MAX_RANK> strides_;
  std::size_t size_ = 0;
  int64_t slack_ = 0;  ///< The bytes of both elements after their first.
};

bool is_empty(const Region& region) { return std::ranges::find(region.shape, 0) != region.shape.end(); }

}  // namespace

bool may_overlap(const Region& a, const Region& b, int steps) {
  if (!may_share_memory(a.storage, b.storage) || is_empty(a) || is_empty(b)) return false;
  Strides strides;
  const Reach first = strides.add(a);
  const Reach second = strides.add(b);
  const int64_t gap = gap_between(a, b);
  const int64_t distance = gap + second.highest - first.lowest;
  return distance >= 0 && gap + second.lowest <= first.highest && strides.can_add_up_to(distance, steps);
}

bool same_elements(const Region& a, const Region& b) {
  return may_share_memory(a.storage, b.storage) && a.offset == gap_between(a, b) + b.offset &&
         a.dtype == b.dtype && a.shape == b.shape && same_mapping(a.shape, a.strides, b.strides);
}

}  // namespace trine::detail
