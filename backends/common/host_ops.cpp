#include "backends/common/host_ops.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <type_traits>
#include <utility>

#include "backends/common/dispatch.hpp"
#include "support/program_info.hpp"

namespace trine::plugin {
namespace {

using namespace scalar;
using std::uint64_t;

template <unsigned update, class T, bool shared>
uint64_t scatter(void* address, uint64_t bits) {
  const std::atomic_ref element(*static_cast<T*>(address));
  if constexpr (shared && update == TRINE_UPDATE_ADD && std::is_integral_v<T>)
    return to_bits(element.fetch_add(from_bits<T>(bits), std::memory_order_relaxed));
  T old = update == TRINE_UPDATE_STORE ? T{} : element.load(std::memory_order_relaxed);
  const auto wanted = [&] { return updated(update, old, from_bits<T>(bits)); };
  if constexpr (shared && update != TRINE_UPDATE_STORE) {
    // An update that changes nothing, as most of a maximum's do, needs no atomic instruction.
    while (to_bits(wanted()) != to_bits(old) &&
           !element.compare_exchange_weak(old, wanted(), std::memory_order_relaxed)) {
    }
  } else {
    element.store(wanted(), std::memory_order_relaxed);
  }
  return to_bits(old);
}

template <unsigned update, class T, bool shared>
void scatter_loop(const ScatterLanes lanes) {
  const auto update_lane = [&](std::int64_t lane) {
    uint64_t bits = 0;
    std::memcpy(&bits, lanes.values + lane * sizeof(T), sizeof(T));
    bits = scatter<update, T, shared>(lanes.origin + lanes.offsets[lane] * lanes.element_size, bits);
    if (update != TRINE_UPDATE_STORE) std::memcpy(lanes.held + lane * sizeof(T), &bits, sizeof(T));
  };
  if (lanes.active == nullptr) {
    // An atomic update would otherwise wait for one cache miss at a time.
    constexpr std::int64_t ahead = 24;
    for (std::int64_t lane = -ahead; lane < lanes.count; ++lane) {
      if (lane + ahead < lanes.count)
        __builtin_prefetch(lanes.origin + lanes.offsets[lane + ahead] * lanes.element_size, 1);
      if (lane >= 0) update_lane(lane);
    }
    return;
  }
  // The active lanes are listed first, since a branch on each lane of a mask would often be mispredicted.
  std::array<std::uint8_t, 256> listed{};
  for (std::int64_t first = 0; first < lanes.count; first += std::ssize(listed)) {
    const std::int64_t length = std::min<std::int64_t>(lanes.count - first, std::ssize(listed));
    std::size_t count = 0;
    for (std::int64_t lane = 0; lane < length; ++lane) {
      listed[count] = static_cast<std::uint8_t>(lane);
      count += lanes.active[first + lane] != 0 ? 1 : 0;
    }
    for (std::size_t place = 0; place < count; ++place) update_lane(first + listed[place]);
  }
}

struct Scatters {
  HostScatter one;
  HostScatterLoop loop;
};

template <class T, bool shared, unsigned... updates>
Scatters scatters_of(unsigned update, std::integer_sequence<unsigned, updates...> /*all*/) {
  static constexpr std::array all{Scatters{scatter<updates, T, shared>, scatter_loop<updates, T, shared>}...};
  return all.at(update);
}

Scatters find_scatters(unsigned update, unsigned type, bool shared) {
  constexpr std::make_integer_sequence<unsigned, TRINE_UPDATE_COUNT> all;
  Scatters found{};
  visit_type(type, [&]<class T>(Tag<T>) {
    found = shared ? scatters_of<T, true>(update, all) : scatters_of<T, false>(update, all);
  });
  return found;
}

template <class T>
uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c) {
  return to_bits(scalar::fma(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
}

}  // namespace

HostFunction find_host_function(const trine_program& program, const trine_instruction& instruction) {
  if (instruction.opcode == TRINE_OP_fma)
    return instruction.type == TRINE_TYPE_f32 ? multiply_add<f32> : multiply_add<f64>;
  HostFunction found = nullptr;
  const unsigned input_type = support::input_type(program, instruction);
  visit_arithmetic(instruction.opcode, input_type, [&]<class Operation, class T>(Operation, Tag<T>) {
    found = [](uint64_t a, uint64_t b, uint64_t /*c*/) -> uint64_t {
      return to_bits(Operation::apply(from_bits<T>(a), from_bits<T>(b)));
    };
  });
  if (instruction.opcode != TRINE_OP_cast) return found;
  visit_cast(instruction.type, input_type, [&]<class To, class From>(Tag<To>, Tag<From>) {
    found = [](uint64_t a, uint64_t /*b*/, uint64_t /*c*/) -> uint64_t {
      return to_bits(cast<To>(from_bits<From>(a)));
    };
  });
  return found;
}

HostScatter find_host_scatter(unsigned update, unsigned type, bool shared) {
  return find_scatters(update, type, shared).one;
}

HostScatterLoop find_host_scatter_loop(unsigned update, unsigned type, bool shared) {
  return find_scatters(update, type, shared).loop;
}

uint64_t extended(unsigned type, uint64_t bits) {
  visit_type(type, [&]<class T>(Tag<T>) { bits = cast<u64>(from_bits<T>(bits)); });
  return bits;
}

void report(trine_fault& fault, std::uint32_t site, uint64_t value) {
  std::atomic_ref<uint64_t> claimed(fault.site);
  uint64_t none = 0;
  if (claimed == none && claimed.compare_exchange_strong(none, site + 1)) fault.value = value;
}

}  // namespace trine::plugin
