// Replays for a function that must run at each call.
//
// Its statements are queued as usual. Whenever some are to run, all that the planner could look at is
// described in a signature, with the scalars left out. If that has come before, the commands of that time are
// replayed, and the same statements leave the queue. So nothing is assumed of the function, and nothing can
// be stale.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "replay/recording.hpp"

namespace trine::detail {

/// One function's recordings. All but `run` need the RuntimeLock.
class Reruns {
 public:
  void run(const std::function<void()>& function, const std::string& name);
  void forget();

 private:
  class Call;

  struct Flush {
    std::vector<std::uint64_t> words;
    std::weak_ptr<Recording> recording;
    std::vector<std::uint32_t> results;  ///< The slots that get blocks.
    std::vector<bool> leaves;            ///< For each statement.
  };

  /// Null if none has these words.
  std::shared_ptr<const Flush> find(const Signature& signature);

  std::unordered_map<std::uint64_t, std::shared_ptr<const Flush>> flushes_;  ///< By the hash of their words.
  std::shared_ptr<const Flush> latest_;  ///< Most calls are like the one before, and need no hash.
};

}  // namespace trine::detail
