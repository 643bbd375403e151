#include "graph/watch.hpp"

#include <vector>

#include "graph/evaluate.hpp"
#include "graph/queue.hpp"

namespace trine::detail {

Watch::Watch() {
  const RuntimeLock lock;
  first_ = queue.latest_number + 1;
}

void Watch::start_results() const {
  finish_writes();
  RuntimeLock lock;
  std::vector<Pin> results;
  for (const Statement* statement = queue.last; statement != nullptr && statement->number >= first_;
       statement = statement->previous) {
    if (statement->thread == thread_ && statement->held && statement->storage().readers == 0 &&
        !statement->fused_before)
      results.emplace_back(statement->storage());
  }
  for (const Pin& result : results) evaluate(lock, *result);
}

}  // namespace trine::detail
