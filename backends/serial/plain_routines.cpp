#include "backends/serial/plain_routines.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "backends/common/metrics.hpp"
#include "backends/common/resize_taps.hpp"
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

void distances(const trine_routine_call& call, const cpu::Team& /*team*/) {
  scalar::visit_metric(call, [&]<class T, scalar::Fold fold>() {
    const scalar::Points points = scalar::points_of<T>(call, 0);
    const scalar::Points others = scalar::points_of<T>(call, 1);
    auto* next = static_cast<T*>(call.data[4]);
    for (std::int64_t row = 0; row < points.count; ++row) {
      for (std::int64_t column = call.distances.condensed != 0 ? row + 1 : 0; column < others.count; ++column)
        *next++ = scalar::measure_in_double<fold>(call.distances, points, row, others, column);
    }
  });
}

void resize(const trine_routine_call& call, const cpu::Team& /*team*/) {
  scalar::visit_pixel(call, [&]<class T, class /*Sum*/>() {
    const auto [batch, channels, y, x, method] = call.resize;
    auto* next = static_cast<T*>(call.data[1]);
    for (std::int64_t row = 0; row < batch * y.target; ++row) {
      const T* image = cpu::part_of<T>(call, 0, row / y.target, y.source * x.source * channels);
      const auto down = scalar::taps_of<double>(y, method, row % y.target);
      for (std::int64_t column = 0; column < x.target; ++column) {
        const auto across = scalar::taps_of<double>(x, method, column);
        for (std::int64_t channel = 0; channel < channels; ++channel)
          *next++ = scalar::blend(image + channel, down, across, x.source * channels, channels);
      }
    }
  });
}

}  // namespace

trine_status run_routine(const trine_routine_call& call) {
  return cpu::run_routine(call, {cpu::Team(), cpu::trine_products_baseline},
                          {sort, scan, cpu::fft, cpu::filter_whole_lines, distances, resize});
}

}  // namespace trine::serial
