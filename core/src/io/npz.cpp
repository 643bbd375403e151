#include <map>
#include <set>

#include <trine/io.hpp>

#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view suffix = ".npy";

void save_archive(const std::string& path, const NamedArrays& arrays, bool deflates, const char* operation) {
  std::set<std::string_view> names;
  for (const auto& [name, array] : arrays) {
    if (name.size() + suffix.size() > UINT16_MAX || name.find('\0') != std::string::npos)
      fail<ValueError>("{}: a name has a null byte, or is longer than {}", operation,
                       UINT16_MAX - suffix.size());
    if (!names.insert(name).second) fail<ValueError>("{}: the name '{}' is given twice", operation, name);
  }
  naming_the_file(operation, path, [&] {
    replace_file(path, [&](const support::File& file) {
      ZipWriter archive(file);
      for (const auto& named : arrays)
        archive.add(named.first + std::string(suffix), deflates,
                    [&](const ByteSink& sink) { write_npy(named.second, sink); });
      archive.finish();
    });
  });
}

}  // namespace

struct NpzFile::State {
  explicit State(const std::string& given)
      : path(given),
        file(open_regular_file(given)),
        archive([this](char* destination, std::uint64_t offset,
                       std::uint64_t bytes) { read_exactly(file, destination, offset, bytes); },
                file.status().st_size) {
    for (const ZipMember& member : archive.members()) {
      if (member.name.ends_with('/')) continue;  // a folder
      std::string name =
          member.name.substr(0, member.name.size() - (member.name.ends_with(suffix) ? suffix.size() : 0));
      // Of two with one name, NumPy too takes the later.
      if (by_name.insert_or_assign(name, &member).second) names.push_back(std::move(name));
    }
  }

  std::string path;
  support::File file;
  ZipReader archive;
  std::vector<std::string> names;
  std::map<std::string, const ZipMember*> by_name;
};

NpzFile::NpzFile(const std::string& path)
    : state_(naming_the_file("load", path, [&] { return std::make_shared<const State>(path); })) {}

const std::vector<std::string>& NpzFile::files() const { return state_->names; }

Array NpzFile::load(const std::string& name, Device device) const {
  const auto found = state_->by_name.find(name);
  if (found == state_->by_name.end())
    fail<FileError>("load: {}: it has no array named '{}'", state_->path, name);
  Array array;
  naming_the_file("load", state_->path + ": " + name, [&] {
    state_->archive.read(*found->second, [&](ByteSource& source) { array = read_npy(source, device); });
  });
  return array;
}

void savez(const std::string& path, const NamedArrays& arrays) { save_archive(path, arrays, false, "savez"); }
void savez_compressed(const std::string& path, const NamedArrays& arrays) {
  save_archive(path, arrays, true, "savez_compressed");
}

}  // namespace trine
