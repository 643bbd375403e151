// A draft that can be run again. Make and destroy one with the RuntimeLock held.
//
// A run's parameters are, in order: the scalars' values, the two arenas, the slots, and the blocks of the
// results and successors.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/draft.hpp"
#include "replay/signature.hpp"

namespace trine::detail {

class Recording {
 public:
  /// Where a slot's anchor is, as seen from its leader's.
  struct Relation {
    std::uint32_t leader;
    std::int64_t distance;
  };
  static std::vector<Relation> relations_of(std::span<const Slot> slots);

  Recording(Draft&& draft, std::vector<Relation> relations, std::string name);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  /// Keeps it among the latest to be used, as long as they are neither too many nor too large.
  static std::weak_ptr<Recording> keep(std::shared_ptr<Recording> recording);
  static void drop(Recording& recording);
  static void drop_all();

  /// Does the planning that only a replay needs, the first time. Returns false if another thread is at it, or
  /// it has failed for want of memory. If it is given the lock, it lets go of it meanwhile.
  bool make_ready(RuntimeLock* lock);

  /// Outer storages that the function reached by itself. They follow the arguments' slots.
  std::vector<Pin> captures;

 private:
  friend class Replay;
  enum class Stage : std::uint8_t { drafted, busy, ready };

  /// A buffer whose block is that of a storage.
  struct Binding {
    Draft::Role role;
    std::uint32_t slot;
    std::uint32_t parameter;
    std::int64_t bytes;
    bool is_written;
    bool may_fail;
  };

  /// For each step.
  struct Launcher {
    trine_script* script = nullptr;  ///< Null if the backend has none for it.
    std::int64_t launches = 0;       ///< As `stats` counts them.
  };

  std::uint32_t arena_parameter() const { return static_cast<std::uint32_t>(draft_.values.size()); }
  std::uint32_t constants_parameter() const { return arena_parameter() + 1; }
  std::uint32_t slot_parameter(std::size_t slot) const {
    return arena_parameter() + 2 + static_cast<std::uint32_t>(slot);
  }

  void join_overlapping_buffers();
  void cut_long_steps();
  void place_buffers();
  void upload_constants(std::span<const Draft::Step> uploads);
  void make_scripts();
  void count_bytes(std::int64_t bytes);
  void note_use();

  Draft draft_;
  const std::string name_;
  std::vector<Relation> relations_;
  Stage stage_ = Stage::drafted;

  std::vector<trine_word> places_;  ///< For each buffer.
  std::vector<Binding> bindings_;
  std::vector<trine_script_command> commands_;
  std::vector<Launcher> launchers_;
  std::uint32_t parameter_count_ = 0;
  std::int64_t arena_bytes_ = 0;
  std::int64_t constant_bytes_ = 0;
  std::shared_ptr<void> constants_;
  std::int64_t script_bytes_ = 0;

  std::int64_t counted_bytes_ = 0;
  std::optional<std::list<std::shared_ptr<Recording>>::iterator> place_;  ///< While it is kept.
};

}  // namespace trine::detail
