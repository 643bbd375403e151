// The host's part of `eigsh`: which eigenpairs of the projection are wanted, and which are good enough.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <trine/sparse_linalg.hpp>

namespace trine::detail::sparsity {

struct RitzPair {
  double value;
  std::vector<double> weights;  ///< Of the basis.
  double coupling;              ///< To the next vector. Its size is the norm of the residual.
  bool is_exact;                ///< It was kept from before, and took no part in this projection.
};

class Judge {
 public:
  /// `epsilon` is that of the vectors' dtype.
  Judge(const sparse::linalg::EigshOptions& options, double epsilon);

  /// Takes a projection's pairs with their values ascending, and puts the most wanted first. The other
  /// functions speak of the latest pairs.
  void rank(std::vector<RitzPair>& pairs);
  bool has_converged(const RitzPair& pair) const;
  /// Whether the two lists have the same values, as far as those are known.
  bool are_alike(std::vector<RitzPair> first, std::vector<RitzPair> second) const;
  /// Whether there are values on both sides of the wanted ones. A projection then has false ones among them.
  bool wants_interior() const { return wants_interior_; }

  /// A shift that is nearly an eigenvalue gives a huge value, whose rounding errors swamp the others. If such
  /// pairs have converged, this locks them, and gives all that are locked. The others must then be found
  /// anew.
  std::optional<std::vector<RitzPair>> lock_dominant(std::span<const RitzPair> pairs, std::int64_t k);
  bool is_locked(const RitzPair& pair) const;

 private:
  using Which = sparse::linalg::Which;

  double precision_of(const RitzPair& pair) const;
  double blur_of(const RitzPair& pair) const;
  void sort(std::span<RitzPair> pairs, Which which) const;

  Which which_;
  double tolerance_;
  double epsilon_;
  double shift_;
  double locked_from_ = std::numeric_limits<double>::infinity();
  double largest_ = 0;  ///< Of the values that are not locked, in size.
  bool wants_interior_ = false;
};

}  // namespace trine::detail::sparsity
