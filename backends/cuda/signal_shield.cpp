#include "backends/cuda/signal_shield.hpp"

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>
#include <system_error>

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace trine::cuda {
namespace {

thread_local int shields = 0;

/// Another user of the library may be about to restore a handler, so its calls must go through.
sighandler_t signal_unless_shielded(int number, sighandler_t handler) {
  return shields > 0 ? SIG_DFL : std::signal(number, handler);
}

/// The table through which a library calls the functions of others.
class Imports {
 public:
  explicit Imports(const link_map& library) : library_(library) {}

  void replace(std::string_view name, void* function) const {
    const auto* symbols = at<Elf64_Sym>(entry(DT_SYMTAB));
    const char* names = at<char>(entry(DT_STRTAB));
    const std::span imports(at<Elf64_Rela>(entry(DT_JMPREL)), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& each : imports) {
      if (name == names + symbols[ELF64_R_SYM(each.r_info)].st_name) *writable(each.r_offset) = function;
    }
  }

 private:
  std::uintptr_t entry(Elf64_Sxword tag) const {
    const Elf64_Dyn* each = library_.l_ld;
    while (each->d_tag != tag && each->d_tag != DT_NULL) ++each;
    return each->d_tag == tag ? each->d_un.d_val : 0;
  }

  /// The loader has added the library's base to some places, and not to others.
  template <class T>
  T* at(std::uintptr_t place) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(place < library_.l_addr ? library_.l_addr + place : place);
  }

  void** writable(std::uintptr_t place) const {
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    if (mprotect(at<char>(place / page * page), page, PROT_READ | PROT_WRITE) != 0)
      throw std::system_error(errno, std::generic_category(), "keeping a library from the signal handlers");
    return at<void*>(place);
  }

  const link_map& library_;
};

}  // namespace

SignalShield::SignalShield() { ++shields; }
SignalShield::~SignalShield() { --shields; }

void SignalShield::cover(const void* function) {
  Dl_info place{};
  link_map* library = nullptr;
  if (dladdr1(function, &place, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) != 0)
    Imports(*library).replace("signal", reinterpret_cast<void*>(signal_unless_shielded));
}

}  // namespace trine::cuda
