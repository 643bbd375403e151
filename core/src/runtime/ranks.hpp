// This process's place among those that an MPI launcher, or Slurm, started on this host.
#pragma once

#include <optional>

namespace trine::detail {

struct LocalRank {
  int rank = 0;
  int count = 1;
  const char* variable = "";  ///< The one that gave the rank.

  /// From the launcher's variables. Without any that make sense, the process is alone.
  static LocalRank from_environment();

  /// The CPUs of the launcher, which the ranks have between them; nothing if they cannot be told.
  std::optional<int> shared_cpus() const;
};

}  // namespace trine::detail
