// Errors that only the data can reveal, such as an index out of range, on their way from a launch to a read.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device_state.hpp"

namespace trine::detail {

/// A check in a program, and what to say when it fails.
struct FaultSite {
  void (*raise)(const FaultSite& site, std::uint64_t value) = nullptr;
  const char* operation = "";
  std::int64_t axis = 0;
  std::int64_t extent = 0;

  /// For a check in a user's function.
  struct Context {
    std::string function;
    std::string subject;
    std::string place;  ///< To be appended.
  };
  std::shared_ptr<const Context> context = nullptr;
};

/// The device memory in which one launch reports its fault. Use it in an Unlocked scope.
class FaultRecord {
 public:
  FaultRecord(DeviceState& device, std::vector<FaultSite> sites);

  trine_fault* address() const { return address_; }
  /// Waits for the launch.
  bool failed() const { return read().site != 0; }
  void raise_if_failed() const;
  /// Without waiting.
  bool known_to_be_clean() const { return clean_; }
  bool known_to_have_failed() const { return failed_; }

  /// Takes the record of a launch that has been queued, so that a failure is raised even if nobody reads the
  /// result.
  static void note_launch(std::shared_ptr<const FaultRecord> record);
  /// Reads and forgets those records, and gives the first failure for which no error has been raised, or
  /// null. With a device, it takes only the records of this thread's queue there.
  static std::shared_ptr<const FaultRecord> take_unreported(const DeviceState* device = nullptr);
  void count_as_reported() const { reported_ = true; }

 private:
  struct Slab;
  trine_fault read() const;
  bool needs_report() const { return !clean_ && !reported_; }
  /// Reads neighbouring records with one copy, and leaves only those that need a report, in their order.
  static void keep_failures(std::vector<std::shared_ptr<const FaultRecord>>& records);

  std::shared_ptr<Slab> slab_;
  trine_fault* address_ = nullptr;
  std::vector<FaultSite> sites_;
  mutable std::atomic<bool> clean_{false};
  mutable std::atomic<bool> failed_{false};
  mutable std::atomic<bool> reported_{false};
};

/// The launches that an array's values depend on, and that may have failed.
class Faults {
 public:
  bool empty() const { return records_.empty(); }
  /// False once every launch has been seen to pass its checks.
  bool may_have_failed() const {
    return std::ranges::any_of(records_, [](const auto& record) { return !record->known_to_be_clean(); });
  }
  void add(const std::shared_ptr<const FaultRecord>& record);
  void add(const Faults& others);
  /// Waits for the launches if the list has grown long, and keeps only the first that failed.
  void shorten();
  /// Unless it `waits` for the launches, it tells only of failures that have been seen already.
  bool any_failed(bool waits) const;
  void raise_if_failed() const;

 private:
  std::vector<std::shared_ptr<const FaultRecord>> records_;
};

}  // namespace trine::detail
