#include <array>
#include <numeric>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("host");

template <class T>
std::vector<T> listed(const HostView<T>& view) {
  return {view.begin(), view.end()};
}

template <class Range>
concept Wrappable = requires(Range&& range) {
  wrap(std::forward<Range>(range));
};
static_assert(Wrappable<std::span<float>> && Wrappable<const std::vector<int>&> && Wrappable<double (&)[2]>);
static_assert(!Wrappable<std::vector<float>> && !Wrappable<const std::vector<float>> &&
              !Wrappable<std::vector<bool>&>);
static_assert(std::forward_iterator<HostView<float>::Iterator>);

TEST_CASE("wrap has the range's type and memory") {
  std::vector<float> mine{1, 2, 3, 4, 5, 6};
  const Array x = wrap(std::span(mine), {2, 3});
  CHECK_EQ(x.device(), default_device());
  x[1] *= 10;
  CHECK_EQ(mine, std::vector<float>{1, 2, 3, 40, 50, 60});
  mine[0] = 7;
  CHECK_ARRAY(x[0], float32, {7, 2, 3});
  CHECK_EQ(wrap(mine).shape(), Shape(6));
  CHECK_EQ(wrap(std::span(mine).first(1), Shape()).ndim(), 0);
  CHECK_EQ(wrap(std::span<int>(), {0, 3}).shape(), Shape{0, 3});
  CHECK_EQ(wrap(mine, {}, "serial").device(), Device("serial"));

  CHECK_ERROR(wrap(std::as_const(mine)).assign(0), ValueError, "read-only");
  CHECK_ERROR(wrap(mine, {2, 2}), ShapeError, "wrap: shape (2, 2) does not have 6 elements");
  CHECK_ERROR(wrap(mine, {-2, -3}), ShapeError, "wrap");
  CHECK_ARRAY(x[0] + ones(3, float32), float32, {8, 3, 4});
}

TEST_CASE("small vectors side by side, parts of a wrapped one, and constants are wrapped") {
  static constexpr std::array<double, 3> constants{1, 2, 3};
  std::vector<std::vector<double>> vectors(40, std::vector<double>(3, 1.0));
  for (int round = 0; round < 2; ++round) {
    std::vector<Array> arrays;
    arrays.reserve(vectors.size());
    for (std::vector<double>& each : vectors) arrays.push_back(wrap(each));
    const Array part = wrap(std::span(vectors[0]).last(2));
    for (Array& each : arrays) each += wrap(constants);
    arrays.clear();
    part[0] -= 2;
  }
  CHECK_EQ(vectors[0], std::vector<double>{3, 1, 7});
  CHECK_EQ(vectors[39], std::vector<double>{3, 5, 7});
}

TEST_CASE("a view goes in row-major order, whatever the strides") {
  const Array x = reshape(arange(24), {2, 3, 4});
  for (const Array& y :
       {x, transpose(x), flip(x, 1), x[{ellipsis, Slice{.step = -2}}], x[{1, 2, 3}],
        x[{Slice{}, Slice{0, 0}}], broadcast_to(x[{0, Slice{}, Slice{0, 1}}], {2, 3, 2}), x[x > 20]}) {
    const HostView<int64_t> view = y.host<int64_t>();
    CHECK_EQ(view.shape(), y.shape());
    CHECK_EQ(view.size(), y.size());
    CHECK_EQ(listed(view), y.to_vector<int64_t>());
    CHECK_EQ(listed(y.host<float>()), y.to_vector<float>());
  }
  const HostView<int64_t> view = transpose(x).host<int64_t>();
  CHECK_EQ(view(3, 1U, 0L), 7);
  CHECK_EQ(view(-1, -1, -2), 11);
  CHECK_EQ(sum(x).host<int>()(), 276);
  CHECK_ERROR(view(4, 0, 0), IndexError, "(4, 0, 0)");
  CHECK_ERROR(view(0, -4, 0), IndexError, "(4, 3, 2)");
  CHECK_ERROR(view(0, 0), IndexError, "(0, 0)");
  CHECK_ERROR(x[asarray({2})].host<int64_t>(), IndexError, "index 2");
  CHECK_ERROR(Array().host<int>(), ValueError, "refers to nothing");
}

TEST_CASE("only a GPU's elements are copied") {
  const Array x = stored(arange(many, float64));
  const int64_t downloaded = stats().bytes_downloaded;
  const HostView<double> whole = x.host<double>();
  const HostView<double> part = x[Slice{5}].host<double>();
  const bool is_host = default_device().uses_host_memory();
  CHECK_EQ(part.data() == whole.data() + 5, is_host);
  CHECK_EQ(stats().bytes_downloaded == downloaded, is_host);
  CHECK_EQ(std::accumulate(whole.begin(), whole.end(), 0.0), many * (many - 1) / 2);
}

TEST_CASE("a view keeps its values through any write, and outlives its array") {
  const auto bump = kernel("bump", [](auto i, auto x) { x(i) += 1; });
  const auto add_one = [](Array x) { x += 1; };
  const std::function<void(Array)> writes[] = {
      add_one,
      [](Array x) { x.assign(stored(x + 1)); },
      [](const Array& x) { x[Slice{}] = x[0].item<double>() + 1; },
      [](const Array& x) { add_at(x, {arange(x.size())}, 1); },
      [&](const Array& x) { bump(x.shape(), x); },
      compile(add_one),
      compile(add_one, frozen),
      compile([&](const Array& x) { bump(x.shape(), x); }, frozen),
      [](const Array& x) { from_memory(share(x), x.device()) += 1; }};
  const int64_t bytes = stats().bytes_in_use;
  for (const int64_t size : {4, 5000}) {
    for (const auto& write : writes) {
      std::vector<HostView<double>> views;
      {
        const Array x = zeros(size);
        for (int call = 0; call < 4; ++call) {
          views.push_back(x.host<double>());
          views.push_back(flip(x).host<double>());
          write(x);
        }
        CHECK_EQ(x.to_vector<double>(), std::vector<double>(size, 4));
      }
      for (int place = 0; place < 8; ++place)
        CHECK_EQ(listed(views[place]), std::vector<double>(size, place >> 1));
    }
  }
  clear_caches();
  CHECK_LE(stats().bytes_in_use, bytes);
}

TEST_CASE("work on an array fuses while a view lives, and a dead view costs no copy") {
  Array x = stored(arange(many, float64));
  {
    const HostView<double> view = x.host<double>();
    CHECK_EQ(cost_of([&] { eval(x * x + 2 * x); }).launches, 1);
  }
  const Cost cost = cost_of([&] { eval(x += 2 * x); });
  CHECK_EQ(cost.launches, 1);
  CHECK_EQ(cost.extra_bytes, 0);
}

TEST_CASE("shared memory is viewed as it is") {
  std::array<int, 2> mine{1, 2};
  Array x = wrap(mine, {}, host_device());
  const HostView<int> view = x.host<int>();
  CHECK_EQ(view.data(), mine.data());
  x += 1;
  CHECK_EQ(view(1), 3);

  std::array<uint8_t, 2> bytes{0, 7};
  const Array flags = from_memory({bytes.data(), 2, 1, bool_}, host_device());
  CHECK_EQ(reinterpret_cast<const uint8_t*>(flags.host<bool>().data())[1], 1);
}

TEST_CASE("a view inside a compiled function is a read") {
  const auto first = [](Array x) { return (x += 1).host<double>()(0); };
  const Array x = zeros(2);
  double expected = 0;
  for (const auto& compiled : {std::function<double(Array)>(compile(first)), {compile(first, frozen)}}) {
    for (int call = 0; call < 3; ++call) CHECK_EQ(compiled(x), ++expected);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
