#include <array>
#include <deque>

#include <trine/eigen.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("sharing");

TEST_CASE("shared memory is never read late") {
  std::vector<double> host(4096, 1);
  const Array x = from_memory({host.data(), host.size(), 1}, host_device());
  const Array doubled = x * 2;
  host.assign(host.size(), 9);
  CHECK_ARRAY(doubled[Slice{0, 2}], float64, {2, 2});

  const Array own = arange(3.0, float64, host_device());
  const Array earlier = own + 1;
  static_cast<double*>(share(own).data)[0] = 7;
  CHECK_ARRAY(earlier, float64, {1, 2, 3});
  CHECK_ARRAY(own, float64, {7, 1, 2});
  CHECK_EQ(cost_of([&] { static_cast<void>(broadcast_to(own, {many, 3}) + 1); }).launches, 0);
}

TEST_CASE("two arrays over the same memory may be assigned to each other") {
  Array x = stored(arange(many));
  x.assign(from_dlpack(to_dlpack(flip(x)), x.device()));
  CHECK_ARRAY(x, int64, generate(many, [](int64_t i) { return many - 1 - i; }));
}

TEST_CASE("the owner lives as long as any view, and no longer") {
  auto host = std::make_shared<std::array<float, 4>>();
  Array view = from_memory({host->data(), 4, 1, float32, true, host}, host_device())[Slice{1}];
  const Array result = view + 1;
  CHECK_EQ(host.use_count(), 2);
  view = Array();
  CHECK_EQ(host.use_count(), 1);
  CHECK_ARRAY(result, float32, {1, 1, 1});
}

TEST_CASE("DLPack keeps strides and the read-only flag, and frees") {
  const int64_t before = stats().bytes_in_use;
  {
    const Array x = broadcast_to(arange(3, uint16), {2, 3});
    const Array back = from_dlpack(to_dlpack(transpose(x)), x.device());
    CHECK_ARRAY(back, uint16, {3, 2}, {0, 0, 1, 1, 2, 2});
    CHECK_FALSE(back.writable());
    CHECK_ERROR(to_legacy_dlpack(x), ValueError, "read-only");
    release_dlpack(to_legacy_dlpack(ones(5)));
  }
  CHECK_EQ(stats().bytes_in_use, before);
}

TEST_CASE("bad memory") {
  std::array<double, 2> host{};
  CHECK_ERROR(from_memory({reinterpret_cast<char*>(host.data()) + 1, 1, 1, float64}, host_device()),
              ValueError, "aligned");
  CHECK_ERROR(from_memory({host.data(), {1, 2}, 1}, host_device()), ShapeError, "does not match strides");
  CHECK_ERROR(from_memory({nullptr, 1, 1}, host_device()), ValueError, "null pointer");
  CHECK_FALSE(from_memory({host.data(), {2, 2}, {1, 1}}, host_device()).writable());
}

TEST_CASE("memory has its pointer's dtype, unless one is given") {
  std::array<float, 2> host{1, 2};
  CHECK_ARRAY(from_memory({host.data(), 2, 1}, host_device()), float32, {1, 2});
  Memory later;
  later.data = host.data();
  later.shape = 2;
  later.strides = 1;
  CHECK_ARRAY(from_memory(later, host_device()), float32, {1, 2});
  CHECK_ARRAY(from_memory({host.data(), 1, 1, complex64}, host_device()), complex64, {Exact(1, 2)});
  void* const untyped = host.data();
  CHECK_ERROR(from_memory({untyped, 1, 1}, host_device()), TypeError, "no dtype");
}

TEST_CASE("a range that is not dense is read by its iterators") {
  const Eigen::MatrixXd matrix{{1, 2, 3}, {4, 5, 6}};
  CHECK_ARRAY(asarray(matrix.row(0)), float64, {1, 2, 3});
  CHECK_ARRAY(asarray(matrix.diagonal(), int8), int8, {1, 5});
  CHECK_ARRAY(asarray(Eigen::Vector2f(7, 8)), float32, {7, 8});
  CHECK_ARRAY(asarray(std::deque<bool>{true, false}), bool_, {1, 0});
  const auto takes = [](const auto& list) {
    return requires { asarray(list); };
  };
  CHECK(takes(matrix.col(0)));
  CHECK_FALSE(takes(matrix));
}

TEST_CASE("memory that comes back keeps no chain of owners") {
  const std::array<std::function<Array(const Array&)>, 3> round_trips{
      [](const Array& x) { return from_memory(share(x), x.device()); },
      [](const Array& x) { return from_dlpack(to_dlpack(x), x.device()); },
      [](const Array& x) {
        return x.device().uses_host_memory() ? from_eigen(to_eigen<double>(x), x.device()) : x;
      }};
  for (const auto& round_trip : round_trips) {
    const Array first = stored(zeros(5));
    Array last = first;
    for (int trip = 0; trip < 3; ++trip) last = round_trip(last[Slice{1}]);
    last += 1;
    CHECK_ARRAY(first, float64, {0, 0, 0, 1, 1});
    // While any owner lived, the memory would count as shared, and this would run at once.
    CHECK_EQ(cost_of([&] { static_cast<void>(broadcast_to(last, {many, 2, 2}) + 1); }).launches, 0);
  }
}

TEST_CASE("an owner that may be the only one is kept, even for memory that is ours") {
  const Array own = stored(zeros(2, float64, host_device()));
  const Memory shared = share(own);
  const auto owner = std::make_shared<int>();
  const Array view = from_memory({shared.data, 2, 1, float64, true, owner}, own.device());
  CHECK_EQ(owner.use_count(), 2);
}

TEST_CASE("Eigen's matrices as arrays") {
  Eigen::MatrixXd matrix{{1, 2, 3}, {4, 5, 6}};
  from_eigen(matrix)[0] *= 10;
  CHECK_EQ(matrix(0, 2), 30);
  CHECK_ARRAY(from_eigen(matrix.rightCols(2)), float64, {2, 2}, {20, 30, 5, 6});
  CHECK_ARRAY(from_eigen(matrix.row(1)), float64, {4, 5, 6});
  CHECK_FALSE(from_eigen(std::as_const(matrix)).writable());
  const Array kept = from_eigen(Eigen::VectorXi::LinSpaced(3, 1, 3).eval());
  CHECK_ARRAY(kept, int32, {1, 2, 3});
}

TEST_CASE("arrays as Eigen's maps") {
  const Array x = asarray({{1.0, 2.0}, {3.0, 4.0}}, float64, host_device());
  const Eigen::Vector2d product = to_eigen<const double>(flip(transpose(x), 1)) * Eigen::Vector2d(1, 10);
  CHECK_EQ(product(0), 13);
  CHECK_EQ(product(1), 24);
  to_eigen<double>(x[0]) = to_eigen<double>(x[1] * 2);
  CHECK_ARRAY(x, float64, {2, 2}, {6, 8, 3, 4});
  CHECK_ERROR(to_eigen<float>(x), TypeError, "float64, not float32");
  CHECK_ERROR(to_eigen<double>(broadcast_to(x, {2, 2})), ValueError, "read-only");
  if (!default_device().uses_host_memory()) CHECK_ERROR(to_eigen<double>(ones(2)), DeviceError, "to_device");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
