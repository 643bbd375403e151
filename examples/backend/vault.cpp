// A whole backend, whose memory the host cannot read: as on a GPU, the addresses that it hands out crash
// whoever follows them. It has only memory and launches, and borrows the reference interpreter for those.
//
//   c++ -std=c++20 -O2 -shared -fPIC vault.cpp $(pkg-config --cflags --libs trine-reference) -o
//   libtrine-backend-vault.so TRINE_PLUGIN_PATH=$PWD trine check vault
#include <cstdio>
#include <cstring>
#include <iterator>
#include <map>
#include <mutex>
#include <stdexcept>
#include <vector>

#include <sys/mman.h>
#include <trine/plugin.h>
#include <trine/reference.h>

namespace {

constexpr std::size_t capacity = std::size_t{4} << 30;

/// The device. Any thread may call a backend, so it has a lock.
class Vault {
 public:
  void* allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > capacity - used_) throw std::bad_alloc();
    // The first half is the address that core sees, and the second has the contents.
    const std::size_t half = (bytes / largest_page + 1) * largest_page;
    void* mapping = mmap(nullptr, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    auto* address = static_cast<char*>(mapping);
    try {
      if (mprotect(address + half, half, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
      blocks_.emplace(address, Block{bytes, half});
    } catch (...) {
      munmap(address, 2 * half);
      throw;
    }
    used_ += bytes;
    return address;
  }

  void deallocate(void* address) {
    const std::lock_guard lock(mutex_);
    const Block block = blocks_.extract(static_cast<char*>(address)).mapped();
    munmap(address, 2 * block.half);
    used_ -= block.bytes;
  }

  /// Where the contents at an address really are. Core adds offsets to the addresses that it was given.
  char* contents(const void* address, std::size_t bytes = 0) {
    if (address == nullptr) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(static_cast<const char*>(address));
    if (after != blocks_.begin()) {
      const auto& [start, block] = *std::prev(after);
      const std::size_t offset = static_cast<const char*>(address) - start;
      if (offset + bytes <= block.bytes) return start + block.half + offset;
    }
    throw std::out_of_range("an address is not in the vault");
  }

  std::size_t used() {
    const std::lock_guard lock(mutex_);
    return used_;
  }

 private:
  static constexpr std::size_t largest_page = 65536;

  struct Block {
    std::size_t bytes;
    std::size_t half;
  };

  std::mutex mutex_;
  std::map<char*, Block, std::less<>> blocks_;
  std::size_t used_ = 0;
};

// A queue and a prepared program are whatever the backend wants them to be.
Vault& vault_of(trine_queue* queue) { return *reinterpret_cast<Vault*>(queue); }

thread_local char last_error[256];

/// No exception may leave a backend.
template <class Action>
trine_status guarded(const Action& action) noexcept {
  try {
    action();
    return TRINE_OK;
  } catch (const std::bad_alloc&) {
    return TRINE_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
    return TRINE_FAILED;
  }
}

void add_devices(trine_backend& table) {
  table.count_devices = [](std::int32_t* count) {
    *count = 1;
    return TRINE_OK;
  };
  table.open = [](std::int32_t /*device*/, trine_queue** queue) {
    // Never destroyed, since arrays in globals are freed at exit.
    return guarded([&] { *queue = reinterpret_cast<trine_queue*>(new Vault); });
  };
  table.describe = [](trine_queue* queue, trine_device_info* info) {
    *info = {"memory that the host cannot read", capacity, vault_of(queue).used(), 0};
    return TRINE_OK;
  };
}

void add_memory(trine_backend& table) {
  table.memory = TRINE_MEMORY_OPAQUE;
  table.allocate = [](trine_queue* queue, std::size_t bytes, void** address) {
    return guarded([&] { *address = vault_of(queue).allocate(bytes); });
  };
  table.deallocate = [](trine_queue* queue, void* address, std::size_t /*bytes*/) {
    vault_of(queue).deallocate(address);
  };
  table.upload = [](trine_queue* queue, void* address, const void* host, std::size_t bytes) {
    return guarded([&] { std::memcpy(vault_of(queue).contents(address, bytes), host, bytes); });
  };
  table.download = [](trine_queue* queue, void* host, const void* address, std::size_t bytes) {
    return guarded([&] { std::memcpy(host, vault_of(queue).contents(address, bytes), bytes); });
  };
}

void add_launches(trine_backend& table) {
  // A real backend would compile the program here. It stays valid until it is released.
  table.prepare = [](trine_queue* /*queue*/, const trine_program* program, trine_prepared** prepared) {
    *prepared = reinterpret_cast<trine_prepared*>(const_cast<trine_program*>(program));
    return TRINE_OK;
  };
  table.release = [](trine_queue* /*queue*/, trine_prepared* /*prepared*/) {};
  table.launch = [](trine_queue* queue, trine_prepared* prepared, const trine_arguments* arguments) {
    return guarded([&] {
      const auto* program = reinterpret_cast<const trine_program*>(prepared);
      std::vector<void*> data(arguments->data, arguments->data + program->operand_count);
      for (void*& address : data) address = vault_of(queue).contents(address);
      trine_arguments inside = *arguments;
      inside.data = data.data();
      inside.fault = reinterpret_cast<trine_fault*>(vault_of(queue).contents(arguments->fault));
      if (trine_reference_run(program, &inside) != TRINE_OK) throw std::bad_alloc();
    });
  };
}

}  // namespace

const trine_backend* trine_backend_entry(const trine_host* /*host*/) {
  static trine_backend table{};
  table.size = sizeof table;
  table.abi_version = TRINE_ABI_VERSION;
  table.last_error = []() -> const char* { return last_error; };
  add_devices(table);
  add_memory(table);
  add_launches(table);
  return &table;
}
