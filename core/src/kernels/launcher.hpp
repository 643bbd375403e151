// The launch of a traced function, as a job that a recording can keep.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/job.hpp"
#include "ir/layout.hpp"
#include "kernels/trace.hpp"
#include "runtime/recycler.hpp"

namespace trine::detail {

template <class T>
using RecycledVector = std::vector<T, RecyclingAllocator<T>>;

/// The points of a launch, and how its operands move over them.
struct Geometry {
  /// A kernel's axes stay as they are. A vectorized function's are merged, which gives a program of their
  /// own.
  ir::Layout lay_out(const ir::Program& program, std::span<const ir::Placement> placed,
                     std::optional<ir::Program>& laid_out) const;

  ir::Domain domain;
  bool merges_axes;
  RecycledVector<ir::Placement> placements;           ///< Their addresses are good only for their alignment.
  RecycledVector<std::optional<std::size_t>> arrays;  ///< For each operand, its place among the job's.
};

/// The action of a kernel's job.
struct Launcher {
  void operator()(const Job::Arguments& given) const;

  std::shared_ptr<const Trace> trace;
  std::shared_ptr<const ir::Program> chosen;  ///< The trace's program, or a variant.
  Geometry geometry;
  std::vector<FaultSite> sites;
  validation::Watched watched;  ///< Empty unless launches are validated.
};

}  // namespace trine::detail
