#include "backends/serial/routines.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "backends/common/scan_ops.hpp"
#include "backends/cpu/routines.hpp"

namespace trine::serial {
namespace {

template <class Key>
void sort_rows(const trine_routine_call& call) {
  const std::int64_t length = call.sort.length;
  std::vector<std::int64_t> order(length);
  for (std::int64_t row = 0; row < call.sort.rows; ++row) {
    const Key* keys = cpu::part_of<Key>(call, 0, row, length);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::int64_t a, std::int64_t b) { return keys[a] < keys[b]; });
    std::transform(order.begin(), order.end(), cpu::part_of<Key>(call, 1, row, length),
                   [&](std::int64_t i) { return keys[i]; });
    if (call.data[2] != nullptr)
      std::copy(order.begin(), order.end(), cpu::part_of<std::int64_t>(call, 2, row, length));
  }
}

void sort(const trine_routine_call& call, const cpu::Team& /*team*/) {
  call.type == TRINE_TYPE_u32 ? sort_rows<std::uint32_t>(call) : sort_rows<std::uint64_t>(call);
}

void scan(const trine_routine_call& call, const cpu::Team& /*team*/) {
  scalar::visit_scan_type(call.type, call.components, [&]<class Ops>(Ops) {
    const auto [outer, length, inner, skipped, opcode] = call.scan;
    for (std::int64_t line = 0; line < outer * inner; ++line) {
      const auto* values =
          cpu::part_of<typename Ops::Value>(call, 0, line / inner, length * inner) + line % inner;
      auto* totals = cpu::part_of<typename Ops::Result>(call, 1, line / inner, (skipped + length) * inner) +
                     line % inner;
      auto total = Ops::identity(opcode);
      for (std::int64_t i = 0; i < length; ++i) {
        total = Ops::combine(opcode, total, Ops::widen(values[i * inner]));
        totals[(skipped + i) * inner] = Ops::narrow(total);
      }
    }
  });
}

}  // namespace

trine_status run_routine(const trine_routine_call& call) {
  return cpu::run_routine(call, {cpu::Team(), cpu::trine_products_baseline}, sort, scan);
}

}  // namespace trine::serial
