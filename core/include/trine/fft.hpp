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

struct CosineOptions {
  ByName by_name = {};
  std::int64_t type = 2;  ///< From 1 to 4.
  std::optional<std::int64_t> n = std::nullopt;
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
  /// Weights the ends so that the matrix is orthogonal, apart from its scale. By default only `ortho` does.
  std::optional<bool> orthogonalize = std::nullopt;
};

/// Cosine and sine transforms. They take the two parts of complex values separately.
TRINE_API Array dct(Array x, const CosineOptions& options = {});
TRINE_API Array idct(Array x, const CosineOptions& options = {});
TRINE_API Array dst(Array x, const CosineOptions& options = {});
TRINE_API Array idst(Array x, const CosineOptions& options = {});

struct CosineOptionsN {
  ByName by_name = {};
  std::int64_t type = 2;
  OptionalShape s = {};
  Axes axes = {};
  Norm norm = Norm::backward;
  std::optional<bool> orthogonalize = std::nullopt;
};

TRINE_API Array dctn(Array x, const CosineOptionsN& options = {});
TRINE_API Array idctn(Array x, const CosineOptionsN& options = {});

/// The first length from `target` on that has no prime factor above 11, or for `real` above 5.
TRINE_API std::int64_t next_fast_len(std::int64_t target, bool real = false);

/// The frequency of each term, for samples this far apart.
TRINE_API Array fftfreq(std::int64_t n, double spacing = 1, DType dtype = float64,
                        Device device = default_device());
TRINE_API Array rfftfreq(std::int64_t n, double spacing = 1, DType dtype = float64,
                         Device device = default_device());

/// Moves frequency 0 to the middle, and back.
TRINE_API Array fftshift(Array x, const Axes& axes = {});
TRINE_API Array ifftshift(Array x, const Axes& axes = {});

}  // namespace trine::fft
