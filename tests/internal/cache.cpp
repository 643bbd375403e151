#include <csignal>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/common/kernel_cache.hpp"
#include "support/files.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("cache");

using plugin::KernelCache;

TEST_CASE("the checksum is FNV-1a") { CHECK_EQ(plugin::checksum("a"), 0xaf63dc4c8601ec8cU); }

TEST_CASE("an entry is found by its whole key") {
  const TemporaryDirectory home;
  const KernelCache cache(home.path() + "/not/yet/there");
  const std::string binary("\0\n\377", 3);
  CHECK_FALSE(cache.find("key").has_value());
  REQUIRE(cache.store("key", binary));
  CHECK(cache.find("key") == binary);
  CHECK_FALSE(cache.find("ke").has_value());
  CHECK_FALSE(KernelCache(home.write("file", "")).store("key", binary));
  CHECK_FALSE(KernelCache("").store("key", binary));
}

TEST_CASE("an entry that is damaged anywhere, or that others could have written, is a miss") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  REQUIRE(cache.store("key", "binary"));
  const std::string name = support::list_directory(directory.path()).at(0);
  const std::string entry = support::read_or_empty(directory.path() + "/" + name);
  for (std::size_t place = 0; place < entry.size(); ++place) {
    directory.write(name, entry.substr(0, place));
    CHECK_FALSE(cache.find("key").has_value());
    directory.write(name, entry.substr(0, place) + '#' + entry.substr(place + 1));
    CHECK_FALSE(cache.find("key").has_value());
  }
  for (const std::string& path : {directory.write(name, entry), directory.path()}) {
    REQUIRE(cache.find("key") == "binary");
    REQUIRE_EQ(chmod(path.c_str(), 0777), 0);
    CHECK_FALSE(cache.find("key").has_value());
    REQUIRE_EQ(chmod(path.c_str(), 0700), 0);
  }
}

TEST_CASE("what another user owns is a miss" * doctest::skip(geteuid() != 0)) {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  REQUIRE(cache.store("key", "binary"));
  const std::string entry = directory.path() + "/" + support::list_directory(directory.path()).at(0);
  for (const std::string& path : {entry, directory.path()}) {
    REQUIRE(cache.find("key") == "binary");
    REQUIRE_EQ(chown(path.c_str(), 12345, 12345), 0);
    CHECK_FALSE(cache.find("key").has_value());
    REQUIRE_EQ(chown(path.c_str(), 0, 0), 0);
  }
}

TEST_CASE("an entry for which the disk has no room leaves nothing behind, and spoils nothing") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  REQUIRE(cache.store("key", "binary"));
  // With a limit on the size of files, a write stops partway just as on a full disk.
  rlimit before{};
  REQUIRE_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const bool stored =
      cache.store("key", std::string(5000, 'x')) || cache.store("other", std::string(5000, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK_FALSE(stored);
  CHECK_EQ(support::list_directory(directory.path()).size(), 1);
  CHECK(cache.find("key") == "binary");
}

TEST_CASE("past its limit it drops the entries used longest ago, and no other file") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path(), 2500);
  const std::string binary(1000, 'x');
  const std::string unrelated = directory.write("notes.txt", std::string(5000, 'y'));
  REQUIRE((cache.store("first", binary) && cache.store("second", binary)));
  const timespec long_ago[] = {{1, 0}, {1, 0}};
  for (const std::string& name : support::list_directory(directory.path())) {
    REQUIRE_EQ(utimensat(AT_FDCWD, (directory.path() + "/" + name).c_str(), long_ago, 0), 0);
  }
  REQUIRE(cache.find("first").has_value());
  REQUIRE(cache.store("third", binary));
  CHECK(cache.find("first").has_value());
  CHECK_FALSE(cache.find("second").has_value());
  CHECK(cache.find("third").has_value());
  CHECK_EQ(support::read_or_empty(unrelated).size(), 5000);
}

TEST_CASE("what a killed writer left counts towards the limit") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path(), 2500);
  const std::string left = directory.write(".trine-1-0", std::string(2000, 'y'));
  const timespec long_ago[] = {{1, 0}, {1, 0}};
  REQUIRE_EQ(utimensat(AT_FDCWD, left.c_str(), long_ago, 0), 0);
  REQUIRE(cache.store("key", std::string(1000, 'x')));
  CHECK_EQ(support::list_directory(directory.path()).size(), 1);
  CHECK(cache.find("key").has_value());
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
