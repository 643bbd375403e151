#include "graph/loans.hpp"

#include <cstring>
#include <unordered_map>
#include <utility>

#include "graph/batch.hpp"

namespace trine::detail {
namespace {

using Loans = std::unordered_map<const Storage*, std::weak_ptr<Loan>>;

/// By lender. It is never destroyed, since a view may be dropped during the exit.
Loans& open_loans() {
  static auto* const listed = new Loans;
  return *listed;
}

}  // namespace

std::shared_ptr<Loan> Loan::of(Storage& storage) {
  if (const auto found = open_loans().find(&storage); found != open_loans().end())
    return found->second.lock();
  auto loan = std::make_shared<Loan>(storage);
  open_loans().emplace(&storage, loan);
  open_count = open_loans().size();
  return loan;
}

void Loan::move_to_copy(RuntimeLock& lock, Storage& storage) {
  // Commands that have been planned have the block's address.
  while (open_loans().contains(&storage) && storage.launches_reading + storage.launches_writing > 0)
    Batch::wait_for_one(lock);
  const auto found = open_loans().find(&storage);
  if (found == open_loans().end()) return;
  const std::shared_ptr<Loan> loan = found->second.lock();
  auto keeper = std::make_unique<Storage>(storage.device, storage.bytes);
  if (!keeper->allocate_quickly()) keeper->allocate("a write to an array that has a HostView");
  std::memcpy(keeper->data, storage.data, static_cast<std::size_t>(storage.bytes));
  std::swap(keeper->data, storage.data);
  loan->keeper_ = std::move(keeper);
  loan->close();
}

void Loan::close() noexcept {
  if (!lender_) return;
  open_loans().erase(&**lender_);
  open_count = open_loans().size();
  lender_.reset();
}

}  // namespace trine::detail
