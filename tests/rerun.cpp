// Lets the random programs, which are Python, run as `trine::compile` runs a C++ function.
#include <exception>

#include <trine/recording.hpp>

using trine::recording::Function;

extern "C" {

TRINE_API Function* trine_test_new_function() { return new Function("program"); }

TRINE_API void trine_test_delete_function(const Function* function) { delete function; }

TRINE_API int trine_test_rerun(const Function* function, void (*body)()) try {
  function->rerun(body);
  return 0;
} catch (const std::exception&) {
  return 1;
}
}
