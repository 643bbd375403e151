#include <trine/streams.hpp>

#include <chrono>

#include <trine/recording.hpp>
#include <trine/runtime.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "graph/faults.hpp"
#include "graph/watch.hpp"

namespace trine {

using namespace detail;
using Clock = std::chrono::steady_clock;

namespace {

constexpr std::string_view uses_streams = "uses streams or events";

double seconds_in(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

struct Event::State {
  State(DeviceState& owner, trine_queue* queue) : device(owner) {
    recording::give_up(uses_streams);
    finish_writes();
    const BackendScope scope;
    const QueueScope on_queue(device, queue);
    if (device.has_events()) {
      milestone = device.record();
    } else {
      device.synchronize();
    }
    time = Clock::now();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const BackendScope scope;
    milestone = nullptr;
  }

  bool reached(bool blocking) const {
    const BackendScope scope;
    return !milestone || device.reached(*milestone, blocking);
  }

  DeviceState& device;
  std::shared_ptr<const Milestone> milestone;
  Clock::time_point time;  ///< It counts only without a milestone.
};

bool Event::done() const { return state_->reached(false); }
void Event::synchronize() const { state_->reached(true); }

double Event::seconds_since(const Event& earlier) const {
  DeviceState& device = state_->device;
  if (&device != &earlier.state_->device)
    fail<DeviceError>("seconds_since: the events are on {} and {}", device.name(),
                      earlier.state_->device.name());
  if (!state_->milestone) return seconds_in(state_->time - earlier.state_->time);
  earlier.synchronize();
  synchronize();
  const BackendScope scope;
  return device.seconds_between(*earlier.state_->milestone, *state_->milestone);
}

struct Stream::State {
  /// Without a queue of its own, it stands for the device's first.
  State(DeviceState& owner, bool own_queue) : device(owner), owns(own_queue && device.has_events()) {
    if (owns) finish_writes();
    const BackendScope scope;
    queue = owns ? device.take_queue() : device.first_queue();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const BackendScope scope;
    if (owns) device.give_back(queue);
  }

  template <class Action>
  auto on_queue(const Action& action) const {
    recording::give_up(uses_streams);
    finish_writes();
    const BackendScope scope;
    const QueueScope chosen(device, queue);
    return action();
  }

  DeviceState& device;
  const bool owns;
  trine_queue* queue = nullptr;
};

struct StreamScope::State {
  explicit State(Stream given)
      : stream(std::move(given)), queue(stream.state_->device, stream.state_->queue) {
    innermost = this;
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { innermost = outer; }

  static thread_local const State* innermost;
  const State* const outer = innermost;
  const Stream stream;
  const QueueScope queue;
  const Watch watch;
};
thread_local const StreamScope::State* StreamScope::State::innermost = nullptr;

Stream::Stream(Device device) : state_(std::make_shared<State>(Access::state(device), true)) {}

Stream Stream::current(Device device) {
  for (const auto* scope = StreamScope::State::innermost; scope != nullptr; scope = scope->outer) {
    if (scope->stream.device() == device) return scope->stream;
  }
  return Stream(std::make_shared<State>(Access::state(device), false));
}

Device Stream::device() const { return Access::device(state_->device); }
Event Stream::record() const { return Event(std::make_shared<Event::State>(state_->device, state_->queue)); }

void Stream::wait(const Event& event) const {
  // Only a device's own events can hold it back.
  if (&event.state_->device != &state_->device || !event.state_->milestone) return event.synchronize();
  state_->on_queue([&] { state_->device.wait_for(*event.state_->milestone); });
}

void Stream::synchronize() const {
  state_->on_queue([&] {
    const auto failure = FaultRecord::take_unreported(&state_->device);
    state_->device.synchronize();
    if (failure != nullptr) failure->raise_if_failed();
  });
}

std::optional<std::uintptr_t> Stream::native_handle() const {
  return state_->on_queue([&] { return state_->device.native_stream(); });
}

StreamScope::StreamScope(Stream stream) : state_(std::make_unique<State>(std::move(stream))) {
  recording::give_up(uses_streams);
}

StreamScope::~StreamScope() {
  try {
    if (std::uncaught_exceptions() == 0) state_->watch.try_to_start_results();
  } catch (const std::exception&) {
    return;  // The result stays pending, and reports this when it is read.
  }
}

struct Timer::State {
  Watch watch;
  Clock::time_point start;
};

Timer::Timer() : state_(std::make_unique<State>()) {
  synchronize();
  state_->start = Clock::now();
}

Timer::~Timer() = default;

double Timer::seconds() const {
  state_->watch.start_results();
  synchronize();
  return seconds_in(Clock::now() - state_->start);
}

}  // namespace trine
