// The driver and NVML. Device memory is host memory.
//
// STUB_GPUS            How many there are; 1.
// STUB_ARCHITECTURE    Theirs; 990, which is newer than any that NVRTC knows.
// STUB_DRIVER          Its version of CUDA; 99000.
// STUB_INIT_ERROR      What cuInit gives; 0.
// STUB_FULL            1 if no context fits, and 2 if nothing fits beside one.
// STUB_PROHIBITED      1 for that compute mode.
// STUB_POOLS           0 if there are none, and 2 if they are claimed but refused.
// STUB_GRAPHS          0 if none can be instantiated.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "tests/cuda/stubs/stub.hpp"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

using std::size_t;
using trine::stub::record;
using trine::stub::setting;

constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int no_device = 100;
constexpr int invalid_context = 201;
constexpr int not_supported = 801;

template <class T, class Value>
int give(T* place, Value value) {
  *place = value;
  return 0;
}

char any_handle;
thread_local int contexts_pushed = 0;

std::mutex mutex;
auto& blocks = *new std::map<const char*, size_t>;  // Never destroyed: arrays may be freed at exit.

int allocate(const char* call, char** address, size_t bytes) {
  if (contexts_pushed == 0) return invalid_context;
  if (setting("STUB_FULL", 0) == 2) return out_of_memory;
  const std::lock_guard lock(mutex);
  blocks[*address = static_cast<char*>(std::calloc(bytes, 1))] = bytes;
  return record(call);
}

int deallocate(const char* call, char* address) {
  const std::lock_guard lock(mutex);
  if (blocks.erase(address) == 0) return invalid_value;
  std::free(address);
  return record(call);
}

int copy(void* to, const void* from, size_t bytes) {
  std::memmove(to, from, bytes);
  return 0;
}

int attribute(int* value, int which) {
  switch (which) {
    case 20: return give(value, 2 * setting("STUB_PROHIBITED", 0));
    case 75: return give(value, setting("STUB_ARCHITECTURE", 990) / 10);
    case 76: return give(value, setting("STUB_ARCHITECTURE", 990) % 10);
    case 97: return give(value, 1 << 16);  // The shared memory of a block.
    case 115: return give(value, setting("STUB_POOLS", 1) != 0 ? 1 : 0);
    default: return give(value, 1024);
  }
}

/// Every attribute of an address that was not allocated here is an error.
int pointer_attribute(int* value, int /*which*/, const char* address) {
  const std::lock_guard lock(mutex);
  auto block = blocks.upper_bound(address);
  if (block == blocks.begin() || address >= (--block)->first + block->second) return invalid_value;
  return give(value, 0);
}

int load_module(void** module, const char* image) {
  const char* target = std::strstr(image, ".target ");
  record(target != nullptr ? "cuModuleLoadData " + std::string(target, std::strcspn(target, "\n"))
                           : "cuModuleLoadData binary");
  return give(module, &any_handle);
}

int make_handle(void** handle) { return give(handle, &any_handle); }
int count_gpus(int* count) { return give(count, setting("STUB_GPUS", 1)); }
int name_error(int error, const char** text) {
  return give(text, error == no_device ? "no device" : "stub error");
}

}  // namespace

RECORDED(nvmlInit_v2);
STUB(nvmlDeviceGetCount_v2, count_gpus);
RECORDED(nvmlShutdown);

STUB(cuInit, [] {
  record("cuInit");
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool hidden = visible != nullptr && (*visible == 0 || *visible == '-');
  return hidden || setting("STUB_GPUS", 1) == 0 ? no_device : setting("STUB_INIT_ERROR", 0);
});
STUB(cuDriverGetVersion, [](int* version) { return give(version, setting("STUB_DRIVER", 99000)); });
// The real NVRTC asks for this, and goes on without it.
STUB(cuGetExportTable, [] { return not_supported; });
STUB(cuGetErrorName, name_error);
STUB(cuGetErrorString, name_error);

STUB(cuDeviceGetCount, count_gpus);
STUB(cuDeviceGet, [](int* device, int number) { return give(device, number); });
STUB(cuDeviceGetName, [](char* name) { return copy(name, "Stub GPU", 9); });
STUB(cuDeviceGetAttribute, attribute);
STUB(cuDeviceTotalMem_v2, [](size_t* bytes) { return give(bytes, size_t{1} << 30); });
STUB(cuDevicePrimaryCtxRetain, [](void** context, int device) {
  if (setting("STUB_FULL", 0) == 1) return out_of_memory;
  record("cuDevicePrimaryCtxRetain " + std::to_string(device));
  return make_handle(context);
});
RECORDED(cuDevicePrimaryCtxRelease_v2);
STUB(cuCtxPushCurrent_v2, [] { return give(&contexts_pushed, contexts_pushed + 1); });
STUB(cuCtxPopCurrent_v2, [] { return give(&contexts_pushed, contexts_pushed - 1); });
STUB(cuCtxGetCurrent,
     [](void** context) { return give(context, contexts_pushed > 0 ? &any_handle : nullptr); });
RECORDED(cuCtxSynchronize);

STUB(cuStreamCreate, make_handle);
RECORDED(cuStreamGetCtx);
RECORDED(cuStreamWaitEvent);
RECORDED(cuStreamSynchronize);
STUB(cuEventCreate, make_handle);
RECORDED(cuEventDestroy_v2);
RECORDED(cuEventRecord);
RECORDED(cuEventQuery);
RECORDED(cuEventSynchronize);
RECORDED(cuEventElapsedTime);

STUB(cuMemPoolCreate,
     [](void** pool) { return setting("STUB_POOLS", 1) == 1 ? make_handle(pool) : not_supported; });
RECORDED(cuMemPoolSetAttribute);
RECORDED(cuMemPoolGetAttribute);
RECORDED(cuMemPoolTrimTo);
STUB(cuMemAllocFromPoolAsync,
     [](char** address, size_t bytes) { return allocate("cuMemAllocFromPoolAsync", address, bytes); });
STUB(cuMemFreeAsync, [](char* address) { return deallocate("cuMemFreeAsync", address); });
STUB(cuMemAlloc_v2, [](char** address, size_t bytes) { return allocate("cuMemAlloc", address, bytes); });
STUB(cuMemFree_v2, [](char* address) { return deallocate("cuMemFree", address); });
STUB(cuMemHostAlloc, [] { return out_of_memory; });
RECORDED(cuMemFreeHost);
RECORDED(cuMemHostRegister_v2);
RECORDED(cuMemHostGetDevicePointer_v2);
RECORDED(cuMemHostUnregister);
RECORDED(cuMemGetInfo_v2);
STUB(cuPointerGetAttribute, pointer_attribute);
RECORDED(cuMemsetD8Async);
STUB(cuMemcpyHtoDAsync_v2, copy);
STUB(cuMemcpyDtoHAsync_v2, copy);
STUB(cuMemcpyDtoDAsync_v2, copy);
RECORDED(cuMemcpy2DAsync_v2);

STUB(cuModuleLoadData, load_module);
RECORDED(cuModuleUnload);
STUB(cuModuleGetFunction, make_handle);
// The description of a raw kernel that has no parameters.
STUB(cuModuleGetGlobal_v2, [](const void** address, size_t* bytes) {
  static constexpr unsigned spare[4]{};
  *address = spare;
  return give(bytes, sizeof spare);
});
STUB(cuFuncGetAttribute, [](int* value) { return give(value, 1024); });
RECORDED(cuFuncSetAttribute);
RECORDED(cuLaunchKernel);

STUB(cuGraphCreate, make_handle);
RECORDED(cuGraphDestroy);
STUB(cuGraphAddKernelNode_v2, make_handle);
RECORDED(cuGraphAddDependencies_v2);
STUB(cuGraphInstantiateWithFlags, [](void** executable) {
  record("cuGraphInstantiateWithFlags");
  return setting("STUB_GRAPHS", 1) != 0 ? make_handle(executable) : not_supported;
});
RECORDED(cuGraphExecDestroy);
RECORDED(cuGraphExecKernelNodeSetParams_v2);
RECORDED(cuGraphLaunch);
// NOLINTEND(readability-identifier-naming)
