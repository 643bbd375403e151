#include "python/src/variables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <new>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <trine/recording.hpp>

#include "python/src/operands.hpp"

namespace trine::python {

struct VariableTable : std::enable_shared_from_this<VariableTable> {
  struct Derived {
    nb::object value;
    Scalar tagged;
    std::uint64_t id;
  };

  std::thread::id thread = std::this_thread::get_id();
  bool is_open = true;
  bool was_read_elsewhere = false;
  std::uint64_t last_id = 0;
  /// By function and operands, so that a replay computes `dt / 2` once, however often a loop does.
  std::map<std::vector<std::uint64_t>, Derived> derived;
};

namespace {

thread_local VariableTable* own_table = nullptr;

/// These references are never dropped.
struct Known {
  nb::handle stand_in;
  nb::handle numpy_float64;
  /// The functions of formulas, which the library may destroy without the GIL.
  nb::handle functions;
  std::array<nb::handle, 4> arithmetic;  ///< Those of + - * /.
} known;

std::uint64_t word_of(nb::handle object) { return reinterpret_cast<std::uintptr_t>(object.ptr()); }

bool is_type(nb::handle type, PyTypeObject& other) {
  return type.ptr() == reinterpret_cast<PyObject*>(&other);
}

bool is_live(const Variable& variable) {
  if (variable.table.get() == own_table) return recording::is_variable(variable.tagged);
  if (variable.is_in_use_elsewhere()) variable.table->was_read_elsewhere = true;
  return false;
}

/// Nothing for what is not a number of Python's or NumPy's, or does not fit.
std::optional<Scalar> constant_of(nb::handle object) {
  PlainOperand given;
  if (array_object(object) != nullptr || !given.read(object)) return std::nullopt;
  return scalar_of(*given.number);
}

nb::object new_stand_in(Variable variable) {
  nb::object made = nb::inst_alloc(known.stand_in);
  new (nb::inst_ptr<Variable>(made)) Variable(std::move(variable));
  nb::inst_mark_ready(made);
  return made;
}

nb::object call(nb::handle function, const std::vector<nb::object>& operands) {
  static_assert(sizeof(nb::object) == sizeof(PyObject*));
  return checked(PyObject_Vectorcall(function.ptr(), reinterpret_cast<PyObject* const*>(operands.data()),
                                     operands.size(), nullptr));
}

/// A function of numbers, applied by Python itself so that it means exactly what it does there.
class Formula {
 public:
  Formula(nb::handle function, const std::vector<nb::object>& operands, nb::handle result)
      : function_(function), result_type_(result.type()) {
    for (const nb::object& operand : operands) types_.push_back(operand.type());
    const auto is_double = [](nb::handle type) {
      return is_type(type, PyFloat_Type) || is_type(type, PyLong_Type) || type.is(known.numpy_float64);
    };
    if (std::ranges::all_of(types_, is_double)) {
      arithmetic_ =
          std::ranges::find(known.arithmetic, function.ptr(), [](nb::handle each) { return each.ptr(); }) -
          known.arithmetic.begin();
    }
  }

  Scalar operator()(std::span<const Scalar> operands) const {
    if (arithmetic_ < std::ssize(known.arithmetic)) {
      const double a = operands[0].value().real();
      const double b = operands[1].value().real();
      const double result = arithmetic_ == 0   ? a + b
                            : arithmetic_ == 1 ? a - b
                            : arithmetic_ == 2 ? a * b
                                               : a / b;
      // Any other result may come with an error or a warning.
      const bool is_exact_zero = result == 0 && (arithmetic_ < 2 || a == 0 || b == 0);
      if (std::isnormal(result) || is_exact_zero) return result;
    }
    const std::optional<Scalar> result = with_gil([&] { return apply(operands); });
    if (!result) throw ValueError("a function of numbers failed, or gave another type");
    return *result;
  }

 private:
  std::optional<Scalar> apply(std::span<const Scalar> operands) const try {
    std::vector<nb::object> objects;
    objects.reserve(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) objects.push_back(boxed(types_[i], operands[i]));
    const nb::object result = call(function_, objects);
    return result.type().is(result_type_) ? constant_of(result) : std::nullopt;
  } catch (const nb::python_error&) {
    return std::nullopt;
  }

  nb::handle function_;
  nb::handle result_type_;
  std::vector<nb::handle> types_;
  std::ptrdiff_t arithmetic_ = std::ssize(known.arithmetic);
};

/// `function(*given)`, for a pure function. A floating result of variables is a variable. One that is an
/// integer or a bool is pinned in their place, so a recording serves all the values that take the same
/// branch.
nb::object derive(nb::handle function, const nb::args& given) {
  std::vector<nb::object> values;
  std::vector<Scalar> operands;
  std::vector<std::uint64_t> key{word_of(function)};
  bool varies = false;
  for (const nb::handle operand : given) {
    const Variable* variable = variable_in(operand);
    values.push_back(variable != nullptr ? variable->value : nb::borrow(operand));
    if (variable != nullptr && is_live(*variable)) {
      varies = true;
      operands.push_back(variable->tagged);
      key.insert(key.end(), {0, variable->id});
    } else if (PlainOperand plain; array_object(operand) == nullptr && plain.read(values.back())) {
      operands.push_back(scalar_of(*plain.number));
      key.insert(key.end(), {word_of(values.back().type()), plain.number->bits[0], plain.number->bits[1]});
    }
  }
  const auto pin_operands = [&] {
    for (const nb::handle operand : given) pinned(operand);
  };
  if (!varies || operands.size() < values.size()) {
    pin_operands();
    return call(function, values);
  }
  VariableTable& table = *own_table;
  auto found = table.derived.find(key);
  if (found == table.derived.end()) {
    nb::object value;
    try {
      value = call(function, values);
    } catch (const nb::python_error&) {
      pin_operands();
      throw;
    }
    if (!constant_of(value)) {
      pin_operands();
      return value;
    }
    nb::borrow<nb::set>(known.functions).add(function);
    const Scalar tagged = recording::derive(Formula(function, values, value), operands);
    found =
        table.derived.emplace(std::move(key), VariableTable::Derived{value, tagged, ++table.last_id}).first;
  }
  const auto& [value, tagged, id] = found->second;
  if (tagged.dtype() >= float16) return new_stand_in({value, tagged, id, table.shared_from_this()});
  recording::pin(tagged);
  return value;
}

}  // namespace

Scalar Variable::scalar() const { return is_live(*this) ? tagged : unboxed(value); }
DType Variable::dtype() const { return dtype_of_numpy_scalar(value).value_or(tagged.dtype()); }
bool Variable::is_in_use_elsewhere() const {
  return table->is_open && table->thread != std::this_thread::get_id();
}
bool Variable::is_weak() const {
  return PyFloat_CheckExact(value.ptr()) || PyComplex_CheckExact(value.ptr());
}

const Variable* variable_in(nb::handle object) {
  return object.type().is(known.stand_in) && nb::inst_ready(object) ? nb::inst_ptr<Variable>(object)
                                                                    : nullptr;
}

nb::handle pinned(nb::handle object) {
  const Variable* variable = variable_in(object);
  if (variable == nullptr) return object;
  if (is_live(*variable)) recording::pin(variable->tagged);
  return variable->value;
}

Scalar unboxed(nb::handle number) {
  return PyFloat_Check(number.ptr()) ? float_value(number.ptr()) : constant_of(number).value();
}

nb::object boxed(nb::handle type, const Scalar& constant) {
  nb::object number = number_from(constant);
  return number.type().is(type) ? number : type(number);
}

VariableScope::VariableScope()
    : table_(std::make_shared<VariableTable>()), outer_(std::exchange(own_table, table_.get())) {}

VariableScope::~VariableScope() {
  own_table = outer_;
  table_->is_open = false;
  table_->derived.clear();
}

bool VariableScope::was_read_elsewhere() const { return table_->was_read_elsewhere; }

nb::object VariableScope::stand_in(nb::handle value, const Scalar& variable) const {
  return new_stand_in({nb::borrow(value), variable, ++table_->last_id, table_});
}

void define_variables(nb::module_& module) {
  known.numpy_float64 = nb::object(nb::module_::import_("numpy").attr("float64")).release();
  known.functions = nb::set().release();
  const nb::module_ operators = nb::module_::import_("operator");
  std::size_t next = 0;
  for (const char* name : {"add", "sub", "mul", "truediv"})
    known.arithmetic[next++] = nb::object(operators.attr(name)).release();

  nb::class_<Variable>(module, "Variable").def_prop_ro("_type", [](const Variable& variable) {
    return nb::borrow(variable.value.type());
  });
  module.def("set_stand_in_class", [](nb::handle type) { known.stand_in = type.inc_ref(); });
  module.def("derive", derive);
  module.def(
      "pinned", [](nb::handle object) { return nb::borrow(pinned(object)); }, nb::arg().none());
  module.def("peek", [](const Variable& variable) { return variable.value; });
  module.def(
      "is_variable",
      [](nb::handle object) { return variable_in(object) != nullptr && is_live(*variable_in(object)); },
      nb::arg().none());
  module.def("is_spent", [](const Variable& variable) { return !variable.table->is_open; });
  module.def("is_recording", recording::is_on);
}

}  // namespace trine::python
