#include "runtime/ranks.hpp"

#include <array>
#include <cstdint>
#include <string>

#include "runtime/cpu_mask.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

std::int64_t number_in(const char* variable) {
  return support::parse_integer(support::setting(variable)).value_or(-1);
}

/// Slurm lists every node's count, as in "2(x3),1".
std::int64_t slurm_tasks_on_this_node() {
  std::int64_t node = number_in("SLURM_NODEID");
  for (const std::string& group : support::split(support::setting("SLURM_STEP_TASKS_PER_NODE"), ",")) {
    const std::vector<std::string> numbers = support::split(group, "(x)");
    if (numbers.empty() || node < 0) break;
    node -= numbers.size() > 1 ? support::parse_integer(numbers[1]).value_or(1) : 1;
    if (node < 0) return support::parse_integer(numbers[0]).value_or(-1);
  }
  return -1;
}

}  // namespace

LocalRank LocalRank::from_environment() {
  struct Launcher {
    const char* rank;
    std::int64_t count;
  };
  // Slurm is last, since the others may run inside one of its steps.
  const std::array launchers{Launcher{"OMPI_COMM_WORLD_LOCAL_RANK", number_in("OMPI_COMM_WORLD_LOCAL_SIZE")},
                             Launcher{"MV2_COMM_WORLD_LOCAL_RANK", number_in("MV2_COMM_WORLD_LOCAL_SIZE")},
                             Launcher{"MPI_LOCALRANKID", number_in("MPI_LOCALNRANKS")},
                             Launcher{"PALS_LOCAL_RANKID", number_in("PALS_LOCAL_SIZE")},
                             Launcher{"SLURM_LOCALID", slurm_tasks_on_this_node()}};
  for (const auto& [variable, count] : launchers) {
    const std::int64_t rank = number_in(variable);
    if (rank >= 0 && rank < count && count <= INT32_MAX)
      return {static_cast<int>(rank), static_cast<int>(count), variable};
  }
  return {};
}

std::optional<int> LocalRank::shared_cpus() const {
  const std::string entry = '\0' + std::string(variable) + '=';
  // An ancestor with the variable is a script around the rank, and is bound as the rank is.
  const std::optional<CpuMask> launcher = CpuMask::of_ancestor([&](const std::string& process) {
    return ('\0' + support::read_or_empty(process + "/environ")).find(entry) == std::string::npos;
  });
  return launcher ? std::optional(launcher->count()) : std::nullopt;
}

}  // namespace trine::detail
