// The calls of one compiled function: each is replayed, recorded, or run as usual.
//
// A *plan* has the guards for one structure of the arguments and surroundings. Its serial number is the first
// word of its calls, so a recording serves only the plan that it was made for. The library decides the rest.
// Everything here needs the GIL, which may be released during any call; so a call shares in its plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <trine/recording.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

struct Plan;
struct Readings;

/// The arguments of a vectorcall.
struct Invocation {
  nb::object run() const;

  nb::handle function;
  std::span<PyObject* const> arguments;  ///< Those by keyword come last.
  PyObject* keywords;                    ///< Their names, or null.
};

class CompiledCalls {
 public:
  explicit CompiledCalls(const std::string& name) : name_(name), recordings_(name) {}

  nb::object call(const Invocation& given);

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;
  void clear();

 private:
  std::shared_ptr<Plan> find_plan(const Invocation& given, Readings& readings);
  std::shared_ptr<Plan> add_plan(const nb::object& source, const Invocation& given, Readings& readings);
  nb::object record(Plan& plan, const Invocation& given, const Readings& readings);

  std::string name_;
  recording::Function recordings_;
  std::vector<std::shared_ptr<Plan>> plans_;  ///< The latest to be used comes first.
  std::uint64_t calls_without_plan_ = 0;      ///< Since the last replay.
};

}  // namespace trine::python
