// NVRTC. Like pip's, it opens its builtins by their bare name, and has no search path that leads to them.
//
// STUB_COMPILER_FAILS    1 if every compile does.
#include <cstring>

#include <dlfcn.h>

#include "tests/cuda/stubs/stub.hpp"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

using std::size_t;

/// The log or the code of this thread's latest compile.
thread_local const char* output = "";

int compile() {
  const bool has_builtins = dlopen("libnvrtc-builtins.so.99.1", RTLD_NOW) != nullptr;
  const bool fails = !has_builtins || trine::stub::setting("STUB_COMPILER_FAILS", 0) != 0;
  output = !has_builtins ? "failed to open libnvrtc-builtins" : (fails ? "the stub refuses" : "code");
  trine::stub::record("nvrtcCompileProgram");
  return fails ? 1 : 0;
}

int output_size(void* /*program*/, size_t* size) {
  *size = std::strlen(output) + 1;
  return 0;
}

int copy_output(void* /*program*/, char* place) {
  std::memcpy(place, output, std::strlen(output) + 1);
  return 0;
}

}  // namespace

STUB(nvrtcVersion, [](int* major, int* minor) {
  *major = 99;
  *minor = 1;
  return 0;
});
STUB(nvrtcGetErrorString, [] { return "NVRTC_ERROR_COMPILATION"; });
RECORDED(nvrtcCreateProgram);
RECORDED(nvrtcDestroyProgram);
RECORDED(nvrtcAddNameExpression);
RECORDED(nvrtcGetLoweredName);
STUB(nvrtcCompileProgram, compile);
STUB(nvrtcGetProgramLogSize, output_size);
STUB(nvrtcGetProgramLog, copy_output);
STUB(nvrtcGetCUBINSize, output_size);
STUB(nvrtcGetCUBIN, copy_output);
// NOLINTEND(readability-identifier-naming)
