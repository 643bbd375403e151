// Arithmetic on traced numbers. It is that of arrays, whose functions are called on stand-ins.
#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/special.hpp>
#include <trine/traced.hpp>

#include "base/fail.hpp"
#include "kernels/record.hpp"
#include "kernels/stand_ins.hpp"
#include "kernels/weak_integers.hpp"
#include "ops/apply.hpp"

namespace trine::detail::record {

namespace {

struct Operation {
  std::size_t arity;
  Array (*call)(std::vector<Operand>& operands);
};

Array array_of(Operand& operand) { return consume(Access::array(operand)); }

Array complex_from(std::vector<Operand>& parts) {
  const auto [real_part, imaginary_part] = array_pair(parts[0], parts[1], "complex");
  const DType dtype =
      working_dtype(Takes::real_inexact, result_type(real_part.dtype(), imaginary_part.dtype()), "complex");
  return detail::make_complex(in_dtype(real_part, computed_in(dtype)),
                              in_dtype(imaginary_part, computed_in(dtype)));
}

/// With a copy of the name that lasts.
const std::pair<const std::string_view, Operation>& operation_named(std::string_view name) {
#define TRINE_UNARY(name) {#name, {1, [](std::vector<Operand>& x) { return trine::name(array_of(x[0])); }}},
#define TRINE_BINARY(name) {#name, {2, [](std::vector<Operand>& x) { return trine::name(x[0], x[1]); }}},
#define TRINE_SPECIAL(name, arity, ...) \
  {"special_" #name, {arity, [](std::vector<Operand>& x) { return special::name(__VA_ARGS__); }}},
#define TRINE_SPECIAL_1(name) TRINE_SPECIAL(name, 1, array_of(x[0]))
#define TRINE_SPECIAL_2(name) TRINE_SPECIAL(name, 2, x[0], x[1])
#define TRINE_SPECIAL_3(name) TRINE_SPECIAL(name, 3, x[0], x[1], x[2])
  static const auto& operations = *new std::unordered_map<std::string_view, Operation>{
      {"where", {3, [](std::vector<Operand>& x) { return where(array_of(x[0]), x[1], x[2]); }}},
      {"make_complex", {2, complex_from}},
      {"modf_fraction", {1, [](std::vector<Operand>& x) { return modf(array_of(x[0])).first; }}},
      {"modf_whole", {1, [](std::vector<Operand>& x) { return modf(array_of(x[0])).second; }}},
      {"frexp_mantissa", {1, [](std::vector<Operand>& x) { return frexp(array_of(x[0])).first; }}},
      {"frexp_exponent", {1, [](std::vector<Operand>& x) { return frexp(array_of(x[0])).second; }}},
      // clang-format off
      TRINE_TRACED_UNARY(TRINE_UNARY)
      TRINE_BINARY_FUNCTIONS(TRINE_BINARY)
      TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_1)
      TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_2)
      TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_3)};
  // clang-format on
#undef TRINE_SPECIAL
#undef TRINE_SPECIAL_1
#undef TRINE_SPECIAL_2
#undef TRINE_SPECIAL_3
#undef TRINE_UNARY
#undef TRINE_BINARY
  const auto found = operations.find(name);
  if (found == operations.end()) fail<TypeError>("{} cannot be used on traced values", name);
  return *found;
}

/// The dtype that a weak value takes beside a strong one, as a plain number would in this function.
DType dtype_beside(Tracer& tracer, const Operation& operation, DType weak, DType strong) {
  const DType common = result_type(strong, weak_example(weak));
  // A real factor of a complex number stays real.
  if (is_complex(common) && !is_complex(weak)) return component_of(common);
  if (!is_integer(common) || operation.arity != 2) return common;
  StandIns stand_ins(tracer);
  std::vector<Operand> operands{stand_ins.add({}, strong), weak_example(weak)};
  const DType result = operation.call(operands).dtype();
  // Only a result that is an integer needs the number to fit one.
  return result == bool_ ? weak : result;
}

/// Whether a weak operand takes the dtype of the other one.
bool promotes(std::string_view function) { return function != "ldexp" && function != "float_power"; }

bool keeps_truths(std::string_view function) {
  return function == "where" || function == "minimum" || function == "maximum" || function == "bitwise_and" ||
         function == "bitwise_or" || function == "bitwise_xor" || function.starts_with("logical_");
}

/// Compiles in the second operand where its value chooses how the function is computed.
void keep_telling_constant(const Tracer& tracer, std::string_view function, std::vector<Symbol>& numbers) {
  Symbol& last = numbers.back();
  if (!last.literal) return;
  const DType first = numbers[0].type.dtype;
  if (function == "pow") {
    tracer.pin(last);
    // These powers are products, whose bits differ from those of the general function.
    const std::complex<double> power = last.constant->value();
    if (power == 2.0 || (is_complex(first) && power == std::trunc(power.real())))
      tracer.compile_in(last, true);
  } else if ((function == "floor_divide" || function == "remainder") && !is_inexact(first) &&
             !is_inexact(last.type.dtype)) {
    tracer.compile_in(last, false);
  }
}

/// Keeps how a value was made from an element, since storing it there would be an update.
void note_update(Tracer& tracer, std::string_view function, std::span<const Value> arguments,
                 std::span<const Symbol> numbers, Symbol& made) {
  // Which of two integers is the greater does not depend on their width.
  const bool orders = (function == "minimum" || function == "maximum") && is_integer(made.type.dtype);
  const auto is_element = [&](const Symbol& number) {
    return number.kind == Symbol::Kind::element || (orders && number.widened);
  };
  if (numbers.size() != 2 || std::ranges::none_of(numbers, is_element)) return;
  made.function = function;
  for (std::size_t side = 0; side < 2; ++side) {
    const Value given = orders ? numbers[side].widened.value_or(arguments[side]) : arguments[side];
    made.operands.at(side) = is_variable(tracer, given) ? tracer.add(numbers[side]) : given;
  }
}

/// Arrays have no such function. As Python's, it takes doubles.
Value fused_multiply_add(Tracer& tracer, std::span<const Value> arguments) {
  std::array<std::uint32_t, 3> ids{};
  std::ranges::transform(arguments, ids.begin(),
                         [&](Value each) { return tracer.as(tracer.number(each), float64).re.id; });
  return tracer.add(tracer.builder.emit(TRINE_OP_fma, TRINE_TYPE_f64, ids[0], ids[1], ids[2]),
                    {float64, true});
}

}  // namespace

DType dtype_of(Tracer& tracer, Value value) {
  return (is_variable(tracer, value) ? tracer.number(value) : tracer.entry(value)).type.dtype;
}

bool is_weak(Tracer& tracer, Value value) {
  return !tracer.entry(value).is_array() && tracer.number(value).type.weak;
}

Value convert(Tracer& tracer, Value value, DType dtype, bool weak) {
  if (weak && dtype != bool_ && dtype != int64 && dtype != float64 && dtype != complex128)
    fail<TypeError>("{} cannot be weak", name(dtype));
  Symbol number = tracer.number(value);
  if (number.kind == Symbol::Kind::number && number.type == ValueType{dtype, weak}) return tracer.add(number);
  if (weak && dtype == int64) return tracer.add(to_weak_integer(tracer, number), {int64, true});
  number.type.weak = false;  // A cast that is asked for wraps, as an array's does.
  Symbol result{Symbol::Kind::number, {dtype, weak}, tracer.as(number, dtype)};
  if (number.kind == Symbol::Kind::element && is_integer(number.type.dtype) && is_integer(dtype) &&
      result_type(number.type.dtype, dtype) == dtype)
    result.widened = value;
  return tracer.add(result);
}

Value as_builtin(Tracer& tracer, Value value) {
  Symbol number = tracer.number(value);
  if (number.type.dtype == bool_) number.type.weak = true;
  number.type.builtin = !number.type.weak && is_inexact(number.type.dtype);
  return tracer.add(number);
}

Value compute(Tracer& tracer, std::string_view function, std::span<const Value> arguments) {
  if (function == "fma" && arguments.size() == 3) return fused_multiply_add(tracer, arguments);
  const auto& [lasting_name, operation] = operation_named(function);
  if (arguments.size() != operation.arity)
    fail<TypeError>("{} takes {} argument(s), not {}", function, operation.arity, arguments.size());
  std::vector<Symbol> numbers;
  for (const Value argument : arguments) numbers.push_back(tracer.number(argument));
  keep_telling_constant(tracer, function, numbers);
  // The condition of `where` takes no part in promotion.
  const std::size_t first = function == "where" ? 1 : 0;
  const auto promoted = std::span(numbers).subspan(first);
  const auto strong = std::ranges::find_if(promoted, [](const Symbol& number) { return !number.type.weak; });
  const bool all_weak = strong == promoted.end();
  const bool all_constant =
      std::ranges::all_of(numbers, [](const Symbol& number) { return number.constant.has_value(); });

  StandIns stand_ins(tracer);
  std::vector<Operand> operands;
  for (const Symbol& number : numbers) {
    DType dtype = number.type.dtype;
    const bool is_condition = operands.size() < first;
    if (number.constant && !number.literal && !is_condition && !(all_constant && operands.empty())) {
      operands.emplace_back(*number.constant);
      continue;
    }
    if (is_condition) {
      dtype = bool_;
    } else if (all_weak) {
      if (dtype == bool_ && !keeps_truths(function)) dtype = int64;  // As Python's bools count.
    } else if (number.type.weak && promotes(function)) {
      dtype = dtype_beside(tracer, operation, dtype, strong->type.dtype);
    }
    operands.emplace_back(stand_ins.add(tracer.as(number, dtype), dtype));
  }
  const Array result = operation.call(operands);
  const bool all_pythons =
      std::ranges::all_of(promoted, [](const Symbol& number) { return number.type.is_pythons(); });
  // A count of bits or an exponent has a narrow dtype of its own, and no weak number has such a one.
  const bool narrow = is_integer(result.dtype()) && itemsize(result.dtype()) < itemsize(int64);
  const bool weak = (all_weak && !narrow) || (all_pythons && result.dtype() == bool_);
  Symbol made{
      Symbol::Kind::number, {result.dtype(), weak, all_pythons && !weak && !narrow}, stand_ins.lower(result)};
  if (made.type == ValueType{int64, true}) check_weak_result(tracer, function, numbers, made);
  note_update(tracer, lasting_name, arguments, numbers, made);
  return tracer.add(made);
}

Value operate(Tracer& tracer, std::string_view function, std::span<const Value> arguments) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(arguments, [&](Value argument) { return test(dtype_of(tracer, argument)); });
  };
  const bool divides_integers = function == "divide" && all([](DType dtype) { return !is_inexact(dtype); });
  if (divides_integers && tracer.refusal.empty()) {
    tracer.refusal =
        "C++ would truncate the quotient of two integers, but arrays give a float; write floor_divide(a, b) "
        "or divide(a, b) in place of /";
    tracer.refused_at = tracer.place;
  }
  std::vector<Value> operands(arguments.begin(), arguments.end());
  if ((function == "add" || function == "subtract" || function == "negative" || divides_integers) &&
      all([](DType dtype) { return dtype == bool_; })) {
    for (Value& operand : operands) operand = convert(tracer, operand, int64, true);
  }
  // An integer goes on, so that `n = n / 2` does not make a float of `n`, and so excuse itself.
  return compute(tracer, divides_integers ? "floor_divide" : function, operands);
}

}  // namespace trine::detail::record
