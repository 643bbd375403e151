#include "backends/cpu/large_stack.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

namespace trine::cpu {
namespace {

constexpr std::size_t enough_bytes = std::size_t{3} << 19;
constexpr std::size_t spare_bytes = std::size_t{8} << 20;
constexpr std::size_t guard_bytes = std::size_t{1} << 20;

struct Stack {
  void* lowest = nullptr;
  std::size_t bytes = 0;
};

/// Empty if the system cannot tell.
Stack own_stack() {
  Stack stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.lowest, &stack.bytes);
  pthread_attr_destroy(&attributes);
  return stack;
}

/// The thread keeps it until it ends. Only the pages that are touched take memory.
Stack spare_stack() {
  // Unlike a thread-local object, a key can still be used from the destructors that run at exit.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* block) { munmap(block, spare_bytes); }) != 0)
      throw std::bad_alloc();
    return made;
  }();
  void* block = pthread_getspecific(key);
  if (block == nullptr) {
    block =
        mmap(nullptr, spare_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    if (mprotect(block, guard_bytes, PROT_NONE) != 0 || pthread_setspecific(key, block) != 0) {
      munmap(block, spare_bytes);
      throw std::bad_alloc();
    }
  }
  return {static_cast<char*>(block) + guard_bytes, spare_bytes - guard_bytes};
}

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure = nullptr;
};
/// Not null while the thread is on its spare stack.
thread_local Job* job = nullptr;

void run_job() {
  try {
    job->work();
  } catch (...) {
    job->failure = std::current_exception();
  }
}

}  // namespace

bool has_large_stack() {
  thread_local const Stack stack = own_stack();
  // On a fiber, whose size is unknown, this is outside the thread's stack.
  const std::uintptr_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                              reinterpret_cast<std::uintptr_t>(stack.lowest);
  return job != nullptr || (left >= enough_bytes && left <= stack.bytes);
}

void run_on_spare_stack(const std::function<void()>& work) {
  const Stack stack = spare_stack();
  Job own{work};
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.lowest, .ss_flags = 0, .ss_size = stack.bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_job, 0);
  job = &own;
  swapcontext(&caller, &callee);
  job = nullptr;
  if (own.failure) std::rethrow_exception(own.failure);
}

}  // namespace trine::cpu
