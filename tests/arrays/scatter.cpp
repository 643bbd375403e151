#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("scatter");

TEST_CASE("any subscript is assigned as in NumPy") {
  const Array x = reshape(arange(24), {2, 3, 4});
  const Array i = asarray({1, 0});
  const Array j = reshape(asarray({2, -1}), {2, 1});
  const Array mask = x[0] % 5 == 0;
  const auto numbered = [&](const std::vector<Selector>& subscript) {
    Array target = zeros_like(x);
    const Array picked = copy_at(x, subscript);
    assign_at(target, subscript, reshape(arange(picked.size()) + 1, picked.shape()));
    return target;
  };
  CHECK_ARRAY(numbered({i, j}), int64, {2, 3, 4},
              {0, 0, 0, 0, 0, 0, 0, 0, 13, 14, 15, 16, 0, 0, 0, 0, 0, 0, 0, 0, 9, 10, 11, 12});
  CHECK_ARRAY(numbered({i, Slice{}, j}), int64, {2, 3, 4},
              {0, 0, 4, 10, 0, 0, 5, 11, 0, 0, 6, 12, 0, 0, 1, 7, 0, 0, 2, 8, 0, 0, 3, 9});
  CHECK_ARRAY(numbered({Slice{}, 1, i}), int64, {2, 3, 4},
              {0, 0, 0, 0, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 3, 0, 0, 0, 0, 0, 0});
  CHECK_ARRAY(numbered({Slice{}, mask}), int64, {2, 3, 4},
              {1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0, 4, 0, 0, 0, 0, 5, 0, 0, 0, 0, 6, 0});
  CHECK_ARRAY(numbered({j * 0, Slice{1}}), int64, {2, 3, 4},
              {0, 0, 0, 0, 9, 10, 11, 12, 13, 14, 15, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK_ARRAY(numbered({0, 1}), int64, {2, 3, 4},
              {0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("with repeated indices the last value stays, and add_at counts them all") {
  const Array a = zeros(3);
  const Array b = zeros(3);
  assign_at(a, {asarray({1, 1, -2})}, asarray({5, 6, 7}));
  add_at(b, {asarray({1, 1, 1})}, 2);
  CHECK_ARRAY(a, float64, {0, 7, 0});
  CHECK_ARRAY(b, float64, {0, 6, 0});
}

TEST_CASE("every dtype, with many threads meeting at each element") {
  constexpr int64_t length = 101;
  Random random(23);
  const Values indices = generate(many, [&](int64_t) { return random.below(length - 1); });
  for (const DType dtype : all_dtypes) {
    // Small whole numbers make every sum exact, in any order.
    const Values values =
        generate(many, [&](int64_t) { return rounded_to(dtype, Exact(random.below(3), random.below(3))); });
    Values last(length);
    Values sums(length);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto index = static_cast<std::size_t>(indices[i].real());
      last[index] = values[i];
      sums[index] += values[i];
    }
    for (Exact& total : sums) {
      if (itemsize(dtype) > 1) continue;
      const auto whole = static_cast<int>(total.real());
      total = dtype == bool_ ? whole > 0 : (dtype == int8 ? static_cast<int8_t>(whole) : whole % 256);
    }
    const Array assigned = zeros(length, dtype);
    const Array added = flip(zeros(length, dtype));
    assign_at(assigned, {make(int32, indices)}, make(dtype, values));
    add_at(added, {make(int32, indices)}, make(dtype, values));
    CHECK_ARRAY(assigned, dtype, last);
    CHECK_ARRAY(added, dtype, sums);
  }
}

TEST_CASE("subnormals are added, not flushed") {
  const Array x = zeros(1, float32);
  add_at(x, {zeros(64, int8)}, 0x1p-149);
  CHECK_ARRAY(x, float32, {0x1p-143});
}

TEST_CASE("the destination may also be the values, the indices or the mask") {
  const Array x = arange(many);
  const Array before = x * 1;
  assign_at(x, {many - 1 - x}, x);
  CHECK_ARRAY(x, int64, generate(many, [](int64_t i) { return many - 1 - i; }));
  CHECK_EQ(before[5].item<int>(), 5);
  add_at(x, {flip(x)}, flip(x));
  assign_at(x, {x != many - 1}, -1);
  CHECK_ARRAY(x, int64, Values(many, many - 1));
}

TEST_CASE("bad input writes nothing") {
  const Array x = arange(4);
  CHECK_ERROR(assign_at(x, {asarray({0, 4})}, 9), IndexError,
              "assign_at: index 4 is out of range for axis 0 of size 4");
  CHECK_ERROR(assign_at(x, {asarray({0, 4})}, asarray({8, 9})), IndexError, "assign_at: index 4");
  CHECK_ERROR(add_at(x, {asarray({1, -5})}, 9), IndexError, "add_at: index -5");
  CHECK_ERROR(assign_at(x, {asarray({0, 1})}, ones(3)), ShapeError, "shape (3,) does not broadcast to (2,)");
  CHECK_ERROR(add_at(x, {asarray({0})}, 0.5), TypeError, "cannot be stored in int64");
  CHECK_ERROR(assign_at(broadcast_to(x, {2, 4}), {asarray({0})}, 9), ValueError, "read-only");
  assign_at(x, {zeros(0, int8)}, 9);
  CHECK_ARRAY(x, int64, {0, 1, 2, 3});
}

TEST_CASE("a few picks need no table of the whole array") {
  const Array x = stored(zeros(many, uint8));
  const Cost cost = cost_of([&] { assign_at(x, {asarray({9, 2, 9, -1})}, asarray({1, 2, 3, 4})); });
  CHECK_LT(cost.extra_bytes, 1000);
  CHECK_ARRAY(x[x > 0], uint8, {2, 3, 4});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
