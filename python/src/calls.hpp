// The boundary between Python and the library: arguments in, the call without the GIL, results and errors
// out.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>
#include <trine/trine.hpp>

#include "core/src/runtime/before_work.hpp"
#include "python/src/accessors.hpp"
#include "python/src/annotations.hpp"
#include "support/exiting.hpp"

namespace trine::python {

using support::unless_exiting;

/// These find our exception classes and NumPy's dtypes. Call them first.
void start_errors();
void start_conversions(nb::module_& module);
/// Lets Ctrl-C stop a loop in a kernel.
void start_interrupts();

/// Sets Python's error from the exception that is being handled.
void raise_in_python() noexcept;

/// Gives Python a new reference to what `action` returns, or else null and the error that it throws.
template <class Action>
PyObject* guarded(const Action& action) noexcept {
  try {
    return action().release().ptr();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

/// Takes over the result of a function of Python's, or throws the error that null stands for.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Null for any other object. It makes an array for a scalar that is only a number so far, so call it with
/// the GIL, and outside any scope that may release that.
const Array* array_in(nb::handle object);
/// These two count a stand-in as the number that it stands for.
bool is_python_number(nb::handle object);
bool is_numpy_scalar(nb::handle object);
/// Nothing for any other object, a subclass's too.
std::optional<DType> dtype_of_numpy_scalar(nb::handle object);
/// Whether an operator should take it, and not leave it to the other operand.
bool is_array_like(nb::handle object);
/// Whether it is of a subclass of NumPy's array that has taken over the operator in this type slot, as
/// `numpy.matrix` has `*`, or all of NumPy's functions.
bool has_own_rule(nb::handle object, int slot);

/// That of the innermost `use_device`, if there is one.
std::optional<Device> chosen_device();

/// Counts the scopes below. Every call that may record or run an operation is made in one, so while none is
/// under way and none begins, no array changes its state. It needs the GIL.
struct CallCounts {
  std::uint64_t begun = 1;
  int without_gil = 0;
};
inline constinit CallCounts call_counts;

/// Lets other threads run Python while it lives.
class WithoutGil {
 public:
  WithoutGil() {
    ++call_counts.begun;
    ++call_counts.without_gil;
    state_ = PyEval_SaveThread();
  }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    unless_exiting([&] { PyEval_RestoreThread(state_); });
    --call_counts.without_gil;
  }

 private:
  PyThreadState* state_;
};

/// For a call that mostly just records its operation, or does tiny work. To give up the GIL would add to
/// that, and beside a busy thread, milliseconds to get it back. These scopes must not be nested.
class WithoutGilIfWorking : detail::BeforeWork {
 public:
  WithoutGilIfWorking()
      : BeforeWork([](BeforeWork& scope) noexcept {
          static_cast<WithoutGilIfWorking&>(scope).released_.emplace();
        }) {
    ++call_counts.begun;
  }

 private:
  std::optional<WithoutGil> released_;
};

template <class Release = WithoutGil, class Action>
auto without_gil(const Action& action) {
  [[maybe_unused]] Release released;
  return action();
}

template <class Action>
auto with_gil(const Action& action) {
  // nanobind's own guard is noexcept.
  struct Held {
    const PyGILState_STATE state = unless_exiting(PyGILState_Ensure);
    ~Held() { PyGILState_Release(state); }
  } const held;
  return unless_exiting(action);
}

/// The words for an enumeration's values, in their order.
template <class Enumeration>
std::vector<std::string_view> words_for();

/// Converts the arguments of one call. What is not yet an array goes to the device of the first that is.
class Arguments {
 public:
  Arguments(const char* operation, std::span<PyObject* const> objects);

  template <class T>
  T as(nb::handle object) {
    return unless_exiting([&] { return convert(object, As<std::remove_cvref_t<T>>{}); });
  }

  /// From left to right.
  template <class... T, std::size_t... place>
  std::tuple<T...> all([[maybe_unused]] PyObject* const* objects, std::index_sequence<place...> /*places*/) {
    return {as<T>(objects[place])...};
  }

  Array array(nb::handle object, std::optional<DType> dtype = std::nullopt);

 private:
  Array convert(nb::handle object, As<Array>) { return array(object); }
  Operand convert(nb::handle object, As<Operand>);
  Scalar convert(nb::handle object, As<Scalar>) const;
  DType convert(nb::handle object, As<DType>) const;
  Device convert(nb::handle object, As<Device>) const;
  Shape convert(nb::handle object, As<Shape>) const;
  Axes convert(nb::handle object, As<Axes>) const;
  bool convert(nb::handle object, As<bool>) const;
  std::int64_t convert(nb::handle object, As<std::int64_t>) const;
  double convert(nb::handle object, As<double>) const;
  std::string convert(nb::handle object, As<std::string>) const;
  linalg::NormOrder convert(nb::handle object, As<linalg::NormOrder>) const;
  PadWidth convert(nb::handle object, As<PadWidth>) const;
  static random::Generator* convert(nb::handle object, As<random::Generator*>);

  template <class T>
  std::optional<T> convert(nb::handle object, As<std::optional<T>>) {
    return object.is_none() ? std::nullopt : std::optional<T>(as<T>(object));
  }

  template <class T>
  std::vector<T> convert(nb::handle object, As<std::vector<T>>) {
    const nb::tuple items(object);
    for (const nb::handle item : items) notice(item);
    std::vector<T> values;
    for (const nb::handle item : items) values.push_back(as<T>(item));
    return values;
  }

  template <class T>
  requires std::is_enum_v<T> T convert(nb::handle object, As<T>)
  const {
    static const auto& words = *new std::vector(words_for<T>());
    return static_cast<T>(place_among(object, words));
  }

  void notice(nb::handle object);
  std::size_t place_among(nb::handle object, const std::vector<std::string_view>& words) const;
  [[noreturn]] void refuse(nb::handle object, const char* wanted) const;

  const char* operation_;
  std::optional<Device> device_;
  bool inexact_ = false;  ///< Then an integer that is too large for 64 bits may stand as a float.
};

nb::object to_python(Array array);
nb::object to_python(std::vector<Array> arrays);
nb::object to_python(const Shape& shape);
nb::object to_python(DType dtype);
nb::object to_python(Device device);
nb::object to_python(const std::string& text);
nb::object to_python(bool value);
/// A bool, int, float or complex.
nb::object number_from(const Scalar& value);

/// A result as Python gets it: a scalar if it is 0-d and `scalars` is true. A view that would add axes to a
/// scalar becomes an array of its own. It may run work.
nb::object finished(Array result, bool scalars = true);
nb::object finished(std::vector<Array> results, bool scalars = true);
template <class Other>
nb::object finished(const Other& result, bool /*scalars*/) {
  return to_python(result);
}

nb::object fast_function(const char* name, FastFunction function, nb::handle self = {});

using Invoker = nb::object (*)(AnyFunction function, Arguments& arguments, PyObject* const* objects,
                               bool scalars);
void define_with(nb::module_& module, const char* name, std::size_t count, Invoker invoke,
                 AnyFunction function, std::vector<std::string> (*annotate)());

template <class Release, class Result, class... Parameters>
void define_releasing(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  const Invoker invoke = [](AnyFunction erased, Arguments& arguments, PyObject* const* objects,
                            [[maybe_unused]] bool scalars) -> nb::object {
    auto values =
        arguments.all<std::remove_cvref_t<Parameters>...>(objects, std::index_sequence_for<Parameters...>{});
    const auto call = [&] {
      return std::apply(reinterpret_cast<Result (*)(Parameters...)>(erased), std::move(values));
    };
    if constexpr (std::is_void_v<Result>) {
      without_gil<Release>(call);
      return nb::none();
    } else {
      return finished(without_gil<Release>(call), scalars);
    }
  };
  define_with(module, name, sizeof...(Parameters), invoke, reinterpret_cast<AnyFunction>(function),
              annotations<Result, Parameters...>);
}

/// Defines a function that takes exactly these arguments, by position. The package gives it its public form.
template <class Result, class... Parameters>
void define(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  define_releasing<WithoutGil>(module, name, function);
}

/// As `define`, for a function whose only long work is on a device, so that it can keep the GIL until then.
template <class Result, class... Parameters>
void define_operation(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  define_releasing<WithoutGilIfWorking>(module, name, function);
}

void define_array(nb::module_& module);
void define_shortcuts(nb::module_& module);
void define_runtime(nb::module_& module);
void define_exchange(nb::module_& module);
void define_files(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_functions(nb::module_& module);
void define_numerical(nb::module_& module);
void define_distributions(nb::module_& module);
void define_signal(nb::module_& module);
void define_image(nb::module_& module);
void define_spatial(nb::module_& module);
void define_series(nb::module_& module);
void define_kernels(nb::module_& module);
void define_compiled(nb::module_& module);
void define_variables(nb::module_& module);
void define_guards(nb::module_& module);
void define_results(nb::module_& module);
void define_recording(nb::module_& module);
void define_streams(nb::module_& module);
void define_validation(nb::module_& module);

}  // namespace trine::python

/// The Array class is not one of nanobind's, so its functions need to be told how to convert one.
template <>
struct nanobind::detail::type_caster<trine::Array> {
  NB_TYPE_CASTER(trine::Array, const_name("Array"))

  bool from_python(handle object, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept try {
    const trine::Array* given = trine::python::array_in(object);
    if (given != nullptr) value = *given;
    return given != nullptr;
  } catch (const std::exception&) {
    return false;
  }

  static handle from_cpp(trine::Array array, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return trine::python::guarded([&] { return trine::python::to_python(std::move(array)); });
  }
};
