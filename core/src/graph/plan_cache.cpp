#include "graph/plan_cache.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace trine::detail {
namespace {

using std::int64_t;

/// A walk over a pending graph. Its signature has all that the fuser and the layout depend on, and neither
/// addresses nor the values of scalars.
class Survey {
 public:
  /// Returns false if the graph is not one launch, or has checks or users' functions.
  bool walk(Storage& root) {
    pending.assign(1, &root);
    inputs.clear();
    signature.clear();
    for (std::size_t next = 0; next < pending.size(); ++next) {
      const Storage& storage = *pending[next];
      const Node& node = *storage.producer;
      if (storage.running || (node.reduces && next > 0) || node.subprogram || node.site.raise != nullptr)
        return false;
      int64_t readers = 0;
      for (const Input* use = storage.readers; use != nullptr && next > 0 && readers < 255; use = use->next)
        ++readers;
      signature.push_back(reinterpret_cast<std::intptr_t>(node.lower));
      signature.push_back(packed(node.dtype, node.result, node.fused_before && storage.handles > 0, readers,
                                 node.inputs.size(), node.domain.extents.size()));
      signature.push_back(static_cast<int64_t>(node.domain.reduced));
      note(node.domain.extents);
      note(node.domain.order);
      for (const Input& input : node.inputs) note(input);
    }
    return true;
  }

  /// The number of the first input that starts at this byte.
  std::uint32_t first_input_at(const Storage* storage, int64_t offset) const {
    const auto found = std::ranges::find_if(
        inputs, [&](const Input* input) { return input->storage == storage && input->offset == offset; });
    return static_cast<std::uint32_t>(found - inputs.begin());
  }

  std::vector<Storage*> pending;  ///< The root comes first.
  std::vector<const Input*> inputs;
  std::vector<int64_t> signature;

 private:
  /// Each is below 256.
  template <class... Fields>
  static int64_t packed(Fields... fields) {
    int64_t word = 0;
    ((word = word << 8 | static_cast<int64_t>(fields)), ...);
    return word;
  }

  void note(const Shape& list) {
    for (const int64_t entry : list) signature.push_back(entry);
  }

  void note(const Input& input) {
    inputs.push_back(&input);
    Storage* storage = input.storage;
    const bool is_pending = storage != nullptr && storage->producer;
    const bool is_stored = storage != nullptr && !is_pending;
    const auto address = is_stored ? reinterpret_cast<std::uintptr_t>(storage->address(input.offset)) : 0;
    signature.push_back(packed(input.source, input.dtype, input.as, input.strides.size(), is_pending,
                               has_loose_bools(storage, input.dtype), address % 16));
    note(input.strides);
    if (is_pending) {
      const auto place = std::find(pending.rbegin(), pending.rend(), storage);
      signature.push_back(place == pending.rend() ? -1 : pending.rend() - place);
      signature.push_back(input.offset);
      if (place == pending.rend()) pending.push_back(storage);
    } else if (is_stored) {
      signature.push_back(first_input_at(storage, input.offset));
    }
  }
};

struct Cache {
  Survey survey;  ///< Kept for its room.
  std::array<std::unique_ptr<ReusablePlan>, 256> slots;

  std::unique_ptr<ReusablePlan>& slot_for(const std::vector<int64_t>& signature) {
    std::uint64_t hash = 0;
    for (const int64_t word : signature)
      hash = (hash ^ static_cast<std::uint64_t>(word)) * 0x9E3779B97F4A7C15U + 1;
    return slots[hash >> 56U];
  }
};

Cache& cache() {
  static Cache& plans = *new Cache;  // Never destroyed: other threads may work during the exit.
  return plans;
}

void bind(ReusablePlan& reusable, const Survey& survey) {
  Plan& plan = reusable.plan;
  plan.name = survey.pending[0]->producer->name;
  plan.bindings[0].storage = survey.pending[0];
  plan.fused.assign(survey.pending.rbegin(), survey.pending.rend() - 1);
  for (std::size_t source = 0; source < reusable.source_inputs.size(); ++source) {
    const Input& input = *survey.inputs[reusable.source_inputs[source]];
    plan.bindings[source + 1].storage = input.storage;
    plan.bindings[source + 1].offset = input.offset;
  }
  for (std::size_t scalar = 0; scalar < plan.scalars.size(); ++scalar) {
    const std::uint32_t word = reusable.scalar_words[scalar];
    plan.scalars[scalar] = survey.inputs[word / 2]->bits[word % 2];
  }
}

void make_reusable(ReusablePlan& reusable, const Survey& survey) {
  for (const Binding& source : reusable.plan.sources())
    reusable.source_inputs.push_back(survey.first_input_at(source.storage, source.offset));
  for (const std::uint64_t* origin : reusable.plan.scalar_origins) {
    std::uint32_t word = 0;
    while (&survey.inputs[word / 2]->bits[word % 2] != origin) ++word;
    reusable.scalar_words.push_back(word);
  }
  reusable.signature = survey.signature;
}

}  // namespace

std::unique_ptr<ReusablePlan> take_plan(Storage& storage, Storage*& needed) {
  Survey& survey = cache().survey;
  // With many orphans, the fuser makes other choices.
  const bool may_reuse = orphan_bytes() <= most_orphan_bytes && survey.walk(storage);
  if (may_reuse) {
    std::unique_ptr<ReusablePlan>& slot = cache().slot_for(survey.signature);
    if (slot && slot->signature == survey.signature) {
      bind(*slot, survey);
      return std::move(slot);
    }
  }
  auto fresh = std::make_unique<ReusablePlan>();
  needed = fuse(*storage.producer, result_of(storage), fresh->plan);
  if (needed != nullptr) return nullptr;
  if (may_reuse) make_reusable(*fresh, survey);
  return fresh;
}

void keep_plan(std::unique_ptr<ReusablePlan> plan) noexcept {
  if (plan->signature.empty()) return;
  std::unique_ptr<ReusablePlan>& slot = cache().slot_for(plan->signature);
  slot = std::move(plan);
}

void forget_plans() { cache() = {}; }

}  // namespace trine::detail
