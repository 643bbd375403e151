#pragma once

#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace trine::ir {

class Builder;

/// A real value of the program being built. Operators on it append instructions.
struct Expr {
  Builder* builder = nullptr;
  std::uint32_t id = 0;
  trine_type type = TRINE_TYPE_u8;
};

/// A member of a reduction's state: its value for one point, and the bits of its identity.
struct Term {
  Expr input;
  std::uint64_t identity;
};
using State = std::vector<Expr>;
using Combine = State (*)(const State& left, const State& right);

/// Appends to a Program's instructions, accumulators and sinks.
class Builder {
 public:
  explicit Builder(Program& program) : program_(program) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  Expr emit(trine_opcode opcode, trine_type type, std::uint32_t a = 0, std::uint32_t b = 0,
            std::uint32_t c = 0) {
    return append({static_cast<std::uint16_t>(opcode), static_cast<std::uint16_t>(type), a, b, c});
  }
  /// A subclass may put other instructions, of the same value, in its place.
  virtual Expr append(trine_instruction instruction);
  Expr bits(trine_type type, std::uint64_t pattern);
  /// `value` must be exact in an integer type.
  Expr constant(trine_type type, double value);

  /// Ends the body with a reduction, and begins the finish section with its totals.
  State reduce(const std::vector<Term>& terms, Combine combine, bool order_matters);
  /// A scalar or constant of an earlier section, made usable in this one.
  Expr carry(Expr uniform);

  /// Adds a sink. `imaginary` counts only if the operand is complex.
  void store(std::uint32_t operand, Expr real, Expr imaginary);
  /// Ends the program.
  void finish();

 protected:
  Program& program() const { return program_; }
  std::uint32_t next_id() const { return static_cast<std::uint32_t>(program_.instructions.size()); }

 private:
  State read_state(trine_opcode opcode);

  Program& program_;
};

/// `value` must be exact in an integer type.
std::uint64_t bits_in(trine_type type, double value);

/// An input of an opcode: an Expr, or a number that takes the other input's type.
class Argument {
 public:
  Argument(Expr expr) : expr_(expr) {}
  Argument(double number) : number_(number) {}
  Expr beside(const Argument& other) const {
    return expr_.builder != nullptr ? expr_ : other.expr_.builder->constant(other.expr_.type, number_);
  }

 private:
  Expr expr_;
  double number_ = 0;
};

Expr apply(trine_opcode opcode, Expr x);
Expr apply(trine_opcode opcode, const Argument& a, const Argument& b);
Expr cast(Expr x, trine_type type);
Expr select(Expr condition, const Argument& if_true, const Argument& if_false);
inline Expr constant_like(Expr model, double value) { return model.builder->constant(model.type, value); }

#define TRINE_FUNCTION_1(name) \
  inline Expr name(Expr x) { return apply(TRINE_OP_##name, x); }
#define TRINE_FUNCTION_2(name) \
  inline Expr name(const Argument& a, const Argument& b) { return apply(TRINE_OP_##name, a, b); }
#define TRINE_FUNCTION(name, arity, ...) TRINE_FUNCTION_##arity(name)
TRINE_ARITHMETIC_OPCODES(TRINE_FUNCTION)
#undef TRINE_FUNCTION
#undef TRINE_FUNCTION_1
#undef TRINE_FUNCTION_2

inline Expr operator-(Expr x) { return negative(x); }
inline Expr operator+(const Argument& a, const Argument& b) { return add(a, b); }
inline Expr operator-(const Argument& a, const Argument& b) { return subtract(a, b); }
inline Expr operator*(const Argument& a, const Argument& b) { return multiply(a, b); }
inline Expr operator/(const Argument& a, const Argument& b) { return divide(a, b); }
inline Expr operator==(const Argument& a, const Argument& b) { return equal(a, b); }
inline Expr operator!=(const Argument& a, const Argument& b) { return not_equal(a, b); }
inline Expr operator<(const Argument& a, const Argument& b) { return less(a, b); }
inline Expr operator<=(const Argument& a, const Argument& b) { return less_equal(a, b); }
inline Expr operator>(const Argument& a, const Argument& b) { return less(b, a); }
inline Expr operator>=(const Argument& a, const Argument& b) { return less_equal(b, a); }
// These three are for truth values.
inline Expr operator&&(Expr a, Expr b) { return bit_and(a, b); }
inline Expr operator||(Expr a, Expr b) { return bit_or(a, b); }
inline Expr operator!(Expr x) { return bit_xor(x, 1); }

Expr is_nan(Expr x);
Expr is_infinite(Expr x);
Expr is_finite(Expr x);

}  // namespace trine::ir
