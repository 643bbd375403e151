#include "graph/plan_cache.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <unordered_map>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t most_plans = 1024;
constexpr std::size_t most_variants = 16;

using Recipe = std::span<const std::uint64_t>;

struct Hash {
  std::size_t operator()(Recipe recipe) const noexcept {
    std::uint64_t hash = 0;
    for (const std::uint64_t word : recipe) hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15U;
    return hash >> 32U;
  }
};
struct Equal {
  bool operator()(Recipe a, Recipe b) const noexcept { return std::ranges::equal(a, b); }
};

struct Cache {
  std::list<Plan> recent;  ///< The latest to be used is first.
  std::unordered_map<Recipe, std::list<Plan>::iterator, Hash, Equal> by_recipe;
};

Cache& cache() {
  static Cache& plans = *new Cache;  // Never destroyed: other threads may work during the exit.
  return plans;
}

bool same_classes(const ir::Program& a, const ir::Program& b) {
  const auto classes = [](const trine_program& header) {
    return std::tuple(header.kept_rank, header.reduced_rank, header.reduces_innermost, header.row_multiple,
                      header.wide_index);
  };
  return classes(a.header) == classes(b.header) &&
         std::memcmp(a.operands.data(), b.operands.data(), a.operands.size() * sizeof(trine_operand)) == 0;
}

/// A small launch gains nothing from alignment, and moving offsets would give it a kernel for each mixture.
void forget_partial_alignment(ir::Program& program) {
  const auto is_unaligned = [](const trine_operand& operand) {
    return operand.walk == TRINE_WALK_CONTIGUOUS && operand.components > 0 && operand.aligned == 0;
  };
  if (std::ranges::none_of(program.operands, is_unaligned)) return;
  for (trine_operand& operand : program.operands) operand.aligned = 0;
  program.header.row_multiple = 1;
}

}  // namespace

Plan::Plan(const Pass& pass)
    : recipe(pass.recipe),
      lowered(lower(pass)),
      cost(support::body_cost(lowered.program.view())),
      has_loop(lowered.program.has_loop()) {}

void Plan::place(const Pass& pass, std::vector<ir::Placement>& placements) const {
  placements.clear();
  for (const std::uint16_t number : lowered.operands) {
    const Pass::Operand& operand = pass.operands[number];
    placements.emplace_back(operand.storage != nullptr ? operand.storage->address(operand.offset) : nullptr,
                            operand.strides);
  }
}

const std::shared_ptr<Variant>& Plan::lay_out(const DeviceState& device, const ir::Domain& domain,
                                              std::span<const ir::Placement> placements, ir::Layout& layout) {
  ir::Program& program = lowered.program;
  ir::lay_out(program, domain, placements, layout);
  if (element_count(layout.extents) <= few_points) forget_partial_alignment(program);
  auto found = std::ranges::find_if(variants_, [&](const std::shared_ptr<Variant>& variant) {
    return variant->device == &device && same_classes(variant->program, program);
  });
  if (found == variants_.end()) {
    if (variants_.size() == most_variants) variants_.pop_back();
    variants_.push_back(std::make_shared<Variant>(&device, program));
    found = variants_.end() - 1;
  }
  // Two that take turns stay where they are.
  if (found - variants_.begin() < 2) return *found;
  std::rotate(variants_.begin(), found, found + 1);
  return variants_.front();
}

Plan& plan_for(const Pass& pass) {
  auto& [recent, by_recipe] = cache();
  if (const auto found = by_recipe.find(pass.recipe); found != by_recipe.end()) {
    recent.splice(recent.begin(), recent, found->second);
    return recent.front();
  }
  // It joins the list last, which cannot fail, so that the list never has what the map lacks.
  std::list<Plan> entry;
  entry.emplace_back(pass);
  by_recipe.emplace(entry.front().recipe, entry.begin());
  if (recent.size() == most_plans) {
    by_recipe.erase(recent.back().recipe);
    recent.pop_back();
  }
  recent.splice(recent.begin(), entry);
  return recent.front();
}

void forget_plans() { cache() = {}; }

}  // namespace trine::detail
