#pragma once

#include "backends/common/plugin_support.hpp"
#include "backends/cuda/driver.hpp"

namespace trine::cuda {

/// Machine code or PTX that has been loaded into a context.
class Module {
 public:
  Module(CUcontext context, const void* image) : context_(context) {
    const CurrentContext current(context_);
    check(driver().cuModuleLoadData(&module_, image), "loading a compiled kernel");
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() {
    plugin::guarded([&] {
      const CurrentContext current(context_);
      driver().cuCtxSynchronize();  // Any queue may still be running it.
      driver().cuModuleUnload(module_);
    });
  }

  CUmodule handle() const { return module_; }
  CUfunction function(const char* name) const {
    const CurrentContext current(context_);
    CUfunction found = nullptr;
    check(driver().cuModuleGetFunction(&found, module_, name), "loading a compiled kernel");
    return found;
  }

 private:
  CUcontext context_;
  CUmodule module_ = nullptr;
};

}  // namespace trine::cuda
