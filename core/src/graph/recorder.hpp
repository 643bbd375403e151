// Writes down the work of a Scope as it is planned. It needs the RuntimeLock.
//
// Whichever thread plans a statement records it, so the draft has the work in an order in which it has run.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/batch.hpp"
#include "graph/draft.hpp"
#include "runtime/counters.hpp"

namespace trine::detail {

class Recorder {
 public:
  /// For a storage that has its values from before. Its offsets are to count from `anchor`.
  void add_outer(const Storage& storage, std::uint32_t slot, std::int64_t anchor);
  /// For a storage of the scope that is getting a block.
  void add_buffer(const Storage& storage, bool starts_unset);
  void forget(const Storage& storage) noexcept { places_.erase(&storage); }
  /// Null if the storage has no block that the recorder knows of.
  Draft::Buffer* buffer_of(const Storage& storage);
  /// Whether it is an outer one that the work so far has changed.
  bool has_written(const Storage& storage) const;
  std::uint32_t add_parameter(std::uint64_t value);

  /// Whether a dying storage may hand its block to this one.
  bool allows_hand_over(const Storage& target) const;
  void hand_over(const Storage& source, const Storage& target);

  /// The commands of a pass come between these two. `guards` says that it must not run after a failed check.
  void begin_pass(bool guards);
  void add(const Pass& pass, const Plan& plan, const Batch::Added& command, bool is_piece);
  void end_pass(bool has_stages, bool has_loop, std::span<const FaultSite> sites);

  void add_job(DeviceState& device, const Job& job, std::span<const Touch> touches,
               std::span<const RoutineBuffer> arrays);
  void add_upload(const Storage& storage, std::int64_t offset, const void* host, std::int64_t bytes);

  /// From here on a replay may end early, so outer storages keep the blocks that they have now.
  void fix_outer_blocks();

  /// Why the work cannot be replayed, or null.
  const char* obstacle() const;
  /// Whether some work has failed meanwhile, on any thread. It may then have been planned twice.
  bool was_disturbed() const { return counters.failures != failures_; }

  Draft draft;

 private:
  struct Place {
    std::uint32_t buffer;
    std::int64_t anchor = 0;
    std::uint32_t outer = 0;  ///< The buffer that an outer storage began with.
  };

  /// An offset and a buffer.
  trine_word locate(const Storage* storage, std::int64_t offset);
  trine_word word_of(std::uint64_t bits, std::uint32_t parameter) const;
  std::uint32_t kernel_for(const Pass& pass, const Plan& plan, const Batch::Added& command);
  void use_device(DeviceState& device);
  Draft::Step& add_step(Draft::Step::Kind kind);
  void note_possible_error();

  std::unordered_map<const Storage*, Place> places_;
  std::vector<std::uint32_t> outer_buffers_;
  std::unordered_map<const Variant*, std::uint32_t> kernels_;
  const std::int64_t failures_ = counters.failures;
  const char* obstacle_ = nullptr;
  std::uint32_t pass_start_ = 0;
  bool has_unraised_checks_ = false;
  bool has_fixed_outer_blocks_ = false;
};

}  // namespace trine::detail
