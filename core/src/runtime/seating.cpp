#include "runtime/seating.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include <sched.h>

namespace trine::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// It has a cache line to itself, which stays with its CPU.
struct alignas(64) Seat {
  std::atomic<std::uint64_t> round{0};
};
std::array<Seat, 1024> seats;
std::atomic<std::uint64_t> latest_round{0};
thread_local std::uint64_t seated_in = 0;
thread_local Clock::time_point stays_until;

std::atomic<std::uint64_t>& seat_of(int cpu) {
  return seats[static_cast<unsigned>(cpu) % seats.size()].round;
}

bool sits_down(std::uint64_t round) {
  seated_in = round;
  return seat_of(sched_getcpu()).exchange(round, std::memory_order_relaxed) != round;
}

}  // namespace

void begin_seating() { sits_down(latest_round.fetch_add(1, std::memory_order_relaxed) + 1); }

void take_seat(const CpuMask& allowed) {
  const std::uint64_t round = latest_round.load(std::memory_order_relaxed);
  if (seated_in == round || sits_down(round)) return;
  const Clock::time_point start = Clock::now();
  if (start < stays_until) return;
  CpuMask vacant = allowed;
  for (const int cpu : allowed.cpus()) {
    if (seat_of(cpu).load(std::memory_order_relaxed) == round) vacant.remove(cpu);
  }
  if (vacant.count() == 0) return;
  vacant.apply_to_caller();
  allowed.apply_to_caller();
  sits_down(round);
  // A slow move means that other programs have the remaining CPUs.
  if (Clock::now() - start > std::chrono::milliseconds(1)) stays_until = start + std::chrono::seconds(1);
}

}  // namespace trine::detail
