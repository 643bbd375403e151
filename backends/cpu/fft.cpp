// The FFT routine, as passes of one-dimensional transforms.
#include <algorithm>

#include "backends/cpu/fourier.hpp"
#include "backends/cpu/routines.hpp"
#include "support/program_info.hpp"

namespace trine::cpu {
namespace {

constexpr double cost_of_element = 20;

/// One thread's transform and buffers, or one team's.
struct Line {
  Line(std::int64_t size, std::int64_t count, const Team& workers)
      : team(workers), fourier(Fourier::of_length(size, workers)), given(size * count), made(size * count) {}

  template <class Work>
  void for_each(std::int64_t count, const Work& work) const {
    const auto stretch = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k) work(k);
    };
    count < 1 << 16 ? stretch(0, count) : team.for_each_range(count, 2, stretch);
  }

  const Team& team;
  const std::unique_ptr<Fourier> fourier;
  const Scratch<Complex> given;
  const Scratch<Complex> made;
};

/// Along the middle axis of (outer, length, inner), in place or not. Conjugating gives the inverse.
template <class T>
void complex_pass(const std::complex<T>* input, std::complex<T>* output, std::int64_t outer,
                  std::int64_t length, std::int64_t inner, bool inverse, const Team& team) {
  const std::int64_t band = std::min<std::int64_t>(inner, 8);
  const std::int64_t bands = support::divide_up(inner, band);
  const auto directed = [&](Complex value) { return inverse ? std::conj(value) : value; };
  team.for_each_problem(outer * bands, cost_of_element * static_cast<double>(length * band),
                        [&](std::int64_t begin, std::int64_t end, const Team& workers) {
                          const Line line(length, band, workers);
                          for (std::int64_t task = begin; task < end; ++task) {
                            const std::int64_t first = task / bands * length * inner + task % bands * band;
                            const std::int64_t width = std::min(band, inner - task % bands * band);
                            line.for_each(length, [&](std::int64_t k) {
                              for (std::int64_t i = 0; i < width; ++i)
                                line.given[i * length + k] = directed(input[first + k * inner + i]);
                            });
                            for (std::int64_t i = 0; i < width; ++i)
                              line.fourier->run(&line.given[i * length], &line.made[i * length]);
                            line.for_each(length, [&](std::int64_t k) {
                              for (std::int64_t i = 0; i < width; ++i)
                                output[first + k * inner + i] =
                                    static_cast<std::complex<T>>(directed(line.made[i * length + k]));
                            });
                          }
                        });
}

/// A real row of even length is transformed as half as many complex numbers, whose transform is then
/// untangled.
template <class T>
void from_real(const T* values, std::complex<T>* terms, std::int64_t length, const Line& line,
               const Roots& roots) {
  const std::int64_t half = length / 2;
  if (length % 2 != 0) {
    line.for_each(length, [&](std::int64_t k) { line.given[k] = values[k]; });
    line.fourier->run(line.given.data(), line.made.data());
    line.for_each(half + 1, [&](std::int64_t k) { terms[k] = static_cast<std::complex<T>>(line.made[k]); });
    terms[0].imag(0);
    return;
  }
  line.for_each(half, [&](std::int64_t k) { line.given[k] = {values[2 * k], values[2 * k + 1]}; });
  line.fourier->run(line.given.data(), line.made.data());
  terms[0] = static_cast<T>(line.made[0].real() + line.made[0].imag());
  terms[half] = static_cast<T>(line.made[0].real() - line.made[0].imag());
  line.for_each(half - 1, [&](std::int64_t before) {
    const std::int64_t k = before + 1;
    const Complex mirrored = std::conj(line.made[half - k]);
    const Complex odd = times(line.made[k] - mirrored, roots(k));
    terms[k] =
        static_cast<std::complex<T>>(0.5 * (line.made[k] + mirrored + Complex(odd.imag(), -odd.real())));
  });
}

template <class T>
void to_real(const std::complex<T>* terms, T* values, std::int64_t length, const Line& line,
             const Roots& roots) {
  const std::int64_t half = length / 2;
  if (length % 2 != 0) {
    line.for_each(
        length, [&](std::int64_t k) { line.given[k] = k <= half ? std::conj(terms[k]) : terms[length - k]; });
    line.fourier->run(line.given.data(), line.made.data());
    return line.for_each(length, [&](std::int64_t k) { values[k] = static_cast<T>(line.made[k].real()); });
  }
  line.for_each(half, [&](std::int64_t k) {
    const Complex term = std::conj(terms[k]);
    const Complex mirrored = terms[half - k];
    const Complex odd = times(term - mirrored, roots(k));
    line.given[k] = term + mirrored + Complex(odd.imag(), -odd.real());
  });
  line.fourier->run(line.given.data(), line.made.data());
  line.for_each(half, [&](std::int64_t k) {
    values[2 * k] = static_cast<T>(line.made[k].real());
    values[2 * k + 1] = static_cast<T>(-line.made[k].imag());
  });
}

template <class T>
void real_pass(T* values, std::complex<T>* terms, std::int64_t rows, std::int64_t length, bool inverse,
               const Team& team) {
  const Roots roots(length);
  team.for_each_problem(rows, cost_of_element * static_cast<double>(length),
                        [&](std::int64_t begin, std::int64_t end, const Team& workers) {
                          const Line line(length % 2 == 0 ? length / 2 : length, 1, workers);
                          for (std::int64_t row = begin; row < end; ++row) {
                            std::complex<T>* row_terms = terms + row * (length / 2 + 1);
                            inverse ? to_real(row_terms, values + row * length, length, line, roots)
                                    : from_real(values + row * length, row_terms, length, line, roots);
                          }
                        });
}

template <class T>
void transform(const trine_fft_sizes& fft, void* input, void* output, const Team& team) {
  const bool is_real = fft.kind == TRINE_FFT_FROM_REAL || fft.kind == TRINE_FFT_TO_REAL;
  const bool inverse = fft.kind == TRINE_FFT_INVERSE || fft.kind == TRINE_FFT_TO_REAL;
  const std::int64_t length = fft.lengths[fft.rank - 1];
  std::int64_t rows = fft.batch;
  for (unsigned axis = 0; axis + 1 < fft.rank; ++axis) rows *= fft.lengths[axis];
  auto* terms = static_cast<std::complex<T>*>(fft.kind == TRINE_FFT_TO_REAL ? input : output);
  if (!is_real) complex_pass(static_cast<std::complex<T>*>(input), terms, rows, length, 1, inverse, team);
  if (is_real && !inverse) real_pass(static_cast<T*>(input), terms, rows, length, false, team);
  std::int64_t outer = rows;
  std::int64_t inner = is_real ? length / 2 + 1 : length;
  for (unsigned axis = fft.rank - 1; axis-- > 0; inner *= fft.lengths[axis])
    complex_pass(terms, terms, outer /= fft.lengths[axis], fft.lengths[axis], inner, inverse, team);
  if (is_real && inverse) real_pass(static_cast<T*>(output), terms, rows, length, true, team);
}

}  // namespace

void fft(const trine_routine_call& call, const Team& team) {
  (call.type == TRINE_TYPE_f32 ? transform<float> : transform<double>)(call.fft, call.data[0], call.data[1],
                                                                       team);
}

}  // namespace trine::cpu
