#include <array>

// The values written out here are NumPy's.
#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("manipulation");

Array matrix() { return reshape(arange(6), {2, 3}); }
Array cube() { return reshape(arange(12), {2, 3, 2}); }

TEST_CASE("views that rearrange axes") {
  const Array x = matrix();
  CHECK_ARRAY(flip(x), int64, {2, 3}, {5, 4, 3, 2, 1, 0});
  CHECK_ARRAY(flip(x, -1), int64, {2, 3}, {2, 1, 0, 5, 4, 3});
  CHECK_ARRAY(matrix_transpose(cube()), int64, {2, 2, 3}, {0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11});
  CHECK_ARRAY(moveaxis(cube(), {0, -1}, {1, 0}), int64, {2, 2, 3}, {0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11});
  CHECK_ARRAY(unstack(x, 1).at(2), int64, {2}, {2, 5});
  CHECK_EQ(squeeze(ones({1, 2, 1})).shape(), Shape{2});
  CHECK_EQ(squeeze(ones({1, 2, 1}), -1).shape(), Shape{1, 2});
  CHECK_EQ(broadcast_shapes({{2, 1}, {3}, {1, 1, 1}}), Shape{1, 2, 3});
  CHECK_ARRAY(broadcast_arrays({x, arange(3)}).at(1), int64, {2, 3}, {0, 1, 2, 0, 1, 2});
  unstack(flip(x))[0][0] = 50;
  CHECK_EQ(x[{1, 2}].item<int>(), 50);
  CHECK_ERROR(squeeze(x, 0), ShapeError, "axis 0 of shape (2, 3) does not have extent 1");
  CHECK_ERROR(moveaxis(x, {0, 1}, 0), AxisError, "differ in number");
  CHECK_ERROR(matrix_transpose(ones(2)), ShapeError, "fewer than two axes");
  CHECK_ERROR(flip(x, 2), AxisError, "flip: axis 2");
  CHECK_ERROR(broadcast_arrays({x, ones(2)}), ShapeError, "do not broadcast");
}

TEST_CASE("concat and stack") {
  const Array x = matrix();
  CHECK_ARRAY(concat({x, x * 10}), int64, {4, 3}, {0, 1, 2, 3, 4, 5, 0, 10, 20, 30, 40, 50});
  CHECK_ARRAY(concat({x, zeros({2, 0}, int8), full({2, 1}, 0.5F, float32)}, -1), float64, {2, 4},
              {0, 1, 2, 0.5, 3, 4, 5, 0.5});
  CHECK_ARRAY(concat({transpose(x), full({}, 9)}, std::nullopt), int64, {7}, {0, 3, 1, 4, 2, 5, 9});
  CHECK_ARRAY(stack({x, -x}, -1), int64, {2, 3, 2}, {0, 0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5});
  CHECK_ARRAY(stack({sum(x), max(x)}), int64, {2}, {15, 5});
  concat({x})[0] = 99;
  CHECK_EQ(sum(x).item<int>(), 15);
  CHECK_ERROR(concat({}), ValueError, "at least one array");
  CHECK_ERROR(concat({x, transpose(x)}), ShapeError, "shapes (2, 3) and (3, 2) differ outside axis 0");
  CHECK_ERROR(concat({x, arange(2)}, 1), ShapeError, "differ outside axis 1");
  CHECK_ERROR(concat({sum(x)}), AxisError, "0-d");
  CHECK_ERROR(stack({x, x[0]}), ShapeError, "stack: shapes (2, 3) and (3,) differ");
  CHECK_ERROR(concat({x, x[asarray({2})]}), IndexError, "index 2");
}

TEST_CASE("roll, tile and diff") {
  const Array x = matrix();
  CHECK_ARRAY(roll(x, 1), int64, {2, 3}, {5, 0, 1, 2, 3, 4});
  CHECK_ARRAY(roll(x, -4, 1), int64, {2, 3}, {1, 2, 0, 4, 5, 3});
  CHECK_ARRAY(roll(x, {1, 2}, {0, 1}), int64, {2, 3}, {4, 5, 3, 1, 2, 0});
  CHECK_ARRAY(roll(x, 1, {1, 1}), int64, {2, 3}, {1, 2, 0, 4, 5, 3});
  CHECK_ARRAY(roll(x, INT64_MIN, 1), int64, {2, 3}, {2, 0, 1, 5, 3, 4});
  CHECK_ARRAY(roll(zeros(0), 3), float64, {0}, {});
  CHECK_ARRAY(tile(x, 2), int64, {2, 6}, {0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5});
  CHECK_ARRAY(tile(arange(2), {2, 1, 2}), int64, {2, 1, 4}, {0, 1, 0, 1, 0, 1, 0, 1});
  CHECK_ARRAY(tile(x, {0, 2}), int64, {0, 6}, {});
  CHECK_ARRAY(diff(x * x), int64, {2, 2}, {1, 3, 7, 9});
  CHECK_ARRAY(diff(x * x, 1, 2), int64, {2, 1}, {2, 2});
  CHECK_ARRAY(diff(x > 3, 0), bool_, {1, 3}, {0, 1, 1});
  CHECK_ARRAY(diff(x, 1, 5), int64, {2, 0}, {});
  for (const Array& result : {roll(x, 0), tile(x, 1), diff(x, 0, 0)}) result[0] = 99;
  CHECK_EQ(sum(x).item<int>(), 15);
  CHECK_ERROR(roll(x, {1, 2, 3}, {0, 1}), ValueError, "do not match axes");
  CHECK_ERROR(tile(x, -1), ValueError, "negative");
  CHECK_ERROR(tile(x, {INT64_MAX, 2}), ShapeError, "tile: the size");
  CHECK_ERROR(diff(x, 0, -1), ValueError, "negative");
}

TEST_CASE("triangles and grids") {
  CHECK_ARRAY(tril(matrix() + 1), int64, {2, 3}, {1, 0, 0, 4, 5, 0});
  CHECK_ARRAY(triu(cube() + 1, -1), int64, {2, 3, 2}, {1, 2, 3, 4, 0, 6, 7, 8, 9, 10, 0, 12});
  CHECK_ARRAY(tril(transpose(matrix()) > 0, -1), bool_, {3, 2}, {0, 0, 1, 0, 1, 1});
  CHECK_ARRAY(tril(matrix(), INT64_MAX), int64, {2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK_ARRAY(triu(full({2, 1}, std::complex(nan, 1.0))), complex128, {2, 1}, {Exact(nan, 1), 0});
  CHECK_ARRAY(meshgrid({arange(3), arange(2, float32)}).at(0), int64, {2, 3}, {0, 1, 2, 0, 1, 2});
  CHECK_ARRAY(meshgrid({arange(3), arange(2, float32)}).at(1), float32, {2, 3}, {0, 0, 0, 1, 1, 1});
  CHECK_ARRAY(meshgrid({arange(3), arange(2, float32)}, Indexing::ij).at(0), int64, {3, 2},
              {0, 0, 1, 1, 2, 2});
  CHECK_ARRAY(meshgrid({arange(3), arange(2, float32)}, Indexing::ij).at(1), float32, {3, 2},
              {0, 1, 0, 1, 0, 1});
  CHECK_ERROR(tril(ones(3)), ShapeError, "tril: shape (3,)");
  CHECK_ERROR(meshgrid({matrix()}), ShapeError, "not 1-d");
}

TEST_CASE("take_along_axis and count_nonzero") {
  const Array x = matrix();
  CHECK_ARRAY(take_along_axis(x, argmax(x, 1, {.keepdims = true})), int64, {2, 1}, {2, 5});
  CHECK_ARRAY(take_along_axis(x, reshape(asarray({1, -2, 1}), {1, 3}), 0), int64, {1, 3}, {3, 1, 5});
  CHECK_ARRAY(take_along_axis(x, reshape(asarray({2, 0}), {1, 2})), int64, {2, 2}, {2, 0, 5, 3});
  CHECK_ARRAY(count_nonzero(x * 0.25, 0), int64, {3}, {1, 2, 2});
  CHECK_ERROR(take_along_axis(x, arange(2)), ShapeError, "differ in their number of axes");
  CHECK_ERROR(read(take_along_axis(x, x)), IndexError, "take_along_axis: index");
}

TEST_CASE("large arrays of any layout, with nothing copied through the host") {
  constexpr int64_t rows = 401;
  constexpr int64_t columns = 377;
  Random random(21);
  for (const DType dtype : {uint8, complex64}) {
    const Scattered x = scattered(random, dtype, {rows, columns});
    const Values values = x.values();
    const Array backward = broadcast_to(flip(arange(columns)), {rows, columns});
    const Stats before = stats();
    const std::vector<Array> results{roll(x.view, {5, -7}, {0, 1}), tile(x.view, {2, 1}), triu(x.view, 3),
                                     take_along_axis(x.view, backward), concat({x.view, x.view}, 1)};
    eval(results);
    CHECK_EQ(stats().bytes_downloaded, before.bytes_downloaded);
    CHECK_EQ(stats().bytes_uploaded, before.bytes_uploaded);

    const auto check = [&](const Array& result, const Shape& shape,
                           const std::function<Exact(int64_t, int64_t)>& element) {
      CHECK_ARRAY(result, dtype, shape,
                  generate(count_of(shape), [&](int64_t i) { return element(i / shape[1], i % shape[1]); }));
    };
    const auto at = [&](int64_t row, int64_t column) {
      return values[row % rows * columns + column % columns];
    };
    check(results[0], {rows, columns},
          [&](int64_t row, int64_t column) { return at(row + rows - 5, column + 7); });
    check(results[1], {2 * rows, columns}, at);
    check(results[2], {rows, columns},
          [&](int64_t row, int64_t column) { return column - row >= 3 ? at(row, column) : 0; });
    check(results[3], {rows, columns},
          [&](int64_t row, int64_t column) { return at(row, columns - 1 - column); });
    check(results[4], {rows, 2 * columns}, at);
  }
}

TEST_CASE("pad and repeat") {
  const Array x = asarray({{1, 2}, {3, 4}});
  CHECK_EQ(pad(x, {1, 2}).shape(), Shape{5, 5});
  CHECK_ARRAY(pad(x[0], 2, {.mode = PadMode::symmetric}), int32, {2, 1, 1, 2, 2, 1});
  CHECK_ARRAY(pad(x, {{0, 0}, {1, 0}}, {.value = 9}), int32, {2, 3}, {9, 1, 2, 9, 3, 4});
  CHECK_ARRAY(repeat(x, asarray({0, 2}), 0), int32, {2, 2}, {3, 4, 3, 4});
  CHECK_ARRAY(diff(make(uint8, {5, 3}), -1, 1, 0), int64, {5, -2});
  CHECK_ERROR((asarray({{1, 2}, {3}})), ShapeError, "the rows have 2 and 1 elements");
  std::array<double, 4> host{};
  transpose(x).copy_to(std::span(host));
  CHECK_EQ(host[1], 3);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
