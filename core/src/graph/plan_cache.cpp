#include "graph/plan_cache.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/rows.hpp"
#include "graph/running.hpp"

namespace trine::detail {
namespace {

using std::int64_t;

/// A walk over a pending graph. Its signature has all that the fuser and the layout depend on, and neither
/// addresses nor the values of scalars.
class Survey {
 public:
  /// Returns false if the graph has users' functions, or a part that is running.
  bool walk(Storage& root) {
    pending.assign(1, &root);
    inputs.clear();
    signature.assign(1, root.device.can_launch_rows() ? 1 : 0);
    for (std::size_t next = 0; next < pending.size(); ++next) {
      const Storage& storage = *pending[next];
      const Node& node = *storage.producer;
      if (storage.running || node.subprogram) return false;
      int64_t readers = 0;
      for (const Input* use = storage.readers; use != nullptr && next > 0 && readers < 255; use = use->next)
        ++readers;
      signature.push_back(reinterpret_cast<std::intptr_t>(node.lower));
      signature.push_back(packed(node.dtype, node.result, node.fused_before && storage.handles > 0, readers,
                                 node.inputs.size(), node.domain.extents.size(), node.reduces,
                                 node.site.raise != nullptr));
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

  std::uint32_t place_of(const Storage* storage) const {
    return static_cast<std::uint32_t>(std::ranges::find(pending, storage) - pending.begin());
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
  std::array<std::unique_ptr<ReusablePlans>, 256> slots;
};

std::size_t slot_for(const std::vector<int64_t>& signature) {
  std::uint64_t hash = 0;
  for (const int64_t word : signature)
    hash = (hash ^ static_cast<std::uint64_t>(word)) * 0x9E3779B97F4A7C15U + 1;
  return hash >> 56U;
}

Cache& cache() {
  static Cache& plans = *new Cache;  // Never destroyed: other threads may work during the exit.
  return plans;
}

void bind(Plan& plan, const ReusablePlans::Places& places, const Survey& survey) {
  Storage* destination = survey.pending[places.destination];
  plan.name = destination->producer->name;
  plan.bindings[0].storage = destination;
  for (std::size_t part = 0; part < plan.fused.size(); ++part)
    plan.fused[part] = survey.pending[places.fused[part]];
  for (std::size_t source = 0; source < places.source_inputs.size(); ++source) {
    const Input& input = *survey.inputs[places.source_inputs[source]];
    plan.bindings[source + 1].storage = input.storage;
    plan.bindings[source + 1].offset = input.offset;
  }
  for (std::size_t scalar = 0; scalar < plan.scalars.size(); ++scalar) {
    const std::uint32_t word = places.scalar_words[scalar];
    plan.scalars[scalar] = survey.inputs[word / 2]->bits[word % 2];
  }
  // In the order in which they were lowered.
  auto site = plan.sites.begin();
  const auto take_site = [&](const Storage* storage) {
    if (storage->producer->site.raise != nullptr) *site++ = storage->producer->site;
  };
  std::ranges::for_each(plan.fused, take_site);
  take_site(destination);
}

ReusablePlans::Places places_in(const Survey& survey, const Plan& plan) {
  ReusablePlans::Places places;
  places.destination = survey.place_of(plan.bindings[0].storage);
  for (const Storage* storage : plan.fused) places.fused.push_back(survey.place_of(storage));
  for (const Binding& source : plan.sources())
    places.source_inputs.push_back(survey.first_input_at(source.storage, source.offset));
  for (const std::uint64_t* origin : plan.scalar_origins) {
    std::uint32_t word = 0;
    while (&survey.inputs[word / 2]->bits[word % 2] != origin) ++word;
    places.scalar_words.push_back(word);
  }
  return places;
}

std::unique_ptr<ReusablePlans> reused(const Survey& survey) {
  std::unique_ptr<ReusablePlans>& slot = cache().slots[slot_for(survey.signature)];
  if (!slot || slot->signature != survey.signature) return nullptr;
  std::vector<Plan>& plans = slot->plans;
  for (std::size_t stage = 0; stage < plans.size(); ++stage) bind(plans[stage], slot->places[stage], survey);
  // Stages cannot carry a failure, and these inputs may have one.
  if (plans.size() > 1 && !std::ranges::all_of(plans, cannot_fail)) return nullptr;
  return std::move(slot);
}

}  // namespace

std::unique_ptr<ReusablePlans> take_plans(Storage& storage, Storage*& needed) {
  Survey& survey = cache().survey;
  // With many orphans, the fuser makes other choices.
  const bool may_reuse = orphan_bytes() <= most_orphan_bytes && survey.walk(storage);
  if (std::unique_ptr<ReusablePlans> kept = may_reuse ? reused(survey) : nullptr) return kept;
  auto fresh = std::make_unique<ReusablePlans>();
  needed = fuse(*storage.producer, result_of(storage), fresh->plans.emplace_back());
  if (needed != nullptr) fresh->plans = plan_rows(storage, needed);
  if (fresh->plans.empty()) return nullptr;
  if (may_reuse) {
    for (const Plan& plan : fresh->plans) fresh->places.push_back(places_in(survey, plan));
    fresh->signature = survey.signature;
    fresh->slot = slot_for(survey.signature);
  }
  return fresh;
}

void keep_plans(std::unique_ptr<ReusablePlans> plans) noexcept {
  if (plans->signature.empty()) return;
  std::unique_ptr<ReusablePlans>& slot = cache().slots[plans->slot];
  slot = std::move(plans);
}

void forget_plans() { cache() = {}; }

}  // namespace trine::detail
