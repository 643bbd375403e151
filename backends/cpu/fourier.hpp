// One forward transform of any length, in double precision.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "backends/cpu/scratch.hpp"
#include "backends/cpu/team.hpp"

namespace trine::cpu {

using Complex = std::complex<double>;

/// Without the checks for infinities that make the operator slow.
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// exp(-2 pi i k / n) for k below n, from two tables of about the root of n entries.
class Roots {
 public:
  explicit Roots(std::int64_t n);
  Complex operator()(std::int64_t k) const {
    return times(coarse_[k >> bits_], fine_[k & ((std::int64_t{1} << bits_) - 1)]);
  }

 private:
  int bits_;
  std::vector<Complex> coarse_;
  std::vector<Complex> fine_;
};

/// It has workspace, so each thread needs its own.
class Fourier {
 public:
  /// Long transforms are spread over the team.
  static std::unique_ptr<Fourier> of_length(std::int64_t length, const Team& team);
  virtual ~Fourier() = default;

  /// May overwrite its input.
  virtual void run(Complex* input, Complex* output) = 0;
};

}  // namespace trine::cpu
