// usage: trine-starved DIRECTORY [JOB | first-use | beside-a-stream]
// Fails each allocation of each job in turn. The job must give its result or run out of memory, must work
// when it is tried again, and must leave nothing behind. What goes wrong is printed.
#include <cmath>
#include <iostream>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>
#include <trine/trine.hpp>

#include "support/files.hpp"
#include "tests/starved/allocator.hpp"
#include "tests/starved/jobs.hpp"

namespace trine::test {
namespace {

void require_total(const Array& array, double expected) {
  const auto total = sum(array).item<double>();
  if (!(std::abs(total - expected) < 1e-9))
    throw std::runtime_error(fmt::format("the total is {} instead of {}", total, expected));
}

template <class Action>
void run_starved(std::int64_t allocation, bool lasting, const Action& action) try {
  const Shortage shortage(allocation, lasting);
  action();
} catch (const MemoryError&) {
  if (!Shortage::struck()) throw;
} catch (const std::bad_alloc&) {
  if (!Shortage::struck()) throw;
}

struct Held {
  std::int64_t blocks, bytes_in_use, bytes_reserved, descriptors, files;

  static Held now(const std::string& directory) {
    try {
      synchronize();
    } catch (const IndexError&) {
      // A job that ran out of memory before it read its result leaves its checks to this call.
    }
    finish_compiling();
    clear_caches();
    const std::int64_t descriptors = std::ssize(support::list_directory("/proc/self/fd"));
    const std::int64_t files = std::ssize(support::list_directory(directory));
    const std::int64_t reserved = default_device().info().reserved_bytes;
    return {live_blocks(), stats().bytes_in_use, reserved, descriptors, files};
  }

  /// Empty if nothing has grown.
  std::string growth_since(const Held& before) const {
    if (blocks <= before.blocks && bytes_in_use <= before.bytes_in_use &&
        bytes_reserved <= before.bytes_reserved && descriptors <= before.descriptors && files <= before.files)
      return "";
    return fmt::format("{} blocks, {} bytes in use, {} bytes reserved, {} descriptors and {} files",
                       blocks - before.blocks, bytes_in_use - before.bytes_in_use,
                       bytes_reserved - before.bytes_reserved, descriptors - before.descriptors,
                       files - before.files);
  }
};

/// Calls `attempt(allocation, lasting)` until it says that the shortage came too late to matter.
template <class Attempt>
bool survives(const char* name, const Attempt& attempt) {
  for (const bool lasting : {false, true}) {
    std::int64_t allocation = 0;
    try {
      while (attempt(allocation, lasting)) ++allocation;
      if (allocation == 0) throw std::runtime_error("no allocation failed");
    } catch (const std::exception& error) {
      std::cout << name << ", allocation " << allocation << (lasting ? " and later: " : ": ") << error.what()
                << '\n';
      return false;
    }
  }
  return true;
}

bool job_survives(const Job& job, const std::string& directory) {
  const auto leak_of = [&](std::int64_t allocation, bool lasting) {
    const Held before = Held::now(directory);
    {
      const Belongings have(directory);
      run_starved(allocation, lasting, [&] { require_total(job.run(have), job.expected); });
      require_total(job.run(have), job.expected);
      require_total(have.stored + have.pending, 30);
    }
    return Held::now(directory).growth_since(before);
  };
  require_total(job.run(Belongings(directory)), job.expected);  // This loads its libraries.
  return survives(job.name, [&](std::int64_t allocation, bool lasting) {
    // What is made once, such as a thread's room for an error message, does not grow a second time.
    if (leak_of(allocation, lasting).empty()) return Shortage::struck();
    if (const std::string leak = leak_of(allocation, lasting); !leak.empty())
      throw std::runtime_error("it leaks " + leak);
    return Shortage::struck();
  });
}

/// A backend is loaded once, so each attempt takes a process.
bool first_use_survives() {
  return survives("first use", [](std::int64_t allocation, bool lasting) {
    constexpr int untouched = 3;
    const pid_t child = fork();
    if (child == 0) {
      const auto work = [] { require_total(ones(300'000), 300'000); };
      run_starved(allocation, lasting, work);
      work();
      if (!default_device().name().starts_with(std::getenv("TRINE_BACKEND"))) _exit(1);
      _exit(Shortage::struck() ? 0 : untouched);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == untouched))
      throw std::runtime_error(fmt::format("the process ended with status {}", status));
    return status == 0;
  });
}

}  // namespace
}  // namespace trine::test

int main(int argc, char** argv) try {
  using namespace trine::test;
  if (argc < 2) return 2;
  const std::string chosen = argc > 2 ? argv[2] : "";
  if (chosen == "first-use") return first_use_survives() ? 0 : 1;
  std::optional<trine::Stream> stream;
  if (chosen == "beside-a-stream") stream.emplace();
  int survivors = 0;
  for (const Job& job : jobs()) {
    if (chosen.empty() || stream || chosen == job.name) survivors += job_survives(job, argv[1]) ? 1 : 0;
  }
  std::cout << survivors << " survived\n";
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
