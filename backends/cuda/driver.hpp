#pragma once

#include <cuda.h>

#include "support/shared_library.hpp"

namespace trine::cuda {

/// The functions of the driver API that we use.
struct Driver {
  support::SharedLibrary library{"the NVIDIA driver", {"libcuda.so.1"}};
  TRINE_IMPORT(cuInit);
  TRINE_IMPORT(cuDriverGetVersion);
  TRINE_IMPORT(cuGetErrorName);
  TRINE_IMPORT(cuGetErrorString);
  TRINE_IMPORT(cuDeviceGetCount);
  TRINE_IMPORT(cuDeviceGet);
  TRINE_IMPORT(cuDeviceGetName);
  TRINE_IMPORT(cuDeviceGetAttribute);
  TRINE_IMPORT(cuDeviceTotalMem);
  TRINE_IMPORT(cuDevicePrimaryCtxRetain);
  TRINE_IMPORT(cuCtxPushCurrent);
  TRINE_IMPORT(cuCtxPopCurrent);
  TRINE_IMPORT(cuCtxGetCurrent);
  TRINE_IMPORT(cuCtxSynchronize);
  TRINE_IMPORT(cuStreamCreate);
  TRINE_IMPORT(cuStreamGetCtx);
  TRINE_IMPORT(cuStreamWaitEvent);
  TRINE_IMPORT(cuEventCreate);
  TRINE_IMPORT(cuEventDestroy);
  TRINE_IMPORT(cuEventRecord);
  TRINE_IMPORT(cuEventQuery);
  TRINE_IMPORT(cuEventSynchronize);
  TRINE_IMPORT(cuPointerGetAttribute);
  TRINE_IMPORT(cuStreamSynchronize);
  TRINE_IMPORT(cuMemPoolCreate);
  TRINE_IMPORT(cuMemPoolSetAttribute);
  TRINE_IMPORT(cuMemPoolGetAttribute);
  TRINE_IMPORT(cuMemPoolTrimTo);
  TRINE_IMPORT(cuMemAllocFromPoolAsync);
  TRINE_IMPORT(cuMemFreeAsync);
  TRINE_IMPORT(cuMemHostAlloc);
  TRINE_IMPORT(cuMemFreeHost);
  TRINE_IMPORT(cuMemsetD8Async);
  TRINE_IMPORT(cuMemcpyHtoDAsync);
  TRINE_IMPORT(cuMemcpyDtoHAsync);
  TRINE_IMPORT(cuMemcpyDtoDAsync);
  TRINE_IMPORT(cuMemcpy2DAsync);
  TRINE_IMPORT(cuMemGetInfo);
  TRINE_IMPORT(cuModuleLoadData);
  TRINE_IMPORT(cuModuleUnload);
  TRINE_IMPORT(cuModuleGetFunction);
  TRINE_IMPORT(cuModuleGetGlobal);
  TRINE_IMPORT(cuFuncGetAttribute);
  TRINE_IMPORT(cuFuncSetAttribute);
  TRINE_IMPORT(cuLaunchKernel);
  // CUDA 13's header renames this to a version that older drivers lack.
  CUresult (*const elapsed_time)(float*, CUevent, CUevent) =
      library.find<CUresult(float*, CUevent, CUevent)>("cuEventElapsedTime");
};

/// Loads and starts the driver on first use. Throws, with the reason, if CUDA cannot be used in this process.
const Driver& driver();

/// Call it in a forked child.
void note_fork();
/// Whether this process was forked from one in which we had started CUDA.
bool inherited_cuda();

/// Throws std::bad_alloc if the device is out of memory, and std::runtime_error for other failures.
void check(CUresult result, const char* action);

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
