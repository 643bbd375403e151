// Dependences are found by shadow memory: for each element of a buffer, the latest levels that write it and
// read it. That is exact for any strides, and takes about as long as the work itself. So only small accesses
// to buffers that are written piecemeal are followed so finely, and the others count as touching the whole
// buffer.
#include "replay/levels.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t;

/// A pass of this many points fills the device by itself. It keeps its place, and so its neighbours' caches.
constexpr int64_t large_points = int64_t{1} << 19;
/// Temporaries that are made early live longer. After this many bytes of them, all earlier commands go first.
constexpr int64_t most_early_bytes = int64_t{16} << 20;
constexpr int64_t least_temporary_bytes = 256;

constexpr int least_piecemeal_writes = 4;
constexpr int64_t most_fine_elements = 2048;
constexpr int64_t most_cells = int64_t{1} << 23;
constexpr int64_t most_visits = int64_t{1} << 26;

/// The latest levels that have written and read some memory.
struct Cell {
  uint32_t bound_for(bool writes) const { return writes ? std::max(written, read) : written; }
  void note(bool writes, uint32_t level) {
    uint32_t& latest = writes ? written : read;
    latest = std::max(latest, level);
  }

  uint32_t written = 0;
  uint32_t read = 0;
};

struct Shadow {
  int64_t lowest = INT64_MAX;
  int64_t end = INT64_MIN;
  int64_t sizes = 0;  ///< Its lowest bit divides all offsets and element sizes.
  int shift = 0;      ///< From bytes to cells.
  std::vector<Cell> cells;
};

struct History {
  Cell any;    ///< Of all accesses.
  Cell whole;  ///< Of those that count for every element.
  int writes = 0;
  int shadow = -1;
};

struct Access {
  History* history;
  Shadow* shadow;  ///< Null if it counts for every element.
  int64_t offset;
  int64_t element_bytes;
  std::span<const int64_t> extents;
  const int64_t* strides;
  bool writes;
  bool is_gathered;

  int64_t elements() const {
    int64_t count = 1;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) count *= strides[axis] != 0 ? extents[axis] : 1;
    return count;
  }
  bool is_small() const { return !is_gathered && elements() <= most_fine_elements; }

  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    const int64_t width = element_bytes >> shadow->shift;
    // A complex number may have two cells, which make one more axis.
    Shape counts = Shape::filled(1, width);
    Shape steps = Shape::filled(1, 1);
    for (std::size_t axis = extents.size(); axis-- > 0;) {
      if (strides[axis] == 0 || extents[axis] == 1) continue;
      if (counts[0] != 1) {
        counts.push_back(0);
        steps.push_back(0);
      }
      counts[counts.size() - 1] = extents[axis];
      steps[steps.size() - 1] = strides[axis] * width;
    }
    Shape place = Shape::filled(counts.size(), 0);
    Cell* const cells = shadow->cells.data();
    for (int64_t row = (offset - shadow->lowest) >> shadow->shift;;) {
      for (int64_t left = counts[0], step = steps[0], cell = row; left-- > 0; cell += step)
        visit(cells[cell]);
      std::size_t axis = 1;
      for (; axis < counts.size() && ++place[axis] == counts[axis]; ++axis)
        row -= (std::exchange(place[axis], 0) - 1) * steps[axis];
      if (axis == counts.size()) return;
      row += steps[axis];
    }
  }
};

class Leveller {
 public:
  explicit Leveller(Draft& draft) : draft_(draft), histories_(draft.buffers.size()) {
    for (const Draft::Command& command : draft.commands)
      for_each_access(command, [](const Access& access) { access.history->writes += access.writes ? 1 : 0; });
    for (const Draft::Command& command : draft.commands)
      for_each_access(command, [&](const Access& access) { measure(access); });
    int64_t cells_left = most_cells;
    for (Shadow& shadow : shadows_) {
      shadow.shift = std::countr_zero(static_cast<std::uint64_t>(shadow.sizes));
      const int64_t cells = (shadow.end - shadow.lowest) >> shadow.shift;
      if (cells > cells_left) continue;
      shadow.cells.resize(static_cast<std::size_t>(cells));
      cells_left -= cells;
    }
  }

  void sort(std::span<Draft::Command> commands) {
    const uint32_t first_level = close_levels();
    std::vector<uint32_t> levels(commands.size());
    for (std::size_t first = 0, end = 0; first < commands.size(); first = end) {
      for (end = first + 1; end < commands.size() && commands[end].joins_level;) ++end;
      std::ranges::fill(std::span(levels).subspan(first, end - first),
                        place(commands.subspan(first, end - first)) - first_level);
    }
    // A counting sort keeps each level's commands in the order of their calls.
    std::vector<uint32_t> starts(highest_ - first_level + 2);
    for (const uint32_t level : levels) ++starts[level + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::vector<Draft::Command> unsorted(commands.begin(), commands.end());
    std::vector<uint32_t> next = starts;
    for (std::size_t number = 0; number < unsorted.size(); ++number) {
      const uint32_t place = next[levels[number]]++;
      commands[place] = unsorted[number];
      commands[place].joins_level = place != starts[levels[number]];
    }
  }

 private:
  template <class Visit>
  void for_each_access(const Draft::Command& command, const Visit& visit) {
    const Draft::Kernel& kernel = draft_.kernels[command.kernel];
    const std::span extents = draft_.extents_of(command);
    const int64_t* strides = extents.data();
    const trine_word* address = draft_.addresses_of(command).data();
    for (const auto& [element_bytes, is_written, is_gathered] : kernel.operands) {
      const auto [offset, buffer] = *address++;
      strides += kernel.rank;
      if (buffer == 0) continue;
      visit(Access{&histories_[buffer], nullptr, static_cast<int64_t>(offset), element_bytes, extents,
                   strides, is_written, is_gathered});
    }
  }

  void measure(const Access& access) {
    History& history = *access.history;
    if (history.writes < least_piecemeal_writes || !access.is_small()) return;
    if (history.shadow < 0) {
      history.shadow = static_cast<int>(shadows_.size());
      shadows_.emplace_back();
    }
    Reach reach;
    for (std::size_t axis = 0; axis < access.extents.size(); ++axis)
      (access.strides[axis] < 0 ? reach.lowest : reach.highest) +=
          (access.extents[axis] - 1) * access.strides[axis];
    Shadow& shadow = shadows_[static_cast<std::size_t>(history.shadow)];
    shadow.lowest = std::min(shadow.lowest, access.offset + reach.lowest * access.element_bytes);
    shadow.end = std::max(shadow.end, access.offset + (reach.highest + 1) * access.element_bytes);
    shadow.sizes |= access.offset | access.element_bytes;
  }

  /// No later command goes into the levels so far. Gives the next one.
  uint32_t close_levels() {
    early_bytes_ = 0;
    floor_ = highest_;
    return floor_ + 1;
  }

  /// Gives the level of one pass.
  uint32_t place(std::span<const Draft::Command> pieces) {
    accesses_.clear();
    int64_t points = 0;
    for (const Draft::Command& piece : pieces) {
      points += draft_.points_of(piece);
      for_each_access(piece, [&](const Access& access) { choose_shadow(accesses_.emplace_back(access)); });
    }
    if (points >= large_points || early_bytes_ > most_early_bytes) close_levels();
    uint32_t level = floor_;
    for (const Access& access : accesses_) {
      const History& history = *access.history;
      level =
          std::max(level, (access.shadow != nullptr ? history.whole : history.any).bound_for(access.writes));
      if (access.shadow == nullptr || level >= history.any.bound_for(access.writes)) continue;
      access.for_each_cell([&](const Cell& cell) { level = std::max(level, cell.bound_for(access.writes)); });
    }
    highest_ = std::max(highest_, ++level);
    for (const Access& access : accesses_) note(access, level);
    if (points >= large_points) close_levels();
    return level;
  }

  void choose_shadow(Access& access) {
    if (access.history->shadow < 0 || visits_ > most_visits || !access.is_small()) return;
    Shadow& shadow = shadows_[static_cast<std::size_t>(access.history->shadow)];
    if (shadow.cells.empty()) return;
    access.shadow = &shadow;
    visits_ += access.elements();
  }

  void note(const Access& access, uint32_t level) {
    History& history = *access.history;
    const Draft::Buffer& buffer = draft_.buffers[static_cast<std::size_t>(&history - histories_.data())];
    if (history.any.written == 0 && access.writes && buffer.role == Draft::Role::temporary)
      early_bytes_ += std::max(buffer.bytes, least_temporary_bytes);
    history.any.note(access.writes, level);
    if (access.shadow == nullptr) return history.whole.note(access.writes, level);
    access.for_each_cell([&](Cell& cell) { cell.note(access.writes, level); });
  }

  Draft& draft_;
  std::vector<History> histories_;  ///< For each buffer.
  std::vector<Shadow> shadows_;
  std::vector<Access> accesses_;  ///< Of the pass in hand.
  uint32_t floor_ = 0;
  uint32_t highest_ = 0;
  int64_t early_bytes_ = 0;
  int64_t visits_ = 0;
};

}  // namespace

void sort_into_levels(Draft& draft) {
  Leveller leveller(draft);
  for (const Draft::Step& step : draft.steps) {
    if (step.kind == Draft::Step::Kind::commands)
      leveller.sort(std::span(draft.commands).subspan(step.first, step.end - step.first));
  }
}

}  // namespace trine::detail
