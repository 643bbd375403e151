#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::random {

struct DrawOptions {
  ByName by_name = {};
  std::optional<DType> dtype = std::nullopt;    ///< By default float64, or for integers int64.
  std::optional<Device> device = std::nullopt;  ///< By default that of an array parameter, or the default.
};

struct ChoiceOptions {
  ByName by_name = {};
  bool replace = true;
  std::optional<Array> p = std::nullopt;  ///< Probabilities, which sum to 1.
  std::int64_t axis = 0;
};

/// A counter-based stream: each number depends only on the seed and on its place, so it is the same on every
/// backend. Draws are lazy and fuse like any elementwise operation. Threads may share a generator.
class TRINE_API Generator {
 public:
  explicit Generator(std::uint64_t seed, std::uint64_t counter = 0);
  Generator(const Generator& other) : Generator(other.seed(), other.counter()) {}
  Generator& operator=(const Generator& other);
  ~Generator() = default;

  /// These two are the whole state.
  std::uint64_t seed() const;
  std::uint64_t counter() const;

  /// From 0 up to, but never, 1.
  Array random(const Shape& shape = {}, DrawOptions options = {});
  Array standard_normal(const Shape& shape = {}, DrawOptions options = {});
  /// From `low` up to, or with `endpoint` through, `high`.
  Array integers(Scalar low, Scalar high, const Shape& shape = {}, DrawOptions options = {},
                 bool endpoint = false);

  // Without a shape, these take that of their parameters.
  Array uniform(Operand low, Operand high, const OptionalShape& shape = {}, DrawOptions options = {});
  Array normal(Operand mean, Operand deviation, const OptionalShape& shape = {}, DrawOptions options = {});
  Array exponential(Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});

  /// A copy, shuffled along the axis.
  Array permutation(Array x, std::int64_t axis = 0);
  /// Picks along an axis, which `shape` replaces.
  Array choice(Array x, const Shape& shape = {}, ChoiceOptions options = {});

 private:
  friend class detail::Variables;
  Array words(const Shape& shape, Device device, const char* operation);

  std::uint64_t seed_;
  alignas(8) mutable std::uint64_t counter_;
};

/// Without a seed, it takes one from the operating system.
TRINE_API Generator default_rng(std::optional<std::uint64_t> seed = std::nullopt);

}  // namespace trine::random
