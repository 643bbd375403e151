#include "ops/masks.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "graph/scope.hpp"
#include "ops/positions.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// One word of a formula.
struct Token {
  std::uint64_t word;
  /// If the word is the address of a handle, this keeps another from taking that address.
  std::weak_ptr<const ArrayState> reserved = {};

  bool operator==(const Token& other) const { return word == other.word; }
};

/// An elementwise call in prefix form. Each argument is a number, a handle at a version, or another call.
using Formula = std::vector<Token>;
enum class Kind : std::uint8_t { number, handle, call };

constexpr std::size_t longest_nested_formula = 32;
/// Beside the work on a shorter mask, its formula would be a cost to every comparison.
constexpr std::int64_t shortest_mask_with_formula = 512;
constexpr std::int64_t most_kept_bytes = std::int64_t{32} << 20;

}  // namespace

struct MaskFacts {
  explicit MaskFacts(std::uint64_t of_version, Formula known = {})
      : version(of_version), formula(std::move(known)) {}

  /// A recording is replayed on other masks, so it may rely on nothing that was found before it began.
  bool hold_for(const Storage& storage) const {
    return version == storage.version && epoch == Scope::epoch();
  }

  const std::uint64_t version;
  const std::uint64_t epoch = Scope::epoch();
  const Formula formula;           ///< Empty if it is not known.
  std::optional<Array> positions;  ///< Needs the RuntimeLock, but must be dropped without it.
};

namespace {

Token pair_of(auto high, auto low) {
  return {static_cast<std::uint64_t>(high) << 8U | static_cast<std::uint64_t>(low)};
}

/// Needs the RuntimeLock. Returns false if the argument may change unseen.
bool append(Formula& formula, const Use& use, const char* operation) {
  if (use.argument.scalar) {
    formula.push_back(pair_of(Kind::number, use.as));
    // A variable is known to equal only itself.
    const Scalar& number = *use.argument.scalar;
    formula.push_back({Variables::tag_of(number)});
    for (const std::uint64_t part : bits_of(Variables::with_tag(number, 0), use.as, operation))
      formula.push_back({part});
    return true;
  }
  const std::shared_ptr<const ArrayState>& state = Access::state(use.argument.array);
  if (state->storage->shares > 0) return false;
  const MaskFacts* facts = state->mask_facts.get();
  if (facts != nullptr && facts->hold_for(*state->storage) && !facts->formula.empty() &&
      facts->formula.size() <= longest_nested_formula) {
    formula.push_back(pair_of(Kind::call, use.as));
    formula.insert(formula.end(), facts->formula.begin(), facts->formula.end());
  } else {
    formula.push_back(pair_of(Kind::handle, use.as));
    formula.push_back({reinterpret_cast<std::uintptr_t>(state.get()), state});
    formula.push_back({state->storage->version});
  }
  return true;
}

/// Positions take up to eight times the memory of their mask, so those of an older mask make way.
void keep_positions(const std::shared_ptr<MaskFacts>& facts, const Array& positions) {
  // It is never destroyed, since masks may be used during the exit.
  static auto& keepers = *new std::array<std::weak_ptr<MaskFacts>, 2>;
  std::shared_ptr<MaskFacts> oldest;
  std::optional<Array> dropped;
  const RuntimeLock lock;
  if (facts->positions) return;
  // A mask that is gone has left its place.
  std::weak_ptr<MaskFacts>& place = keepers[0].expired() ? keepers[0] : keepers[1];
  oldest = std::exchange(place, facts).lock();
  std::swap(place, keepers[0]);
  if (oldest) dropped.swap(oldest->positions);
  facts->positions = positions;
}

}  // namespace

std::optional<std::uint64_t> version_of(const Array& array) {
  const Storage& storage = *state_of(array).storage;
  const RuntimeLock lock;
  return storage.shares > 0 ? std::nullopt : std::optional(storage.version);
}

std::shared_ptr<MaskFacts> facts_of(const Array& mask) {
  const ArrayState& state = state_of(mask);
  std::shared_ptr<MaskFacts> outdated;
  const RuntimeLock lock;
  if (state.storage->shares > 0) return nullptr;
  if (!state.mask_facts || !state.mask_facts->hold_for(*state.storage))
    outdated = std::exchange(state.mask_facts, std::make_shared<MaskFacts>(state.storage->version));
  return state.mask_facts;
}

void note_formula(const Array& result, const Signature& signature, std::initializer_list<Use> uses) {
  const ArrayState& state = state_of(result);
  if (element_count(state.shape) < shortest_mask_with_formula) return;
  Formula formula;
  formula.reserve(2 + 3 * uses.size());
  formula.push_back({reinterpret_cast<std::uintptr_t>(signature.lower)});
  formula.push_back(pair_of(uses.size(), signature.dtype));
  const RuntimeLock lock;
  if (std::ranges::all_of(uses, [&](const Use& use) { return append(formula, use, signature.name); }))
    state.mask_facts = std::make_shared<MaskFacts>(state.storage->version, std::move(formula));
}

bool MaskIdentity::equals(const MaskIdentity& other) const {
  if (!facts || !other.facts) return false;
  if (facts == other.facts || (!facts->formula.empty() && facts->formula == other.facts->formula))
    return true;
  const View& a = state_of(array);
  const View& b = state_of(other.array);
  return a.storage == b.storage && facts->version == other.facts->version && a.offset == b.offset &&
         a.shape == b.shape && same_mapping(a.shape, a.strides, b.strides);
}

Array positions_of(const Array& elements, const std::shared_ptr<MaskFacts>& facts) {
  if (facts) {
    const RuntimeLock lock;
    if (facts->positions) return *facts->positions;
  }
  Array positions = true_positions(elements);
  if (facts && positions.size() * itemsize(int64) <= most_kept_bytes) keep_positions(facts, positions);
  return positions;
}

}  // namespace trine::detail
