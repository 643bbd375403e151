// Users' kernels. The package translates their source into the calls of the `tracing` submodule.
#include <trine/raw_kernel.hpp>
#include <trine/tracing.hpp>

#include <algorithm>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/src/calls.hpp"
#include "python/src/users_error.hpp"

namespace trine::python {
namespace {

using tracing::Value;

/// Converts what the user passed to a kernel.
struct KernelArguments {
  explicit KernelArguments(const nb::tuple& given) : converter("kernel", items_of(given.ptr())) {
    for (const nb::handle object : given) {
      if (nb::isinstance<random::Generator>(object)) {
        values.push_back({.value = 0, .generator = converter.as<random::Generator*>(object)});
      } else if (is_numpy_scalar(object)) {
        values.push_back({converter.as<Scalar>(object), converter.as<DType>(object.attr("dtype"))});
      } else {
        values.push_back({converter.as<Operand>(object), std::nullopt, array_in(object) == nullptr});
      }
    }
    device = converter.as<Device>(nb::none());
  }

  Arguments converter;
  std::vector<tracing::Argument> values;
  std::optional<Device> device;
};

tracing::Call call_of(nb::handle body, const nb::tuple& given, nb::handle shape, tracing::Reduce reduce) {
  const auto run = [](const void* context, std::span<const Value> parameters) {
    const nb::handle callable(static_cast<const PyObject*>(context));
    return with_gil([&] {
      return nb::cast<std::vector<Value>>(callable(std::vector(parameters.begin(), parameters.end())));
    });
  };
  KernelArguments arguments(given);
  tracing::Call call{{run, body.ptr()}, std::move(arguments.values), std::nullopt, reduce, arguments.device};
  if (shape.is_none() || std::none_of(shape.begin(), shape.end(), nb::isinstance<nb::slice>)) {
    call.shape = arguments.converter.as<std::optional<Shape>>(shape);
    return call;
  }
  call.shape.emplace();
  for (const nb::handle axis : shape) {
    const auto part = [&](const char* name) {
      return arguments.converter.as<std::optional<std::int64_t>>(axis.attr(name));
    };
    call.ranges.push_back(nb::isinstance<nb::slice>(axis)
                              ? Slice{part("start"), part("stop"), part("step").value_or(1)}
                              : Slice{0, arguments.converter.as<std::int64_t>(axis)});
  }
  return call;
}

/// Whether a list or a tuple, and those in it, still hold the very objects that a copy in tuples holds. The
/// copies of lists are of the class `listed`.
bool has_items(nb::handle now, nb::handle frozen, nb::handle listed) {
  std::vector<std::pair<PyObject*, PyObject*>> pending{{now.ptr(), frozen.ptr()}};
  while (!pending.empty()) {
    const auto [list, copy] = pending.back();
    pending.pop_back();
    const bool alike = PyList_CheckExact(list) ? PyTuple_Check(copy) && nb::handle(copy).type().is(listed)
                                               : PyTuple_CheckExact(list) && PyTuple_CheckExact(copy);
    if (!alike || Py_SIZE(list) != Py_SIZE(copy)) return false;
    const auto items = items_of(list);
    const auto kept = items_of(copy);
    if (std::equal(items.begin(), items.end(), kept.begin())) continue;
    for (std::size_t place = 0; place < items.size(); ++place) {
      if (items[place] != kept[place]) pending.emplace_back(items[place], kept[place]);
    }
  }
  return true;
}

void raise_in_kernel(nb::handle kind, std::string_view complaint) {
  // A failure may be read at any later time, so the class is never dropped.
  static const nb::handle classes = nb::set().release();
  nb::borrow<nb::set>(classes).add(kind);
  const auto thrower = [](const void* type, const std::string& message) { throw UsersError(message, type); };
  tracing::raise({thrower, kind.ptr()}, complaint);
}

/// What kernels have printed, on its way to `sys.stdout`. A launch cannot take the GIL, since a thread that
/// forks holds that while it waits for launches to end.
class Printed {
 public:
  static void add(std::string_view text) {
    const std::lock_guard lock(state().mutex);
    state().text += text;
    // The replay of a compiled function does not pass through `Function.run`.
    Py_AddPendingCall([](void* /*context*/) { return flush() ? 0 : -1; }, nullptr);
  }

  /// Needs the GIL. False if it has set an exception.
  static bool flush() {
    std::string text;
    {
      const std::lock_guard lock(state().mutex);
      text.swap(state().text);
    }
    PyObject* const file = text.empty() ? nullptr : PySys_GetObject("stdout");
    return file == nullptr || file == Py_None || PyFile_WriteString(text.c_str(), file) == 0;
  }

 private:
  struct State {
    std::mutex mutex;
    std::string text;
  };
  static State& state() {
    static State& kept = *new State;  // Never destroyed: other threads may be at work during exit.
    return kept;
  }
};

template <class T>
T converted(nb::handle object) {
  return Arguments("kernel", {}).as<T>(object);
}

void define_values(nb::module_& module) {
  const nb::class_<Value> value(module, "Value");
  module.def("move_to", [](const nb::str& file, int line) { tracing::move_to({file.c_str(), line}); });
  module.def(
      "constant",
      [](nb::handle number, nb::handle dtype) {
        return tracing::constant(converted<Scalar>(number), converted<std::optional<DType>>(dtype));
      },
      nb::arg(), nb::arg().none());
  module.def("dtype_of", [](Value x) { return to_python(tracing::dtype_of(x)); });
  module.def("is_weak", tracing::is_weak);
  module.def("compute", [](std::string_view function, const std::vector<Value>& arguments) {
    return tracing::compute(function, arguments);
  });
  module.def("convert", [](Value x, nb::handle dtype, bool weak) {
    return tracing::convert(x, converted<DType>(dtype), weak);
  });
  module.def("as_builtin", tracing::as_builtin);
  module.def("require", tracing::require);
  module.def("raise_", raise_in_kernel);
  module.def("print", [](const std::vector<std::string>& texts, const std::vector<Value>& values) {
    tracing::print(std::vector<std::string_view>(texts.begin(), texts.end()), values, Printed::add);
  });
  module.def("has_items", has_items, nb::arg().none(), nb::arg().none(), nb::arg());

  nb::enum_<tracing::Atomic>(module, "Atomic")
      .value("exchange", tracing::Atomic::exchange)
      .value("add", tracing::Atomic::add)
      .value("minimum", tracing::Atomic::minimum)
      .value("maximum", tracing::Atomic::maximum);
  module.def("rank_of", tracing::rank_of);
  module.def("extent", tracing::extent);
  module.def("element",
             [](Value array, const std::vector<Value>& indices) { return tracing::element(array, indices); });
  module.def("store", tracing::store);
  module.def("accumulate", tracing::accumulate);
  module.def("atomic", tracing::atomic);
}

void define_locals(nb::module_& module) {
  module.def("fixed", tracing::fixed);
  module.def("local", [](nb::handle shape, nb::handle dtype) {
    return tracing::local(converted<Shape>(shape), converted<DType>(dtype));
  });
  module.def("pack", [](const std::vector<Value>& items, nb::handle shape) {
    return tracing::pack(items, converted<Shape>(shape));
  });
  module.def("table", [](const nb::bytes& bytes, nb::handle shape, nb::handle dtype, bool weak) {
    return tracing::table({bytes.c_str(), bytes.size()}, converted<Shape>(shape), converted<DType>(dtype),
                          weak);
  });
}

void define_draws(nb::module_& module) {
  using tracing::Distribution;
  nb::enum_<Distribution>(module, "Distribution")
      .value("uniform", Distribution::uniform)
      .value("normal", Distribution::normal)
      .value("exponential", Distribution::exponential)
      .value("integers", Distribution::integers);
  module.def("is_generator", tracing::is_generator);
  module.def("draw", [](Value generator, Distribution distribution, const std::vector<Value>& parameters,
                        nb::handle shape, nb::handle dtype) {
    return tracing::draw(generator, distribution, parameters, converted<Shape>(shape),
                         converted<DType>(dtype));
  });
}

void define_flow(nb::module_& module) {
  nb::enum_<tracing::Jump>(module, "Jump")
      .value("next_turn", tracing::Jump::next_turn)
      .value("leave_loop", tracing::Jump::leave_loop)
      .value("leave_function", tracing::Jump::leave_function);
  module.def("mark", tracing::mark);
  module.def("declare",
             [](std::uint32_t mark, bool counts) { return tracing::declare(mark, std::nullopt, counts); });
  module.def("assign", tracing::assign);
  module.def("read", tracing::read);
  module.def("begin_if", tracing::begin_if);
  module.def("begin_else", tracing::begin_else);
  module.def("begin_loop", tracing::begin_loop);
  module.def("loop_while", tracing::loop_while);
  module.def("begin_range", tracing::begin_range);
  module.def("begin_lanes", [](nb::handle shape) { return tracing::begin_lanes(converted<Shape>(shape)); });
  module.def("begin_function", tracing::begin_function);
  module.def("end", tracing::end);
  module.def("jump", tracing::jump);
}

void define_function_class(nb::module_& module) {
  using tracing::Function;
  using tracing::Reduce;
  nb::enum_<Reduce>(module, "Reduce")
      .value("none", Reduce::none)
      .value("sum", Reduce::sum)
      .value("min", Reduce::min)
      .value("max", Reduce::max);
  nb::class_<Function>(module, "Function")
      .def("__init__",
           [](Function* self, std::string name, bool checks, bool fma, std::vector<std::string> parameters) {
             // The package itself notices when what a function reads has changed.
             new (self) Function(std::move(name), {.checks = checks, .fma = fma, .frozen = true},
                                 std::move(parameters));
           })
      .def(
          "run",
          [](const Function& function, nb::handle body, const nb::tuple& given, nb::handle shape,
             Reduce reduce) {
            tracing::Call call = call_of(body, given, shape, reduce);
            std::vector<Array> results = without_gil([&] { return function.run(std::move(call)); });
            if (!Printed::flush()) throw nb::python_error();
            return finished(std::move(results));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def(
          "source",
          [](const Function& function, nb::handle body, const nb::tuple& given, nb::handle shape) {
            tracing::Call call = call_of(body, given, shape, Reduce::none);
            return without_gil([&] { return function.source(std::move(call)); });
          },
          nb::arg(), nb::arg(), nb::arg().none());
}

void define_raw_kernel(nb::module_& module) {
  nb::class_<RawKernel>(module, "RawKernel")
      .def(nb::init<std::string, std::string, std::vector<std::string>>())
      .def("compile",
           [](const RawKernel& kernel, Device device) { without_gil([&] { kernel.compile(device); }); })
      .def("launch", [](const RawKernel& kernel, nb::handle grid, nb::handle block, const nb::tuple& given,
                        std::int64_t shared_mem) {
        KernelArguments arguments(given);
        const auto grid_shape = converted<Shape>(grid);
        const auto block_shape = converted<Shape>(block);
        without_gil([&] {
          kernel.launch(grid_shape, block_shape, std::move(arguments.values), shared_mem, arguments.device);
        });
      });
}

}  // namespace

void define_kernels(nb::module_& module) {
  nb::module_ tracing = module.def_submodule("tracing");
  define_values(tracing);
  define_locals(tracing);
  define_draws(tracing);
  define_flow(tracing);
  define_function_class(tracing);
  define_raw_kernel(module);
}

}  // namespace trine::python
