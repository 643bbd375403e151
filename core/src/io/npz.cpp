#include <istream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include <trine/io.hpp>

#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view suffix = ".npy";

Writer archive_writer(const NamedArrays& arrays, bool deflates, const char* operation) {
  std::set<std::string_view> names;
  for (const auto& [name, array] : arrays) {
    if (name.size() + suffix.size() > UINT16_MAX || name.find('\0') != std::string::npos)
      fail<ValueError>("{}: a name has a null byte, or is longer than {}", operation,
                       UINT16_MAX - suffix.size());
    if (!names.insert(name).second) fail<ValueError>("{}: the name '{}' is given twice", operation, name);
  }
  return [&arrays, deflates](const Output& output) {
    ZipWriter archive(output);
    for (const auto& named : arrays)
      archive.add(named.first + std::string(suffix), deflates,
                  [&](const ByteSink& sink) { write_npy(named.second, sink); });
    archive.finish();
  };
}

void save_archive(const std::string& path, const NamedArrays& arrays, bool deflates, const char* operation) {
  naming_the_file(operation, path, [&] { write_file(path, archive_writer(arrays, deflates, operation)); });
}

void save_archive(std::ostream& stream, const NamedArrays& arrays, bool deflates, const char* operation) {
  naming_the_file(operation, "", [&] { write_stream(stream, archive_writer(arrays, deflates, operation)); });
}

ZipReader open_archive(const std::string& path) {
  const auto file = std::make_shared<const support::File>(open_regular_file(path));
  return {[file](char* destination, std::uint64_t offset, std::uint64_t bytes) {
            read_exactly(*file, destination, offset, bytes);
          },
          static_cast<std::uint64_t>(file->status().st_size)};
}

ZipReader open_archive(std::istream& stream) {
  const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
  if (size < 0) throw FileError("the stream is not open, or cannot seek");
  return {[&stream, mutex = std::make_shared<std::mutex>()](char* destination, std::uint64_t offset,
                                                            std::uint64_t bytes) {
            const std::lock_guard lock(*mutex);
            stream.clear();
            read_exactly(stream.seekg(static_cast<std::streamoff>(offset)), destination,
                         static_cast<std::int64_t>(bytes));
          },
          static_cast<std::uint64_t>(size)};
}

}  // namespace

struct NpzFile::State {
  State(std::string given, ZipReader opened) : path(std::move(given)), archive(std::move(opened)) {
    for (const ZipMember& member : archive.members()) {
      if (member.name.ends_with('/')) continue;  // a folder
      std::string name =
          member.name.substr(0, member.name.size() - (member.name.ends_with(suffix) ? suffix.size() : 0));
      // Of two with one name, NumPy too takes the later.
      if (by_name.insert_or_assign(name, &member).second) names.push_back(std::move(name));
    }
  }

  std::string path;
  ZipReader archive;
  std::vector<std::string> names;
  std::map<std::string, const ZipMember*> by_name;
};

NpzFile::NpzFile(const std::string& path)
    : state_(naming_the_file("load", path,
                             [&] { return std::make_shared<const State>(path, open_archive(path)); })) {}

NpzFile::NpzFile(std::istream& stream)
    : state_(naming_the_file("load", "",
                             [&] { return std::make_shared<const State>("", open_archive(stream)); })) {}

const std::vector<std::string>& NpzFile::files() const { return state_->names; }

Array NpzFile::load(const std::string& name, Device device) const {
  const auto found = state_->by_name.find(name);
  if (found == state_->by_name.end())
    naming_the_file("load", state_->path, [&] { fail<FileError>("it has no array named '{}'", name); });
  Array array;
  const auto read = [&](ByteSource& source) { array = read_npy(source, device); };
  naming_the_file(
      "load", state_->path, [&] { state_->archive.read(*found->second, read); }, name);
  return array;
}

void savez(const std::string& path, const NamedArrays& arrays) { save_archive(path, arrays, false, "savez"); }
void savez_compressed(const std::string& path, const NamedArrays& arrays) {
  save_archive(path, arrays, true, "savez_compressed");
}
void savez(std::ostream& stream, const NamedArrays& arrays) { save_archive(stream, arrays, false, "savez"); }
void savez_compressed(std::ostream& stream, const NamedArrays& arrays) {
  save_archive(stream, arrays, true, "savez_compressed");
}

}  // namespace trine
