// Stands in front of one of NVIDIA's real libraries, and takes something away. That library is linked to this
// one under the stub's name, so `dlsym` goes on to it for every function that is not defined here.
//
// As the driver, it has no memory pools. As NVRTC, it knows no GPU after sm_75. As cuSOLVER, it lacks what
// STUB_LACKS names.
#include <dlfcn.h>

#include "tests/cuda/stubs/stub.hpp"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda-stub.so", RTLD_NOW | RTLD_NOLOAD), name));
}

int attribute(int* value, int which, int device) {
  constexpr int pools_supported = 115;
  const int status = real<int(int*, int, int)>("cuDeviceGetAttribute")(value, which, device);
  if (which == pools_supported) *value = 0;
  return status;
}

int refuse() {
  constexpr int not_supported = 801;
  return not_supported;
}

}  // namespace

STUB(cuDeviceGetAttribute, attribute);
STUB(cuMemPoolCreate, refuse);
STUB(cuMemAllocFromPoolAsync, refuse);
STUB(cuMemFreeAsync, refuse);

STUB(nvrtcGetNumSupportedArchs, [](int* count) {
  *count = 1;
  return 0;
});
STUB(nvrtcGetSupportedArchs, [](int* architectures) {
  architectures[0] = 75;
  return trine::stub::record("nvrtcGetSupportedArchs");
});

STUB(cusolverDnXgeev_bufferSize, refuse);
STUB(cusolverDnXgeev, refuse);
// NOLINTEND(readability-identifier-naming)
