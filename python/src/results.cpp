#include "python/src/results.hpp"

#include <utility>

#include "core/src/array/scalars.hpp"
#include "python/src/array_object.hpp"
#include "python/src/variables.hpp"

namespace trine::python {
namespace {

nb::object tuple_of(const std::vector<std::size_t>& operands, const std::vector<nb::object>& values) {
  nb::object tuple = checked(PyTuple_New(std::ssize(operands)));
  for (std::size_t i = 0; i < operands.size(); ++i)
    fill_tuple(tuple.ptr(), i, values[operands[i]].inc_ref().ptr());
  return tuple;
}

nb::object object_of(Array array, nb::handle is_element) {
  if (is_element.is_none()) return new_object(std::move(array), false);
  return new_object(without_gil<WithoutGilIfWorking>(
                        [&] { return detail::as_scalar(std::move(array), is_element.ptr() == Py_True); }),
                    true);
}

}  // namespace

ResultForm::ResultForm(const nb::tuple& instructions, std::size_t result) : result_(result) {
  for (const nb::handle given : instructions) {
    const auto part = [&](Py_ssize_t place) { return nb::handle(PyTuple_GetItem(given.ptr(), place)); };
    Instruction& made = instructions_.emplace_back(Instruction{nb::cast<Making>(part(0)), part(1), {}});
    for (const nb::handle operand : part(2)) made.operands.push_back(nb::cast<std::size_t>(operand));
  }
}

nb::object ResultForm::build(recording::Outcome& outcome, std::vector<nb::object>& values) const {
  std::size_t arrays = 0;
  std::size_t numbers = 0;
  for (const auto& [making, object, operands] : instructions_) {
    switch (making) {
      case Making::constant: values.push_back(nb::borrow(object)); break;
      case Making::array: values.push_back(object_of(std::move(outcome.arrays.at(arrays++)), object)); break;
      case Making::number: values.push_back(boxed(object, outcome.numbers.at(numbers++))); break;
      case Making::tuple: values.push_back(tuple_of(operands, values)); break;
      case Making::call:
        values.push_back(checked(PyObject_Call(object.ptr(), tuple_of(operands, values).ptr(), nullptr)));
        break;
    }
  }
  return values[result_];
}

void define_results(nb::module_& module) {
  nb::enum_<Making>(module, "Making")
      .value("constant", Making::constant)
      .value("array", Making::array)
      .value("number", Making::number)
      .value("tuple", Making::tuple)
      .value("call", Making::call);
  module.def("is_element", [](const Array& x) { return detail::views_element(x); });
}

}  // namespace trine::python
