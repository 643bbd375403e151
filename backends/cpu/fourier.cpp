#include "backends/cpu/fourier.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <type_traits>
#include <utility>

#include "support/program_info.hpp"

// NOLINTBEGIN(misc-no-recursion): Bluestein's method uses transforms of a length that needs no such method
namespace trine::cpu {
namespace {

using std::int64_t;
using support::divide_up;

/// A group of longer lines would take tens of megabytes in each thread.
constexpr int64_t longest_factor = 1 << 15;

bool suits_passes(int64_t length) {
  return length == 1 || radices_of(length).back() <= Stockham::largest_radix;
}

/// The largest divisor up to the root.
int64_t rows_for(int64_t length) {
  auto rows = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % rows != 0) --rows;
  return rows;
}

bool suits_matrix(int64_t length) {
  const int64_t rows = rows_for(length);
  return length <= 64 || (rows >= 4 && (length / rows <= longest_factor || suits_passes(length)));
}

/// With its tables still unset.
std::unique_ptr<Chirp> chirp_for(int64_t length) {
  int64_t padded = INT64_MAX;
  for (const int64_t odd : {1, 3, 5, 7, 9, 15, 25}) {
    const auto power = std::bit_ceil(static_cast<std::uint64_t>(divide_up(2 * length - 1, odd)));
    padded = std::min(padded, odd * static_cast<int64_t>(power));
  }
  return std::make_unique<Chirp>(Chirp{padded, std::make_unique_for_overwrite<Number[]>(length),
                                       std::make_unique_for_overwrite<Number[]>(padded)});
}

/// It leaves the spectrum still to be transformed.
void fill(Chirp& chirp, int64_t length, const Team& team) {
  const Roots roots(2 * length);
  const double scale = 1 / static_cast<double>(chirp.padded);
  for_each_term(chirp.padded, team, [&](int64_t k) { chirp.spectrum[k] = {}; });
  for_each_term(length, team, [&](int64_t k) {
    __extension__ const auto square = static_cast<unsigned __int128>(k) * k;
    chirp.values[k] = roots(static_cast<int64_t>(square % (2 * length)));
    chirp.spectrum[k] = chirp.spectrum[k == 0 ? 0 : chirp.padded - k] = chirp.values[k].conjugate() * scale;
  });
}

/// `forward(work)` transforms the padded line, and returns the place of its terms.
template <class Element, class Get, class Forward, class Put>
void convolve(const Chirp& chirp, int64_t length, Element* work, const Team& team, const Get& get,
              const Forward& forward, const Put& put) {
  for_each_term(length, team, [&](int64_t k) { work[k] = get(k) * chirp.values[k]; });
  for_each_term(chirp.padded - length, team, [&](int64_t k) { work[length + k] = Element{}; });
  work = forward(work);
  for_each_term(chirp.padded, team, [&](int64_t k) { work[k] = (work[k] * chirp.spectrum[k]).swapped(); });
  work = forward(work);
  for_each_term(length, team, [&](int64_t k) { put(k, work[k].swapped() * chirp.values[k]); });
}

}  // namespace

Roots::Roots(int64_t n) : bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)) / 2)) {
  for (int64_t k = 0; k < int64_t{1} << bits_; ++k) fine_.push_back(root_of_unity(k, n));
  for (int64_t k = 0; k < n; k += int64_t{1} << bits_) coarse_.push_back(root_of_unity(k, n));
}

GroupTransform::GroupTransform(int64_t length)
    : length_(length), chirp_(suits_passes(length) ? nullptr : chirp_for(length)), passes_(capacity()) {
  if (!chirp_) return;
  fill(*chirp_, length, Team());
  const Scratch<Numbers> buffers(2 * capacity());
  for (int64_t k = 0; k < capacity(); ++k)
    buffers[k] = Numbers{Vector{chirp_->spectrum[k].re}, Vector{chirp_->spectrum[k].im}};
  const Numbers* terms = passes_.run(buffers.data(), &buffers[capacity()]);
  for (int64_t k = 0; k < capacity(); ++k) chirp_->spectrum[k] = {terms[k].re[0], terms[k].im[0]};
}

Numbers* GroupTransform::run(Numbers* values, Numbers* spare) const {
  if (!chirp_) return passes_.run(values, spare);
  convolve(
      *chirp_, length_, values, Team(), [&](int64_t k) { return values[k]; },
      [&](Numbers* work) { return passes_.run(work, work == values ? spare : values); },
      [&](int64_t k, const Numbers& term) { values[k] = term; });
  return values;
}

LineTransform::LineTransform(int64_t length, const Team& team)
    : length_(length),
      chirp_(suits_matrix(length) ? nullptr : chirp_for(length)),
      rows_(rows_for(chirp_ ? chirp_->padded : length)),
      columns_((chirp_ ? chirp_->padded : length) / rows_),
      roots_(rows_ * columns_),
      down_(plan_for<GroupTransform>(rows_)),
      along_(plan_for<GroupTransform>(columns_)),
      lane_twiddles_(rows_) {
  for (int64_t row = 0; row < rows_; ++row) {
    for (int lane = 0; lane < std::min(group_size, columns_); ++lane) {
      const Number root = root_of_unity(row * lane, rows_ * columns_);
      lane_twiddles_[row].re[lane] = root.re;
      lane_twiddles_[row].im[lane] = root.im;
    }
  }
  if (!chirp_) return;
  fill(*chirp_, length, team);
  run_as_matrix(chirp_->spectrum.get(), chirp_->spectrum.get(), false, team);
}

template <class From, class To>
void LineTransform::run(Pair<From>* values, Pair<To>* terms, bool inverse, const Team& team) const {
  if (!chirp_) return run_as_matrix(values, terms, inverse, team);
  const Scratch<Number> padded(chirp_->padded);
  convolve(
      *chirp_, length_, padded.data(), team,
      [&](int64_t k) { return values[k].template as<double>().swapped(inverse); },
      [&](Number* work) {
        run_as_matrix(work, work, false, team);
        return work;
      },
      [&](int64_t k, Number term) { terms[k] = term.swapped(inverse).as<To>(); });
}

template <class From, class To>
void LineTransform::run_as_matrix(Pair<From>* values, Pair<To>* terms, bool inverse, const Team& team) const {
  // Between the two halves, the matrix lies as groups of its rows.
  const int64_t column_groups = divide_up(columns_, group_size);
  const int64_t row_groups = divide_up(rows_, group_size);
  const int64_t stored_length = column_groups * group_size;
  const Scratch<Numbers> middle(row_groups * stored_length);

  const auto transform_columns = [&](int64_t begin, int64_t end) {
    const Scratch<Numbers> buffers(2 * down_->capacity());
    for (int64_t first = begin * group_size; first < end * group_size; first += group_size) {
      Columns<From>{values + first, rows_, columns_, columns_ - first}.load(buffers.data(), inverse);
      const Numbers* made = down_->run(buffers.data(), &buffers[down_->capacity()]);
      for (int64_t group = 0; group < row_groups; ++group) {
        Square re;
        Square im;
        unrolled<group_size>([&](auto lane) __attribute__((always_inline)) {
          const int64_t row = group * group_size + lane;
          Numbers term = row < rows_ ? made[row] : Numbers{};
          if (row > 0 && row < rows_) term = term * (lane_twiddles_[row] * roots_(row * first));
          re[lane] = term.re;
          im[lane] = term.im;
        });
        re = transposed(re);
        im = transposed(im);
        Numbers* target = &middle[group * stored_length + first];
        unrolled<group_size>([&](auto k) __attribute__((always_inline)) { target[k] = {re[k], im[k]}; });
      }
    }
  };
  const auto transform_rows = [&](int64_t begin, int64_t end) {
    const Scratch<Numbers> buffers(2 * along_->capacity());
    for (int64_t group = begin; group < end; ++group) {
      Numbers* given = &middle[group * stored_length];
      if (along_->capacity() > columns_) given = std::copy_n(given, columns_, buffers.data()) - columns_;
      const int64_t first = group * group_size;
      Columns<To>{terms + first, columns_, rows_, rows_ - first}.store(
          along_->run(given, &buffers[along_->capacity()]), inverse);
    }
  };
  team.for_each_range(column_groups, cost_of_term * static_cast<double>(group_size * rows_),
                      std::cref(transform_columns));
  team.for_each_range(row_groups, cost_of_term * static_cast<double>(group_size * columns_),
                      std::cref(transform_rows));
}

template <class Plan, class... Means>
std::shared_ptr<const Plan> plan_for(int64_t length, const Means&... means) {
  using Entry = std::pair<int64_t, std::shared_ptr<const Plan>>;
  // Never destroyed: other threads may work during the exit.
  static auto& latest = *new std::array<Entry, 8>;
  static std::mutex mutex;
  {
    const std::lock_guard lock(mutex);
    if (const auto found = std::ranges::find(latest, length, &Entry::first); found != latest.end()) {
      std::rotate(latest.begin(), found, found + 1);
      return latest[0].second;
    }
  }
  auto plan = std::make_shared<const Plan>(length, means...);
  // Only a chirp's tables grow with a line's length.
  if (std::is_same_v<Plan, LineTransform> && length > longest_factor && !suits_matrix(length)) return plan;
  const std::lock_guard lock(mutex);
  std::shift_right(latest.begin(), latest.end(), 1);
  latest[0] = {length, plan};
  return plan;
}

template std::shared_ptr<const Roots> plan_for(int64_t);
template std::shared_ptr<const GroupTransform> plan_for(int64_t);
template std::shared_ptr<const LineTransform> plan_for(int64_t, const Team&);
template void LineTransform::run(Pair<float>*, Pair<float>*, bool, const Team&) const;
template void LineTransform::run(Pair<float>*, Number*, bool, const Team&) const;
template void LineTransform::run(Number*, Pair<float>*, bool, const Team&) const;
template void LineTransform::run(Number*, Number*, bool, const Team&) const;

}  // namespace trine::cpu
// NOLINTEND(misc-no-recursion)
