#include <trine/reference.h>

#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"

trine_status trine_reference_run(const trine_program* program, const trine_arguments* arguments) {
  using namespace trine::plugin;
  const DefaultArithmetic arithmetic;
  return guarded([&] { ReferenceInterpreter(*program).run(*arguments); });
}
