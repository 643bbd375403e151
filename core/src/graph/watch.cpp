#include "graph/watch.hpp"

#include <vector>

#include "graph/evaluate.hpp"
#include "graph/flush.hpp"

namespace trine::detail {

Watch::Watch() {
  const RuntimeLock lock;
  first_ = queue.latest_number + 1;
}

std::vector<Pin> Watch::results() const {
  std::vector<Pin> results;
  for (const Statement* statement = queue.last; statement != nullptr && statement->number >= first_;
       statement = statement->previous) {
    if (statement->thread == thread_ && statement->held && statement->storage().readers == 0 &&
        !statement->fused_before)
      results.emplace_back(statement->storage());
  }
  return results;
}

void Watch::start_results() const {
  finish_writes();
  RuntimeLock lock;
  for (const Pin& result : results()) evaluate(lock, *result);
}

void Watch::try_to_start_results() const {
  RuntimeLock lock;
  for (const Pin& result : results()) {
    Storage* const storage = &*result;
    flush_if_possible(lock, {{&storage, 1}});
  }
}

}  // namespace trine::detail
