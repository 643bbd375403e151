#include <cmath>
#include <numbers>

#include <trine/sparse_eigen.hpp>
#include <trine/sparse_linalg.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using namespace sparse;
using namespace sparse::linalg;

TEST_SUITE_BEGIN("sparse");

/// The second differences of a line with fixed ends.
SparseArray second_differences(int64_t count) {
  return diags_array({asarray({-1}), asarray({2}), asarray({-1})}, {-1, 0, 1},
                     {.shape = Shape{count, count}});
}

TEST_CASE("entries in one place add up, in each operation") {
  const SparseArray a = coo_array(asarray({1, 2, 3, 4}), asarray({1, 0, 1, 1}), asarray({2, 1, 0, 2}));
  CHECK(issparse(a));
  CHECK_ARRAY(toarray(a), int32, {2, 3}, {0, 2, 0, 3, 0, 5});
  CHECK_ARRAY(tocsr(a).indptr(), int32, {0, 1, 3});
  CHECK_ARRAY(matmul(a, asarray({1, 10, 100})), int32, {20, 503});
  CHECK_ARRAY(matmul(asarray({1.0, 10.0}), a), float64, {30, 2, 50});
  CHECK_ARRAY(toarray(matmul(a, transpose(a))), int32, {2, 2}, {4, 0, 0, 34});
  CHECK_ARRAY(toarray(-a / 2 + 3 * eye_array(2, 3)), float64, {2, 3}, {3, -1, 0, -1.5, 3, -2.5});
  CHECK_ARRAY(diagonal(a * asarray({1, 2, 3}) - a * a, 1), int32, {0, -10});
  CHECK_ARRAY(sum(kron(a, eye_array(2)), 1), float64, {2, 2, 8, 8});
  CHECK_ERROR(a.indptr(), TypeError, "tocsr");
  CHECK_ERROR(csr_array(ones(1), asarray({3}), asarray({0, 1}), Shape{1, 3}), ValueError, "indices[0] is 3");
}

TEST_CASE("Eigen's matrices come in either order, compressed or not, and go back") {
  Eigen::SparseMatrix<double> theirs(2, 3);
  theirs.insert(1, 2) = 5;
  theirs.insert(0, 1) = 2;
  theirs.insert(1, 0) = 3;
  const SparseArray a = from_eigen(theirs);
  CHECK_ARRAY(toarray(a), float64, {2, 3}, {0, 2, 0, 3, 0, 5});
  CHECK_ARRAY(toarray(from_eigen(2 * theirs.transpose())), float64, {3, 2}, {0, 6, 4, 0, 0, 10});
  CHECK(Eigen::MatrixXd(to_eigen<double>(tocoo(a))) == Eigen::MatrixXd(theirs));
  CHECK(to_eigen<float>(from_eigen(Eigen::SparseMatrix<float>(3, 2))).nonZeros() == 0);
  CHECK_ERROR(to_eigen<double>(eye_array(1, int64_t{1} << 32)), OverflowError, "wider");
}

TEST_CASE("each solver finds the parabola of a loaded string") {
  constexpr int64_t count = 20;
  const SparseArray a = second_differences(count);
  const Array b = full(count, 2.0);
  const Array place = arange(1, count + 1);
  const auto is_right = [&](const Array& x) {
    return allclose(x, place * (count + 1 - place), {.rtol = 1e-9});
  };
  const LinearOperator jacobi(a.shape(), [&](const Array& r) { return r / diagonal(a); });
  for (const Solution& solution :
       {cg(a, b, {.rtol = 1e-12, .M = jacobi}), bicgstab(toarray(a), b, {.rtol = 1e-12}),
        gmres(a, b, {.rtol = 1e-12}, {.restart = 12})}) {
    CHECK(solution.info == 0);
    CHECK(is_right(solution.x));
  }
  CHECK(is_right(lsqr(a, b, {.atol = 1e-14, .btol = 1e-14}).x));
  CHECK(cg(a, b, {.maxiter = 3}).info == 3);
  CHECK_ERROR(lsqr(jacobi, b), ValueError, "rmatvec");
}

TEST_CASE("eigsh finds the string's lowest tones, or says that it has not") {
  constexpr int64_t count = 100;
  const SparseArray a = second_differences(count);
  const Array tones = 2 - 2 * cos(arange(1, 4) * std::numbers::pi / (count + 1));
  CHECK(allclose(eigsh(a, 3, {.sigma = 0}).eigenvalues, tones, {.rtol = 1e-10, .atol = 0}));
  CHECK_ERROR(eigsh(a, 3, {.which = Which::sa, .maxiter = 1}), NoConvergence, "0 of 3");
}

TEST_CASE("a frozen function replays the product of a matrix that it captures") {
  const SparseArray a = second_differences(3);
  const auto step = compile([a](const Array& x) { return matmul(transpose(a), x); }, frozen);
  Array x = asarray({1.0, 0.0, 0.0});
  const int64_t before = stats().replays;
  for (int turn = 0; turn < 4; ++turn) x = step(x);
  CHECK_ARRAY(x, float64, {42, -48, 26});
  CHECK(stats().replays - before == 2);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
