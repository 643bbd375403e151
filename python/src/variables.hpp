// The floats of a call that is being recorded, which may have other values at each replay.
//
// The function gets a stand-in for each. It is no subclass of float, whose value C functions would read
// unseen. Outside its recording, or on another thread, a stand-in is just its number. Everything here needs
// the GIL.
#pragma once

#include <cstdint>
#include <memory>

#include "python/src/calls.hpp"

namespace trine::python {

struct VariableTable;

/// The base of the package's class of stand-ins.
struct Variable {
  /// What the library gets: a variable while that is being recorded, and else a constant.
  Scalar scalar() const;
  /// That of an array of it.
  DType dtype() const;
  /// Whether it stands for a Python number, and not for one of NumPy's.
  bool is_weak() const;
  /// Whether its recording is under way on another thread.
  bool is_in_use_elsewhere() const;

  nb::object value;
  Scalar tagged;
  std::uint64_t id;
  std::shared_ptr<VariableTable> table;
};

/// Null for any other object.
const Variable* variable_in(nb::handle object);

/// The number behind a stand-in, which is pinned by this. Any other object is returned as it is.
nb::handle pinned(nb::handle object);

/// The value of one of Python's or NumPy's numbers, which must fit in a Scalar.
Scalar unboxed(nb::handle number);
/// The number of this type, Python's or NumPy's, that has the constant's value.
nb::object boxed(nb::handle type, const Scalar& constant);

/// Makes the stand-ins of one recording, on its thread. Once that has given up, another may begin inside it.
class VariableScope {
 public:
  VariableScope();
  VariableScope(const VariableScope&) = delete;
  VariableScope& operator=(const VariableScope&) = delete;
  ~VariableScope();

  nb::object stand_in(nb::handle value, const Scalar& variable) const;
  bool has_stand_ins() const { return table_.use_count() > 1; }
  /// Whether another thread has read one, which could not pin it.
  bool was_read_elsewhere() const;

 private:
  std::shared_ptr<VariableTable> table_;
  VariableTable* outer_;
};

}  // namespace trine::python
