#include "image/jpeg_scan.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace trine::detail {
namespace {

/// The coded data between two markers.
class Segment {
 public:
  /// Takes it from the front of `rest`, and with it a restart marker. Any other marker empties `rest`.
  explicit Segment(std::string_view& rest) {
    while (!rest.empty()) {
      const std::size_t plain = std::min(rest.find('\xFF'), rest.size());
      bytes_.append(rest.substr(0, plain));
      const std::size_t code_place = rest.find_first_not_of('\xFF', plain);
      const int code =
          code_place == std::string_view::npos ? JPEG_EOI : static_cast<unsigned char>(rest[code_place]);
      const bool restarts = code >= JPEG_RST0 && code < JPEG_RST0 + 8;
      rest = code == 0 || restarts ? rest.substr(code_place + 1) : std::string_view();
      if (code != 0) break;
      bytes_.push_back('\xFF');
    }
  }

  /// Returns false if the data ends first, or is no unit. `known` is for a progressive file's AC scans.
  bool skip_unit(const jpeg_decompress_struct& codec, std::uint64_t* known = nullptr) {
    for (int block = 0; block < codec.blocks_in_MCU; ++block) {
      const jpeg_component_info& component = *codec.cur_comp_info[codec.MCU_membership[block]];
      const auto skip_dc = [&] {
        return take_symbol(*codec.dc_huff_tbl_ptrs[component.dc_tbl_no]).has_value();
      };
      const auto ac = [&]() -> const JHUFF_TBL& { return *codec.ac_huff_tbl_ptrs[component.ac_tbl_no]; };
      if (known != nullptr) return skip_band(codec, ac(), *known) && place_ <= bits();
      if (codec.progressive_mode == FALSE) {
        if (!skip_dc() || !skip_ac(ac())) return false;
      } else if (codec.Ah == 0) {
        if (!skip_dc()) return false;
      } else if (++place_ > bits()) {  // A refinement of the DC coefficient is one bit.
        return false;
      }
    }
    return true;
  }

  /// Of the bits from here to the end of this byte, which an encoder fills with ones, or wrongly with zeros.
  bool is_filled_with(bool bit) const {
    const unsigned rest_of_byte = 0xFFU >> (place_ % 8);
    return place_ % 8 == 0 || (byte_at(place_ / 8) & rest_of_byte) == (bit ? rest_of_byte : 0);
  }
  bool expects_more_blocks() const { return ended_blocks_ > 0; }
  std::size_t bits_left() const { return bits() - place_; }
  bool has_only_zeros_left() const {
    return bytes_.find_first_not_of('\0', (place_ + 7) / 8) == std::string::npos;
  }

 private:
  std::size_t bits() const { return 8 * bytes_.size(); }
  unsigned byte_at(std::size_t index) const { return static_cast<unsigned char>(bytes_[index]); }

  /// Zeros past the end.
  unsigned take_bits(unsigned count) {
    unsigned value = 0;
    for (; count > 0; --count, ++place_)
      value = 2 * value + (place_ < bits() ? (byte_at(place_ / 8) >> (7 - place_ % 8)) & 1U : 0);
    return value;
  }

  struct Symbol {
    unsigned zeros;  ///< The coefficients that are skipped.
    unsigned size;   ///< The bits of the next one.

    bool ends_block() const { return size == 0 && zeros < 15; }
  };

  /// Also skips the bits of its value.
  std::optional<Symbol> take_symbol(const JHUFF_TBL& table) {
    unsigned code = 0;  // less the first code of this length
    for (unsigned length = 1, shorter = 0; length <= 16; ++length) {
      code = 2 * code + take_bits(1);
      if (code < table.bits[length]) {
        const unsigned symbol = table.huffval[shorter + code];
        place_ += symbol % 16;
        return place_ <= bits() ? std::optional(Symbol{symbol / 16, symbol % 16}) : std::nullopt;
      }
      code -= table.bits[length];
      shorter += table.bits[length];
    }
    return std::nullopt;
  }

  bool skip_ac(const JHUFF_TBL& table) {
    unsigned coefficient = 1;
    while (coefficient < DCTSIZE2) {
      const std::optional<Symbol> symbol = take_symbol(table);
      if (!symbol || symbol->ends_block()) return symbol.has_value();
      coefficient += symbol->zeros + 1;
    }
    return coefficient == DCTSIZE2;
  }

  /// One block's part of a progressive AC scan. In a refinement, each coefficient that is known already has
  /// one bit of correction, and does not count as a zero.
  bool skip_band(const jpeg_decompress_struct& codec, const JHUFF_TBL& table, std::uint64_t& known) {
    const std::uint64_t corrected = codec.Ah != 0 ? known : 0;
    int coefficient = codec.Ss;
    const auto pass = [&](unsigned zeros) {
      for (; coefficient <= codec.Se; ++coefficient) {
        if (((corrected >> coefficient) & 1U) != 0) {
          ++place_;
        } else if (zeros-- == 0) {
          return;
        }
      }
    };
    while (ended_blocks_ == 0 && coefficient <= codec.Se) {
      const std::optional<Symbol> symbol = take_symbol(table);
      if (!symbol) return false;
      if (symbol->ends_block()) {
        ended_blocks_ = (1U << symbol->zeros) + take_bits(symbol->zeros);
        break;
      }
      pass(symbol->zeros);
      if (symbol->size != 0 && coefficient > codec.Se) return false;
      if (symbol->size != 0) known |= std::uint64_t{1} << coefficient;
      ++coefficient;
    }
    if (ended_blocks_ == 0) return true;
    pass(DCTSIZE2);
    --ended_blocks_;
    return true;
  }

  std::string bytes_;
  std::size_t place_ = 0;      ///< In bits.
  unsigned ended_blocks_ = 0;  ///< Those still to come that have no new coefficient.
};

/// Whether what follows the last unit that the image has room for is more of the scan.
bool goes_on(Segment& segment, const jpeg_decompress_struct& codec) {
  if (segment.expects_more_blocks() || (!segment.is_filled_with(true) && !segment.is_filled_with(false)))
    return true;
  // A few stray bytes may happen to read as a unit, so after a proper end only many are believed. A
  // progressive scan's units are so short that any bytes do.
  constexpr std::size_t convincing_bits = 512;
  const bool ends_properly = segment.bits_left() % 8 != 0 && segment.is_filled_with(true);
  if (codec.progressive_mode != FALSE || segment.has_only_zeros_left() ||
      (ends_properly && segment.bits_left() < convincing_bits))
    return false;
  while (segment.skip_unit(codec)) {
    if (segment.bits_left() < 8 && segment.is_filled_with(true)) return true;
  }
  return false;
}

}  // namespace

bool ScanChecker::is_damaged(const jpeg_decompress_struct& codec, std::string_view data) {
  const std::size_t units = std::size_t{codec.MCUs_per_row} * codec.MCU_rows_in_scan;
  // An AC scan has one component, and its units are that component's blocks.
  const bool is_band = codec.progressive_mode != FALSE && codec.Ss > 0;
  std::vector<std::uint64_t>& known = known_.at(codec.cur_comp_info[0]->component_index);
  if (is_band) known.resize(units);
  for (std::size_t unit = 0; unit < units;) {
    Segment segment(data);
    const std::size_t end =
        codec.restart_interval > 0 ? std::min(unit + codec.restart_interval, units) : units;
    for (; unit < end; ++unit) {
      if (!segment.skip_unit(codec, is_band ? &known[unit] : nullptr)) return true;
    }
    if (goes_on(segment, codec)) return true;
  }
  return false;
}

}  // namespace trine::detail
