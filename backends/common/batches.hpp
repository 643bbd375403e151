// What the host backends' entries for a batch of launches have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <trine/plugin.h>

#include "backends/common/plugin_support.hpp"
#include "support/program_info.hpp"

namespace trine::plugin {

/// A command of up to this many points is small.
constexpr std::int64_t most_small_points = 4096;

/// Sets `shared_launch` for each small command that follows a small one. `points_of` takes a command's index.
template <class PointsOf>
void mark_shared_launches(std::span<trine_command> commands, const PointsOf& points_of) {
  bool follows_small = false;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const bool is_small = points_of(index) <= most_small_points;
    commands[index].shared_launch = is_small && follows_small ? 1 : 0;
    follows_small = is_small;
  }
}

/// Fills `launch_batch` with a plain loop, for a class that suits `use_prepared_class` and has `program()`.
template <class Prepared>
void use_plain_batches(trine_backend& table) {
  table.launch_batch = [](trine_queue* /*queue*/, trine_command* commands, std::uint32_t count,
                          std::uint32_t* started) {
    const DefaultArithmetic arithmetic;
    const auto prepared = [&](std::size_t index) {
      return reinterpret_cast<Prepared*>(commands[index].prepared);
    };
    mark_shared_launches({commands, count}, [&](std::size_t index) {
      const support::DomainSize size =
          support::domain_size(prepared(index)->program(), commands[index].arguments.extents);
      return size.kept * size.reduced;
    });
    return guarded([&] {
      for (; *started < count; ++*started) prepared(*started)->run(commands[*started].arguments);
    });
  };
}

}  // namespace trine::plugin
