#include "backends/cpu/stockham.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <type_traits>
#include <utility>

namespace trine::cpu {
namespace {

using std::int64_t;

template <std::size_t radix>
[[gnu::always_inline]] inline std::array<Numbers, radix> halving_butterfly(
    const std::array<Numbers, radix>& x) {
  if constexpr (radix == 1) {
    return x;
  } else {
    constexpr int half = radix / 2;
    std::array<Numbers, half> evens;
    std::array<Numbers, half> odds;
    unrolled<half>([&](auto k) __attribute__((always_inline)) {
      evens[k] = x[2 * k];
      odds[k] = x[2 * k + 1];
    });
    evens = halving_butterfly(evens);
    odds = halving_butterfly(odds);
    std::array<Numbers, radix> terms;
    unrolled<half>([&](auto k) __attribute__((always_inline)) {
      constexpr int eighths = 8 * decltype(k)::value / radix;
      Numbers odd = eighths >= 2 ? odds[k].turned() : odds[k];
      if (eighths % 2 == 1) odd = (odd + odd.turned()) * (std::numbers::sqrt2 / 2);
      terms[k] = evens[k] + odd;
      terms[k + half] = evens[k] - odd;
    });
    return terms;
  }
}

/// Terms m and radix - m share their products. `x` is overwritten.
template <class Radix, class Store>
[[gnu::always_inline]] inline void odd_butterfly(Numbers* x, Radix radix, const Number* rotation,
                                                 const Store& store) {
  const int64_t half = radix / 2;
  Numbers total = x[0];
#pragma GCC unroll 3
  for (int64_t j = 1; j <= half; ++j) {
    const Numbers sum = x[j] + x[radix - j];
    x[radix - j] = x[j] - x[radix - j];
    x[j] = sum;
    total = total + sum;
  }
  store(0, total);
#pragma GCC unroll 3
  for (int64_t m = 1; m <= half; ++m) {
    Numbers cosines = x[0];
    Numbers sines{};
#pragma GCC unroll 3
    for (int64_t j = 1; j <= half; ++j, ++rotation) {
      cosines = cosines + x[j] * rotation->re;
      sines = sines + x[radix - j] * rotation->im;
    }
    store(m, cosines - sines.turned());
    store(radix - m, cosines + sines.turned());
  }
}

/// Calls `butterfly(first, stride, store)` for each one of the pass.
template <class Radix, class Butterfly>
[[gnu::always_inline]] inline void for_each_butterfly(const Stockham::Pass& pass, Radix radix,
                                                      const Numbers* from, Numbers* to,
                                                      const Butterfly& butterfly) {
  const int64_t after = pass.after;
  const int64_t stride = pass.before * after;
  const Number* const twiddles = pass.twiddles.data();
  for (int64_t k = 0; k < pass.before; ++k, from += radix * after, to += after) {
    for (int64_t i = 0; i < after; ++i) {
      // A factor of exactly 1 is left out, which also keeps an infinite term from becoming NaN.
      butterfly(
          from + i, after, [&](int64_t j, const Numbers& term) __attribute__((always_inline)) {
            to[i + j * stride] = i == 0 || j == 0 ? term : term * twiddles[(i - 1) * (radix - 1) + j - 1];
          });
    }
  }
}

template <int radix>
void run_pass(const Stockham::Pass& pass, const Numbers* from, Numbers* to) {
  constexpr std::integral_constant<int64_t, radix> constant;
  const Number* const rotations = pass.rotations.data();
  for_each_butterfly(
      pass, constant, from,
      to, [&](const Numbers* first, int64_t stride, const auto& store) __attribute__((always_inline)) {
        std::array<Numbers, radix> x;
        unrolled<radix>([&](auto j) __attribute__((always_inline)) { x[j] = first[j * stride]; });
        if constexpr (radix % 2 == 0) {
          x = halving_butterfly(x);
          unrolled<radix>([&](auto j) __attribute__((always_inline)) { store(j, x[j]); });
        } else {
          odd_butterfly(x.data(), constant, rotations, store);
        }
      });
}

void run_pass_of_any_radix(const Stockham::Pass& pass, const Numbers* from, Numbers* to) {
  std::array<Numbers, Stockham::largest_radix> x;
  const int64_t radix = pass.radix;
  for_each_butterfly(pass, radix, from, to, [&](const Numbers* first, int64_t stride, const auto& store) {
    for (int64_t j = 0; j < radix; ++j) x[j] = first[j * stride];
    odd_butterfly(x.data(), radix, pass.rotations.data(), store);
  });
}

}  // namespace

Number root_of_unity(int64_t k, int64_t n) {
  // Whole quarter turns are exact, and leave a small angle.
  const int64_t quarters = (4 * k + n / 2) / n;
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(4 * k - quarters * n) / static_cast<double>(n);
  Number value{std::cos(angle), -std::sin(angle)};
  for (int64_t turn = 0; turn < quarters; ++turn) value = value.turned();
  return value;
}

std::vector<int64_t> radices_of(int64_t length) {
  std::vector<int64_t> radices;
  const auto divide_by = [&](int64_t radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  };
  for (const int64_t radix : {8, 4, 2}) divide_by(radix);
  for (int64_t radix = 3; radix * radix <= length; radix += 2) divide_by(radix);
  if (length > 1) radices.push_back(length);
  return radices;
}

Stockham::Stockham(int64_t length) {
  int64_t before = 1;
  for (const int64_t radix : radices_of(length)) {
    Pass pass{radix, before, length / before / radix, {}, {}};
    for (int64_t i = 1; i < pass.after; ++i) {
      for (int64_t j = 1; j < radix; ++j) pass.twiddles.push_back(root_of_unity(i * j, pass.after * radix));
    }
    for (int64_t m = 1; radix % 2 != 0 && m <= radix / 2; ++m) {
      for (int64_t j = 1; j <= radix / 2; ++j) pass.rotations.push_back(root_of_unity(m * j % radix, radix));
    }
    passes_.push_back(std::move(pass));
    before *= radix;
  }
}

Numbers* Stockham::run(Numbers* values, Numbers* spare) const {
  for (const Pass& pass : passes_) {
    switch (pass.radix) {
      case 2: run_pass<2>(pass, values, spare); break;
      case 3: run_pass<3>(pass, values, spare); break;
      case 4: run_pass<4>(pass, values, spare); break;
      case 5: run_pass<5>(pass, values, spare); break;
      case 7: run_pass<7>(pass, values, spare); break;
      case 8: run_pass<8>(pass, values, spare); break;
      default: run_pass_of_any_radix(pass, values, spare);
    }
    std::swap(values, spare);
  }
  return values;
}

}  // namespace trine::cpu
