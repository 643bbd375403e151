#include "backends/cuda/events.hpp"

#include "backends/common/plugin_support.hpp"

namespace trine::cuda {

Event::Event(CUstream stream, bool timed) {
  check(driver().cuEventCreate(&event_, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
        "creating an event");
  const CUresult result = driver().cuEventRecord(event_, stream);
  if (result != CUDA_SUCCESS) driver().cuEventDestroy(event_);
  check(result, "recording an event");
}

Event::~Event() {
  plugin::guarded([&] { driver().cuEventDestroy(event_); });
}

void Event::hold_back(CUstream stream) const {
  check(driver().cuStreamWaitEvent(stream, event_, 0), "ordering streams");
}

bool Event::reached() const {
  const CUresult result = driver().cuEventQuery(event_);
  if (result != CUDA_ERROR_NOT_READY) check(result, "querying an event");
  return result == CUDA_SUCCESS;
}

void Event::wait() const { check(driver().cuEventSynchronize(event_), "waiting for an event"); }

double Event::seconds_until(const Event& later) const {
  float milliseconds = 0;
  check(driver().elapsed_time(&milliseconds, event_, later.event_), "timing events");
  return milliseconds / 1000.0;
}

void wait_for_native(CUcontext our_context, CUstream ours, CUstream theirs) {
  const auto wait_in = [&](CUcontext context, CUstream stream) {
    const CurrentContext their_side(context);
    const Event event(stream);
    const CurrentContext our_side(our_context);
    event.hold_back(ours);
  };
  // A default stream's handle means that of whichever context is current.
  if (theirs == nullptr || theirs == CU_STREAM_LEGACY || theirs == CU_STREAM_PER_THREAD) {
    CUcontext callers = nullptr;
    check(driver().cuCtxGetCurrent(&callers), "querying the context");
    CUstream stream = theirs != nullptr ? theirs : CU_STREAM_LEGACY;
    wait_in(our_context, stream);
    if (callers != nullptr && callers != our_context) wait_in(callers, stream);
    return;
  }
  CUcontext owner = nullptr;
  const CurrentContext current(our_context);
  check(driver().cuStreamGetCtx(theirs, &owner), "finding a stream's context");
  wait_in(owner, theirs);
}

}  // namespace trine::cuda
