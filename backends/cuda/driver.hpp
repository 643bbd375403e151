#pragma once

#include <stdexcept>

#include <cuda.h>

#include "support/shared_library.hpp"

namespace trine::cuda {

/// There is no driver, or it sees no GPU. That is normal, whereas a GPU that cannot be used earns a warning.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The functions of the driver API that we use. Those that report errors or run in destructors are required.
struct Driver {
  static support::SharedLibrary load();
  support::SharedLibrary library = load();
  TRINE_IMPORT_OPTIONAL(cuInit);
  TRINE_IMPORT_OPTIONAL(cuDriverGetVersion);
  TRINE_IMPORT(cuGetErrorName);
  TRINE_IMPORT(cuGetErrorString);
  TRINE_IMPORT_OPTIONAL(cuDeviceGetCount);
  TRINE_IMPORT_OPTIONAL(cuDeviceGet);
  TRINE_IMPORT_OPTIONAL(cuDeviceGetName);
  TRINE_IMPORT_OPTIONAL(cuDeviceGetAttribute);
  TRINE_IMPORT_OPTIONAL(cuDeviceTotalMem);
  TRINE_IMPORT_OPTIONAL(cuDevicePrimaryCtxRetain);
  TRINE_IMPORT_OPTIONAL(cuDevicePrimaryCtxRelease);
  TRINE_IMPORT_OPTIONAL(cuCtxPushCurrent);
  TRINE_IMPORT(cuCtxPopCurrent);
  TRINE_IMPORT_OPTIONAL(cuCtxGetCurrent);
  TRINE_IMPORT_OPTIONAL(cuCtxSynchronize);
  TRINE_IMPORT_OPTIONAL(cuStreamCreate);
  TRINE_IMPORT_OPTIONAL(cuStreamGetCtx);
  TRINE_IMPORT_OPTIONAL(cuStreamWaitEvent);
  TRINE_IMPORT_OPTIONAL(cuEventCreate);
  TRINE_IMPORT_OPTIONAL(cuEventDestroy);
  TRINE_IMPORT_OPTIONAL(cuEventRecord);
  TRINE_IMPORT_OPTIONAL(cuEventQuery);
  TRINE_IMPORT_OPTIONAL(cuEventSynchronize);
  TRINE_IMPORT_OPTIONAL(cuPointerGetAttribute);
  TRINE_IMPORT_OPTIONAL(cuStreamSynchronize);
  TRINE_IMPORT_OPTIONAL(cuMemPoolCreate);
  TRINE_IMPORT_OPTIONAL(cuMemPoolSetAttribute);
  TRINE_IMPORT_OPTIONAL(cuMemPoolGetAttribute);
  TRINE_IMPORT_OPTIONAL(cuMemPoolTrimTo);
  TRINE_IMPORT_OPTIONAL(cuMemAllocFromPoolAsync);
  TRINE_IMPORT_OPTIONAL(cuMemFreeAsync);
  TRINE_IMPORT_OPTIONAL(cuMemAlloc);
  TRINE_IMPORT_OPTIONAL(cuMemFree);
  TRINE_IMPORT_OPTIONAL(cuMemHostAlloc);
  TRINE_IMPORT_OPTIONAL(cuMemFreeHost);
  TRINE_IMPORT_OPTIONAL(cuMemHostRegister);
  TRINE_IMPORT_OPTIONAL(cuMemHostUnregister);
  TRINE_IMPORT_OPTIONAL(cuMemHostGetDevicePointer);
  TRINE_IMPORT_OPTIONAL(cuMemsetD8Async);
  TRINE_IMPORT_OPTIONAL(cuMemcpyHtoDAsync);
  TRINE_IMPORT_OPTIONAL(cuMemcpyDtoHAsync);
  TRINE_IMPORT_OPTIONAL(cuMemcpyDtoDAsync);
  TRINE_IMPORT_OPTIONAL(cuMemcpy2DAsync);
  TRINE_IMPORT_OPTIONAL(cuMemGetInfo);
  TRINE_IMPORT_OPTIONAL(cuModuleLoadData);
  TRINE_IMPORT_OPTIONAL(cuModuleUnload);
  TRINE_IMPORT_OPTIONAL(cuModuleGetFunction);
  TRINE_IMPORT_OPTIONAL(cuModuleGetGlobal);
  TRINE_IMPORT_OPTIONAL(cuFuncGetAttribute);
  TRINE_IMPORT_OPTIONAL(cuFuncSetAttribute);
  TRINE_IMPORT_OPTIONAL(cuLaunchKernel);
  TRINE_IMPORT_OPTIONAL(cuGraphCreate);
  TRINE_IMPORT_OPTIONAL(cuGraphDestroy);
  TRINE_IMPORT_OPTIONAL(cuGraphAddKernelNode);
#if CUDA_VERSION >= 12030
  TRINE_IMPORT_OPTIONAL(cuGraphAddDependencies_v2);
#endif
  TRINE_IMPORT_OPTIONAL(cuGraphInstantiateWithFlags);
  TRINE_IMPORT_OPTIONAL(cuGraphExecDestroy);
  TRINE_IMPORT_OPTIONAL(cuGraphExecKernelNodeSetParams);
  TRINE_IMPORT_OPTIONAL(cuGraphLaunch);
  // CUDA 13's header renames this to a version that older drivers lack.
  const support::OptionalImport<CUresult(float*, CUevent, CUevent)> elapsed_time{library,
                                                                                 "cuEventElapsedTime"};
};

/// Loads and starts the driver on first use. Throws, with the reason, if CUDA cannot be used in this process.
const Driver& driver();

/// Call it in a forked child.
void note_fork();
/// Whether this process was forked from one in which we had started CUDA.
bool inherited_cuda();

/// Throws std::bad_alloc if the device is out of memory, and std::runtime_error for other failures.
void check(CUresult result, const char* action);

inline CUdeviceptr to_driver(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

/// Makes a context current, and afterwards gives the thread back the one that it had.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) {
    check(driver().cuCtxPushCurrent(context), "entering the context");
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();
};

}  // namespace trine::cuda
