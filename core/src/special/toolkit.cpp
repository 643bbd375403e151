#include "special/toolkit.hpp"

#include <span>

namespace trine::special {
namespace {

std::span<const double> coefficients_for(const Fit& fit, Expr x) {
  return x.type == TRINE_TYPE_f32 ? fit.for_float32 : fit.for_float64;
}

}  // namespace

Variable::Variable(Expr initial) : place_(initial.builder->emit(TRINE_OP_variable, initial.type)) {
  set(initial);
}

Expr Variable::operator*() const { return place_.builder->emit(TRINE_OP_read, place_.type, place_.id); }

void Variable::set(Expr value) const {
  place_.builder->emit(TRINE_OP_assign, place_.type, place_.id, value.id);
}

void when(Expr condition, const std::function<void()>& body) {
  const Expr region = condition.builder->emit(TRINE_OP_begin_if, TRINE_TYPE_u8, condition.id);
  body();
  condition.builder->emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
}

void count_while(Expr first, const std::function<Expr(Expr)>& condition,
                 const std::function<void(Expr)>& body) {
  ir::Builder& builder = *first.builder;
  const Variable counter(first);
  const Expr region = builder.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8);
  const Expr count = *counter;
  builder.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, condition(count).id);
  body(count);
  counter.set(count + 1);
  builder.emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
}

Expr piecewise(Expr model, std::initializer_list<Piece> pieces, const Lazy& otherwise) {
  const Variable result(constant_like(model, 0));
  Expr is_left;
  for (const Piece& piece : pieces) {
    const bool is_first = &piece == pieces.begin();
    when(is_first ? piece.condition : is_left && piece.condition, [&] { result.set(piece.formula()); });
    is_left = is_first ? !piece.condition : is_left && !piece.condition;
  }
  when(is_left, [&] { result.set(otherwise()); });
  return *result;
}

Expr except(Expr usual, Expr condition, const Lazy& formula) {
  const Variable result(usual);
  when(condition, [&] { result.set(formula()); });
  return *result;
}

Expr fma(Expr a, const ir::Argument& b, const ir::Argument& c) {
  const Expr factor = b.beside(a);
  return a.builder->emit(TRINE_OP_fma, a.type, a.id, factor.id, c.beside(a).id);
}

Expr Fit::operator()(Expr x) const {
  const std::span coefficients = coefficients_for(*this, x);
  const Expr distance = centre == 0 ? x : x - centre;
  Expr total = constant_like(x, coefficients[0]);
  for (const double coefficient : coefficients.subspan(1)) total = fma(total, distance, coefficient);
  return total;
}

Expr Fit::slope(Expr x, Expr y) const {
  const std::span coefficients = coefficients_for(*this, x);
  Expr value = constant_like(x, coefficients[0]);
  Expr slope = constant_like(x, 0);
  for (const double coefficient : coefficients.subspan(1)) {
    slope = fma(slope, y, value);
    value = fma(value, x, coefficient);
  }
  return slope;
}

Pair exact_sum(Expr a, Expr b) {
  const Expr sum = a + b;
  const Expr from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Pair exact_product(Expr a, Expr b) {
  // A kernel's `fma` option would merge a plain product into later sums, which must see it rounded.
  const Expr product = fma(a, b, 0);
  return {product, fma(a, b, -product)};
}

Pair operator+(const Pair& a, const Pair& b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

Pair operator*(const Pair& a, Expr b) {
  const Pair product = exact_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

Expr exp(const Pair& x) { return ir::exp(x.high) * (1 + x.low); }

}  // namespace trine::special
