#include "backends/cuda/compiler.hpp"

#include <memory>
#include <vector>

#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include "backends/common/kernel_cache.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/embedded.hpp"
#include "backends/cuda/toolkit.hpp"
#include "support/text.hpp"

namespace trine::cuda {
namespace {

/// The interpreter is built with the same arithmetic: no contraction, exact division and roots, subnormals
/// kept.
std::vector<std::string> options_for(int architecture) {
  return {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++17", "--fmad=false"};
}

}  // namespace

struct Compiler::Api {
  plugin::SharedLibrary library = toolkit_library("NVRTC", "nvrtc", CUDA_VERSION / 1000);
  TRINE_IMPORT(nvrtcVersion);
  TRINE_IMPORT(nvrtcGetErrorString);
  TRINE_IMPORT(nvrtcCreateProgram);
  TRINE_IMPORT(nvrtcDestroyProgram);
  TRINE_IMPORT(nvrtcCompileProgram);
  TRINE_IMPORT(nvrtcGetProgramLogSize);
  TRINE_IMPORT(nvrtcGetProgramLog);
  TRINE_IMPORT(nvrtcGetCUBINSize);
  TRINE_IMPORT(nvrtcGetCUBIN);

  void check(nvrtcResult result, const std::string& log = "") const {
    if (result != NVRTC_SUCCESS)
      throw std::runtime_error(fmt::format("{}\n{}", nvrtcGetErrorString(result), log));
  }

  template <class GetSize, class Get>
  std::string fetch(nvrtcProgram program, GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

Compiler::Compiler() : api_(*new Api) {
  for (const EmbeddedHeader& header : device_headers())
    header_checksums_ += fmt::format(" {:x}", plugin::checksum(header.text));
}

const Compiler& Compiler::instance() {
  static const Compiler& compiler = *new Compiler;  // Never destroyed: a compile may be in flight at exit.
  return compiler;
}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  api_.check(api_.nvrtcVersion(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string Compiler::cubin(const std::string& source, int architecture) const {
  const plugin::KernelCache cache(plugin::KernelCache::default_directory());
  const std::string key = fmt::format("{} {}{}\n{}", version(), support::join(options_for(architecture), " "),
                                      header_checksums_, source);
  if (std::optional<std::string> cached = cache.find(key)) return *std::move(cached);
  plugin::host().log(("compiling\n" + source).c_str());
  std::string binary = compile(source, architecture);
  plugin::host().count_compile();
  if (!cache.store(key, binary))
    plugin::host().log("the kernel cache is not writable, or other users can write to it");
  return binary;
}

std::string Compiler::compile(const std::string& source, int architecture) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : device_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  api_.check(api_.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                     texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(api_.nvrtcDestroyProgram)> owner(&program,
                                                                                api_.nvrtcDestroyProgram);

  const std::vector<std::string> options = options_for(architecture);
  std::vector<const char*> flags;
  flags.reserve(options.size());
  for (const std::string& option : options) flags.push_back(option.c_str());
  const nvrtcResult result = api_.nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  api_.check(result, api_.fetch(program, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog));
  return api_.fetch(program, api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
}

}  // namespace trine::cuda
