// Threads that share arrays, kernels and generators. ThreadSanitizer has most to say about these.
#include <algorithm>
#include <barrier>
#include <future>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("threads");

constexpr int thread_count = 16;

/// What `work(k)` gives on each of the threads, which start together.
template <class Work>
auto on_threads(const Work& work) {
  std::barrier start(thread_count);
  std::vector<std::future<decltype(work(0))>> running;
  running.reserve(thread_count);
  for (int k = 0; k < thread_count; ++k) {
    running.push_back(std::async(std::launch::async, [&, k] {
      start.arrive_and_wait();
      return work(k);
    }));
  }
  std::vector<decltype(work(0))> results(thread_count);
  std::ranges::transform(running, results.begin(), [](auto& result) { return result.get(); });
  return results;
}

TEST_CASE("threads share pending inputs, and write to their own parts of one array") {
  for (const int64_t length : {int64_t{4}, many}) {
    for (int round = 0; round < (length == many ? 1 : 30); ++round) {
      const Array shared = arange(length) * 2 - arange(length);
      const Array table = zeros({thread_count, length}, int64);
      const auto totals = on_threads([&](int k) {
        table[k] += shared + k;
        return sum(table[k]).item<int64_t>() + sum(shared[arange(2)]).item<int64_t>();
      });
      for (int k = 0; k < thread_count; ++k) CHECK_EQ(totals[k], length * (length - 1) / 2 + k * length + 1);
    }
  }
}

TEST_CASE("threads run routines on one input, and hand on results that are still pending") {
  constexpr int64_t side = 96;
  const Array values = astype(arange(side * side, 0, -1), float64);
  const Array matrix = eye(side) * 2;
  const auto results = on_threads([&](int k) {
    const Array solved = linalg::solve(matmul(matrix, matrix), full(side, 4.0 * k));
    return sort(values)[k] + cumulative_sum(solved)[-1] + real(fft::fft(matrix[0]))[k] +
           signal::lfilter(ones(1), asarray({1, -1}), values)[1] +
           max(spatial::pdist(reshape(matrix[0], {-1, 1})));
  });
  const auto totals = on_threads([&](int k) { return results[thread_count - 1 - k].item<double>(); });
  for (int k = 0; k < thread_count; ++k)
    CHECK_EQ(totals[thread_count - 1 - k],
             doctest::Approx(k + 1 + side * k + 2 + 2 * side * side - 1 + 2).epsilon(1e-12));
}

TEST_CASE("threads share a kernel, on streams of their own, while the caches are cleared") {
  const auto count = kernel("count", [](auto i, auto x) {
    auto total = var(0);
    for_(x(i), [&](auto /*turn*/) { total += 1; });
    return total;
  });
  const Array x = arange(2000) % 10;
  const auto totals = on_threads([&](int k) {
    const auto scope = use_stream(Stream());
    int64_t total = 0;
    for (int round = 0; round < 10; ++round) {
      if (round == k) clear_caches();
      total += count.sum({2000}, astype(x, integer_dtypes[k % 4])).template item<int64_t>();
    }
    return total;
  });
  CHECK_EQ(totals, std::vector<int64_t>(thread_count, int64_t{10} * 200 * 45));
}

TEST_CASE("a bad index raises on its own thread alone") {
  const Array x = arange(8) * 3;
  const auto values = on_threads([&](int k) -> int64_t {
    try {
      return x[asarray({k})].item<int64_t>();
    } catch (const IndexError&) {
      return -1;
    }
  });
  for (int k = 0; k < thread_count; ++k) CHECK_EQ(values[k], k < 8 ? 3 * k : -1);
}

TEST_CASE("threads that share a generator get the draws that one thread would") {
  random::Generator shared(7);
  random::Generator alone(7);
  auto draws = on_threads([&](int /*k*/) { return shared.random({100}).to_vector<double>(); });
  std::vector<std::vector<double>> expected(thread_count);
  for (auto& draw : expected) draw = alone.random({100}).to_vector<double>();
  CHECK(std::ranges::is_permutation(draws, expected));
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
