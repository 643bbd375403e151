// Overlapping work on a GPU, and timing it. Results never depend on these: Trine orders the uses of each
// array by itself. On a CPU, where every call finishes its work, they have nothing to overlap.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <trine/device.hpp>

namespace trine {

/// A place in a stream's work.
class TRINE_API Event {
 public:
  /// Whether the work before it has finished.
  bool done() const;
  void synchronize() const;
  /// By the device's clock. It waits for both.
  double seconds_since(const Event& earlier) const;

 private:
  friend class Stream;
  struct State;
  explicit Event(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// A queue of work that may run beside that of other streams. Copies refer to the same one.
class TRINE_API Stream {
 public:
  explicit Stream(Device device = default_device());
  /// The one that this thread's work on the device goes to now.
  static Stream current(Device device = default_device());

  Device device() const;
  Event record() const;
  /// Holds back this stream's later work, and not the caller.
  void wait(const Event& event) const;
  void synchronize() const;
  /// The CUstream, on a GPU.
  std::optional<std::uintptr_t> native_handle() const;

 private:
  friend class StreamScope;
  struct State;
  explicit Stream(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// While it lives, this thread's work and copies on the stream's device go to that stream. At its end, the
/// pending results that were made in it are started.
class TRINE_API StreamScope {
 public:
  explicit StreamScope(Stream stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  friend class Stream;
  struct State;
  std::unique_ptr<State> state_;
};

/// `auto scope = use_stream(stream);`
[[nodiscard]] inline StreamScope use_stream(Stream stream) { return StreamScope(std::move(stream)); }

/// Wall-clock time that includes the work of every device.
class TRINE_API Timer {
 public:
  /// Waits for the work that has been started, and then starts.
  Timer();
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  /// Runs the pending results that this thread has made since, waits for the devices, and reads the clock.
  double seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trine
