// The FFT routine, as passes of one-dimensional transforms.
#include <algorithm>
#include <functional>

#include "backends/cpu/fourier.hpp"
#include "backends/cpu/routines.hpp"
#include "support/program_info.hpp"

namespace trine::cpu {
namespace {

using std::int64_t;
using support::divide_up;

/// Otherwise the lines are too few to fill a vector, or a group of them would not fit the cache.
bool goes_by_groups(int64_t lines, int64_t length) {
  return length <= 64 || (2 * lines >= group_size && length <= 4096);
}

/// Calls `work(group, values, spare)` for each, with two buffers that have one element more than the plan's.
template <class Work>
void for_each_group(int64_t groups, const GroupTransform& plan, const Team& team, const Work& work) {
  const int64_t size = plan.capacity() + 1;
  const auto stretch = [&](int64_t begin, int64_t end) {
    const Scratch<Numbers> buffers(2 * size);
    for (int64_t group = begin; group < end; ++group) work(group, buffers.data(), &buffers[size]);
  };
  team.for_each_range(groups, cost_of_term * static_cast<double>(group_size * size), std::cref(stretch));
}

/// Calls `work(line, plan, buffer, team)` for each.
template <class Work>
void for_each_line(int64_t lines, int64_t length, int64_t buffer_size, const Team& team, const Work& work) {
  const auto plan = plan_for<LineTransform>(length, team);
  const auto stretch = [&](int64_t begin, int64_t end, const Team& workers) {
    const Scratch<Number> buffer(buffer_size);
    for (int64_t line = begin; line < end; ++line) work(line, *plan, buffer.data(), workers);
  };
  team.for_each_problem(lines, cost_of_term * static_cast<double>(length), std::cref(stretch));
}

/// A group of the rows of a matrix of reals or of pairs, which has `length` reals in a row.
template <class T>
Rows<T> group_of(T* matrix, int64_t rows, int64_t length, int64_t group) {
  return {matrix + group * group_size * length, length, rows - group * group_size};
}

template <class T>
void row_pass(Pair<T>* values, Pair<T>* terms, int64_t rows, int64_t length, bool inverse, const Team& team) {
  if (!goes_by_groups(rows, length)) {
    return for_each_line(rows, length, 0, team, [&](int64_t row, auto& plan, Number*, const Team& workers) {
      plan.run(values + row * length, terms + row * length, inverse, workers);
    });
  }
  const auto plan = plan_for<GroupTransform>(length);
  const int64_t swap = inverse ? 1 : 0;
  for_each_group(
      divide_up(rows, group_size), *plan, team, [&](int64_t group, Numbers* given, Numbers* spare) {
        group_of(&values->re, rows, 2 * length, group).load([&](int64_t k, Vector part) {
          parts_of(given)[k ^ swap] = part;
        });
        const Vector* made = parts_of(plan->run(given, spare));
        group_of(&terms->re, rows, 2 * length, group).store([&](int64_t k) { return made[k ^ swap]; });
      });
}

/// In place, along the middle axis of (outer, length, inner).
template <class T>
void column_pass(Pair<T>* terms, int64_t outer, int64_t length, int64_t inner, bool inverse,
                 const Team& team) {
  if (!goes_by_groups(inner, length) && (inner < group_size || length > 1 << 15)) {
    return for_each_line(
        outer * inner, length, length, team,
        [&](int64_t line, auto& plan, Number* copy, const Team& workers) {
          Pair<T>* first = terms + line / inner * length * inner + line % inner;
          for_each_term(length, workers,
                        [&](int64_t k) { copy[k] = first[k * inner].template as<double>(); });
          plan.run(copy, copy, inverse, workers);
          for_each_term(length, workers, [&](int64_t k) { first[k * inner] = copy[k].as<T>(); });
        });
  }
  const auto plan = plan_for<GroupTransform>(length);
  const int64_t groups = divide_up(inner, group_size);
  for_each_group(outer * groups, *plan, team, [&](int64_t group, Numbers* given, Numbers* spare) {
    const int64_t first = group % groups * group_size;
    const Columns<T> columns{terms + group / groups * length * inner + first, length, inner, inner - first};
    columns.load(given, inverse);
    columns.store(plan->run(given, spare), inverse);
  });
}

/// Goes between a real line's terms and the complex transform that stands for it. A line of even length is
/// transformed as half as many complex numbers, whose terms are then untangled.
struct RealLine {
  explicit RealLine(int64_t real_length)
      : length(real_length),
        half(length / 2),
        is_even(length % 2 == 0),
        complex_length(is_even ? half : length),
        roots(plan_for<Roots>(length)) {}

  /// Term k, up to `half`.
  template <class Element>
  Element term(const Element* made, int64_t k) const {
    if (k > 0 && (k < half || !is_even))
      return is_even ? tangled(made[k], made[half - k].conjugate(), k) * 0.5 : made[k];
    Element real{};
    real.re = made[0].re;
    if (is_even) real.re += k == 0 ? made[0].im : -made[0].im;
    return real;
  }

  /// Element k of the line whose inverse transform holds the real values. `get` gives the terms.
  template <class Get>
  auto element(const Get& get, int64_t k) const {
    if (!is_even) return k <= half ? get(k) : get(length - k).conjugate();
    return tangled(get(k).conjugate(), get(half - k), k).conjugate();
  }

  template <class Element>
  Element tangled(const Element& own, const Element& mirrored, int64_t k) const {
    return own + mirrored + ((own - mirrored) * (*roots)(k)).turned();
  }

  int64_t length;
  int64_t half;
  bool is_even;
  int64_t complex_length;
  std::shared_ptr<const Roots> roots;
};

template <class T>
void real_groups(T* values, Pair<T>* terms, int64_t rows, const RealLine& line, bool inverse,
                 const Team& team) {
  const auto plan = plan_for<GroupTransform>(line.complex_length);
  for_each_group(divide_up(rows, group_size), *plan, team,
                 [&](int64_t group, Numbers* given, Numbers* spare) {
                   const Rows<T> reals = group_of(values, rows, line.length, group);
                   const Rows<T> pairs = group_of(&terms->re, rows, 2 * (line.half + 1), group);
                   const int64_t step = line.is_even ? 1 : 2;
                   if (inverse) {
                     pairs.load([&](int64_t k, Vector part) { parts_of(spare)[k] = part; });
                     for (int64_t k = 0; k < line.complex_length; ++k)
                       given[k] = line.element([&](int64_t place) { return spare[place]; }, k).swapped();
                     const Vector* made = parts_of(plan->run(given, spare));
                     return reals.store([&](int64_t k) { return made[k * step ^ 1]; });
                   }
                   if (!line.is_even) std::fill_n(given, line.length, Numbers{});
                   reals.load([&](int64_t k, Vector part) { parts_of(given)[k * step] = part; });
                   const Numbers* made = plan->run(given, spare);
                   Numbers* untangled = made == given ? spare : given;
                   for (int64_t k = 0; k <= line.half; ++k) untangled[k] = line.term(made, k);
                   pairs.store([&](int64_t k) { return parts_of(untangled)[k]; });
                 });
}

template <class T>
void real_pass(T* values, Pair<T>* terms, int64_t rows, int64_t length, bool inverse, const Team& team) {
  const RealLine line(length);
  const int64_t count = line.complex_length;
  if (goes_by_groups(rows, count)) return real_groups(values, terms, rows, line, inverse, team);
  for_each_line(rows, count, count, team, [&](int64_t row, auto& plan, Number* work, const Team& workers) {
    T* reals = values + row * length;
    Pair<T>* pairs = terms + row * (line.half + 1);
    if (inverse) {
      const auto get = [&](int64_t k) { return pairs[k].template as<double>(); };
      for_each_term(count, workers, [&](int64_t k) { work[k] = line.element(get, k); });
      if (line.is_even) return plan.run(work, reinterpret_cast<Pair<T>*>(reals), true, workers);
      plan.run(work, work, true, workers);
      return for_each_term(count, workers, [&](int64_t k) { reals[k] = static_cast<T>(work[k].re); });
    }
    if (line.is_even) {
      plan.run(reinterpret_cast<Pair<T>*>(reals), work, false, workers);
    } else {
      for_each_term(count, workers, [&](int64_t k) { work[k] = {reals[k], 0}; });
      plan.run(work, work, false, workers);
    }
    for_each_term(line.half + 1, workers, [&](int64_t k) { pairs[k] = line.term(work, k).template as<T>(); });
  });
}

template <class T>
void transform(const trine_fft_sizes& fft, void* input, void* output, const Team& team) {
  const bool is_real = fft.kind == TRINE_FFT_FROM_REAL || fft.kind == TRINE_FFT_TO_REAL;
  const bool inverse = fft.kind == TRINE_FFT_INVERSE || fft.kind == TRINE_FFT_TO_REAL;
  const std::int64_t length = fft.lengths[fft.rank - 1];
  std::int64_t rows = fft.batch;
  for (unsigned axis = 0; axis + 1 < fft.rank; ++axis) rows *= fft.lengths[axis];
  auto* terms = static_cast<Pair<T>*>(fft.kind == TRINE_FFT_TO_REAL ? input : output);
  if (!is_real) row_pass(static_cast<Pair<T>*>(input), terms, rows, length, inverse, team);
  if (is_real && !inverse) real_pass(static_cast<T*>(input), terms, rows, length, false, team);
  std::int64_t outer = rows;
  std::int64_t inner = is_real ? length / 2 + 1 : length;
  for (unsigned axis = fft.rank - 1; axis-- > 0; inner *= fft.lengths[axis])
    column_pass(terms, outer /= fft.lengths[axis], fft.lengths[axis], inner, inverse, team);
  if (is_real && inverse) real_pass(static_cast<T*>(output), terms, rows, length, true, team);
}

}  // namespace

void fft(const trine_routine_call& call, const Team& team) {
  (call.type == TRINE_TYPE_f32 ? transform<float> : transform<double>)(call.fft, call.data[0], call.data[1],
                                                                       team);
}

}  // namespace trine::cpu
