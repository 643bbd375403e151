// For the tests that drive a host backend through its table, with programs that are written out by hand.
#pragma once

#include <trine/plugin.h>

#include "ir/builder.hpp"
#include "support/shared_library.hpp"
#include "tests/helpers.hpp"

namespace trine::test {

using ir::Expr;

/// That of the default device, which core has opened already.
inline const trine_backend& backend() {
  static const support::SharedLibrary library(
      "the plug-in", {TRINE_TEST_BUILD "/libtrine-backend-" + default_device().name() + ".so"});
  static const trine_backend* table =
      library.find<decltype(trine_backend_entry)>("trine_backend_entry")(nullptr);
  return *table;
}

struct Body : ir::Builder {
  using Builder::Builder;

  trine_type type_of(uint32_t operand) const {
    return static_cast<trine_type>(program().operands[operand].type);
  }
  Expr load(uint32_t operand) { return emit(TRINE_OP_load, type_of(operand), 0, operand); }
  Expr gather(uint32_t operand) {
    return emit(TRINE_OP_gather, type_of(operand), constant(TRINE_TYPE_i64, 0).id, operand);
  }
  void scatter(uint32_t operand, Expr value, uint32_t component = 0) {
    emit(TRINE_OP_scatter, value.type, constant(TRINE_TYPE_i64, 0).id, value.id,
         TRINE_TARGET(operand, component, TRINE_UPDATE_STORE));
  }
  void sink(uint32_t operand, Expr value) { store(operand, value, {}); }
  Expr sum(Expr term) {
    const ir::Combine add = [](const ir::State& a, const ir::State& b) { return ir::State{a[0] + b[0]}; };
    return reduce({{term, 0}}, add, true)[0];
  }
};

}  // namespace trine::test
