#include "io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 65535;
constexpr std::size_t header_alignment = 64;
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
  if (code == "f16" || code == "c32" || code == "g" || code == "G") return "extended precision";
  switch (code.empty() ? ' ' : code[0]) {
    case 'O': return "Python objects";
    case 'U':
    case 'S': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    default: return "unknown";
  }
}

/// NumPy's other spellings: letters, which may follow a byte order, and C's and Python's names.
struct Alias {
  DType dtype;
  std::string_view letters;
  std::array<std::string_view, 5> names = {};
};
constexpr std::array<Alias, 14> aliases{{
    {bool_, "?", {"bool_"}},
    {int8, "b", {"byte"}},
    {uint8, "B", {"ubyte"}},
    {int16, "h", {"short"}},
    {uint16, "H", {"ushort"}},
    {int32, "i", {"intc"}},
    {uint32, "I", {"uintc"}},
    {int64, "lnpq", {"int", "int_", "intp", "long", "longlong"}},
    {uint64, "LNPQ", {"uint", "uintp", "ulong", "ulonglong"}},
    {float16, "e", {"half"}},
    {float32, "f", {"single"}},
    {float64, "d", {"double", "float"}},
    {complex64, "F", {"csingle"}},
    {complex128, "D", {"cdouble", "complex"}},
}};

void read_descr(std::string_view descr, NpyHeader& header) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  header.swapped = descr.find_first_of("<>") == 0 && descr[0] != native_order;
  for (const auto& [dtype, letters, names] : aliases) {
    header.dtype = dtype;
    const bool is_letter = code.size() == 1 && letters.find(code[0]) != std::string_view::npos;
    const bool is_name = descr == name(dtype) || (!descr.empty() && std::ranges::count(names, descr) > 0);
    if (is_letter || is_name || code == type_code(dtype)) return;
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
    accept("u");  // Python 2 wrote Unicode strings so.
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

std::string take_bytes(ByteSource& source, std::int64_t count) {
  if (count > source.left) throw FileError("the file is truncated inside its header");
  std::string bytes(count, '\0');
  source.next(bytes.data(), count);
  source.left -= count;
  return bytes;
}

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  const std::string start = take_bytes(source, std::min(std::ssize(magic), source.left));
  if (start.starts_with("PK"))
    throw FileError("this is a zip archive, and not a .npy file; open a .npz with NpzFile");
  if (!magic.starts_with(start)) throw FileError("this is not a .npy file");
  const std::string version = take_bytes(source, 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    fail<FileError>("format version {}.{} is not supported", int{version[0]}, int{version[1]});
  const std::uint64_t length = little_endian(take_bytes(source, version[0] == 1 ? 2 : 4));
  if (length > longest_header)
    fail<FileError>("a header of {} bytes is over the limit of {}", length, longest_header);
  NpyHeader header = Parser(take_bytes(source, static_cast<std::int64_t>(length))).dictionary();
  const std::int64_t needed = checked_bytes(header.shape, itemsize(header.dtype), "the header");
  if (source.left < needed) {
    fail<FileError>("the file is truncated: shape {} of {} needs {} bytes, and {} are there",
                    to_string(header.shape), name(header.dtype), needed, source.left);
  }
  return header;
}

std::string format_npy_header(DType dtype, const Shape& shape) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  itemsize(dtype) == 1 ? '|' : native_order, type_code(dtype), to_string(shape));
  const std::size_t unpadded = magic.size() + 4 + text.size() + 1;
  text.append((header_alignment - unpadded % header_alignment) % header_alignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(magic) + version_and_length + text;
}

}  // namespace trine::detail
