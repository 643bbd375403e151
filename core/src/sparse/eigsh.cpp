// Lanczos's method, with the thick restarts of Wu and Simon.
//
// The device extends the basis, and the host finds the eigenpairs of the operator's projection on it. A
// restart keeps the best of those as the first vectors. The projection then begins with a diagonal, which a
// row and a column couple to the next vector, and is tridiagonal after that.
#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/random.hpp>
#include <trine/sharing.hpp>

#include "array/state.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "sparse/basis.hpp"
#include "sparse/ritz_pairs.hpp"
#include "sparse/transformation.hpp"

namespace trine::sparse::linalg {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;
using trine::linalg::Eigenpairs;

class Lanczos {
 public:
  Lanczos(const Transformation& transformation, int64_t length, int64_t size, Device device,
          const EigshOptions& options)
      : transformation_(transformation),
        length_(length),
        size_(size),
        device_(device),
        basis_(size + 1, length, transformation.dtype(), device, transformation.weight()),
        generator_(options.seed),
        projection_(size * size) {
    if (!options.v0) {
      set_at_random(0);
    } else if (!set_start(0, checked_vector(*options.v0, length, "v0", "eigsh"))) {
      throw ValueError("eigsh: v0 must be finite, and not zero");
    }
  }

  /// Fills the basis, and gives the pairs with their values ascending.
  std::vector<RitzPair> extend() {
    while (done_ < size_) {
      const int64_t end = has_broken_down_ ? done_ + 1 : size_;
      for (int64_t place = done_; place < end; ++place)
        basis_.set(place + 1, transformation_.apply(basis_[place]));
      for (const Expansion& step : basis_.expansions(done_ + 1, end + 1)) {
        if (!take(step)) break;
      }
    }
    const Array matrix = asarray(projection_.data(), {size_, size_}, host_device());
    const Eigenpairs found = trine::linalg::eigh(matrix[{Slice{exact_}, Slice{exact_}}], true);
    const auto values = concat({diag(matrix)[Slice{0, exact_}], found.eigenvalues}).to_vector<double>();
    const Array rows = eye(size_, {}, 0, float64, matrix.device());
    rows[{Slice{exact_}, Slice{exact_}}] = trine::transpose(found.eigenvectors);
    const auto vectors = rows.to_vector<double>();
    std::vector<RitzPair> pairs;
    for (int64_t place = 0; place < size_; ++place) {
      const auto first = vectors.begin() + place * size_;
      pairs.push_back({values[place], {first, first + size_}, last_norm_ * first[size_ - 1], place < exact_});
    }
    std::ranges::stable_sort(pairs, {}, &RitzPair::value);
    return pairs;
  }

  /// A pair whose coupling is hidden by rounding counts as exact, and stays out of later projections. Else
  /// further copies of a repeated value would keep mixing with it.
  void restart(std::vector<RitzPair> kept) {
    const double rounding = epsilon_of(component_of(transformation_.dtype())) / 2;
    const auto is_exact = [&](const RitzPair& pair) {
      return std::abs(pair.coupling) <= rounding * std::abs(pair.value);
    };
    exact_ = std::ranges::stable_partition(kept, is_exact).begin() - kept.begin();
    keep_only(kept, false);
    basis_[done_] = basis_[size_];
  }

  /// Keeps these pairs as if they were exact, and goes on from a new vector.
  void start_again(std::span<const RitzPair> kept) {
    exact_ = std::ssize(kept);
    keep_only(kept, transformation_.may_be_degenerate());
    set_at_random(done_);
  }

  /// As columns.
  Array vectors_of(std::span<const RitzPair> pairs) const {
    return trine::transpose(basis_.combined(weights_of(pairs, transformation_.may_be_degenerate())));
  }

 private:
  /// Only the upper triangle is used.
  double& at(int64_t row, int64_t column) { return projection_[row * size_ + column]; }

  void keep_only(std::span<const RitzPair> kept, bool purifies) {
    done_ = std::ssize(kept);
    basis_.rotate(weights_of(kept, purifies));
    std::ranges::fill(projection_, 0);
    for (int64_t place = 0; place < done_; ++place) {
      at(place, place) = kept[place].value;
      if (place >= exact_) at(place, done_) = kept[place].coupling;
    }
  }

  /// The next vector, with the right weight, has the effect of applying the operator once more. That removes
  /// what has crept in from the null space of the inner product.
  Array weights_of(std::span<const RitzPair> pairs, bool purifies) const {
    std::vector<double> all;
    for (const RitzPair& pair : pairs) {
      all.insert(all.end(), pair.weights.begin(), pair.weights.end());
      if (purifies) all.push_back(pair.coupling / pair.value);
    }
    return asarray(all.data(), {pairs.size(), size_ + (purifies ? 1 : 0)}, device_);
  }

  /// Returns false if the space has turned out to be invariant. The basis then goes on from a new vector.
  bool take(const Expansion& step) {
    if (!std::isfinite(step.rest)) throw LinAlgError("eigsh: a product has a NaN or an infinity");
    at(done_, done_) = step.coefficients.back().real();
    last_norm_ = step.rest;
    if (++done_ == size_) return true;
    at(done_ - 1, done_) = step.rest;
    if (step.rest > 0) return true;
    has_broken_down_ = true;
    set_at_random(done_);
    return false;
  }

  bool set_start(int64_t place, Array vector) {
    vector = in_dtype(std::move(vector), transformation_.dtype());
    basis_.set(place, transformation_.may_be_degenerate() ? transformation_.apply(vector) : vector);
    const double norm = basis_.expansions(place, place + 1)[0].rest;
    return norm > 0 && std::isfinite(norm);
  }

  void set_at_random(int64_t place) {
    if (set_start(place, generator_.random(length_, {.device = device_}) - 0.5)) return;
    fail<LinAlgError>("eigsh: M is not finite, or its rank is only {}, which is below ncv", place);
  }

  const Transformation& transformation_;
  int64_t length_;
  int64_t size_;
  Device device_;
  Basis basis_;
  random::Generator generator_;
  std::vector<double> projection_;
  int64_t done_ = 0;   ///< The vectors whose products are in the projection.
  int64_t exact_ = 0;  ///< The first vectors, which are eigenvectors.
  double last_norm_ = 0;
  bool has_broken_down_ = false;  ///< More is then likely, so the host looks at each step.
};

}  // namespace

Eigenpairs eigsh(const LinearOperator& a, int64_t k, const EigshOptions& options) {
  constexpr const char* operation = "eigsh";
  const int64_t length = a.shape()[0];
  if (k < 1 || k > length) fail<ValueError>("eigsh: k must be from 1 to the {} rows, not {}", length, k);
  const int64_t size = std::min(options.ncv.value_or(std::max<int64_t>(2 * k + 1, 20)), length);
  if (size <= k && size < length)
    fail<ValueError>("eigsh: ncv must be above k, which is {}, not {}", k, size);
  const int64_t maxiter = checked_count(options.maxiter.value_or(10 * length), "maxiter", operation);
  const Transformation transformation(a, options);
  const DType real_dtype = component_of(transformation.dtype());
  Judge judge(options, epsilon_of(real_dtype));
  Lanczos lanczos(transformation, length, size, a.device(), options);

  const auto result_of = [&](std::vector<RitzPair> pairs) {
    const auto value_of = [&](const RitzPair& pair) { return transformation.original(pair.value); };
    std::ranges::reverse(pairs);
    if (options.return_eigenvectors || options.sigma || options.which == Which::be)
      std::ranges::sort(pairs, {}, value_of);
    std::vector<double> values(pairs.size());
    std::ranges::transform(pairs, values.begin(), value_of);
    return Eigenpairs{
        asarray(values, real_dtype, a.device()),
        lanczos.vectors_of(std::span(pairs).first(options.return_eigenvectors ? pairs.size() : 0))};
  };
  // In exact arithmetic, one starting vector finds only one copy of a repeated value. So the pairs are kept
  // while a search from a new vector looks for better ones. Those need only appear, which takes less long.
  std::vector<RitzPair> on_trial;
  int64_t trial_length = 0;
  int64_t trial_end = 0;
  for (int64_t done = 1;; ++done) {
    std::vector<RitzPair> pairs = lanczos.extend();
    judge.rank(pairs);
    if (auto locked = options.sigma && done < maxiter ? judge.lock_dominant(pairs, k) : std::nullopt) {
      lanczos.start_again(*locked);
      continue;
    }
    // Locked pairs stay even if they are not wanted, but they must leave room for new vectors.
    const auto is_locked = [&](const RitzPair& pair) { return judge.is_locked(pair); };
    const auto free = std::min(std::stable_partition(pairs.begin() + k, pairs.end(), is_locked),
                               pairs.begin() + (k + size) / 2);
    std::vector<RitzPair> found;
    std::copy_if(pairs.begin(), pairs.begin() + k, std::back_inserter(found),
                 [&](const RitzPair& pair) { return size == length || judge.has_converged(pair); });
    if (std::ssize(found) == k) {
      const bool stands = judge.are_alike(found, on_trial);
      if (k == 1 || size == length || done == maxiter || judge.wants_interior() ||
          (stands && done >= trial_end))
        return result_of(std::move(found));
      if (!stands) {
        if (on_trial.empty()) trial_length = done / 4 + 1;
        trial_end = done + trial_length;
        on_trial = std::move(found);
        lanczos.start_again({pairs.begin(), free});
        continue;
      }
    } else if (done == maxiter) {
      const std::string message = fmt::format(
          "eigsh: no convergence in {} iterations; {} of {} pairs converged", done, found.size(), k);
      throw NoConvergence(message, result_of(std::move(found)));
    }
    // Pairs beyond the wanted ones widen the gap to the rest, but leave less room for new vectors.
    lanczos.restart({pairs.begin(), free + (pairs.end() - free) * 2 / 5});
  }
}

}  // namespace trine::sparse::linalg
