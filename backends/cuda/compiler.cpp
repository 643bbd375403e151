#include "backends/cuda/compiler.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include "backends/common/dependencies.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/embedded.hpp"
#include "backends/cuda/signal_shield.hpp"
#include "backends/cuda/toolkit.hpp"
#include "support/text.hpp"

namespace trine::cuda {
namespace {

// Existing code includes these out of habit. NVRTC has no headers, but most of their contents built in.
constexpr const char* integer_types = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::size_t; using ::ptrdiff_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t;
}
)";
constexpr const char* math_constants = R"(#pragma once
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
)";
constexpr EmbeddedHeader habitual_headers[] = {{"stdint.h", integer_types},
                                               {"cstdint", "#include <stdint.h>"},
                                               {"math.h", math_constants},
                                               {"cmath", "#include <math.h>"},
                                               {"stdio.h", ""},
                                               {"cstdio", ""},
                                               {"cuda.h", ""},
                                               {"cuda_runtime.h", ""}};

bool includes_by_path(std::string source) {
  std::erase_if(source, [](char letter) { return letter == ' ' || letter == '\t'; });
  return source.find("#include\"") != std::string::npos || source.find("#include</") != std::string::npos;
}

}  // namespace

struct Compiler::Job {
  std::string source;
  std::string kernel;  ///< Empty if its symbol is known.
  std::vector<std::string> options;
  std::span<const EmbeddedHeader> headers;
};

struct Compiler::Api {
  support::SharedLibrary library = nvrtc.load();
  TRINE_IMPORT_OPTIONAL(nvrtcVersion);
  TRINE_IMPORT_OPTIONAL(nvrtcGetErrorString);
  TRINE_IMPORT_OPTIONAL(nvrtcCreateProgram);
  TRINE_IMPORT(nvrtcDestroyProgram);
  TRINE_IMPORT_OPTIONAL(nvrtcAddNameExpression);
  TRINE_IMPORT_OPTIONAL(nvrtcGetLoweredName);
  TRINE_IMPORT(nvrtcCompileProgram);
  TRINE_IMPORT_OPTIONAL(nvrtcGetProgramLogSize);
  TRINE_IMPORT_OPTIONAL(nvrtcGetProgramLog);
  TRINE_IMPORT_OPTIONAL(nvrtcGetCUBINSize);
  TRINE_IMPORT_OPTIONAL(nvrtcGetCUBIN);
  TRINE_IMPORT_OPTIONAL(nvrtcGetPTXSize);
  TRINE_IMPORT_OPTIONAL(nvrtcGetPTX);
  TRINE_IMPORT_OPTIONAL(nvrtcGetNumSupportedArchs);
  TRINE_IMPORT_OPTIONAL(nvrtcGetSupportedArchs);

  void check(nvrtcResult result, const std::string& log = "") const {
    if (result != NVRTC_SUCCESS)
      throw Rejected(fmt::format("{}\n{}", nvrtcGetErrorString(result), log.c_str()));
  }

  template <class GetSize, class Get>
  std::string fetch(nvrtcProgram program, GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(program, bytes.data()));
    return bytes;
  }
};

Compiler::Compiler()
    : api_(*new Api),
      path_(plugin::file_of(api_.nvrtcCompileProgram)),
      directory_(path_.substr(0, path_.rfind('/'))) {
  int major = 0;
  int minor = 0;
  api_.check(api_.nvrtcVersion(&major, &minor));
  version_ = fmt::format("NVRTC {}.{}", major, minor);
  // NVRTC opens its builtins by their bare name, and pip's copy has no search path of its own. A library of
  // that name that is already loaded will do. If this fails, NVRTC's own search may still succeed.
  dlopen(fmt::format("{}/libnvrtc-builtins.so.{}.{}", directory_, major, minor).c_str(),
         RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  SignalShield::cover(reinterpret_cast<const void*>(api_.nvrtcCompileProgram));
  for (const EmbeddedHeader& header : device_headers())
    header_checksums_ += fmt::format(" {:x}", plugin::checksum(header.text));
}

const Compiler& Compiler::instance() {
  static const Compiler& compiler = *new Compiler;  // Never destroyed: a compile may be in flight at exit.
  return compiler;
}

std::string Compiler::target(int architecture) const {
  int nearest = 0;
  if (api_.nvrtcGetNumSupportedArchs.exists() && api_.nvrtcGetSupportedArchs.exists()) {
    int count = 0;
    api_.check(api_.nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    api_.check(api_.nvrtcGetSupportedArchs(known.data()));
    for (const int each : known) {
      if (each <= architecture) nearest = std::max(nearest, each);
    }
  }
  return nearest == 0 || nearest == architecture ? fmt::format("--gpu-architecture=sm_{}", architecture)
                                                 : fmt::format("--gpu-architecture=compute_{}", nearest);
}

const plugin::KernelCache& Compiler::cache() {
  static const auto& chosen = *new plugin::KernelCache(plugin::KernelCache::default_directory());
  return chosen;
}

std::string Compiler::image(const std::string& source, int architecture) const {
  // The interpreter is built with the same arithmetic: no contraction, exact division and roots, subnormals
  // kept.
  return cached({source, "", {target(architecture), "--std=c++17", "--fmad=false"}, device_headers()}).image;
}

Compiler::Binary Compiler::compile_raw(const std::string& source, const std::string& kernel,
                                       std::vector<std::string> options, int architecture) const {
  const auto has_option = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(options, [&](const std::string& option) {
      return std::ranges::any_of(starts, [&](std::string_view start) { return option.starts_with(start); });
    });
  };
  // The key would not show a change to the user's own headers.
  const bool reads_files =
      has_option({"-I", "--include-path", "-include", "--pre-include"}) || includes_by_path(source);
  if (!has_option({"-arch", "--gpu-architecture"})) options.push_back(target(architecture));
  // The headers that match the loaded NVRTC lie beside it, in a toolkit and in pip's wheels.
  for (const std::string& libraries : {directory_, std::string(TRINE_CUDA_LIBRARY_DIR)}) {
    options.push_back("-I" + libraries + "/../include");
    options.push_back("-I" + libraries + "/../include/cccl");
  }
  const Job job{source, kernel, std::move(options), habitual_headers};
  return reads_files ? compile(job) : cached(job);
}

Compiler::Binary Compiler::cached(const Job& job) const {
  const std::string key = fmt::format("{} {}{} {}\n{}", version(), support::join(job.options, " "),
                                      header_checksums_, job.kernel, job.source);
  const std::string entry = cache().find_or_make(key, [&] {
    const Binary binary = compile(job);
    return binary.symbol + '\n' + binary.image;
  });
  const std::size_t line_end = entry.find('\n');
  return {entry.substr(0, line_end), entry.substr(line_end + 1)};
}

Compiler::Binary Compiler::compile(const Job& job) const {
  plugin::host().log(("compiling\n" + job.source).c_str());
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : job.headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  const SignalShield shield;
  nvrtcProgram program = nullptr;
  api_.check(api_.nvrtcCreateProgram(&program, job.source.c_str(), "kernel.cu",
                                     static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(api_.nvrtcDestroyProgram)> owner(&program,
                                                                                api_.nvrtcDestroyProgram);
  if (!job.kernel.empty()) api_.check(api_.nvrtcAddNameExpression(program, job.kernel.c_str()));

  std::vector<const char*> flags;
  flags.reserve(job.options.size());
  for (const std::string& option : job.options) flags.push_back(option.c_str());
  const nvrtcResult result = api_.nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  api_.check(result, api_.fetch(program, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog));
  plugin::host().count_compile();
  const char* symbol = "";
  if (!job.kernel.empty()) api_.check(api_.nvrtcGetLoweredName(program, job.kernel.c_str(), &symbol));
  // A virtual architecture has no machine code.
  const std::string cubin = api_.fetch(program, api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
  return {symbol, cubin.empty() ? api_.fetch(program, api_.nvrtcGetPTXSize, api_.nvrtcGetPTX) : cubin};
}

}  // namespace trine::cuda
