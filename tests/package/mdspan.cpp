// It is a program of its own, since it needs a newer standard than the other suites, or NVIDIA's headers.
#include <algorithm>
#include <numeric>

#include <trine/mdspan.hpp>

#include "tests/helpers.hpp"

#ifdef __cpp_lib_mdspan
namespace md = std;
#else
#include <cuda/std/mdspan>
namespace md = cuda::std;
#endif

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("mdspan");

template <class T, std::size_t rank, class Layout = md::layout_stride, class Integer = int64_t>
using View = md::mdspan<T, md::dextents<Integer, rank>, Layout>;

Array counting(const Shape& shape) {
  const int64_t size = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  return reshape(arange(0, size, 1, float64, host_device()), shape);
}

template <class Matrix>
double& at(const Matrix& view, int row, int column) {
  return view[md::array{row, column}];
}

TEST_CASE("an array wraps an mdspan in any strided layout") {
  std::vector<double> mine(12);
  std::iota(mine.begin(), mine.end(), 0);
  const Array rows = from_mdspan(View<double, 2, md::layout_right>(mine.data(), 2, 3));
  CHECK_ARRAY(rows, float64, {2, 3}, {0, 1, 2, 3, 4, 5});
  const Array columns =
      from_mdspan(md::mdspan<double, md::extents<unsigned, 2, 3>, md::layout_left>(mine.data()));
  CHECK_ARRAY(columns, float64, {2, 3}, {0, 2, 4, 1, 3, 5});
  const View<double, 2>::mapping_type gaps(md::dextents<int64_t, 2>(2, 2), md::array{2, 7});
  Array spaced = from_mdspan(View<double, 2>(&mine[1], gaps));
  CHECK_ARRAY(spaced, float64, {2, 2}, {1, 8, 3, 10});
  CHECK_ARRAY(from_mdspan(View<double, 0, md::layout_right>(&mine[5])), float64, {}, {5});
  CHECK_ARRAY(from_mdspan(View<float, 2, md::layout_left>(nullptr, 0, 3)), float32, {0, 3}, {});

  spaced += 100;
  CHECK_EQ(mine, std::vector<double>{0, 101, 2, 103, 4, 5, 6, 7, 108, 9, 110, 11});
  mine[2] = -1;
  CHECK_EQ(columns[{0, 1}].item<double>(), -1);
  CHECK_ERROR(from_mdspan(View<const double, 1, md::layout_right>(mine.data(), 2)) += 1, ValueError,
              "read-only");
}

TEST_CASE("an mdspan views an array's elements, and keeps them") {
  Array x = counting({3, 6});
  const auto picked = to_mdspan<View<double, 2>>(transpose(x[{Slice{1}, Slice{.step = 2}}]));
  REQUIRE_EQ(Shape{picked.extent(0), picked.extent(1)}, Shape{3, 2});
  CHECK_EQ(at(picked, 2, 0), 10);
  at(picked, 1, 1) = -1;
  CHECK_EQ(x[{2, 2}].item<double>(), -1);
  x += 100;
  CHECK_EQ(at(picked, 0, 1), 112);
  CHECK_ARRAY(from_mdspan(picked), float64, {3, 2}, {106, 112, 108, 99, 110, 116});

  const int64_t before = stats().bytes_in_use;
  {
    const auto kept = to_mdspan<View<double, 1>>(counting(many) * 2);
    CHECK_GE(stats().bytes_in_use - before, 8 * many);
    CHECK_EQ(kept[many - 1], 2 * (many - 1));
  }
  CHECK_EQ(stats().bytes_in_use, before);
}

TEST_CASE("an array keeps the elements of a view that came from another array") {
  const Array x = arange(4, float64, host_device());
  const Array kept = from_mdspan(to_mdspan<View<double, 1>>(x + 100));
  eval(x * 3);
  CHECK_EQ(kept.to_vector<double>(), std::vector<double>{100, 101, 102, 103});
}

TEST_CASE("an mdspan may have a dense layout, fixed extents, no axes or no elements") {
  const Array x = counting({2, 3});
  CHECK_EQ(at(to_mdspan<md::mdspan<double, md::extents<std::size_t, 2, 3>>>(x), 1, 0), 3);
  CHECK_EQ(at(to_mdspan<View<double, 2, md::layout_left>>(transpose(x)), 2, 1), 5);
  CHECK_EQ(at(to_mdspan<View<double, 2, md::layout_left>>(x[Slice{1, 0, -1}]), 0, 2), 5);
  CHECK_EQ(at(to_mdspan<View<double, 2>>(x[{1, newaxis}]), 0, 1), 4);
  CHECK_EQ(*to_mdspan<View<const double, 0>>(sum(x)).data_handle(), 15);
  CHECK_EQ(to_mdspan<View<double, 3>>(counting({2, 0, 3})).extent(2), 3);
  CHECK(to_mdspan<View<double, 2, md::layout_left>>(counting({0, 3})).empty());
#ifdef __cpp_lib_mdspan
  CHECK_EQ(at(to_mdspan<double, 2>(transpose(x)), 2, 0), 2);
#endif
}

TEST_CASE("an array that an mdspan cannot describe is refused") {
  const Array x = counting({2, 3});
  using Matrix = View<const double, 2>;
  using Rows = View<double, 2, md::layout_right>;
  using Square = md::mdspan<double, md::extents<int, 3, 3>>;
  using Narrow = View<double, 2, md::layout_right, int8_t>;
  CHECK_ERROR(to_mdspan<Matrix>(astype(x, float32)), TypeError, "is float32, not float64");
  CHECK_ERROR(to_mdspan<Matrix>(x[0]), ShapeError, "(3,) does not fit");
  CHECK_ERROR(to_mdspan<Square>(x), ShapeError, "(2, 3) does not fit");
  CHECK_ERROR(to_mdspan<Rows>(transpose(x)), ValueError, "not those of the mdspan's layout");
  const Array alternate = zeros({3, 5}, float64, x.device())[{Slice{}, Slice{.step = 2}}];
  CHECK_ERROR(to_mdspan<Matrix>(alternate), ValueError, "whole rows");
  CHECK_ERROR(to_mdspan<Matrix>(flip(x)), ValueError, "run backward");
  CHECK_ERROR(to_mdspan<Matrix>(broadcast_to(x[0], {2, 3})), ValueError, "run backward");
  CHECK_ERROR(to_mdspan<Rows>(broadcast_to(x, {2, 3})), ValueError, "read-only");
  CHECK_ERROR(to_mdspan<Narrow>(counting({12, 12})), OverflowError, "wider type of index");
  CHECK_ERROR(to_mdspan<Narrow>(counting({0, 128})), OverflowError, "wider type of index");
}

TEST_CASE("a GPU's memory is given only to code that runs there") {
  if (default_device().uses_host_memory()) return;
  const Array x = counting({2, 3}).to_device(default_device());
  using Matrix = View<double, 2>;
  CHECK_ERROR(to_mdspan<Matrix>(x), DeviceError, "cannot use the memory of " + x.device().name());
  from_mdspan(to_mdspan<Matrix>(transpose(x), x.device()), x.device())[2] += 10;
  CHECK_ARRAY(x, float64, {2, 3}, {0, 1, 12, 3, 4, 15});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
