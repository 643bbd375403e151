#include "graph/faults.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/fail.hpp"

namespace trine::detail {

/// Records come in batches, so that one upload zeroes many. A batch serves one queue.
struct FaultRecord::Slab {
  static constexpr std::array<trine_fault, 256> zeros{};

  explicit Slab(DeviceState& owner)
      : device(owner), records(static_cast<trine_fault*>(owner.allocate(sizeof zeros, "index check"))) {}
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;
  ~Slab() {
    const QueueScope scope(device, queue);
    device.deallocate(records, sizeof zeros);
  }

  DeviceState& device;
  trine_queue* const queue = device.queue();
  trine_fault* const records;
  std::size_t used = 0;
};

FaultRecord::FaultRecord(DeviceState& device, std::vector<FaultSite> sites) : sites_(std::move(sites)) {
  static std::mutex mutex;
  static auto& current_slabs =
      *new std::map<std::pair<const DeviceState*, trine_queue*>, std::shared_ptr<Slab>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Slab>& current = current_slabs[{&device, device.queue()}];
  if (!current || current->used == Slab::zeros.size()) {
    auto fresh = std::make_shared<Slab>(device);
    device.upload(fresh->records, Slab::zeros.data(), sizeof Slab::zeros);
    current = std::move(fresh);
  }
  slab_ = current;
  address_ = slab_->records + slab_->used++;
}

trine_fault FaultRecord::read() const {
  trine_fault fault{};
  const QueueScope scope(slab_->device, slab_->queue);
  if (!clean_) slab_->device.download(&fault, address_, sizeof fault);
  (fault.site == 0 ? clean_ : failed_) = true;
  return fault;
}

void FaultRecord::raise_if_failed() const {
  const trine_fault fault = read();
  if (fault.site == 0) return;
  if (fault.site > sites_.size())
    fail<BackendError>("{} reported a fault at an unknown site", slab_->device.name());
  const FaultSite& site = sites_[fault.site - 1];
  site.raise(site, fault.value);
}

void Faults::add(const std::shared_ptr<const FaultRecord>& record) {
  if (record->known_to_be_clean() || std::find(records_.begin(), records_.end(), record) != records_.end())
    return;
  records_.push_back(record);
}

void Faults::add(const Faults& others) {
  for (const auto& record : others.records_) add(record);
}

void Faults::shorten() {
  constexpr std::size_t longest = 16;
  if (records_.size() <= longest) return;
  const auto first =
      std::find_if(records_.begin(), records_.end(), [](const auto& record) { return record->failed(); });
  records_.erase(records_.begin(), first);
  records_.resize(std::min<std::size_t>(records_.size(), 1));
}

bool Faults::any_failed(bool waits) const {
  return std::ranges::any_of(records_, [&](const auto& record) {
    return record->known_to_have_failed() || (waits && record->failed());
  });
}

void Faults::raise_if_failed() const {
  for (const auto& record : records_) record->raise_if_failed();
}

}  // namespace trine::detail
