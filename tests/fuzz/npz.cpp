#include "io/npy_header.hpp"
#include "io/zip.hpp"
#include "tests/fuzz/target.hpp"

void trine::test::parse(std::string_view input) {
  const detail::ZipReader archive(
      [&](char* destination, std::uint64_t offset, std::uint64_t bytes) {
        std::copy_n(input.data() + offset, bytes, destination);
      },
      input.size());
  for (const detail::ZipMember& member : archive.members()) archive.read(member, detail::read_npy_header);
}
