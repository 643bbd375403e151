#pragma once

#include <vector>

#include "graph/storage.hpp"
#include "ir/program.hpp"

namespace trine::detail {

/// One operand of a plan. Positions have no storage.
struct Binding {
  Storage* storage = nullptr;
  std::int64_t offset = 0;
  Shape strides;
  DType dtype = int64;
  bool gathered = false;  ///< Or scattered to: any of its elements may be touched.
};

/// One launch: a node, with the pending operations that feed it folded in.
struct Plan {
  const char* name = "";
  ir::Domain domain;
  ir::Program program;
  std::vector<Binding> bindings;  ///< The destination comes first.
  std::vector<std::uint64_t> scalars;
  std::vector<FaultSite> sites;
  std::vector<Storage*> fused;
};

/// Plans to run `root` into `destination`. If some pending storage must be filled first, returns that
/// instead; the plan is then incomplete. Needs the RuntimeLock.
Storage* fuse(const Node& root, Binding destination, Plan& plan);

}  // namespace trine::detail
