// Where lines are few, each is cut into chunks by its shape alone: one pass totals the chunks, and a second
// adds what comes before each.
#include <algorithm>
#include <array>
#include <type_traits>

#include "backends/common/scan_ops.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/own_routines.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using support::divide_up;

template <class Ops, unsigned opcode>
class Scan {
 public:
  explicit Scan(const trine_routine_call& call)
      : call_(call),
        sizes_(call.scan),
        bands_(divide_up(sizes_.inner, band)),
        // A chunk's product could overflow where the running one, already at 0, does not.
        chunk_(opcode == TRINE_OP_multiply || sizes_.outer * bands_ >= 32
                   ? sizes_.length
                   : (1 << 16) / std::min(sizes_.inner, band)),
        chunks_(divide_up(sizes_.length, chunk_)),
        totals_(chunks_ > 1 ? sizes_.outer * chunks_ * sizes_.inner : 0) {}

  void run(const cpu::Team& team) const {
    if (chunks_ > 1) {
      pass<false>(team);
      for (std::int64_t i = 0; i < sizes_.outer * chunks_ * sizes_.inner; ++i) {
        if (i / sizes_.inner % chunks_ > 0)
          totals_[i] = Ops::combine(opcode, totals_[i - sizes_.inner], totals_[i]);
      }
    }
    pass<true>(team);
  }

 private:
  using Total = typename Ops::Total;
  static constexpr std::int64_t band = 256;

  /// An extreme seldom changes, so a branch spares the long wait for the one before.
  static bool is_beaten(const Total& value, const Total& running) {
    if constexpr (std::is_floating_point_v<Total> && opcode == TRINE_OP_minimum) return value > running;
    if constexpr (std::is_floating_point_v<Total> && opcode == TRINE_OP_maximum) return value < running;
    return false;
  }

  template <bool writes>
  void pass(const cpu::Team& team) const {
    const auto cost = static_cast<double>(std::min(chunk_, sizes_.length) * std::min(sizes_.inner, band));
    team.for_each_range(sizes_.outer * chunks_ * bands_, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        // With one line known at compile time, its total stays in a register.
        sizes_.inner == 1 ? run_chunk<writes, 1>(task, 0)
                          : run_chunk<writes, band>(task / bands_, task % bands_ * band);
      }
    });
  }

  template <bool writes, std::int64_t most_lines>
  void run_chunk(std::int64_t number, std::int64_t first_line) const {
    const std::int64_t inner = most_lines == 1 ? 1 : sizes_.inner;
    const std::int64_t lines = most_lines == 1 ? 1 : std::min(most_lines, inner - first_line);
    const std::int64_t start = number % chunks_ * chunk_;
    const auto* values =
        cpu::part_of<const typename Ops::Value>(call_, 0, number / chunks_, sizes_.length * inner) +
        first_line;
    auto* results = cpu::part_of<typename Ops::Result>(call_, 1, number / chunks_,
                                                       (sizes_.skipped + sizes_.length) * inner) +
                    sizes_.skipped * inner + first_line;
    std::array<Total, most_lines> before;
    std::array<Total, most_lines> running;
    for (std::int64_t line = 0; line < lines; ++line) {
      running[line] = Ops::identity(opcode);
      before[line] = writes && start > 0 ? totals_[(number - 1) * inner + first_line + line] : running[line];
    }
    for (std::int64_t i = start, end = std::min(start + chunk_, sizes_.length); i < end; ++i) {
      for (std::int64_t line = 0; line < lines; ++line) {
        const Total value = Ops::widen(values[i * inner + line]);
        if (most_lines > 1 || !is_beaten(value, running[line]))
          running[line] = Ops::combine(opcode, running[line], value);
        if (writes)
          results[i * inner + line] = Ops::narrow(Ops::combine(opcode, before[line], running[line]));
      }
    }
    if (!writes) std::copy_n(running.begin(), lines, &totals_[number * inner + first_line]);
  }

  const trine_routine_call& call_;
  const trine_scan_sizes sizes_;
  const std::int64_t bands_;
  const std::int64_t chunk_;
  const std::int64_t chunks_;
  const cpu::Scratch<Total> totals_;
};

}  // namespace

void scan(const trine_routine_call& call, const cpu::Team& team) {
  scalar::visit_scan_type(call.type, call.components, [&]<class Ops>(Ops) {
    switch (call.scan.opcode) {
      case TRINE_OP_add: return Scan<Ops, TRINE_OP_add>(call).run(team);
      case TRINE_OP_multiply: return Scan<Ops, TRINE_OP_multiply>(call).run(team);
      case TRINE_OP_minimum: return Scan<Ops, TRINE_OP_minimum>(call).run(team);
      default: return Scan<Ops, TRINE_OP_maximum>(call).run(team);
    }
  });
}

}  // namespace trine::openmp
