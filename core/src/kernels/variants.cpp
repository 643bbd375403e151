#include "kernels/variants.hpp"

#include <algorithm>
#include <utility>

#include "runtime/runtime_lock.hpp"

namespace trine::detail {

const Variants::Variant* Variants::choose(Case call) {
  constexpr std::size_t most_variants = 4;  // Each is compiled.
  constexpr std::size_t most_recent = 16;
  {
    const RuntimeLock lock;
    const auto known = std::ranges::find_if(recent_, [&](const auto& each) { return each.first == call; });
    if (known != recent_.end()) return known->second;
  }
  const std::vector<bool> may_fail = prover_.may_fail(sites_, call.extents, call.bits);
  const RuntimeLock lock;
  auto found = variants_.find(may_fail);
  if (found == variants_.end() && variants_.size() < most_variants) {
    ir::Program program = ir::with_checks(program_, may_fail);
    const bool has_checks = support::body_has(program.view(), TRINE_OP_require) ||
                            support::body_has(program.view(), TRINE_OP_check_index);
    found = variants_.emplace(may_fail, Variant{std::move(program), has_checks}).first;
  }
  if (recent_.size() == most_recent) recent_.erase(recent_.begin());
  return recent_.emplace_back(std::move(call), found == variants_.end() ? nullptr : &found->second).second;
}

}  // namespace trine::detail
