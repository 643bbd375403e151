// Things that need a process of their own. Each prints what it saw, for a test to judge.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <thread>

#include <dlfcn.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <trine/trine.hpp>

#include "backends/common/kernel_cache.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace {

using namespace trine;

cpu_set_t own_mask() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return mask;
}

int own_cpus() {
  const cpu_set_t mask = own_mask();
  return CPU_COUNT(&mask);
}

/// What a careless library does when it is loaded.
void pin() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(sched_getcpu(), &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

// This runs before any shared library's constructor.
void pin_if_asked(int argc, char** argv, char** /*environment*/) {
  if (argc == 2 && std::strcmp(argv[1], "pinned-before-load") == 0) pin();
}
__attribute__((section(".preinit_array"), used)) const auto early_hook = pin_if_asked;

std::int64_t million() { return sum(ones(1'000'000)).item<std::int64_t>(); }
std::vector<std::string> thread_ids() { return support::list_directory("/proc/self/task"); }

/// Asks the kernel which threads did work, and on which CPUs they ran.
void report_cpus() {
  constexpr std::size_t user_time = 14;
  constexpr std::size_t last_cpu = 39;
  const auto field = [](const std::string& thread, std::size_t number) {
    return support::process_status_field("self/task/" + thread, number).value_or(0);
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Workers spin for a while after a region.
  std::map<std::string, std::int64_t> time_before;
  for (const std::string& thread : thread_ids()) time_before[thread] = field(thread, user_time);

  std::set<std::string> workers;
  std::set<std::int64_t> cpus;
  for (int round = 0; round < 1000; ++round) {
    eval(sum(sin(linspace(0, 1, 10'000'000))));
    workers.clear();  // A team that shrinks and grows again has new threads in place of the old.
    for (const std::string& thread : thread_ids()) {
      if (field(thread, user_time) == time_before[thread]) continue;
      workers.insert(thread);
      cpus.insert(field(thread, last_cpu));
    }
    const int threads = default_device().info().threads;
    if (round >= 5 && std::ssize(workers) >= threads && std::ssize(cpus) >= threads) break;
  }
  // Threads may also wander over more CPUs than there are threads.
  std::cout << workers.size() << " threads ran on " << std::min(cpus.size(), workers.size())
            << " CPUs; the caller has " << own_cpus();
}

bool is_forked = false;

void in_child(const std::function<void()>& action) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    is_forked = true;
    try {
      action();
    } catch (const Error& error) {
      std::cout << error.what();
    }
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) std::cout << " child failed with " << status;
}

// Not a reduction clause, since TSan cannot see that a parallel region has ended.
std::atomic<std::int64_t> region_total;

std::int64_t foreign_region() {
#pragma omp parallel num_threads(2)
  region_total += 1;
  return region_total.exchange(0);
}

/// A checksum of arrays' bits.
class Digest {
 public:
  void operator()(const Array& array) {
    const std::size_t start = bytes_.size();
    bytes_.resize(start + static_cast<std::size_t>(array.size() * itemsize(array.dtype())));
    array.copy_to_host(&bytes_[start], array.size(), array.dtype());
  }
  void print() const { std::cout << std::hex << plugin::checksum(bytes_); }

 private:
  std::string bytes_;
};

void digest_of_linalg() {
  Digest take;
  for (const DType dtype : {float32, float64}) {
    const Array a = reshape(astype(sin(square(arange(203 * 203) / 7.0)), dtype), {203, 203});
    take(linalg::inv(a));
    take(linalg::cholesky(matmul(a, transpose(a)) + astype(eye(203), dtype)));
  }
  take.print();
}

/// A checksum of results whose last bits depend on the order of work and on the math library.
void digest() {
  Digest take;
  for (const DType dtype : {float32, float64}) {
    const Array x = astype(arange(1 << 20) * 7919 % 10007 / 5003.5 - 0.9999, dtype);
    eval(x);
    for (const Shape& shape : {Shape{1, -1}, Shape{1024, -1}, Shape{-1, 4}, Shape{4, -1}}) {
      const Array table = reshape(x, shape);
      for (const int axis : {0, 1})
        take(sum(exp(table * 20), axis) + var(table, axis) + prod(1 + table / 99, axis));
    }
    const Array part = x[Slice{1, 20'000}];
    using Function = Array (*)(Array);
    for (const Function function : std::initializer_list<Function>{
             trine::sin, trine::cos, trine::tan, trine::asin, trine::acos, trine::atan, trine::sinh,
             trine::cosh, trine::tanh, trine::asinh, trine::expm1, trine::exp2, trine::log1p, trine::cbrt,
             trine::erf, trine::erfc}) {
      take(function(minimum(part, 1)));
    }
    take(sin(part * 1e7) + log(part + 2) + log2(part + 2) + log10(part + 2) + acosh(part + 2) +
         atanh(part / 2));
    take(pow(part + 2, part) + atan2(part, 0.3) + hypot(part, 0.3));
    take(sum(acos(part * std::complex(1.0, 2.0))));
    const auto wander = [](auto i, auto table, auto angle) {
      auto y = var(table(i));
      for_(i % 7, [&](auto j) {
        if_(
            y < 0.5, [&] { y = sin(y * 3) + cos(angle) * table(j); }, [&] { y = exp(-y) - y * y; });
      });
      return y;
    };
    take(kernel("wander", wander)({20'001}, x, 0.3));
    take(kernel("wander", wander, {.fma = true}).sum({200'001}, x, 0.3));
  }
  take.print();
}

Array global_array;

void report_after(std::initializer_list<void (*)()> steps) {
  for (const auto step : steps) step();
  report_cpus();
}

void work() { million(); }
void open_device() { default_device(); }
void run_foreign_region() { foreign_region(); }

void untouched() {
  const bool cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr;
  std::cout << thread_ids().size() << " thread; " << (cuda ? "CUDA" : "no CUDA");
}

void pinned_worker() {
  std::thread([] {
    pin();
    work();
    std::cout << own_cpus();
  }).join();
}

void work_on_pinned_thread() {
  std::thread([] {
    pin();
    work();
  }).join();
}

void fork_while_opening() {
  foreign_region();
  const std::jthread opener(open_device);
  std::this_thread::sleep_for(std::chrono::microseconds(200));
  in_child([] { std::cout << million(); });
}

void reset_then_fork() {
  pin();
  const Affinity affinity = reset_affinity();
  std::cout << affinity.cpus.size() << ' ' << affinity.widened;
  in_child([] { std::cout << ' ' << own_cpus(); });
}

void fork_after_work() {
  const Array pending = arange(3) + 1;
  std::cout << million() << ' ';
  in_child([&] {
    const std::int64_t total = million();
    std::cout << total << ' ' << pending << ' ';
    in_child([] { std::cout << million(); });
  });
  std::cout << ' ' << million();
}

void fork_then_serial() {
  global_array = ones(5);
  eval(global_array);
  in_child([] {
    std::cout << sum(ones(5, float64, "serial"));
    synchronize();
  });
}

void fork_then_foreign_region() {
  work();
  in_child([] { std::cout << foreign_region(); });
}

void foreign_region_then_fork() {
  foreign_region();
  in_child([] { std::cout << million(); });
}

void fork_while_busy() {
  work();
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
  for (int round = 0; round < 20; ++round)
    in_child([] { std::cout << (million() == 1'000'000 ? "" : "wrong"); });
  std::cout << "done";
}

void inside_parallel_region() {
#pragma omp parallel num_threads(2)
  {
    const Array sorted = sort(arange(300'000, 0, -1));
    const Array product = matmul(ones({200, 200}), ones({200, 200}));
    region_total +=
        million() + default_device().info().threads + (sorted[9] + product[{0, 0}]).item<std::int64_t>();
  }
  std::cout << region_total;
}

/// Any backend compiles a program with a loop after its first launch.
void start_compiler() {
  kernel("loop", [](auto i) { for_(i, [](auto j) { assert_(j * j % 4 != 2, "no square"); }); })({9});
}

// Where there is a compiler, this ends while a kernel is being compiled in the background.
void global_at_exit() {
  global_array = ones(2'000'000) * 2;
  eval(global_array);
  start_compiler();
  global_array = global_array + 1;
  std::this_thread::sleep_for(
      std::chrono::milliseconds(support::parse_integer(support::setting("TRINE_TEST_DELAY")).value_or(0)));
  std::cout << "done";
}

void compiles() {
  std::cout << sum(arange(4) * 3 + 1) << ' ';
  std::cout << stats().compiles;
}

/// Even root must then keep to the permissions of files.
void give_up_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  if (syscall(SYS_capset, &header, none.data()) != 0) std::cout << "still privileged ";
}

void compiles_behind() {
  for (int k = 0; k < 100; ++k) eval(sum(ones(2) * k));
  eval(arange(3) * 2);
  finish_compiling();
  std::cout << sum(ones(2) * 4950) << ' ';
  std::cout << stats().compiles;
}

/// Prints a sum that takes a loop, before and after the compiler has had its time, and the compiles.
void loop_compiles_behind() {
  const auto triangle = kernel("triangle", [](auto i, auto step) {
    auto total = var(0);
    for_(i + 1, [&](auto j) { total += j * step; });
    return total;
  });
  std::cout << triangle.sum({100}, 1) << ' ';
  finish_compiling();
  std::cout << triangle.sum({200}, 2) << ' ';
  std::cout << stats().compiles;
}

void compiles_in_child() {
  start_compiler();
  finish_compiling();
  in_child(loop_compiles_behind);
}

/// Lists the signals whose handlers were not this process's own at some moment.
void signal_handlers() {
  constexpr std::array numbers{SIGINT, SIGTERM, SIGXFSZ};
  struct sigaction own {};
  own.sa_sigaction = [](int /*number*/, siginfo_t* /*details*/, void* /*context*/) {};
  own.sa_flags = SA_SIGINFO;
  for (const int number : numbers) sigaction(number, &own, nullptr);
  std::set<int> changed;
  const auto look = [&] {
    for (const int number : numbers) {
      struct sigaction found {};
      sigaction(number, nullptr, &found);
      if (found.sa_sigaction != own.sa_sigaction ||
          (found.sa_flags & (SA_SIGINFO | SA_RESTART)) != SA_SIGINFO)
        changed.insert(number);
    }
  };
  {
    const std::jthread watcher([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) look();
    });
    // The libraries go first, in case one of them brings in the compiler.
    eval(fft::fft(ones(10'007, complex128)));
    eval(linalg::inv(matmul(eye(40), eye(40))));
    start_compiler();
    finish_compiling();
  }
  look();
  std::cout << "changed:";
  for (const int number : changed) std::cout << ' ' << number;
}

const std::map<std::string, void (*)()> scenarios{
    {"default-device", [] { std::cout << default_device().name() << ' ' << sum(arange(5)); }},
    {"threads", [] { std::cout << std::to_string(default_device().info().threads) + '\n'; }},
    {"untouched", untouched},
    {"unpinned", report_cpus},
    {"pinned-before-load", report_cpus},
    {"pinned-after-load", [] { report_after({pin}); }},
    {"pinned-with-workers",
     [] {
       report_after({open_device, pin, run_foreign_region});
     }},
    {"pinned-after-work",
     [] {
       report_after({work, pin});
     }},
    {"first-used-by-pinned-worker", [] { report_after({work_on_pinned_thread}); }},
    {"fork-while-opening", fork_while_opening},
    {"pinned-worker", pinned_worker},
    {"reset-then-fork", reset_then_fork},
    {"fork-after-work", fork_after_work},
    {"fork-then-serial", fork_then_serial},
    {"fork-then-foreign-region", fork_then_foreign_region},
    {"foreign-region-then-fork", foreign_region_then_fork},
    {"fork-while-busy", fork_while_busy},
    {"inside-parallel-region", inside_parallel_region},
    {"global-at-exit", global_at_exit},
    {"global-at-exit-from-thread", [] { std::thread(global_at_exit).join(); }},
    {"signal-handlers", signal_handlers},
    {"digest", digest},
    {"digest-of-linalg", digest_of_linalg},
    {"compiles", compiles},
    {"compiles-unprivileged",
     [] {
       give_up_privileges();
       compiles();
     }},
    {"compiles-behind", compiles_behind},
    {"loop-compiles-behind", loop_compiles_behind},
    {"two-loops",
     [] {
       start_compiler();
       loop_compiles_behind();
     }},
    {"compiles-in-child", compiles_in_child},
};

}  // namespace

/// A forked child lacks the threads that hold some of its blocks, so LeakSanitizer must not judge it.
// NOLINTNEXTLINE(*-reserved-identifier, readability-identifier-naming): the name is the sanitizer's.
extern "C" int __lsan_is_turned_off() { return is_forked ? 1 : 0; }

int main(int argc, char** argv) try {
  scenarios.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::cout << error.what();
  return 1;
}
