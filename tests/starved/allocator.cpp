#include "tests/starved/allocator.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <string_view>

#include <dlfcn.h>

namespace trine::test {
namespace {

std::atomic<std::int64_t> blocks{0};
std::atomic<std::int64_t> still_granted{0};
std::atomic<bool> armed{false};
std::atomic<bool> is_lasting{false};
std::atomic<bool> has_struck{false};

bool can_cope(const void* caller) {
  constexpr std::array<std::string_view, 5> libraries{"libtrine", "libstdc++", "libz.", "libpng", "libjpeg"};
  Dl_info code{};
  if (dladdr(caller, &code) == 0) return false;
  const std::string_view path = code.dli_fname;
  return std::ranges::any_of(
      libraries, [&](std::string_view name) { return path.find(name) != std::string_view::npos; });
}

bool refuses(const void* caller) {
  if (!armed || still_granted-- > 0 || !can_cope(caller)) return false;
  armed = is_lasting.load();
  has_struck = true;
  errno = ENOMEM;
  return true;
}

void* counted(void* block) {
  if (block != nullptr) ++blocks;
  return block;
}

void* new_block(std::size_t bytes, std::size_t alignment, const void* caller) {
  void* block = nullptr;
  if (refuses(caller) ||
      (block = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment)) == nullptr)
    throw std::bad_alloc();
  return counted(block);
}

void delete_block(void* block) {
  if (block != nullptr) --blocks;
  std::free(block);
}

}  // namespace

std::int64_t live_blocks() { return blocks; }

Shortage::Shortage(std::int64_t first, bool lasting) {
  still_granted = first;
  is_lasting = lasting;
  has_struck = false;
  armed = true;
}

Shortage::~Shortage() { armed = false; }
bool Shortage::struck() { return has_struck; }

}  // namespace trine::test

using namespace trine::test;

void* operator new(std::size_t bytes) { return new_block(bytes, 16, __builtin_return_address(0)); }
void* operator new[](std::size_t bytes) { return new_block(bytes, 16, __builtin_return_address(0)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return new_block(bytes, static_cast<std::size_t>(alignment), __builtin_return_address(0));
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
  return new_block(bytes, 16, __builtin_return_address(0));
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* block) noexcept { delete_block(block); }
void operator delete[](void* block) noexcept { delete_block(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { delete_block(block); }
void operator delete[](void* block, std::size_t /*bytes*/) noexcept { delete_block(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { delete_block(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  delete_block(block);
}

// Arrays, Eigen and the codecs use C's functions. A sanitizer needs those for itself.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming): these are glibc's names.
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t nmemb, std::size_t size);
void* __libc_realloc(void* ptr, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* ptr);

void* malloc(std::size_t size) {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_malloc(size));
}

void* calloc(std::size_t nmemb, std::size_t size) {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_calloc(nmemb, size));
}

void* realloc(void* ptr, std::size_t size) {
  if (refuses(__builtin_return_address(0))) return nullptr;
  return ptr == nullptr ? counted(__libc_malloc(size)) : __libc_realloc(ptr, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_memalign(alignment, size));
}

void* memalign(std::size_t alignment, std::size_t size) { return counted(__libc_memalign(alignment, size)); }

int posix_memalign(void** memptr, std::size_t alignment, std::size_t size) {
  *memptr = counted(__libc_memalign(alignment, size));
  return *memptr != nullptr ? 0 : ENOMEM;
}

void free(void* ptr) {
  if (ptr != nullptr) --blocks;
  __libc_free(ptr);
}
}
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)
#endif
