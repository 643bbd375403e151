#include "backends/cuda/routines/fft.hpp"

#include <algorithm>

#include <cufftXt.h>

#include "backends/cuda/toolkit.hpp"

namespace trine::cuda {
namespace {

// Beside the plan in use.
constexpr std::size_t most_plans = 31;
constexpr std::size_t most_bytes = std::size_t{256} << 20;

void check(cufftResult result) {
  if (result == CUFFT_ALLOC_FAILED) throw std::bad_alloc();
  if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(result));
}

cufftType type_of(const trine_routine_call& call) {
  const bool single = call.type == TRINE_TYPE_f32;
  if (call.fft.kind == TRINE_FFT_FROM_REAL) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (call.fft.kind == TRINE_FFT_TO_REAL) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

}  // namespace

struct Fft::Api {
  support::SharedLibrary library = cufft.load();
  TRINE_IMPORT_OPTIONAL(cufftCreate);
  TRINE_IMPORT_OPTIONAL(cufftDestroy);
  TRINE_IMPORT_OPTIONAL(cufftSetAutoAllocation);
  TRINE_IMPORT_OPTIONAL(cufftMakePlanMany64);
  TRINE_IMPORT_OPTIONAL(cufftSetStream);
  TRINE_IMPORT_OPTIONAL(cufftSetWorkArea);
  TRINE_IMPORT_OPTIONAL(cufftXtExec);
};

Fft::Fft(const Device& device) : device_(device), api_(loaded<Api>()) {}

void Fft::run(const trine_routine_call& call) {
  const Plan& plan = plan_for(call);
  const DeviceBlock workspace = device_.workspace(plan.workspace_bytes);
  if (workspace) check(api_.cufftSetWorkArea(plan.handle, workspace.get()));
  const bool inverse = call.fft.kind == TRINE_FFT_INVERSE || call.fft.kind == TRINE_FFT_TO_REAL;
  check(api_.cufftXtExec(plan.handle, call.data[0], call.data[1], inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
}

const Fft::Plan& Fft::plan_for(const trine_routine_call& call) {
  std::list<Plan> wanted(1);
  std::vector<long long>& key = wanted.front().key;
  key.assign(call.fft.lengths, call.fft.lengths + call.fft.rank);
  key.insert(key.end(), {call.fft.batch, type_of(call)});
  const auto found = std::find_if(recent_first_.begin(), recent_first_.end(),
                                  [&](const Plan& plan) { return plan.key == key; });
  if (found != recent_first_.end()) {
    wanted.clear();
    wanted.splice(wanted.begin(), recent_first_, found);
  } else {
    device_.with_room([&] { make(wanted.front()); });
  }
  keep_at_most(most_plans, most_bytes);
  recent_first_.splice(recent_first_.begin(), wanted);
  return recent_first_.front();
}

void Fft::make(Plan& plan) const {
  // cuFFT does not say what a plan's tables take, so the device is asked.
  const std::size_t free_before = device_.free_bytes();
  check(api_.cufftCreate(&plan.handle));
  try {
    const auto rank = static_cast<int>(plan.key.size()) - 2;
    check(api_.cufftSetAutoAllocation(plan.handle, 0));
    check(api_.cufftMakePlanMany64(plan.handle, rank, plan.key.data(), nullptr, 1, 0, nullptr, 1, 0,
                                   static_cast<cufftType>(plan.key.back()), plan.key[rank],
                                   &plan.workspace_bytes));
    check(api_.cufftSetStream(plan.handle, device_.stream()));
    plan.bytes_held = free_before - std::min(free_before, device_.free_bytes());
  } catch (...) {
    api_.cufftDestroy(plan.handle);
    throw;
  }
}

std::size_t Fft::bytes_held() const {
  std::size_t bytes = 0;
  for (const Plan& plan : recent_first_) bytes += plan.bytes_held;
  return bytes;
}

void Fft::keep_at_most(std::size_t plans, std::size_t bytes) {
  while (recent_first_.size() > plans || bytes_held() > bytes) {
    device_.synchronize();  // The plan may be running.
    api_.cufftDestroy(recent_first_.back().handle);
    recent_first_.pop_back();
  }
}

}  // namespace trine::cuda
