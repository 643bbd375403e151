#include "backends/cuda/raw_source.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace trine::cuda {
namespace {

// The driver knows only the parameters' sizes, so the compiler is made to write down their types.
constexpr const char* description = R"(
#line 1 "trine_signature"
namespace trine_signature {{
struct Parameter {{ unsigned passing, kind, size, alignment; }};
template <class T, bool = __is_enum(T)> struct Kind {{ static constexpr unsigned value = {other}; }};
template <class T> struct Kind<T, true> : Kind<__underlying_type(T)> {{}};
#define TRINE_KIND(T, kind) template <> struct Kind<T> {{ static constexpr unsigned value = kind; }};
#define TRINE_INTEGER(T) TRINE_KIND(signed T, {signed}) TRINE_KIND(unsigned T, {unsigned})
TRINE_INTEGER(char) TRINE_INTEGER(short) TRINE_INTEGER(int) TRINE_INTEGER(long) TRINE_INTEGER(long long)
TRINE_KIND(char, char(-1) < 0 ? {signed} : {unsigned}) TRINE_KIND(bool, {bool})
TRINE_KIND(float, {real}) TRINE_KIND(double, {real}) TRINE_KIND(::float2, {pair}) TRINE_KIND(::double2, {pair})
#ifdef __CUDA_FP16_TYPES_EXIST__
TRINE_KIND(::__half, {real})
#endif
template <class T, unsigned passing> struct Of {{
  static constexpr __device__ Parameter get() {{ return {{passing, Kind<T>::value, sizeof(T), alignof(T)}}; }}
}};
template <unsigned passing> struct Of<void, passing> {{
  static constexpr __device__ Parameter get() {{ return {{passing, {other}, 0, 1}}; }}
}};
template <class T, unsigned passing> struct Of<volatile T, passing> : Of<T, passing> {{}};
template <class T> struct Passed : Of<T, {by_value}> {{}};
template <class T> struct Passed<T*> : Of<T, {to_write}> {{}};
template <class T> struct Passed<const T*> : Of<T, {to_read}> {{}};
template <class T> struct Passed<T* __restrict__> : Passed<T*> {{}};
template <class... T> struct List {{ Parameter items[sizeof...(T) + 1] = {{Passed<T>::get()...}}; }};
template <class... T> __device__ List<T...> list_of(void (*)(T...));
}}
extern "C" {{ __device__ decltype(trine_signature::list_of(&{name})) {symbol} = {{}}; }}
)";

}  // namespace

Compiler::Binary compile_described(const trine_raw_source& source, int architecture) {
  const std::string text =
      source.text + fmt::format(fmt::runtime(description), fmt::arg("name", source.name),
                                fmt::arg("symbol", parameters_symbol), fmt::arg("other", +TRINE_RAW_OTHER),
                                fmt::arg("bool", +TRINE_RAW_BOOL), fmt::arg("unsigned", +TRINE_RAW_UNSIGNED),
                                fmt::arg("signed", +TRINE_RAW_SIGNED), fmt::arg("real", +TRINE_RAW_REAL),
                                fmt::arg("pair", +TRINE_RAW_PAIR), fmt::arg("by_value", +TRINE_RAW_BY_VALUE),
                                fmt::arg("to_read", +TRINE_RAW_TO_READ),
                                fmt::arg("to_write", +TRINE_RAW_TO_WRITE));
  const std::vector<std::string> options(source.options, source.options + source.option_count);
  const Compiler& compiler = Compiler::instance();
  try {
    return compiler.compile_raw(text, source.name, options, architecture);
  } catch (const Rejected&) {
    // The user's source alone gives a log without our additions. If that compiles, the name is at fault.
    compiler.compile_raw(source.text, "", options, architecture);
    throw std::runtime_error(fmt::format(
        "the source has no single __global__ function '{}'; give a template's arguments, and any namespace",
        source.name));
  }
}

}  // namespace trine::cuda
