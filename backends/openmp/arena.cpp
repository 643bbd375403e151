#include "backends/openmp/arena.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

namespace trine::openmp {
namespace {

constexpr std::align_val_t alignment{cache_line};
// Enough for most programs. Pages that are never touched cost nothing.
constexpr std::size_t least_bytes = std::size_t{1} << 20;

}  // namespace

/// It has no destructor, so that a thread can still launch while its objects are being destroyed.
struct ArenaBlock::Spare {
  Allocation block;
  bool thread_is_ending;
};

void ArenaBlock::Allocation::release() { ::operator delete(std::exchange(*this, {}).first, alignment); }

ArenaBlock::Spare& ArenaBlock::spare_of_thread() {
  thread_local constinit Spare spare{};
  return spare;
}

ArenaBlock::ArenaBlock(std::size_t bytes)
    : spare_(spare_of_thread()), block_(std::exchange(spare_.block, {})) {
  if (block_.bytes >= bytes) [[likely]]
    return;
  struct Cleanup {
    ~Cleanup() {
      spare_of_thread().block.release();
      spare_of_thread().thread_is_ending = true;
    }
  };
  thread_local const Cleanup cleanup;
  block_.release();
  bytes = std::max(bytes, least_bytes);
  block_ = {static_cast<char*>(::operator new(bytes, alignment)), bytes};
}

ArenaBlock::~ArenaBlock() {
  // A signal handler's launch, inside this one, may have left a block of its own.
  if (spare_.block.first != nullptr || spare_.thread_is_ending) {
    block_.release();
  } else {
    spare_.block = block_;
  }
}

void Arena::overflow() { throw std::logic_error("a launch needs more working memory than it reserved"); }

}  // namespace trine::openmp
