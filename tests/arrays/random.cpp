#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("random");

uint64_t word_at(uint64_t counter, uint64_t key) {
  return random::Generator(key, counter)
      .integers(0, UINT64_MAX, {}, {.dtype = uint64}, true)
      .item<uint64_t>();
}

TEST_CASE("the words are Threefry's published answers") {
  CHECK_EQ(word_at(0, 0), 0x99BA4EFE'6B200159U);
  CHECK_EQ(word_at(UINT64_MAX, UINT64_MAX), 0xBB002BE7'1CB996FCU);
  CHECK_EQ(word_at(0x85A308D3'243F6A88U, 0x03707344'13198A2EU), 0x483DF7A0'C4923A9CU);
}

TEST_CASE("rejection loops give the same counts on every backend") {
  CHECK_ARRAY(random::default_rng(7).poisson(40, 1000),
              random::default_rng(7).poisson(40, 1000, {.device = "serial"}));
  random::Generator generator(7);
  CHECK(std::abs(mean(generator.gamma(3, 2, 10'000)).item<double>() - 6) < 0.2);
  CHECK_EQ(sum(generator.multinomial(50, full(5, 0.2))).item<int64_t>(), 50);
  CHECK_THROWS_AS(generator.beta(0, 1), ValueError);
  CHECK_EQ(generator.spawn(2).size(), 2);
}

TEST_CASE("the stream is the same on every backend, however it is cut") {
  const Array whole = random::default_rng(7).random(many, {.device = "serial"});
  random::Generator generator = random::default_rng(7);
  const Array first = generator.random(1000);
  CHECK_ARRAY(concat({first, generator.random(many - 1000)}), whole);
  CHECK_ARRAY(random::default_rng(7).permutation(arange(5000)),
              random::default_rng(7).permutation(arange(5000, int64, "serial")));
}

TEST_CASE("a draw fuses with what uses it") {
  const Cost cost = cost_of(
      [] { CHECK_LT(std::abs(mean(random::default_rng(1).normal(3, 2, many)).item<double>() - 3), 0.03); });
  CHECK_EQ(cost.launches, 1);
  CHECK_EQ(cost.extra_bytes, 8);
}

TEST_CASE("parameters") {
  random::Generator generator(0);
  CHECK_EQ(generator.normal(0, 1, {3, 4}).shape(), Shape{3, 4});
  CHECK_ARRAY(sort(generator.choice(arange(3), 2, {.replace = false, .p = asarray({-0.0, 0.5, 0.5})})), int64,
              {1, 2});
  CHECK_ERROR(generator.uniform(-1e308, 1e308), OverflowError, "not finite");
  CHECK_ERROR(generator.integers(3, 3), ValueError, "none from 3 to 3");
  CHECK_ERROR(generator.integers(0, 300, 1, {.dtype = uint8}), ValueError, "out of range for uint8");
  CHECK_ERROR(generator.normal(0, -1), ValueError, "cannot be negative");
  CHECK_ERROR(generator.random(1, {.dtype = int32}), TypeError, "not defined for int32");
  CHECK_ERROR(generator.choice(arange(3), 4, {.replace = false}), ValueError, "without replacement");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
