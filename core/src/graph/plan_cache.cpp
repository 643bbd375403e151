#include "graph/plan_cache.hpp"

#include <algorithm>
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

}  // namespace

Plan::Plan(const Pass& pass)
    : recipe(pass.recipe),
      lowered(lower(pass)),
      cost(support::body_cost(lowered.program.view())),
      has_loop(lowered.program.has_loop()) {}

void Plan::place(const Pass& pass, std::vector<ir::Walk>& walks) const {
  walks.clear();
  for (const std::uint16_t number : lowered.operands) {
    const auto& [storage, offset, strides, dtype, gathered] = pass.operands[number];
    walks.push_back(storage != nullptr ? ir::Walk{storage->address(offset), strides.begin(), itemsize(dtype)}
                                       : ir::Walk{nullptr, strides.begin(), 0});
  }
}

const std::shared_ptr<Variant>& Plan::variant_for(const DeviceState& device, const ir::DomainClass& domain,
                                                  std::span<const std::uint8_t> operands) {
  auto found = std::ranges::find_if(variants_, [&](const std::shared_ptr<Variant>& variant) {
    return variant->device == &device && variant->domain == domain &&
           std::ranges::equal(variant->operands, operands);
  });
  if (found == variants_.end()) {
    auto variant = std::make_shared<Variant>(&device, domain, std::vector(operands.begin(), operands.end()),
                                             lowered.program);
    ir::set_classes(variant->program, domain, operands.data());
    if (variants_.size() == most_variants) variants_.pop_back();
    variants_.push_back(std::move(variant));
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
