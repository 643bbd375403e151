#include "graph/faults.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "runtime/counters.hpp"

namespace trine::detail {
namespace {

using Records = std::vector<std::shared_ptr<const FaultRecord>>;

/// The launches with checks whose outcome the program may not have been told, oldest first.
struct Unreported {
  std::mutex mutex;
  Records records;
};

Unreported& unreported() {
  static Unreported& list = *new Unreported;  // Never destroyed: other threads may work during the exit.
  return list;
}

}  // namespace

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
  count_as_reported();
  ++counters.failures;
  if (fault.site > sites_.size())
    fail<BackendError>("{} reported a fault at an unknown site", slab_->device.name());
  const FaultSite& site = sites_[fault.site - 1];
  site.raise(site, fault.value);
}

void FaultRecord::keep_failures(Records& records) {
  std::vector<const FaultRecord*> unread;
  for (const auto& record : records) {
    if (record->needs_report() && !record->failed_) unread.push_back(record.get());
  }
  std::ranges::sort(unread, std::less(), &FaultRecord::address_);
  auto faults = Slab::zeros;
  for (std::size_t first = 0, end = 0; first < unread.size(); first = end) {
    const FaultRecord& leader = *unread[first];
    while (end < unread.size() && unread[end]->slab_ == leader.slab_ &&
           unread[end]->address_ == leader.address_ + (end - first)) {
      ++end;
    }
    const QueueScope scope(leader.slab_->device, leader.slab_->queue);
    leader.slab_->device.download(faults.data(), leader.address_,
                                  static_cast<std::int64_t>((end - first) * sizeof(trine_fault)));
    for (std::size_t place = first; place < end; ++place)
      (faults.at(place - first).site == 0 ? unread[place]->clean_ : unread[place]->failed_) = true;
  }
  std::erase_if(records, [](const auto& record) { return !record->needs_report(); });
}

void FaultRecord::note_launch(std::shared_ptr<const FaultRecord> record) {
  // Where it costs no wait, looking at once spares what follows the care for a failure.
  if (record->slab_->device.is_synchronous_host() && !record->failed()) return;
  // A program that never synchronizes must not pile up records. A GPU's queue holds fewer launches than
  // this, so the wait for them is short.
  constexpr std::size_t most_records = 4096;
  auto& [mutex, records] = unreported();
  const std::lock_guard lock(mutex);
  while (!records.empty() && !records.back()->needs_report()) records.pop_back();
  if (records.size() >= most_records) {
    keep_failures(records);
    records.resize(std::min(records.size(), most_records / 2));
  }
  records.push_back(std::move(record));
}

std::shared_ptr<const FaultRecord> FaultRecord::take_unreported(const DeviceState* device) {
  Records taken;
  {
    auto& [mutex, records] = unreported();
    const std::lock_guard lock(mutex);
    const auto others = std::stable_partition(records.begin(), records.end(), [&](const auto& record) {
      return device != nullptr &&
             (&record->slab_->device != device || record->slab_->queue != device->queue());
    });
    taken.assign(std::make_move_iterator(others), std::make_move_iterator(records.end()));
    records.erase(others, records.end());
  }
  keep_failures(taken);
  return taken.empty() ? nullptr : taken.front();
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
  // The first failure stands for the later ones.
  for (std::size_t later = 1; later < records_.size(); ++later) records_[later]->count_as_reported();
  records_.resize(std::min<std::size_t>(records_.size(), 1));
}

bool Faults::any_failed(bool waits) const {
  return std::ranges::any_of(records_, [&](const auto& record) {
    return record->known_to_have_failed() || (waits && record->failed());
  });
}

void Faults::raise_if_failed() const {
  const auto first = std::ranges::find_if(records_, [](const auto& record) { return record->failed(); });
  if (first == records_.end()) return;
  // One error stands for all that went wrong on the way to these values.
  for (const auto& record : records_) record->count_as_reported();
  (*first)->raise_if_failed();
}

}  // namespace trine::detail
