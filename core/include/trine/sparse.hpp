// Sparse matrices, with the names of `scipy.sparse`. docs/sparse.md is the guide.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

namespace detail::sparsity {
class Pattern;
}

namespace sparse {

enum class Format : std::uint8_t { csr, coo };

/// A matrix: a pattern, which says where its entries lie, and their values. Entries in one place add up.
///
/// A pattern never changes. What an operation learns about it, perhaps by waiting for the device, is kept for
/// all the matrices that share it. Copies of the handle share their values too, as arrays do.
class TRINE_API SparseArray {
 public:
  /// For the library; use the functions below.
  SparseArray(std::shared_ptr<const detail::sparsity::Pattern> pattern, Array data);
  const std::shared_ptr<const detail::sparsity::Pattern>& pattern() const { return pattern_; }

  Format format() const;
  const Shape& shape() const;
  /// The number of entries, with those that are zero.
  std::int64_t nnz() const { return data_.size(); }
  DType dtype() const { return data_.dtype(); }
  Device device() const { return data_.device(); }

  /// The entries' values, which may be written.
  Array data() const { return data_; }
  // These are read-only, and int32 if the extents and `nnz` fit that.
  Array row() const;
  Array col() const;
  Array indices() const { return col(); }
  /// Where each row's entries start, and then their number. Throws TypeError unless the format is CSR.
  Array indptr() const;
  /// Whether the entries are in row-major order, with no two in one place.
  bool has_canonical_format() const;

  /// The same pattern with other values, of any dtype but float16.
  SparseArray with_data(Array data) const { return {pattern_, std::move(data)}; }
  SparseArray to_device(Device device) const;

 private:
  std::shared_ptr<const detail::sparsity::Pattern> pattern_;
  Array data_;
};

template <class T>
constexpr bool issparse(const T& /*value*/) {
  return std::same_as<T, SparseArray>;
}

// These check and copy the indices, and share `data`. They wait for the device, and throw ValueError for a
// malformed structure. Without a shape, the matrix is just large enough.
TRINE_API SparseArray csr_array(Array data, const Array& indices, const Array& indptr,
                                const std::optional<Shape>& shape = std::nullopt);
TRINE_API SparseArray coo_array(Array data, const Array& row, const Array& col,
                                const std::optional<Shape>& shape = std::nullopt);
/// The elements of a matrix that are not zero. These wait for the device.
TRINE_API SparseArray csr_array(const Array& dense);
TRINE_API SparseArray coo_array(const Array& dense);

struct DiagsOptions {
  ByName by_name = {};
  std::optional<Shape> shape = std::nullopt;  ///< By default, the square that the first diagonal fits.
  std::optional<DType> dtype = std::nullopt;  ///< By default float64 for integers.
};
/// A CSR matrix with each 1-d array so many places above the main diagonal. One element fills its diagonal.
TRINE_API SparseArray diags_array(const std::vector<Array>& diagonals, const Shape& offsets,
                                  const DiagsOptions& options = {});
/// A CSR matrix with ones on the diagonal that lies `diagonal` places above the main one.
TRINE_API SparseArray eye_array(std::int64_t rows, std::optional<std::int64_t> columns = std::nullopt,
                                std::int64_t diagonal = 0, DType dtype = float64,
                                Device device = default_device());
/// The Kronecker product, as COO.
TRINE_API SparseArray kron(const SparseArray& a, const SparseArray& b);

/// From COO, it sorts the entries and adds up those in one place.
TRINE_API SparseArray tocsr(const SparseArray& a);
TRINE_API SparseArray tocoo(const SparseArray& a);
TRINE_API Array toarray(const SparseArray& a);

// These keep the format.
TRINE_API SparseArray sum_duplicates(const SparseArray& a);
/// It waits for the device.
TRINE_API SparseArray eliminate_zeros(const SparseArray& a);
/// Of COO it shares the values, and of CSR it copies them unless their order stays.
TRINE_API SparseArray transpose(const SparseArray& a);
/// By a number, or by an array that broadcasts to the matrix's shape. What has no entry stays zero.
TRINE_API SparseArray multiply(const SparseArray& a, Operand factors);
TRINE_API SparseArray divide(const SparseArray& a, Operand divisors);

// These give CSR without entries that are zero, and wait for the device.
TRINE_API SparseArray add(const SparseArray& a, const SparseArray& b);
TRINE_API SparseArray subtract(const SparseArray& a, const SparseArray& b);
TRINE_API SparseArray multiply(const SparseArray& a, const SparseArray& b);
TRINE_API SparseArray matmul(const SparseArray& a, const SparseArray& b);

/// With a vector or a matrix. The bits are the same at each call and on every backend.
TRINE_API Array matmul(const SparseArray& a, const Array& x);
TRINE_API Array matmul(const Array& x, const SparseArray& a);

/// The diagonal that lies `offset` places above the main one.
TRINE_API Array diagonal(const SparseArray& a, std::int64_t offset = 0);
/// Integers widen to 64 bits, unless a dtype is given.
TRINE_API Array sum(const SparseArray& a, const Axes& axes = {}, std::optional<DType> dtype = std::nullopt);

inline SparseArray operator+(const SparseArray& a, const SparseArray& b) { return add(a, b); }
inline SparseArray operator-(const SparseArray& a, const SparseArray& b) { return subtract(a, b); }
inline SparseArray operator*(const SparseArray& a, const SparseArray& b) { return multiply(a, b); }
inline SparseArray operator*(const SparseArray& a, Operand b) { return multiply(a, std::move(b)); }
inline SparseArray operator*(Operand a, const SparseArray& b) { return multiply(b, std::move(a)); }
inline SparseArray operator/(const SparseArray& a, Operand b) { return divide(a, std::move(b)); }
TRINE_API SparseArray operator-(const SparseArray& a);

}  // namespace sparse
}  // namespace trine
