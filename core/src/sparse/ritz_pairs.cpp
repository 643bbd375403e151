#include "sparse/ritz_pairs.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "sparse/iteration.hpp"

namespace trine::detail::sparsity {

Judge::Judge(const sparse::linalg::EigshOptions& options, double epsilon)
    : which_(options.which),
      tolerance_(checked_tolerance(options.tol, "tol", "eigsh")),
      epsilon_(epsilon),
      shift_(options.mode == sparse::linalg::ShiftMode::normal ? options.sigma.value_or(0) : 0) {}

// The problem's value is the shift plus this one's inverse. So near the shift, rounding splits a repeated
// value into a cluster, which it would take long to resolve, for nothing.
double Judge::precision_of(const RitzPair& pair) const {
  return epsilon_ * std::clamp(32 * std::abs(shift_ * pair.value), 0.5, 1 / std::sqrt(epsilon_));
}

/// How far rounding may have moved the value.
double Judge::blur_of(const RitzPair& pair) const {
  return std::max(4 * precision_of(pair) * std::abs(pair.value), 32 * epsilon_ * largest_);
}

bool Judge::has_converged(const RitzPair& pair) const {
  // A value that is nearly zero can be exact only in relation to the others.
  const double size = std::max(std::abs(pair.value), std::pow(epsilon_, 2.0 / 3) * largest_);
  return std::abs(pair.coupling) <= std::max(tolerance_, precision_of(pair)) * size;
}

// Of values that differ only by rounding, one that has converged comes first. Else further copies of a
// repeated value would keep taking its place.
void Judge::sort(std::span<RitzPair> pairs, Which which) const {
  std::ranges::stable_sort(pairs, {}, [&](const RitzPair& pair) {
    const double size = which == Which::lm || which == Which::sm ? std::abs(pair.value) : pair.value;
    return (which == Which::lm || which == Which::la ? -size : size) +
           (has_converged(pair) ? 0 : blur_of(pair));
  });
}

void Judge::rank(std::vector<RitzPair>& pairs) {
  largest_ = 0;
  for (const RitzPair& pair : pairs)
    largest_ = std::max(largest_, is_locked(pair) ? 0 : std::abs(pair.value));
  wants_interior_ = which_ == Which::sm && pairs.front().value < -blur_of(pairs.front()) &&
                    pairs.back().value > blur_of(pairs.back());
  if (which_ != Which::be) return sort(pairs, which_);
  const std::size_t half = pairs.size() / 2;
  sort(std::span(pairs).first(half), Which::sa);
  sort(std::span(pairs).subspan(half), Which::la);
  std::vector<RitzPair> ends;
  ends.reserve(pairs.size());
  for (std::size_t place = 0; place < pairs.size(); ++place)
    ends.push_back(pairs[place / 2 + (place % 2 == 0 ? half : 0)]);
  pairs = std::move(ends);
}

bool Judge::are_alike(std::vector<RitzPair> first, std::vector<RitzPair> second) const {
  std::ranges::sort(first, {}, &RitzPair::value);
  std::ranges::sort(second, {}, &RitzPair::value);
  return std::ranges::equal(first, second, [&](const RitzPair& a, const RitzPair& b) {
    return std::abs(a.value - b.value) <= std::max(tolerance_ * std::abs(a.value), blur_of(a));
  });
}

bool Judge::is_locked(const RitzPair& pair) const {
  return pair.is_exact && std::abs(pair.value) >= locked_from_;
}

std::optional<std::vector<RitzPair>> Judge::lock_dominant(std::span<const RitzPair> pairs, std::int64_t k) {
  const double bound = largest_ / 1e4;
  const auto dominates = [&](const RitzPair& pair) {
    return is_locked(pair) || std::abs(pair.value) >= bound;
  };
  std::vector<RitzPair> dominant;
  std::ranges::copy_if(pairs, std::back_inserter(dominant), dominates);
  const bool has_room = 2 * std::ranges::count_if(pairs.subspan(k), dominates) + 2 <= std::ssize(pairs) - k;
  if (std::ranges::all_of(pairs.first(k), dominates) || !has_room ||
      !std::ranges::all_of(dominant, [&](const RitzPair& pair) { return has_converged(pair); }))
    return std::nullopt;
  locked_from_ = std::min(locked_from_, bound);
  return dominant;
}

}  // namespace trine::detail::sparsity
