// Discrete Fourier transforms of any length. Single precision stays single; integers are taken as float64.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::fft {

/// Which direction is divided by the length; with `ortho`, both are divided by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  ByName by_name = {};
  std::optional<std::int64_t> n = std::nullopt;  ///< The length, reached by cutting or by padding with zeros.
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

TRINE_API Array fft(Array x, Options options = {});
TRINE_API Array ifft(Array x, Options options = {});
/// Of real values: the `n / 2 + 1` terms of non-negative frequency.
TRINE_API Array rfft(Array x, Options options = {});
/// Here `n` is the length of the result; by default `2 * (terms - 1)`.
TRINE_API Array irfft(Array x, Options options = {});
/// Of a signal with Hermitian symmetry, of which half is given.
TRINE_API Array hfft(Array x, Options options = {});
TRINE_API Array ihfft(Array x, Options options = {});

struct OptionsN {
  ByName by_name = {};
  OptionalShape s = {};  ///< A length for each axis, or -1 for its extent.
  Axes axes = {};        ///< By default all, or as many of the last as `s` has.
  Norm norm = Norm::backward;
};

TRINE_API Array fftn(Array x, const OptionsN& options = {});
TRINE_API Array ifftn(Array x, const OptionsN& options = {});
/// The last of the axes is the one that is halved.
TRINE_API Array rfftn(Array x, const OptionsN& options = {});
TRINE_API Array irfftn(Array x, const OptionsN& options = {});
/// These four take the last two axes by default.
TRINE_API Array fft2(Array x, const OptionsN& options = {});
TRINE_API Array ifft2(Array x, const OptionsN& options = {});
TRINE_API Array rfft2(Array x, const OptionsN& options = {});
TRINE_API Array irfft2(Array x, const OptionsN& options = {});

/// The frequency of each term, for samples this far apart.
TRINE_API Array fftfreq(std::int64_t n, double spacing = 1, DType dtype = float64,
                        Device device = default_device());
TRINE_API Array rfftfreq(std::int64_t n, double spacing = 1, DType dtype = float64,
                         Device device = default_device());

/// Moves frequency 0 to the middle, and back.
TRINE_API Array fftshift(Array x, const Axes& axes = {});
TRINE_API Array ifftshift(Array x, const Axes& axes = {});

}  // namespace trine::fft
