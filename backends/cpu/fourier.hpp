// Plans for transforms of any length, in double precision. They never change, so threads share them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/cpu/scratch.hpp"
#include "backends/cpu/stockham.hpp"
#include "backends/cpu/team.hpp"

namespace trine::cpu {

/// In nanoseconds.
constexpr double cost_of_term = 5;

/// `root_of_unity(k, n)` for k below n, from two tables of about the root of n entries.
class Roots {
 public:
  explicit Roots(std::int64_t n);
  Number operator()(std::int64_t k) const {
    return coarse_[k >> bits_] * fine_[k & ((std::int64_t{1} << bits_) - 1)];
  }

 private:
  int bits_;
  std::vector<Number> coarse_;
  std::vector<Number> fine_;
};

/// The tables of Bluestein's method: any transform is a convolution with a chirp, which may be done at a
/// convenient length.
struct Chirp {
  std::int64_t padded;
  std::unique_ptr<Number[]> values;
  std::unique_ptr<Number[]> spectrum;
};

/// The forward transform of a group of lines.
class GroupTransform {
 public:
  explicit GroupTransform(std::int64_t length);

  /// Of each of the two buffers.
  std::int64_t capacity() const { return chirp_ ? chirp_->padded : length_; }
  /// Returns the buffer that has the terms.
  Numbers* run(Numbers* values, Numbers* spare) const;

 private:
  std::int64_t length_;
  std::unique_ptr<Chirp> chirp_;
  Stockham passes_;
};

/// The transform of one line, by Bailey's four steps: as a matrix, it is transformed down its columns and
/// then along its rows. That fills the vectors, keeps to the cache, and gives each thread a part.
class LineTransform {
 public:
  LineTransform(std::int64_t length, const Team& team);

  /// The two may be the same memory. Each has floats or doubles.
  template <class From, class To>
  void run(Pair<From>* values, Pair<To>* terms, bool inverse, const Team& team) const;

 private:
  template <class From, class To>
  void run_as_matrix(Pair<From>* values, Pair<To>* terms, bool inverse, const Team& team) const;

  std::int64_t length_;
  std::unique_ptr<Chirp> chirp_;  ///< If the length has no two factors that would do.
  std::int64_t rows_;
  std::int64_t columns_;
  Roots roots_;
  std::shared_ptr<const GroupTransform> down_;
  std::shared_ptr<const GroupTransform> along_;
  std::vector<Numbers> lane_twiddles_;  ///< For each row, those of the first group of columns.
};

/// One of the classes above. The latest few of each are kept, unless they are large.
template <class Plan, class... Means>
std::shared_ptr<const Plan> plan_for(std::int64_t length, const Means&... means);

template <class Work>
void for_each_term(std::int64_t count, const Team& team, const Work& work) {
  const auto stretch = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) work(k);
  };
  count < 1 << 16 ? stretch(0, count) : team.for_each_range(count, 2, stretch);
}

}  // namespace trine::cpu
