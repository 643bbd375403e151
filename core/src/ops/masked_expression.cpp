#include "ops/masked_expression.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

#include <trine/manipulation.hpp>

#include "ops/offsets.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t most_steps = 64;
constexpr std::ptrdiff_t most_sources = 12;
/// Each expansion is a pass over all the points, however few are picked.
constexpr int most_expansions = 8;

/// A pending copy, which is stored only if the array is overwritten while the copy is still wanted.
Array snapshot_of(const Array& array) { return astype(array, array.dtype()); }

}  // namespace

/// An array that is picked from.
struct MaskedExpression::Source {
  Source(const Array& given, std::uint64_t at_version)
      : array(given), version(at_version), snapshot(snapshot_of(given)) {}

  /// A gather stores its table, so it reads the array itself while that is unchanged.
  Array gather(const Array& positions) const {
    if (version_of(array) == version) {
      Array picked = gather_at(array, positions, "subscript");
      // Another thread may have begun a write, which did not know of this reader.
      if (version_of(array) == version) return picked;
    }
    return gather_at(snapshot, positions, "subscript");
  }

  Array array;
  std::uint64_t version;
  Array snapshot;
  mutable std::atomic<int> expansions{0};
};

/// A source, or else a function of its arguments.
struct MaskedExpression::Step {
  struct Argument {
    const Step* step;  ///< Null for a uniform.
    std::optional<Operand> uniform;
  };

  std::optional<Source> source;
  Function function;
  std::vector<Argument> arguments;
};

std::shared_ptr<const MaskedExpression> MaskedExpression::pick(const Array& x, const Array& mask) {
  MaskIdentity identity(mask);
  const std::optional<std::uint64_t> version = version_of(x);
  if (!identity.facts || !version) return nullptr;
  auto step = std::make_shared<Step>();
  step->source.emplace(x, *version);
  auto result = std::make_shared<MaskedExpression>();
  result->mask_ = std::make_shared<Mask>(Mask{std::move(identity), snapshot_of(mask)});
  result->steps_.push_back(std::move(step));
  return result;
}

std::shared_ptr<const MaskedExpression> MaskedExpression::call(Function function,
                                                               std::span<const MaskedArgument> arguments) {
  auto result = std::make_shared<MaskedExpression>();
  auto& steps = result->steps_;
  auto last = std::make_shared<Step>();
  last->function = std::move(function);
  for (const auto& [masked, uniform] : arguments) {
    last->arguments.push_back({masked ? masked->steps_.back().get() : nullptr, uniform});
    if (!masked) continue;
    if (!result->mask_) result->mask_ = masked->mask_;
    if (!masked->has_mask(result->identity())) return nullptr;
    for (const std::shared_ptr<const Step>& step : masked->steps_) {
      if (std::ranges::count(steps, step) == 0) steps.push_back(step);
    }
  }
  steps.push_back(std::move(last));
  const auto sources =
      std::ranges::count_if(steps, [](const auto& step) { return step->source.has_value(); });
  return steps.size() > most_steps || sources > most_sources || result->is_worn() ? nullptr : result;
}

std::int64_t MaskedExpression::bytes_beyond(const MaskedExpression& other) const {
  // A view keeps all of its storage alive, and a snapshot of a broadcast may be larger than that.
  const auto held_by = [](const Array& array) {
    return std::max(state_of(array).storage->bytes, array.size() * itemsize(array.dtype()));
  };
  std::int64_t total = held_by(identity().array);
  for (const auto& step : steps_) {
    if (!step->source) continue;
    const auto has_it_too = [&](const auto& its) {
      return its->source && its->source->version == step->source->version &&
             state_of(its->source->array).storage == state_of(step->source->array).storage;
    };
    if (std::ranges::none_of(other.steps_, has_it_too)) total += held_by(step->source->array);
  }
  return total;
}

bool MaskedExpression::is_worn() const {
  return std::ranges::any_of(
      steps_, [](const auto& step) { return step->source && step->source->expansions >= most_expansions; });
}

Array MaskedExpression::expanded() const {
  return compute([](const Source& source) {
    ++source.expansions;
    return source.snapshot;
  });
}

Array MaskedExpression::compacted() const {
  const Array positions = positions_of(mask(), identity().facts);
  return compute([&](const Source& source) { return source.gather(positions); });
}

Array MaskedExpression::compute(const std::function<Array(const Source&)>& read) const {
  std::vector<Array> values;
  values.reserve(steps_.size());
  const auto value_of = [&](const Step* wanted) {
    const auto found = std::ranges::find_if(steps_, [&](const auto& step) { return step.get() == wanted; });
    return Operand(values[static_cast<std::size_t>(found - steps_.begin())]);
  };
  std::vector<Operand> operands;
  for (const auto& step : steps_) {
    operands.clear();
    for (const auto& [earlier, uniform] : step->arguments)
      operands.push_back(uniform ? *uniform : value_of(earlier));
    values.push_back(step->source ? read(*step->source) : step->function(operands));
  }
  return std::move(values.back());
}

}  // namespace trine::detail
