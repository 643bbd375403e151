#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/ordering.hpp"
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
  std::vector<Binding> bindings;  ///< The destinations come first.
  std::size_t destination_count = 1;
  std::vector<std::uint64_t> scalars;
  std::vector<const std::uint64_t*> scalar_origins;  ///< In the nodes' inputs.
  std::vector<FaultSite> sites;
  std::vector<Storage*> fused;
  std::optional<ir::Layout> layout;  ///< Once it has been launched in one piece.
  KernelHint kernel;                 ///< For that layout.
  std::vector<Touch> touches;        ///< Of the launch that it begins. It is here for its room.

  std::span<const Binding> destinations() const { return std::span(bindings).first(destination_count); }
  std::span<const Binding> sources() const { return std::span(bindings).subspan(destination_count); }
};

/// The whole of a pending storage, as its producer writes it.
inline Binding result_of(Storage& storage) {
  return {&storage, 0, storage.producer->result_strides(), storage.producer->result, false};
}

/// Plans to run `root` into `destination`. If some pending storage must be filled first, returns that
/// instead; the plan is then incomplete. Needs the RuntimeLock.
Storage* fuse(const Node& root, Binding destination, Plan& plan);

/// The same for a stage. Pending reductions over `rows` that it reads row by row become sources, which
/// earlier stages must fill; what it shares with those is computed again.
Storage* fuse_stage(Storage& storage, const ir::Domain& rows, Plan& plan);

/// The same for several elementwise results over one domain.
Storage* fuse_siblings(std::span<Storage* const> siblings, Plan& plan);

}  // namespace trine::detail
