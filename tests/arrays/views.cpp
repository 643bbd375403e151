#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("views");

TEST_CASE("subscripts follow Python") {
  const Array x = stored(arange(6));
  CHECK_ARRAY(x[Slice{1, -1}], int64, {1, 2, 3, 4});
  CHECK_ARRAY(x[Slice{.step = -1}], int64, {5, 4, 3, 2, 1, 0});
  CHECK_ARRAY(x[Slice{-100, 100, 4}], int64, {0, 4});
  CHECK_ARRAY(x[Slice{100, -100, -4}], int64, {5, 1});
  CHECK_ARRAY(x[Slice{4, 2}], int64, {});
  CHECK_ARRAY(x[Slice{.step = INT64_MAX}], int64, {0});
  CHECK_ARRAY(x[Slice{.step = INT64_MIN}], int64, {5});
  CHECK_ARRAY(x[-2], int64, {}, {4});
  const Array cube = reshape(arange(24), {2, 3, 4});
  CHECK_ARRAY(cube[{1, ellipsis, -1}], int64, {15, 19, 23});
  CHECK_ARRAY(cube[{Slice{}, 1, newaxis, Slice{2}}], int64, {2, 1, 2}, {6, 7, 18, 19});
  CHECK_EQ(expand_dims(cube, -2).shape(), Shape{2, 3, 1, 4});
  CHECK_ERROR(x[6], IndexError, "6 is out of range for axis 0 of size 6");
  CHECK_ERROR(x[UINT64_MAX], IndexError, "out of range");
  CHECK_ERROR((x[{0, 0}]), IndexError, "too many for shape (6,)");
  CHECK_ERROR((x[{ellipsis, ellipsis}]), IndexError, "one ellipsis");
  CHECK_ERROR(x[Slice{.step = 0}], ValueError, "step cannot be 0");
}

TEST_CASE("views write through") {
  const Array x = zeros({2, 3}, int32);
  x[0] = 1;
  x[{Slice{}, -1}] = asarray({5.9, 6.9});
  transpose(x)[0] += 10;
  reshape(x, -1)[4] = 7;
  CHECK_ARRAY(x, int32, {2, 3}, {11, 1, 5, 10, 7, 6});
  const Array z = zeros(2, complex64);
  imag(z) = asarray({1, 2});
  real(z)[1] = 3;
  CHECK_ARRAY(z, complex64, {Exact(0, 1), Exact(3, 2)});
  copy(x)[0] = 99;
  astype(x, int32)[0] = 99;
  CHECK_EQ(x[{0, 0}].item<int>(), 11);
}

TEST_CASE("reshape is a view where the strides allow one") {
  const Array x = reshape(stored(arange(24)), {4, 6});
  const Array columns = x[{Slice{}, Slice{.step = 2}}];
  CHECK_EQ(reshape(columns, {2, 1, 6}).strides()[2], 2);
  CHECK_ARRAY(reshape(columns, -1), int64, generate(12, [](int64_t i) { return 2 * i; }));
  CHECK_ARRAY(reshape(x[{Slice{0, 2}, Slice{0, 3}}], {3, 2}), int64, {3, 2}, {0, 1, 2, 6, 7, 8});
  CHECK_ARRAY(reshape(transpose(reshape(arange(6), {2, 3})), -1) * 2, int64, {0, 6, 2, 8, 4, 10});
  CHECK_ARRAY(reshape(broadcast_to(arange(2), {2, 2}), 4), int64, {0, 1, 0, 1});
  CHECK_EQ(reshape(zeros({0, 3}), {-1, 5}).shape(), Shape{0, 5});
  CHECK_ERROR(reshape(x, {5, -1}), ShapeError, "shape (4, 6) cannot become (5, -1)");
  CHECK_ERROR(reshape(x, {-1, -1}), ShapeError, "only one");
  CHECK_ERROR(reshape(zeros(0), {0, -1}), ShapeError, "cannot become");
  CHECK_ERROR(permute_dims(x, {0, 0}), AxisError, "repeated");
  CHECK_ERROR(permute_dims(x, {0}), AxisError, "do not list all");
}

TEST_CASE("broadcasting") {
  CHECK_ARRAY(reshape(arange(3), {3, 1}) * 10 + arange(2), int64, {3, 2}, {0, 1, 10, 11, 20, 21});
  CHECK_EQ((zeros({0, 1}) + zeros(3)).shape(), Shape{0, 3});
  Array repeated = broadcast_to(ones(1), 4);
  CHECK_ERROR(repeated += 1, ValueError, "read-only");
  CHECK_ERROR(repeated[0] = 1, ValueError, "read-only");
  CHECK_ERROR(imag(ones(2)) = 1, ValueError, "read-only");
  CHECK_ERROR(broadcast_to(ones(3), 4), ShapeError, "shape (3,) does not broadcast to (4,)");
}

TEST_CASE("many axes") {
  Shape shape = Shape::filled(30, 1);
  shape[0] = shape[1] = shape[2] = 2;
  CHECK_ARRAY(reshape(transpose(reshape(arange(8), shape)), -1), int64, {0, 4, 2, 6, 1, 5, 3, 7});
  // Reversing 14 axes of 2 reverses the bits of each position, and leaves no two axes to merge.
  const Array reversed = reshape(transpose(reshape(stored(arange(1 << 14)), Shape::filled(14, 2))), -1);
  CHECK_ARRAY(reversed, int64, generate(1 << 14, [](int64_t i) {
                int64_t mirrored = 0;
                for (int bit = 0; bit < 14; ++bit) mirrored |= (i >> bit & 1) << (13 - bit);
                return mirrored;
              }));
  CHECK_EQ(sum(ones(Shape::filled(64, 1))).item<double>(), 1);
  CHECK_ERROR(ones(Shape::filled(65, 1)), ShapeError, "more than the limit of 64");
}

TEST_CASE("a Shape of any length keeps its entries as it grows, and is copied and moved whole") {
  Shape shape;
  std::vector<int64_t> expected;
  const auto entries = [](const Shape& list) { return std::vector(list.begin(), list.end()); };
  for (int64_t entry = 0; entry < 40; ++entry) {
    Shape copy = shape;
    copy.push_back(entry);
    CHECK(entries(shape) == expected);
    expected.push_back(entry);
    Shape assigned = Shape::filled(40 - expected.size(), -1);
    CHECK(entries(assigned) == std::vector<int64_t>(40 - expected.size(), -1));
    assigned = copy;
    CHECK(entries(assigned) == expected);
    shape = Shape(std::move(copy));
  }
  CHECK(entries(shape) == expected);
}

TEST_CASE("any layout is read and written at exactly its own elements") {
  Random random(13);
  const Shape shapes[] = {{},       {1},        {37},       {many},       {5, 16},     {700, 3},
                          {3, 700}, {260, 256}, {9, 1, 20}, {33, 40, 50}, {2, 3, 4, 5}};
  for (const DType dtype : {uint8, int16, float32, int64, complex64, complex128}) {
    for (const Shape& shape : shapes) {
      CAPTURE(shape);
      const Scattered a = scattered(random, dtype, shape);
      const Scattered b = scattered(random, dtype, shape);
      const Scattered condition = scattered(random, bool_, shape);
      Scattered target = scattered(random, dtype, shape);
      target.view.assign(where(condition.view, a.view, b.view));
      for (std::size_t i = 0; i < target.places.size(); ++i) {
        const Scattered& chosen = condition.block[condition.places[i]] != Exact(0) ? a : b;
        target.block[target.places[i]] = chosen.block[chosen.places[i]];
      }
      CHECK_ARRAY(target.base, dtype, target.base.shape(), target.block);
    }
  }
}

TEST_CASE("overlapping operands are read before they are written") {
  Array small = make(int64, {1, 10, 100, 1000}, {2, 2});
  small += transpose(small);
  CHECK_ARRAY(small, int64, {2, 2}, {2, 110, 110, 2000});

  Array large = reshape(arange(1'000'000), {1000, 1000});
  large += transpose(large);
  CHECK_ARRAY(large, int64, {1000, 1000},
              generate(1'000'000, [](int64_t i) { return i + i % 1000 * 1000 + i / 1000; }));

  Array x = arange(many);
  x[Slice{1}] = x[Slice{0, -1}];
  CHECK_ARRAY(x, int64, generate(many, [](int64_t i) { return std::max<int64_t>(i - 1, 0); }));
  x.assign(x[Slice{.step = -1}]);
  x -= x[0];
  CHECK_ARRAY(x, int64, generate(many, [](int64_t i) { return -std::min(i, many - 2); }));

  Array z = make(complex64, Values(many, {1, 2}));
  z += imag(z);
  CHECK_ARRAY(z, complex64, Values(many, {3, 2}));
}

TEST_CASE("in-place operators keep the dtype and the shape") {
  Array x = make(int32, {12, 7});
  ((((x *= 4) -= 1) %= 20) <<= 2) >>= 1;
  ((x |= 1) &= 13) ^= 6;
  CHECK_ARRAY(x, int32, {11, 11});
  Array y = make(float32, {1, 3});
  y /= make(float64, {2});
  CHECK_ARRAY(y, float32, {0.5, 1.5});
  CHECK_ERROR(x += 0.5, TypeError, "+=: the result is float64, which cannot be stored in int32");
  CHECK_ERROR(x += ones({2, 2}, int32), ShapeError, "shape (2, 2)");
  CHECK_ERROR(x.assign(ones(3)), ShapeError, "assign: shape (3,) does not broadcast to (2,)");
  CHECK_ERROR(x.assign(INT64_MAX), OverflowError, "out of range for int32");
  CHECK_ARRAY(x, int32, {11, 11});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
