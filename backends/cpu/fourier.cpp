#include "backends/cpu/fourier.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include <unsupported/Eigen/FFT>

#include "support/program_info.hpp"

// NOLINTBEGIN(misc-no-recursion): Bluestein's method uses one transform of a length that needs no such method
namespace trine::cpu {
namespace {

constexpr std::int64_t longest_direct = 1 << 16;
// A prime factor costs Eigen that many operations for each element.
constexpr std::int64_t largest_direct_prime = 31;

/// What is left of `n` after dividing out the primes up to `limit`.
std::int64_t without_factors(std::int64_t n, std::int64_t limit) {
  for (std::int64_t factor = 2; factor <= limit; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n;
}

class Direct final : public Fourier {
 public:
  explicit Direct(std::int64_t length) : length_(length) {}
  void run(Complex* input, Complex* output) override {
    if (length_ == 1) {
      *output = *input;
    } else {
      engine_.fwd(output, input, length_);
    }
  }

 private:
  std::int64_t length_;
  Eigen::FFT<double> engine_;
};

/// Bailey's four steps: the input as a matrix, transformed down its columns and then along its rows. The
/// pieces fit the cache, and can go to different threads.
class Split final : public Fourier {
 public:
  Split(std::int64_t length, const Team& team) : team_(team), roots_(length) {
    rows_ = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
    while (length % rows_ != 0) --rows_;
    columns_ = length / rows_;
  }

  void run(Complex* input, Complex* output) override {
    for_each_band(columns_, rows_,
                  [&](Direct& direct, std::int64_t first, std::int64_t width, Complex* given, Complex* made) {
                    for (std::int64_t row = 0; row < rows_; ++row) {
                      for (std::int64_t i = 0; i < width; ++i)
                        given[i * rows_ + row] = input[row * columns_ + first + i];
                    }
                    for (std::int64_t i = 0; i < width; ++i) direct.run(given + i * rows_, made + i * rows_);
                    for (std::int64_t row = 0; row < rows_; ++row) {
                      for (std::int64_t i = 0; i < width; ++i)
                        input[row * columns_ + first + i] =
                            times(made[i * rows_ + row], roots_(row * (first + i)));
                    }
                  });
    for_each_band(
        rows_, columns_,
        [&](Direct& direct, std::int64_t first, std::int64_t width, Complex* /*given*/, Complex* made) {
          for (std::int64_t i = 0; i < width; ++i)
            direct.run(input + (first + i) * columns_, made + i * columns_);
          for (std::int64_t column = 0; column < columns_; ++column) {
            for (std::int64_t i = 0; i < width; ++i)
              output[column * rows_ + first + i] = made[i * columns_ + column];
          }
        });
  }

 private:
  /// Takes the lines in bands, so that the strided accesses use whole cache lines.
  template <class Work>
  void for_each_band(std::int64_t lines, std::int64_t length, const Work& work) const {
    constexpr std::int64_t band = 8;
    team_.for_each_range(support::divide_up(lines, band), 20.0 * band * static_cast<double>(length),
                         [&](std::int64_t begin, std::int64_t end) {
                           Direct direct(length);
                           const Scratch<Complex> buffers(2 * band * length);
                           for (std::int64_t first = begin * band; first < end * band; first += band)
                             work(direct, first, std::min(lines - first, std::int64_t{band}), buffers.data(),
                                  &buffers[band * length]);
                         });
  }

  Team team_;
  Roots roots_;
  std::int64_t rows_ = 1;
  std::int64_t columns_ = 1;
};

/// Bluestein's method: any transform is a convolution with a chirp, which may be done at a convenient length.
class Chirp final : public Fourier {
 public:
  Chirp(std::int64_t length, const Team& team)
      : team_(team),
        length_(length),
        padded_(convenient_length(2 * length - 1)),
        inner_(of_length(padded_, team)),
        chirp_(length),
        spectrum_(padded_),
        first_(padded_),
        second_(padded_) {
    const Roots roots(2 * length);
    std::fill_n(first_.data(), padded_, 0);
    for (std::int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_[k] = roots(square);
      first_[k] = first_[k == 0 ? 0 : padded_ - k] = std::conj(chirp_[k]) / static_cast<double>(padded_);
    }
    inner_->run(first_.data(), spectrum_.data());
  }

  void run(Complex* input, Complex* output) override {
    set_each(first_.data(), padded_,
             [&](std::int64_t k) { return k < length_ ? times(input[k], chirp_[k]) : 0; });
    inner_->run(first_.data(), second_.data());
    // Conjugating before and after turns the forward transform into the inverse.
    set_each(first_.data(), padded_,
             [&](std::int64_t k) { return std::conj(times(second_[k], spectrum_[k])); });
    inner_->run(first_.data(), second_.data());
    set_each(output, length_, [&](std::int64_t k) { return times(std::conj(second_[k]), chirp_[k]); });
  }

 private:
  static std::int64_t convenient_length(std::int64_t least) {
    std::int64_t best = INT64_MAX;
    for (const std::int64_t odd : {1, 3, 5, 9, 15, 25})
      best = std::min(best, odd * static_cast<std::int64_t>(std::bit_ceil(
                                      static_cast<std::uint64_t>(support::divide_up(least, odd)))));
    return best;
  }

  template <class Make>
  void set_each(Complex* target, std::int64_t count, const Make& make) const {
    team_.for_each_range(count, 2, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k) target[k] = make(k);
    });
  }

  Team team_;
  std::int64_t length_;
  std::int64_t padded_;
  std::unique_ptr<Fourier> inner_;
  Scratch<Complex> chirp_;
  Scratch<Complex> spectrum_;
  Scratch<Complex> first_;
  Scratch<Complex> second_;
};

}  // namespace

Roots::Roots(std::int64_t n) : bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)) / 2)) {
  const auto root = [&](std::int64_t k) {
    // Whole quarter turns are exact, and leave a small angle.
    const std::int64_t quarters = (4 * k + n / 2) / n;
    const double angle =
        std::numbers::pi / 2 * static_cast<double>(4 * k - quarters * n) / static_cast<double>(n);
    Complex value = std::polar(1.0, -angle);
    for (std::int64_t turn = 0; turn < quarters; ++turn) value = {value.imag(), -value.real()};
    return value;
  };
  for (std::int64_t k = 0; k < std::int64_t{1} << bits_; ++k) fine_.push_back(root(k));
  for (std::int64_t k = 0; k < n; k += std::int64_t{1} << bits_) coarse_.push_back(root(k));
}

std::unique_ptr<Fourier> Fourier::of_length(std::int64_t length, const Team& team) {
  if (without_factors(length, largest_direct_prime) > 1) return std::make_unique<Chirp>(length, team);
  if (length >= longest_direct) return std::make_unique<Split>(length, team);
  return std::make_unique<Direct>(length);
}

}  // namespace trine::cpu
// NOLINTEND(misc-no-recursion)
