#include "graph/rows.hpp"

#include <algorithm>
#include <utility>

#include "graph/running.hpp"
#include "support/program_info.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t most_stages = 4;
// In additions. What the stages share is computed in each, which must cost less than storing it would.
constexpr std::int64_t most_cost = 64;

/// Whether there are several rows, each of several points that follow one another.
bool has_rows(const ir::Domain& domain) {
  bool kept = false;
  bool reduced = false;
  for (const std::int64_t axis : domain.order) {
    if (domain.extents[axis] == 1) continue;
    if (reduced && !contains(domain.reduced, axis)) return false;
    (contains(domain.reduced, axis) ? reduced : kept) = true;
  }
  return kept && reduced;
}

bool shares_rows(const Node& node, const ir::Domain& rows) {
  return node.domain.extents == rows.extents && node.domain.order == rows.order &&
         (!node.reduces || node.domain.reduced == rows.reduced);
}

class Planner {
 public:
  explicit Planner(const ir::Domain& rows) : rows_(rows) {}

  /// Adds the storage's stage after those that it reads. Returns false if there is no such plan.
  // NOLINTNEXTLINE(misc-no-recursion): at most once for each stage
  bool add(Storage& storage, Storage*& needed) {
    const auto fills_it = [&](const Plan& stage) { return stage.bindings[0].storage == &storage; };
    if (std::ranges::any_of(stages, fills_it)) return true;
    if (++begun_ > most_stages) return false;
    Plan plan;
    if (Storage* obstacle = fuse_stage(storage, rows_, plan)) {
      needed = obstacle;
      return false;
    }
    if (!cannot_fail(plan) || support::body_cost(plan.program.view()) > most_cost) return false;
    for (const Binding& source : plan.sources()) {
      if (source.storage != nullptr && source.storage->producer && !add(*source.storage, needed))
        return false;
    }
    stages.push_back(std::move(plan));
    return true;
  }

  std::vector<Plan> stages;

 private:
  const ir::Domain& rows_;
  std::size_t begun_ = 0;
};

}  // namespace

std::vector<Plan> plan_rows(Storage& storage, Storage*& needed) {
  const Node& reduction = *needed->producer;
  if (!reduction.reduces || !storage.device.can_launch_rows() || !has_rows(reduction.domain) ||
      !shares_rows(*storage.producer, reduction.domain)) {
    return {};
  }
  Planner planner(reduction.domain);
  return planner.add(storage, needed) && planner.stages.size() > 1 ? std::move(planner.stages)
                                                                   : std::vector<Plan>();
}

}  // namespace trine::detail
