#include "python/src/analysis.hpp"
#include "python/src/arrangement.hpp"
#include "python/src/calls.hpp"
#include "python/src/ndimage.hpp"
#include "python/src/sparse.hpp"
#include "python/src/special.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro's signature
  using namespace trine::python;
  // Arrays in globals may rightly outlive the interpreter.
  nanobind::set_leak_warnings(false);
  start_accessors();
  start_errors();
  start_conversions(module);
  start_interrupts();
  define_array(module);
  define_shortcuts(module);
  define_runtime(module);
  define_exchange(module);
  define_files(module);
  define_elementwise(module);
  define_functions(module);
  define_arrangement(module);
  define_numerical(module);
  define_special(module);
  define_signal(module);
  define_analysis(module);
  define_image(module);
  define_ndimage(module);
  define_spatial(module);
  define_series(module);
  define_sparse(module);
  define_kernels(module);
  define_compiled(module);
  define_streams(module);
  define_validation(module);
}
