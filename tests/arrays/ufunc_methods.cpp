// The values written out here are NumPy's.
#include <trine/ufunc.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using ufunc::Function;

TEST_SUITE_BEGIN("ufunc_methods");

TEST_CASE("any function reduces and accumulates in turn") {
  const Array x = reshape(arange(1, 7), {2, 3});
  CHECK_ARRAY(ufunc::reduce(Function::subtract, x, 1), int64, {2}, {-4, -7});
  CHECK_ARRAY(ufunc::reduce(Function::bitwise_or, x), int64, {3}, {5, 7, 7});
  CHECK_ARRAY(ufunc::reduce(Function::maximum, x, 1, {.initial = 2, .where = x % 3 == 1}), int64, {2},
              {2, 4});
  CHECK_ARRAY(ufunc::accumulate(Function::divide, asarray({1, 4, 8})), float64, {3}, {1, 0.25, 0.03125});
  CHECK_ARRAY(ufunc::reduceat(Function::add, arange(6), asarray({0, 4, 1})), int64, {3}, {6, 4, 15});
  CHECK_ARRAY(ufunc::outer(Function::subtract, arange(2), arange(2)), int64, {2, 2}, {0, -1, 1, 0});
  CHECK_THROWS_AS(ufunc::reduce(Function::subtract, x, {0, 1}), ValueError);
  CHECK_THROWS_AS(ufunc::reduce(Function::sin, x), ValueError);
}

TEST_CASE("at gives an element every value that picks it") {
  const Array x = asarray({10.0, 20.0, 30.0});
  ufunc::at(Function::divide, x, {asarray({2, 0, 2})}, asarray({2.0, 4.0, 3.0}));
  ufunc::at(Function::negative, x, {asarray({1, 0, 0})});
  CHECK_ARRAY(x, float64, {3}, {2.5, -20, 5});
  CHECK_THROWS_AS(ufunc::at(Function::divide, x, {asarray({0})}), ValueError);
}

TEST_CASE("masks pick what is averaged and copied") {
  const Array x = arange(4.0);
  CHECK_EQ(mean(x, {}, {}, x > 1).item<double>(), 2.5);
  copyto(x, -x, x > 1);
  CHECK_ARRAY(x, float64, {4}, {0, 1, -2, -3});
}

}  // namespace
}  // namespace trine::test
