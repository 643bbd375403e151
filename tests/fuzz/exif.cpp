#include "image/codecs.hpp"
#include "tests/fuzz/target.hpp"

void trine::test::parse(std::string_view input) {
  const int orientation = detail::exif_orientation(input);
  if (orientation < 1 || orientation > 8) std::abort();
}
