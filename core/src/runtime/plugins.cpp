#include "runtime/plugins.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <string_view>

#include <dlfcn.h>
#include <unistd.h>

#include "base/fail.hpp"
#include "runtime/host_services.hpp"
#include "runtime/log.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

constexpr std::string_view prefix = "libtrine-backend-";
constexpr std::string_view suffix = ".so";

const std::string& library_directory() {
  static const std::string& directory = *new std::string([] {
    Dl_info library{};
    if (dladdr(reinterpret_cast<void*>(&plugin_names), &library) == 0) return std::string();
    const std::string path = support::real_path(library.dli_fname);
    return path.substr(0, path.rfind('/'));
  }());
  return directory;
}
// The loader may know us by a relative path, which would mislead once the process changes directory.
__attribute__((constructor)) void record_library_directory() { library_directory(); }

struct Loaded {
  trine_backend table;
  const Loaded* earlier;
};
std::atomic<const Loaded*> last_loaded{nullptr};

// Exit handlers run in the reverse order of their registration, so none of ours could come before those that
// a compiler registers while it works. The main thread's thread-local objects are destroyed before them all.
__attribute__((constructor)) void watch_for_exit() {
  struct Watch {
    ~Watch() { tell_plugins(&trine_backend::before_exit); }
  };
  if (gettid() == getpid()) {
    thread_local const Watch watch;
  }
}

std::vector<std::string> search_path() {
  std::vector<std::string> directories = support::split(support::environment("TRINE_PLUGIN_PATH"), ":");
  directories.push_back(library_directory());
  // A relative entry would load code from wherever the program happens to be run.
  std::erase_if(directories, [](const std::string& directory) { return !directory.starts_with('/'); });
  return directories;
}

std::string find_plugin(const std::string& name) {
  const std::vector<std::string> directories = search_path();
  const std::string file = fmt::format("{}{}{}", prefix, name, suffix);
  for (const std::string& directory : directories) {
    std::string path = fmt::format("{}/{}", directory, file);
    if (name.find('/') == std::string::npos && access(path.c_str(), F_OK) == 0) return path;
  }
  fail<BackendError>("there is no {} in {}{}", file, support::join(directories, " or "),
                     name == "cuda" ? " (Trine was built without the CUDA Toolkit)" : "");
}

trine_backend checked_table(const trine_backend* given, const std::string& path) {
  if (given == nullptr) fail<BackendError>("{} refused interface version {}", path, int{TRINE_ABI_VERSION});
  if (given->abi_version != TRINE_ABI_VERSION) {
    fail<BackendError>("{} has interface version {}, and this library needs {}", path, given->abi_version,
                       int{TRINE_ABI_VERSION});
  }
  trine_backend table{};
  std::memcpy(&table, given, std::min<std::size_t>(given->size, sizeof table));
  if (!(table.last_error && table.count_devices && table.open && table.describe && table.allocate &&
        table.deallocate && table.upload && table.download && table.prepare && table.release &&
        table.launch)) {
    fail<BackendError>("{} lacks a required function", path);
  }
  const bool whole_groups =
      (!table.open_another || (table.record && table.release_event && table.wait_for_event &&
                               table.query_event && table.time_between)) &&
      (!table.compile_raw || (table.release_raw && table.launch_raw)) &&
      (!table.allocate_pinned || table.deallocate_pinned) && (!table.begin_range || table.end_range) &&
      (!table.prepare_script || (table.release_script && table.run_script)) &&
      (!table.map_host || table.unmap_host);
  if (!whole_groups) fail<BackendError>("{} has only some of a group of optional functions", path);
  return table;
}

}  // namespace

std::vector<std::string> plugin_names() {
  std::vector<std::string> names;
  for (const std::string& directory : search_path()) {
    for (const std::string& file : support::list_directory(directory)) {
      if (!file.starts_with(prefix) || !file.ends_with(suffix)) continue;
      names.push_back(file.substr(prefix.size(), file.size() - prefix.size() - suffix.size()));
    }
  }
  return names;
}

trine_backend load_plugin(const std::string& name) {
  const std::string path = find_plugin(name);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) fail<BackendError>("{}", dlerror());
  const auto entry = reinterpret_cast<decltype(&trine_backend_entry)>(dlsym(library, "trine_backend_entry"));
  if (entry == nullptr) fail<BackendError>("{} does not export trine_backend_entry", path);
  log("loaded " + path);
  last_loaded = new Loaded{checked_table(entry(&host_services()), path), last_loaded};
  return last_loaded.load()->table;
}

void tell_plugins(void (*trine_backend::*hook)()) {
  for (const Loaded* plugin = last_loaded; plugin != nullptr; plugin = plugin->earlier) {
    if (plugin->table.*hook != nullptr) (plugin->table.*hook)();
  }
}

}  // namespace trine::detail
