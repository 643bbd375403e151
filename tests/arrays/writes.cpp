// Neither a write nor an error is lost.
#include <barrier>
#include <future>
#include <type_traits>
#include <utility>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("writes");

template <class Target>
constexpr bool can_be_assigned = requires {
  std::declval<Target>() = 1;
};
template <class Target>
constexpr bool can_be_updated = requires {
  std::declval<Target>() += 1;
};

TEST_CASE("a write to a picked copy does not compile") {
  Array x;
  using Viewed = decltype(x[Slice{1}]);
  using Picked = decltype(x[x > 0]);
  using PickedAlong = decltype(x[{Slice{}, x}]);
  static_assert(can_be_assigned<Viewed> && can_be_updated<Viewed>);
  static_assert(!can_be_assigned<Picked> && !can_be_updated<Picked>);
  static_assert(!can_be_assigned<PickedAlong> && !can_be_updated<PickedAlong>);
  static_assert(!std::is_assignable_v<Picked, Array>);
}

TEST_CASE("a write through ravel reaches a factor, a sort or a transform") {
  const Array x = asarray({{4.0, 1.0}, {1.0, 3.0}});
  for (const Array& result :
       {linalg::inv(x), linalg::cholesky(x), linalg::svd(x).u, linalg::eigh(x).eigenvectors,
        sort(x, {.axis = 0}), argsort(x, {.axis = 0}), fft::irfft(x, {.axis = 0})}) {
    ravel(result)[1] = 9;
    CHECK_EQ(result[{0, 1}].item<double>(), 9);
  }
}

TEST_CASE("an array that is made like another lies as it does") {
  const Array x = permute_dims(zeros({2, 3, 4}), {1, 2, 0});
  for (const Array& made : {empty_like(x), zeros_like(x), ones_like(x), full_like(x, 2)}) {
    CHECK_EQ(made.shape(), x.shape());
    CHECK_EQ(made.strides(), x.strides());
  }
}

TEST_CASE("threads assign through disjoint masks") {
  const Array x = stored(zeros(many, uint8));
  const Array parity = stored(arange(many) % 2);
  std::barrier together(2);
  const auto lost_writes = [&](int own) {
    int64_t lost = 0;
    together.arrive_and_wait();
    for (int value = 1; value <= 30; ++value) {
      assign_at(x, {parity == own}, value);
      lost += count_nonzero(x[Slice{.start = own, .step = 2}] != value).item<int64_t>();
    }
    return lost;
  };
  std::future<int64_t> other = std::async(std::launch::async, lost_writes, 1);
  CHECK_EQ(lost_writes(0), 0);
  CHECK_EQ(other.get(), 0);
}

TEST_CASE("synchronize throws, once, the error of a result that nobody read") {
  eval(arange(4)[asarray({0, 9})]);
  CHECK_ERROR(synchronize(), IndexError, "index 9 is out of range");
  CHECK_NOTHROW(synchronize());
  CHECK_ERROR(zeros({4, 0})[asarray({9})], IndexError, "index 9 is out of range");
  CHECK_NOTHROW(synchronize());
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
