// The bounds are twice those of docs/numerics.md, since both backends may be off.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include <trine/error.hpp>

#include "support/program_info.hpp"
#include "validation/outcome.hpp"
#include "validation/validate.hpp"

namespace trine::validation {
namespace {

using std::int64_t;
using Real = long double;

/// The `count` elements from `first` on, `stride` apart.
struct Line {
  int64_t first, count, stride = 1;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int64_t i = 0; i < count; ++i) visit(first + i * stride);
  }
  /// NaN or infinite if an element is.
  Real norm(const Elements& values) const {
    Real squares = 0;
    for_each([&](int64_t i) { squares += std::norm(values[i]); });
    return std::sqrt(squares);
  }
};

/// Past this, partial results may have overflowed in one order and not in another.
bool is_in_range(Real size, const Elements& values) {
  return size < (values.type == TRINE_TYPE_f32 ? FLT_MAX : DBL_MAX) / 4;
}

/// Nothing stands for no bound.
using Bound = std::optional<Real>;

void compare_line(Outcome& outcome, const Elements& actual, const Elements& expected, const Line& line,
                  Bound bound) {
  line.for_each([&](int64_t i) {
    bound ? outcome.judge.compare("element", i, actual[i], expected[i], *bound)
          : outcome.judge.compare_unbounded(actual[i], expected[i]);
  });
}

Bound only_if(bool holds, Real bound) { return holds ? Bound(bound) : std::nullopt; }

void check_sort(Outcome& outcome) {
  const Line all{0, outcome.call.sort.rows * outcome.call.sort.length};
  compare_line(outcome, outcome.actual(1), outcome.expected(1), all, 0);
  if (outcome.actual(2).data != nullptr)
    compare_line(outcome, outcome.actual(2, TRINE_TYPE_i64), outcome.expected(2, TRINE_TYPE_i64), all, 0);
}

void check_scan(Outcome& outcome) {
  const auto [outer, length, inner, skipped, opcode] = outcome.call.scan;
  const unsigned type = outcome.call.type == TRINE_TYPE_u8 ? unsigned{TRINE_TYPE_i64} : outcome.call.type;
  const Elements values = outcome.given(0);
  const Elements actual = outcome.actual(1, type, values.components);
  const Elements expected = outcome.expected(1, type, values.components);
  const bool rounds = support::is_floating(type) && (opcode == TRINE_OP_add || opcode == TRINE_OP_multiply);
  for (int64_t line = 0; line < outer * inner; ++line) {
    Real sizes = 0;
    bool has_bound = true;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t place = (line / inner * (skipped + length) + skipped + i) * inner + line % inner;
      const Real total = std::abs(expected[place]);
      sizes = opcode == TRINE_OP_add
                  ? sizes + std::abs(values[(line / inner * length + i) * inner + line % inner])
                  : 4 * total;
      has_bound = has_bound && is_in_range(sizes, values) &&
                  (opcode == TRINE_OP_add || total >= values.tiniest() / values.epsilon());
      const Real bound = values.epsilon() * total + 2 * (i + 1) * DBL_EPSILON * sizes + values.tiniest();
      compare_line(outcome, actual, expected, {place, 1}, rounds ? only_if(has_bound, bound) : 0);
    }
  }
}

void check_matmul(Outcome& outcome) {
  const trine_matmul_sizes& sizes = outcome.call.matmul;
  const Elements actual = outcome.actual(2);
  const Elements expected = outcome.expected(2);
  const auto norms = [&](int entry, const trine_matrices& form, int64_t batch, int64_t count) {
    const bool is_contiguous = (form.column_major != 0) == (entry == 1);
    std::vector<Real> all(count);
    for (int64_t i = 0; i < count; ++i) {
      all[i] = Line{batch * form.batch_stride + i * (is_contiguous ? form.leading_stride : 1), sizes.depth,
                    is_contiguous ? 1 : form.leading_stride}
                   .norm(outcome.given(entry));
    }
    return all;
  };
  for (int64_t batch = 0, place = 0; batch < sizes.batch; ++batch) {
    const std::vector<Real> columns = norms(1, sizes.b, batch, sizes.columns);
    for (const Real row : norms(0, sizes.a, batch, sizes.rows)) {
      for (const Real column : columns) {
        const Real bound = 2 * (sizes.depth + 2) * (actual.epsilon() * row * column + actual.tiniest());
        compare_line(outcome, actual, expected, {place++, 1},
                     only_if(is_in_range(row * column, actual), bound));
      }
    }
  }
}

void check_fft(Outcome& outcome) {
  const trine_fft_sizes& sizes = outcome.call.fft;
  int64_t points = 1;
  for (unsigned axis = 0; axis < sizes.rank; ++axis) points *= sizes.lengths[axis];
  const int64_t last = sizes.lengths[sizes.rank - 1];
  const int64_t terms = sizes.kind == TRINE_FFT_FROM_REAL ? points / last * (last / 2 + 1) : points;
  const unsigned components = sizes.kind == TRINE_FFT_TO_REAL ? 1 : 2;
  const Elements actual = outcome.actual(1, outcome.call.type, components);
  const Elements expected = outcome.expected(1, outcome.call.type, components);
  for (int64_t batch = 0; batch < sizes.batch; ++batch) {
    const Line line{batch * terms, terms};
    const Real norm = line.norm(expected);
    const Real bound = 6 * std::log2(4 * points) * (actual.epsilon() * norm + points * actual.tiniest());
    compare_line(outcome, actual, expected, line, only_if(is_in_range(norm, actual), bound));
  }
}

/// How much a filter magnifies roundings shows in the reference's own results for three times the input.
void check_iir(Outcome& outcome) {
  const trine_iir_sizes& sizes = outcome.call.iir;
  const int64_t lines = sizes.outer * sizes.inner;
  const int64_t states = int64_t{sizes.sections} * sizes.order;
  const unsigned components = outcome.call.components;
  Snapshot tripled = outcome.start;
  const auto triple = [&](int entry, unsigned type, int64_t count) {
    const Elements from = outcome.in(outcome.start, entry, type, components);
    const Elements to = outcome.in(tripled, entry, type, components);
    for (int64_t i = 0; from.data != nullptr && i < count; ++i) to.set(i, from[i] * Real{3});
  };
  triple(0, outcome.call.type, lines * sizes.length);
  triple(1, TRINE_TYPE_f64, lines * states);
  tripled = outcome.run_reference(tripled);
  const auto check = [&](int entry, unsigned type, const Line& line, Real input_size) {
    const Elements expected = outcome.expected(entry, type, components);
    const Elements thrice = outcome.in(tripled, entry, type, components);
    if (expected.data == nullptr) return;
    Real noise = 0;
    Real largest = 0;
    line.for_each([&](int64_t i) {
      noise = std::max(noise, std::abs(thrice[i] / Real{3} - expected[i]));
      largest = std::max(largest, std::abs(expected[i]));
    });
    const Real bound =
        64 * noise + expected.epsilon() * largest + 1e-12L * (largest + input_size) + expected.tiniest();
    compare_line(outcome, outcome.actual(entry, type, components), expected, line,
                 only_if(is_in_range(line.norm(thrice) + line.norm(expected) + input_size, expected), bound));
  };
  for (int64_t line = 0; line < lines; ++line) {
    const Line samples{line / sizes.inner * sizes.length * sizes.inner + line % sizes.inner, sizes.length,
                       sizes.inner};
    check(2, outcome.call.type, samples, 0);
    // A few states are too small a sample of the noise, and may have faded.
    check(3, TRINE_TYPE_f64, {line * states, states}, samples.norm(outcome.expected(2)));
  }
}

void check_distances(Outcome& outcome) {
  const auto [rows, columns, depth, metric, condensed] = outcome.call.distances;
  const Elements actual = outcome.actual(4);
  const Elements expected = outcome.expected(4);
  const Real share = (std::min<int64_t>(depth, 128) + 8) * actual.epsilon() + 2 * depth * DBL_EPSILON;
  for (int64_t i = 0; i < (condensed != 0 ? rows * (rows - 1) / 2 : rows * columns); ++i) {
    const Real size = std::fmax(expected[i].real(), metric == TRINE_METRIC_COSINE ? 1 : 0);
    outcome.judge.compare("element", i, actual[i], expected[i],
                          std::isinf(size) ? 0 : share * size + depth * actual.tiniest());
  }
}

void check_resize(Outcome& outcome) {
  const auto [batch, channels, y, x, method] = outcome.call.resize;
  const Elements images = outcome.given(0);
  const int64_t source = y.source * x.source * channels;
  const int64_t target = y.target * x.target * channels;
  for (int64_t image = 0; image < batch; ++image) {
    Real largest = 0;
    Line{image * source, source}.for_each(
        [&](int64_t i) { largest = std::fmax(largest, std::abs(images[i])); });
    const Real share = images.epsilon() + 16 * (y.source + x.source + y.target + x.target) * DBL_EPSILON;
    compare_line(outcome, outcome.actual(1), outcome.expected(1), {image * target, target},
                 support::is_floating(images.type) ? share * largest + images.tiniest() : 1);
  }
}

}  // namespace

Snapshot Outcome::run_reference(const Snapshot& from) const {
  return replay(judge.reference, from, addresses_, [&](std::vector<void*>& data) {
    trine_routine_call moved = call;
    moved.data = data.data();
    if (!judge.reference.run_routine_uncounted(moved, "TRINE_VALIDATE"))
      throw BackendError("TRINE_VALIDATE: " + judge.reference.name() +
                         " lacks a routine, and so cannot be the reference");
  });
}

void run_routine(detail::DeviceState& device, const trine_routine_call& call, std::span<const Block> blocks,
                 std::span<void* const> addresses, std::size_t first_written, const std::string& operation,
                 const std::function<void()>& run) {
  detail::DeviceState* reference = reference_for(device);
  if (reference == nullptr) return run();
  Judge judge(device, *reference, operation);
  Snapshot before(device, blocks);
  run();
  Snapshot after(device, blocks);
  judge.require_no_stray_writes(before, after, addresses.subspan(first_written));
  Outcome outcome(judge, call, addresses, std::move(before), std::move(after));
  switch (call.routine) {
    case TRINE_ROUTINE_SORT: check_sort(outcome); break;
    case TRINE_ROUTINE_SCAN: check_scan(outcome); break;
    case TRINE_ROUTINE_MATMUL: check_matmul(outcome); break;
    case TRINE_ROUTINE_FFT: check_fft(outcome); break;
    case TRINE_ROUTINE_IIR: check_iir(outcome); break;
    case TRINE_ROUTINE_DISTANCES: check_distances(outcome); break;
    case TRINE_ROUTINE_RESIZE: check_resize(outcome); break;
    case TRINE_ROUTINE_TRIANGULAR: check_triangular(outcome); break;
    default: check_factorisations(outcome);
  }
  judge.pass();
}

}  // namespace trine::validation
