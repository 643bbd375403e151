// Compiled functions that do not run at each call.
#include <cmath>
#include <map>
#include <string_view>

#include "runtime/warnings.hpp"
#include "support/text.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("frozen");

// NOLINTNEXTLINE(misc-unused-using-decls): the templates below use them for plain numbers.
using std::exp, std::fmax, std::pow, std::sqrt;

/// Validation runs the function at each call.
bool is_validating() { return !support::setting("TRINE_VALIDATE").empty(); }

/// The recordings that the action adds.
int64_t recordings_in(const std::function<void()>& action) {
  const int64_t before = stats().recordings;
  action();
  return stats().recordings - before;
}

TEST_CASE("the function runs once for each class of arguments") {
  int runs = 0;
  const auto scale = compile(
      [&](const Array& x, int times, auto by) {
        ++runs;
        return x * times * by;
      },
      frozen);
  for (int call = 0; call < 6; ++call) {
    const int times = 1 + call % 2;
    CHECK_ARRAY(scale(ones(2), times, 0.5 * call), float64, {0.5 * call * times, 0.5 * call * times});
  }
  CHECK_EQ(runs, is_validating() ? 6 : 2);
}

TEST_CASE("validation catches a broken promise") {
  double gain = 2;
  const auto scale = compile([&](const Array& x) { return x * gain; }, frozen);
  const Array x = stored(ones(1));
  CHECK_ARRAY(scale(x), float64, {2});
  gain = 3;
  if (is_validating()) {
    CHECK_ERROR(scale(x), ValidationError, "frozen.cpp");
  } else {
    CHECK_ARRAY(scale(x), float64, {2});
  }
}

TEST_CASE_TEMPLATE("varying numbers round as C++ does, and need one recording", T, float, double) {
  const auto plain = [](const Array& x, auto t, auto u) {
    auto narrow = -t / 3 + sqrt(t) * t;
    narrow *= 0.1;
    narrow -= u;
    const auto wide = pow(t, 3) + exp(t * 0.1) + fmax(u, t);
    return std::tuple(x * narrow + wide, full(2, t, float32), clip(x, t, std::nullopt), narrow, wide);
  };
  const auto compiled = compile(plain, frozen);
  const Array x = stored(arange(4.0) / 3);
  static_assert(std::same_as<decltype(compiled(x, T{}, 0.0)), std::tuple<Array, Array, Array, T, double>>);
  CHECK_EQ(recordings_in([&] {
             for (const T t : {T(0.1), T(1.7), T(0), T(3e-7), T(12.3)}) {
               const auto ours = compiled(x, t, 1.0 / (1 + t));
               const auto expected = plain(x, t, 1.0 / (1 + t));
               CHECK_ARRAY(std::get<0>(ours), std::get<0>(expected));
               CHECK_ARRAY(std::get<1>(ours), std::get<1>(expected));
               CHECK_ARRAY(std::get<2>(ours), std::get<2>(expected));
               CHECK_EQ(std::get<3>(ours), std::get<3>(expected));
               CHECK_EQ(std::get<4>(ours), std::get<4>(expected));
             }
           }),
           1);
}

TEST_CASE("a comparison pins its outcome, and a conversion the value") {
  const Array x = stored(ones(1));
  const auto ramp = compile([](const Array& y, auto t) { return t < 2 ? y * t : y * -t; }, frozen);
  CHECK_EQ(recordings_in([&] {
             for (const double t : {0.5, 3.0, 1.5, 4.0, nan})
               CHECK_ARRAY(ramp(x, t), float64, {t < 2 ? t : -t});
           }),
           2);
  const auto scale = compile([](const Array& y, double by) { return y * by; }, frozen);
  CHECK_EQ(recordings_in([&] {
             for (const double by : {0.0, -0.0, 2.0, 0.0, 2.0}) CHECK_ARRAY(scale(x, by), float64, {by});
           }),
           3);
}

TEST_CASE("arguments and results may be nested") {
  using Fields = std::map<std::string, std::vector<Array>>;
  const auto step = compile(
      [](const Fields& fields, const std::optional<Array>& extra, auto rates, const std::string& name) {
        Fields next = fields;
        for (Array& field : next.at(name)) field = field * rates.first + rates.second[1];
        return std::tuple(next, extra, std::array{rates.first * 2}, name + " is done", Shape{2, 3}, Array());
      },
      frozen);
  const Fields fields{{"u", {stored(ones(1))}}, {"a longer name", {stored(ones(2)), stored(zeros(1))}}};
  const std::optional<Array> extras[] = {std::nullopt, stored(arange(2))};
  CHECK_EQ(recordings_in([&] {
             for (int call = 0; call < 12; ++call) {
               const std::string name = call % 2 == 0 ? "u" : "a longer name";
               const auto [next, extra, doubled, text, shape, nothing] = step(
                   fields, extras[call / 2 % 2], std::pair(1.0 * call, std::vector{0.0, 0.5 * call}), name);
               CHECK_ARRAY(next.at(name).at(0)[Slice{0, 1}], float64, {1.5 * call});
               CHECK_EQ(next.at("a longer name").size(), 2);
               CHECK_EQ(extra.has_value(), call / 2 % 2 == 1);
               CHECK_EQ(doubled[0], 2.0 * call);
               CHECK_EQ(text, name + " is done");
               CHECK_EQ(shape, Shape{2, 3});
               CHECK_ERROR(nothing.size(), ValueError, "refers to nothing");
             }
           }),
           4);
}

TEST_CASE("plain values count exactly, and so do their types") {
  const auto make = compile(
      [](const Shape& shape, DType dtype, std::string_view sign, const std::vector<double>& terms) {
        return full(shape, sign == "-" ? -terms.back() : terms.back(), dtype);
      },
      frozen);
  const auto width = compile([](auto number) { return full(1, sizeof(number)); }, frozen);
  for (int round = 0; round < 3; ++round) {
    CHECK_ARRAY(make(Shape(1), int8, "+", std::vector{1.0}), int8, {1});
    CHECK_ARRAY(make(Shape(2), int8, "+", std::vector{1.0}), int8, {1, 1});
    CHECK_ARRAY(make(Shape(1), int16, "+", std::vector{1.0}), int16, {1});
    CHECK_ARRAY(make(Shape(1), int8, "-", std::vector{1.0}), int8, {-1});
    CHECK_ARRAY(make(Shape(1), int8, "+", std::vector{2.0}), int8, {2});
    CHECK_ARRAY(width(int8_t{1}), int64, {1});
    CHECK_ARRAY(width(int64_t{1}), int64, {8});
  }
}

TEST_CASE("a changed argument keeps the parts that it had") {
  const auto step = compile(
      [](std::map<int, std::vector<Array>>& state, std::vector<bool>& flags) {
        state[1][0] = state[1][0] * 2;
        flags.flip();
      },
      frozen);
  std::map<int, std::vector<Array>> state{{1, {stored(ones(1))}}};
  const Array& x = state[1][0];
  std::vector<bool> flags{true, false};
  for (const double expected : {2, 4, 8, 16, 32}) {
    step(state, flags);
    REQUIRE_EQ(&x, state[1].data());
    CHECK_ARRAY(x, float64, {expected});
  }
  CHECK_EQ(flags, std::vector<bool>{false, true});
}

std::vector<std::string> warnings;

TEST_CASE("a read warns once, with the place of compile") {
  detail::set_warning_handler([](const std::string& message) {
    warnings.push_back(message);
    return true;
  });
  const int line = __LINE__ + 1;
  const auto top = compile([](const Array& x, auto by) { return max(x).item<double>() * by; }, frozen);
  for (int size = 1; size < 4; ++size) CHECK_EQ(top(arange(size), 0.5 * size), 0.5 * size * (size - 1));
  detail::set_warning_handler(nullptr);
  REQUIRE_EQ(warnings.size(), 1);
  CHECK_NE(warnings[0].find("frozen.cpp:" + std::to_string(line) + ": "), std::string::npos);
  CHECK_NE(warnings[0].find("reads"), std::string::npos);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
