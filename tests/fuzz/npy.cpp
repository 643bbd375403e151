#include "io/npy_header.hpp"
#include "tests/fuzz/target.hpp"

void trine::test::parse(std::string_view input) {
  detail::ByteSource source{[&](char* destination, std::int64_t bytes) {
                              std::copy_n(input.data(), bytes, destination);
                              input.remove_prefix(bytes);
                            },
                            std::ssize(input)};
  detail::read_npy_header(source);
}
