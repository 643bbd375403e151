// Instantiates the headers' templates, for other compilers to judge. The suites put every public header in
// front of this file.
#include <span>
#include <tuple>
#include <vector>

#include <trine/eigen.hpp>
#include <trine/sparse_eigen.hpp>
#include <trine/trine.hpp>

int main() {
  const auto smooth = trine::kernel("smooth", [](auto i, auto x, auto out) {
    trine::if_(x(i) >= 0, [&] { out(i) = (x(i) + x(i + 1)) / 2; });
  });
  const auto mirror = trine::kernel("mirror", [](auto k, auto x) {
    auto tile = trine::local({2, 2}, x.dtype());
    trine::lanes({2, 2}, [&](auto i, auto j) { tile(i, j) = x(k, i, j); });
    trine::lanes({2, 2}, [&](auto i, auto j) { x(k, i, j) = tile(j, i); });
  });
  const auto halvings = trine::vectorize([](auto start) {
    auto value = trine::var(start);
    auto count = trine::var(0);
    trine::while_([&] { return value > 1 && trine::special::expit(value) > 0; },
                  [&] {
                    value /= 2;
                    count += 1;
                  });
    return count;
  });
  auto scale = trine::compile([](trine::Array x, auto factor) { x *= factor; });
  auto split = trine::compile(
      [](const trine::Array& x, auto shift) { return std::tuple(x + shift, x - shift); }, trine::frozen);

  std::vector<double> numbers{1, 3, 5, 7, 9};
  const trine::Array x = trine::empty(4);
  smooth({4}, trine::wrap(std::span(numbers)), x);  // 2 4 6 8
  mirror({1}, trine::reshape(x, {1, 2, 2}));        // 2 6 4 8
  scale(x, 2.0);                                    // 4 12 8 16
  const trine::Array y = std::get<0>(split(halvings(x), 0.5)).to_device(trine::host_device());
  const Eigen::MatrixXd column = trine::to_eigen<const double>(y);
  const auto sparse = trine::sparse::from_eigen(column.sparseView());
  const bool is_right = trine::from_eigen(column).to_vector<double>() == std::vector{2.5, 4.5, 3.5, 4.5} &&
                        trine::sparse::to_eigen<double>(sparse).nonZeros() == 4 && x.host<double>()(1) == 12;
  return is_right ? 0 : 1;
}
