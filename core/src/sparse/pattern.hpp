// Where a sparse matrix's entries lie.
//
// A pattern is sound from its start and never changes, so no kernel checks its indices. What follows from it
// is worked out at its first use and kept: the other format, the transpose, the sorted order, and the
// segments of the rows. So the transpose of a CSR matrix is a chain of patterns (COO, transposed, sorted,
// CSR), and from the second time on costs only a gather of the values. No pattern refers to an earlier one in
// a chain.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <trine/sparse.hpp>

#include "segments.hpp"

namespace trine::detail::sparsity {

using PatternHandle = std::shared_ptr<const Pattern>;

/// The dtype of the indices of such a matrix.
DType index_dtype(const Shape& shape, std::int64_t entries);
/// Throws ShapeError unless it has two extents, and neither is negative.
void require_sparse_shape(const Shape& shape, const char* operation);

class TRINE_API Pattern {
 public:
  /// What turns the entries of a COO pattern into those of a canonical one.
  struct Sorting {
    Array order;
    std::optional<Segments> duplicates;  ///< The runs in that order that lie in one place, if any do.
    PatternHandle pattern;
  };

  /// `rows` has the start of each row for CSR, and the row of each entry for COO. Nobody may write to them or
  /// to the columns from now on.
  Pattern(sparse::Format format, Shape shape, Array rows, Array columns,
          std::optional<bool> is_canonical = std::nullopt, Walk walk = Walk::automatic);

  sparse::Format format() const { return format_; }
  const Shape& shape() const { return shape_; }
  const Array& rows() const { return rows_; }
  const Array& columns() const { return columns_; }
  /// No other pattern of the process has this one.
  std::uint64_t number() const { return number_; }

  bool is_canonical() const;
  /// The same entries in the other format. One in COO must be canonical.
  const PatternHandle& converted() const;
  /// For CSR.
  const Segments& segments() const;
  // For COO.
  const PatternHandle& transposed() const;
  const Sorting& sorting() const;

  /// Its own and all that it has kept so far, which a compiled function must be told of.
  std::vector<Array> arrays() const;

 private:
  template <class T>
  using Kept = std::unique_ptr<const T>;

  Sorting sort() const;
  void list_arrays(std::vector<Array>& list) const;

  sparse::Format format_;
  Shape shape_;
  Array rows_;
  Array columns_;
  std::optional<bool> known_canonical_;
  Walk walk_;
  std::uint64_t number_;
  // These need the RuntimeLock. Once set, they stay.
  mutable Kept<bool> is_canonical_;
  mutable Kept<PatternHandle> converted_;
  mutable Kept<Segments> segments_;
  mutable Kept<PatternHandle> transposed_;
  mutable Kept<Sorting> sorting_;
};

/// A matrix with a new pattern, of which nothing is checked.
sparse::SparseArray assemble(sparse::Format format, const Shape& shape, Array data, Array rows, Array columns,
                             std::optional<bool> is_canonical = std::nullopt);

}  // namespace trine::detail::sparsity
