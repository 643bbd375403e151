// The part of DeviceState that deals with several queues.
#include "runtime/device_state.hpp"

namespace trine::detail {
namespace {

thread_local const QueueScope* innermost_scope = nullptr;

}  // namespace

QueueScope::QueueScope(const DeviceState& device, trine_queue* queue)
    : device_(device), queue_(queue), outer_(std::exchange(innermost_scope, this)) {}

QueueScope::~QueueScope() { innermost_scope = outer_; }

Milestone::~Milestone() { backend_.release_event(queue_, event_); }

trine_queue* DeviceState::queue() const {
  for (const QueueScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    if (&scope->device_ == this) return scope->queue_;
  }
  return first_queue_;
}

std::vector<trine_queue*> DeviceState::all_queues() {
  const std::lock_guard lock(queues_mutex_);
  return queues_;
}

// While only the first queue is in use, its work leaves no milestones. So a queue starts behind all of that,
// and the first goes on behind all of a queue that is given back.
trine_queue* DeviceState::take_queue() {
  const std::lock_guard lock(queues_mutex_);
  if (idle_queues_.empty()) {
    // So that neither this queue nor one that is given back can be lost for want of room to list it.
    queues_.reserve(queues_.size() + 1);
    idle_queues_.reserve(queues_.size());
    trine_queue* another = nullptr;
    check(backend_.open_another(first_queue_, &another), "Stream");
    idle_queues_.push_back(queues_.emplace_back(another));
  }
  trine_queue* taken = idle_queues_.back();
  ++queues_taken_;
  try {
    follow(taken, first_queue_);
  } catch (const std::exception&) {
    --queues_taken_;
    throw;
  }
  idle_queues_.pop_back();
  return taken;
}

void DeviceState::give_back(trine_queue* queue) noexcept {
  const std::lock_guard lock(queues_mutex_);
  try {
    follow(first_queue_, queue);
    idle_queues_.push_back(queue);
    --queues_taken_;
  } catch (const std::exception&) {
    return;  // It stays taken, so that its work is still waited for.
  }
}

void DeviceState::follow(trine_queue* follower, trine_queue* leader) {
  const QueueScope on_leader(*this, leader);
  trine_event* event = nullptr;
  // Waiting needs no memory.
  if (backend_.record(leader, &event) != TRINE_OK) return synchronize();
  const Milestone end(backend_, leader, event);
  const QueueScope on_follower(*this, follower);
  wait_for(end);
}

std::shared_ptr<const Milestone> DeviceState::record() {
  trine_event* event = nullptr;
  check(backend_.record(queue(), &event), "record");
  try {
    return std::make_shared<const Milestone>(backend_, queue(), event);
  } catch (const std::bad_alloc&) {
    backend_.release_event(queue(), event);
    throw;
  }
}

void DeviceState::wait_for(const Milestone& milestone) {
  if (milestone.queue() != queue()) check(backend_.wait_for_event(queue(), milestone.event()), "wait");
}

bool DeviceState::reached(const Milestone& milestone, bool blocking) {
  std::int32_t answer = 0;
  check(backend_.query_event(milestone.queue(), milestone.event(), blocking ? 1 : 0, &answer), "event");
  return answer != 0;
}

double DeviceState::seconds_between(const Milestone& first, const Milestone& second) {
  double seconds = 0;
  check(backend_.time_between(first.queue(), first.event(), second.event(), &seconds), "seconds_since");
  return seconds;
}

void DeviceState::wait_for_native(void* stream) {
  if (backend_.wait_for_native != nullptr) check(backend_.wait_for_native(queue(), stream), "wait");
}

std::optional<std::uintptr_t> DeviceState::native_stream() const {
  if (backend_.native_stream == nullptr) return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(backend_.native_stream(queue()));
}

}  // namespace trine::detail
