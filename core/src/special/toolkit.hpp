// What the formulas of special functions are written with: branches, loops, polynomials, and sums of two
// floats. Like the operators of an Expr, each appends instructions to the program being built.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <limits>

#include "ir/builder.hpp"

namespace trine::special {

using ir::Expr;
using Lazy = std::function<Expr()>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A value that a branch or a loop may change.
class Variable {
 public:
  explicit Variable(Expr initial);

  Expr operator*() const;
  void set(Expr value) const;

 private:
  Expr place_;
};

void when(Expr condition, const std::function<void()>& body);
/// Loops with a counter, which starts at `first` and rises by 1.
void count_while(Expr first, const std::function<Expr(Expr counter)>& condition,
                 const std::function<void(Expr counter)>& body);

struct Piece {
  Expr condition;
  Lazy formula;
};
/// The first formula whose condition holds, in the type of `model`. Unlike `select`, it skips the formulas
/// that no point nearby needs.
Expr piecewise(Expr model, std::initializer_list<Piece> pieces, const Lazy& otherwise);
/// The usual value, or where the condition holds, the formula's.
Expr except(Expr usual, Expr condition, const Lazy& formula);

/// `a * b + c`, rounded once.
Expr fma(Expr a, const ir::Argument& b, const ir::Argument& c);

/// A polynomial in the distance from a centre, for each precision. The highest power comes first.
struct Fit {
  double centre;
  std::initializer_list<double> for_float32;
  std::initializer_list<double> for_float64;

  Expr operator()(Expr x) const;
  /// The slope of its chord between two points, however close they are. The centre must be 0.
  Expr slope(Expr x, Expr y) const;
};

/// A number with twice the precision: the second part is about a rounding of the first.
struct Pair {
  Expr high;
  Expr low;
};
Pair exact_sum(Expr a, Expr b);
Pair exact_product(Expr a, Expr b);
Pair operator+(const Pair& a, const Pair& b);
Pair operator*(const Pair& a, Expr b);
inline Pair operator-(const Pair& a) { return {-a.high, -a.low}; }
inline Pair operator-(const Pair& a, const Pair& b) { return a + -b; }
Expr exp(const Pair& x);

inline Expr widened(Expr x) { return cast(x, TRINE_TYPE_f64); }

}  // namespace trine::special
