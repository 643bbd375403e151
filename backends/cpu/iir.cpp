#include <algorithm>
#include <vector>

#include "backends/common/transition.hpp"
#include "backends/cpu/routines.hpp"

namespace trine::cpu {
namespace {

template <class T>
void filter_line(const trine_routine_call& call, std::int64_t line) {
  using Number = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  const auto [outer, length, inner, sections, order, coefficients] = call.iir;
  const T* values = part_of<T>(call, 0, line / inner, length * inner) + line % inner;
  T* results = part_of<T>(call, 2, line / inner, length * inner) + line % inner;
  std::vector<Number> state(static_cast<std::size_t>(sections) * order);
  if (const auto* first = part_of<Number>(call, 1, line, std::ssize(state)))
    std::copy_n(first, state.size(), state.begin());
  for (std::int64_t i = 0; i < length; ++i) {
    results[i * inner] = static_cast<T>(plugin::filter_sample<Number>(
        values[i * inner], state.data(), reinterpret_cast<const Number*>(coefficients), sections, order));
  }
  if (auto* last = part_of<Number>(call, 3, line, std::ssize(state))) std::ranges::copy(state, last);
}

}  // namespace

void filter_whole_lines(const trine_routine_call& call, const Team& team) {
  const trine_iir_sizes& sizes = call.iir;
  const double cost = static_cast<double>(sizes.length) * (5 + sizes.sections * sizes.order);
  team.for_each_range(sizes.outer * sizes.inner, cost, [&](std::int64_t begin, std::int64_t end) {
    visit_floating(call, [&]<class T>(T) {
      for (std::int64_t line = begin; line < end; ++line) filter_line<T>(call, line);
    });
  });
}

}  // namespace trine::cpu
