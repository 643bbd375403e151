// A product keeps up to 768 KiB on the stack, Eigen temporaries of up to 128 KiB each, and OpenBLAS's
// threaded LU a table of half a megabyte, whereas a user's thread or fiber may have 128 KiB in all.
#pragma once

#include <functional>

namespace trine::cpu {

/// Whether the caller has enough stack left for any routine.
bool has_large_stack();
/// Runs `work` on the calling thread, but on a stack of ours, and passes on an exception.
void run_on_spare_stack(const std::function<void()>& work);

template <class Work>
void with_large_stack(const Work& work) {
  has_large_stack() ? work() : run_on_spare_stack(std::cref(work));
}

}  // namespace trine::cpu
