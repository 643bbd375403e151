#include "replay/arena.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t;

/// Best fit, in a block that grows at its end.
class Packer {
 public:
  int64_t take(int64_t bytes) {
    auto best = by_size_.lower_bound({bytes, 0});
    if (best == by_size_.end()) {
      const int64_t lacking = bytes - last_gap();
      give_back(std::exchange(size_, size_ + lacking), lacking);
      best = by_size_.lower_bound({bytes, 0});
    }
    const auto [size, start] = *best;
    remove(gaps_.find(start));
    if (size > bytes) insert(start + bytes, size - bytes);
    return start;
  }

  void give_back(int64_t start, int64_t bytes) {
    auto next = gaps_.lower_bound(start);
    if (next != gaps_.end() && next->first == start + bytes) {
      bytes += next->second;
      remove(next++);
    }
    if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == start) {
      start = std::prev(next)->first;
      bytes += std::prev(next)->second;
      remove(std::prev(next));
    }
    insert(start, bytes);
  }

  int64_t size() const { return size_; }

 private:
  using Gaps = std::map<int64_t, int64_t>;

  void insert(int64_t start, int64_t bytes) {
    gaps_.emplace(start, bytes);
    by_size_.emplace(bytes, start);
  }
  void remove(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    gaps_.erase(gap);
  }
  /// The free bytes at the end.
  int64_t last_gap() const {
    if (gaps_.empty()) return 0;
    const auto [start, bytes] = *gaps_.rbegin();
    return start + bytes == size_ ? bytes : 0;
  }

  Gaps gaps_;  ///< Their sizes, by their starts.
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t size_ = 0;
};

/// Calls `visit(buffer, time)` for each use, in order. Uses that may be side by side have one time.
template <class Visit>
void for_each_use(const Draft& draft, const Visit& visit) {
  uint32_t time = 0;
  for (const Draft::Step& step : draft.steps) {
    ++time;
    for (const Draft::Use& use : step.uses) visit(use.buffer, time);
    for (uint32_t number = step.first; number < step.end; ++number) {
      const Draft::Command& command = draft.commands[number];
      time += command.joins_level ? 0 : 1;
      for (const trine_word address : draft.addresses_of(command)) visit(address.parameter, time);
    }
  }
}

}  // namespace

Arenas lay_out_buffers(const Draft& draft) {
  // As in the pools: a cache line, or what a GPU's libraries need to choose the same kernels.
  const int64_t unit = draft.device->memory() == TRINE_MEMORY_HOST ? 64 : 256;
  const auto size_of = [&](std::size_t buffer) {
    return support::divide_up(draft.buffers[buffer].bytes, unit) * unit;
  };
  std::vector<uint32_t> last_uses(draft.buffers.size());
  for_each_use(draft, [&](std::size_t buffer, uint32_t time) { last_uses[buffer] = time; });

  constexpr int64_t unplaced = -1;
  Arenas arenas{std::vector(draft.buffers.size(), unplaced)};
  Packer packer;
  for (std::size_t buffer = 1; buffer < draft.buffers.size(); ++buffer) {
    const Draft::Buffer& each = draft.buffers[buffer];
    if (each.role == Draft::Role::constant)
      arenas.offsets[buffer] = std::exchange(arenas.constant_bytes, arenas.constant_bytes + size_of(buffer));
    // Validation fills fresh blocks with a pattern, which unset elements must show in a replay too.
    if (each.role == Draft::Role::temporary && each.starts_unset && validating())
      arenas.offsets[buffer] = packer.take(size_of(buffer));
  }
  std::vector<std::size_t> ending;
  uint32_t now = 0;
  for_each_use(draft, [&](std::size_t buffer, uint32_t time) {
    if (std::exchange(now, time) != time) {
      for (const std::size_t ended : ending) packer.give_back(arenas.offsets[ended], size_of(ended));
      ending.clear();
    }
    if (buffer == 0 || draft.buffers[buffer].role != Draft::Role::temporary) return;
    if (arenas.offsets[buffer] == unplaced) arenas.offsets[buffer] = packer.take(size_of(buffer));
    if (last_uses[buffer] != time) return;
    last_uses[buffer] = 0;
    ending.push_back(buffer);
  });
  arenas.temporary_bytes = packer.size();
  return arenas;
}

}  // namespace trine::detail
