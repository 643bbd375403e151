#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <trine/array.hpp>

namespace trine {

TRINE_API std::string_view version();

/// Starts the pending work behind these arrays. Reading an array does this by itself.
TRINE_API void eval(const Array& array);
/// Elementwise results of one shape are computed in one pass, and so is the work that they share.
TRINE_API void eval(std::span<const Array> arrays);
template <std::same_as<Array>... More>
void eval(const Array& first, const Array& second, const More&... more) {
  const Array all[] = {first, second, more...};
  eval(all);
}

/// Calls the function, runs the results that it leaves pending, and waits until all that it launched has been
/// compiled, however small. Later calls with the same dtypes and layouts then run at full speed. Those
/// results run one by one, so if later code passes several to one `eval`, let the function do that too.
TRINE_API void warm_up(const std::function<void()>& function);
/// The same, for a function that returns something.
template <std::invocable Function, class Result = std::decay_t<std::invoke_result_t<Function>>>
requires(!std::is_void_v<Result>) Result warm_up(Function function) {
  std::optional<Result> result;
  warm_up([&] { result.emplace(function()); });
  return *std::move(result);
}

/// Waits for the work that has been started, on every device. If a check in that work failed, as for an index
/// out of range, and no read has thrown its error, it throws that, once.
TRINE_API void synchronize();
/// Waits for the kernels that are being compiled in the background, so that a timing sees their speed.
TRINE_API void finish_compiling();
/// Gives pooled memory back to the system, on every device.
TRINE_API void trim_memory();
/// Does that too, but first drops every recording and unloads every kernel. One that is needed again comes
/// from the disk cache.
TRINE_API void clear_caches();

/// Counts for the whole process, over all devices.
struct Stats {
  std::int64_t launches = 0;
  std::int64_t compiles = 0;
  std::int64_t bytes_in_use = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t bytes_uploaded = 0;
  std::int64_t bytes_downloaded = 0;
  std::int64_t launches_validated = 0;  ///< Those that TRINE_VALIDATE found to agree with the reference.
  std::int64_t kernels_loaded = 0;      ///< Those that are ready to launch, in either tier.
  std::int64_t recordings = 0;          ///< Those that compiled functions have now.
  std::int64_t recording_bytes = 0;     ///< What they take, on the host and on devices.
  std::int64_t replays = 0;
};
TRINE_API Stats stats();
/// Lowers `peak_bytes` to `bytes_in_use`.
TRINE_API void reset_peak_bytes();

struct Affinity {
  std::vector<int> cpus;  ///< Those on which the calling thread may now run.
  bool widened = false;   ///< The thread had fewer until the library stepped in, in this call or earlier.
  std::string reason;     ///< The rule that was applied.
};
/// Undoes an accidental pin of the calling thread to one CPU, as TRINE_AFFINITY allows.
/// The library does this by itself before any threaded work.
TRINE_API Affinity reset_affinity();

}  // namespace trine
