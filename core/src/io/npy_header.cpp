#include "io/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::string_view spaces = " \t\r\n";

/// Such as "f4".
std::string type_code(DType dtype) {
  constexpr std::string_view kind_letters = "buifc";
  return fmt::format("{}{}", kind_letters[static_cast<std::size_t>(kind_of(dtype))], itemsize(dtype));
}

std::string printable(std::string_view text) {
  std::string result(text.substr(0, 40));
  std::replace_if(
      result.begin(), result.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return result;
}

std::string_view description_of(std::string_view code) {
  switch (code.empty() ? ' ' : code[0]) {
    case 'f':
    case 'c': return "extended precision";
    case 'O': return "Python objects";
    case 'U':
    case 'S': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    default: return "unknown";
  }
}

void read_descr(std::string_view descr, NpyHeader& header) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  header.swapped = descr.find_first_of("<>") == 0 && descr[0] != native_order;
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    header.dtype = static_cast<DType>(number);
    if (code == type_code(header.dtype) || (code == "?" && header.dtype == bool_)) return;
  }
  fail<FileError>("dtype '{}' ({}) is not supported", printable(descr), description_of(code));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader dictionary() {
    NpyHeader header;
    std::vector<std::string_view> keys;
    expect("{");
    list_until("}", [&] {
      const std::string_view key = quoted();
      if (std::find(keys.begin(), keys.end(), key) != keys.end())
        fail<FileError>("the header repeats '{}'", key);
      keys.push_back(key);
      expect(":");
      read_value(key, header);
    });
    if (keys.size() != 3) throw FileError("the header lacks one of descr, fortran_order and shape");
    if (rest_.find_first_not_of(spaces) != std::string_view::npos) malformed("its end");
    return header;
  }

 private:
  [[noreturn]] void malformed(std::string_view wanted) const {
    fail<FileError>("the header is malformed: expected {} at \"{}\"", wanted, printable(rest_));
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(spaces), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  template <class ReadItem>
  void list_until(std::string_view closer, const ReadItem& read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view quoted() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = take(rest_.find(quote));
    expect(quote);
    return text;
  }

  std::int64_t extent() {
    const std::string_view digits = take(rest_.find_first_not_of("0123456789"));
    if (digits.empty()) malformed("an extent");
    const std::optional<std::int64_t> value = support::parse_integer(digits);
    if (!value) fail<FileError>("the extent {} overflows", printable(digits));
    accept("L");  // Python 2 wrote long integers so.
    return *value;
  }

  void read_value(std::string_view key, NpyHeader& header) {
    if (key == "descr") {
      if (accept("[")) throw FileError("structured dtypes are not supported");
      read_descr(quoted(), header);
    } else if (key == "fortran_order") {
      header.column_major = accept("True");
      if (!header.column_major) expect("False");
    } else if (key == "shape") {
      expect("(");
      list_until(")", [&] { header.shape.push_back(extent()); });
    } else {
      fail<FileError>("the header has the unknown key '{}'", printable(key));
    }
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).dictionary(); }

std::string format_npy_header(DType dtype, const Shape& shape) {
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                     itemsize(dtype) == 1 ? '|' : native_order, type_code(dtype), to_string(shape));
}

}  // namespace trine::detail
