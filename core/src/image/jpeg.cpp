#include <cstdio>
#include <new>

// It needs <cstdio> first.
#include <jpeglib.h>

// It needs <jpeglib.h> first.
#include <jerror.h>

#include "image/codecs.hpp"
#include "image/jpeg_scan.hpp"
#include "support/shared_library.hpp"

namespace trine::detail {
namespace {

struct Libjpeg {
  support::SharedLibrary library = codec_library(
      "libjpeg",
      "libjpeg.so." + std::to_string(JPEG_LIB_VERSION < 70 ? JPEG_LIB_VERSION : JPEG_LIB_VERSION / 10));
  TRINE_IMPORT(jpeg_CreateCompress);
  TRINE_IMPORT(jpeg_CreateDecompress);
  TRINE_IMPORT(jpeg_consume_input);
  TRINE_IMPORT(jpeg_destroy);
  TRINE_IMPORT(jpeg_finish_compress);
  TRINE_IMPORT(jpeg_finish_decompress);
  TRINE_IMPORT(jpeg_mem_src);
  TRINE_IMPORT(jpeg_read_header);
  TRINE_IMPORT(jpeg_read_scanlines);
  TRINE_IMPORT(jpeg_save_markers);
  TRINE_IMPORT(jpeg_set_defaults);
  TRINE_IMPORT(jpeg_set_quality);
  TRINE_IMPORT(jpeg_simple_progression);
  TRINE_IMPORT(jpeg_start_compress);
  TRINE_IMPORT(jpeg_start_decompress);
  TRINE_IMPORT(jpeg_std_error);
  TRINE_IMPORT(jpeg_write_scanlines);
};

const Libjpeg& libjpeg() { return loaded<Libjpeg>(); }

using namespace std::string_view_literals;

// Each scan of a progressive file is a pass over the whole image. Encoders make about ten.
constexpr int most_scans = 500;

struct Errors : jpeg_error_mgr {
  bool skipped_bytes = false;  ///< After the data of a scan.
  bool met_end = false;
};

[[noreturn]] void on_error(j_common_ptr jpeg) {
  char reason[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, reason);
  auto& escape = *static_cast<Escape*>(jpeg->client_data);
  if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) escape.note_failed_allocation();
  escape.leave(reason);
}

/// Whether the image's first scan is all of it, and has Huffman codes.
bool is_baseline(const jpeg_decompress_struct& codec) {
  return codec.input_scan_number == 1 && codec.progressive_mode == FALSE && codec.arith_code == FALSE &&
         codec.comps_in_scan == codec.num_components;
}

/// For a truncated or corrupt file, libjpeg only warns, and makes up the pixels.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM)
    return;
  auto& codec = *reinterpret_cast<j_decompress_ptr>(jpeg);
  auto& errors = *static_cast<Errors*>(jpeg->err);
  if (code == JWRN_EXTRANEOUS_DATA && (codec.input_scan_number == 0 || codec.arith_code == FALSE)) {
    errors.skipped_bytes = errors.skipped_bytes || codec.input_scan_number > 0;
  } else if (code == JWRN_JPEG_EOF && is_baseline(codec)) {
    errors.met_end = true;  // Only the last marker may be missing. If data is too, another warning follows.
  } else {
    if (errors.met_end) errors.msg_code = JWRN_JPEG_EOF;
    on_error(jpeg);
  }
}

void limit_scans(j_common_ptr jpeg) {
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > most_scans)
    static_cast<Escape*>(jpeg->client_data)->leave("the file has too many scans");
}

/// libjpeg's state for one file.
template <class Codec>
struct Jpeg {
  Jpeg() {
    codec.err = libjpeg().jpeg_std_error(&errors);
    codec.client_data = &escape;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the library is loaded already
  ~Jpeg() { libjpeg().jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }

  Escape escape{"JPEG"};
  Errors errors{};
  Codec codec{};
};

/// Collects the encoder's output.
struct Destination : jpeg_destination_mgr {
  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr jpeg) { jpeg->dest->empty_output_buffer(jpeg); };
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      if (!static_cast<Destination*>(jpeg->dest)->grow()) ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
      return TRUE;
    };
    term_destination = [](j_compress_ptr /*finished*/) {};
  }

  bool grow() try {
    const std::size_t used = file.size();
    file.resize(2 * used + 65536);
    next_output_byte = reinterpret_cast<JOCTET*>(file.data() + used);
    free_in_buffer = file.size() - used;
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  std::string file;
};

int orientation_of(const jpeg_decompress_struct& codec) {
  constexpr std::string_view signature = "Exif\0\0"sv;
  for (jpeg_saved_marker_ptr marker = codec.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(signature)) return exif_orientation(data.substr(signature.size()));
  }
  return 1;
}

/// The files store 255 for no ink.
Pixels without_inks(const Pixels& inks) {
  Pixels pixels(inks.height, inks.width, 3, uint8);
  pixels.orientation = inks.orientation;
  for (std::int64_t i = 0; i < pixels.height * pixels.width * 3; ++i)
    pixels.bytes[i] = (inks.bytes[i / 3 * 4 + i % 3] * inks.bytes[i / 3 * 4 + 3] + 127) / 255;
  return pixels;
}

std::string_view unread_part(const jpeg_decompress_struct& codec) {
  return {reinterpret_cast<const char*>(codec.src->next_input_byte), codec.src->bytes_in_buffer};
}

/// Reads the file once more, and stops at the start of each scan for a look at its codes.
bool has_damaged_scan(std::string_view file) {
  Jpeg<jpeg_decompress_struct> state;
  jpeg_decompress_struct& codec = state.codec;
  state.escape.guard([&] {
    libjpeg().jpeg_CreateDecompress(&codec, JPEG_LIB_VERSION, sizeof(codec));
    libjpeg().jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    libjpeg().jpeg_read_header(&codec, TRUE);
    codec.buffered_image = is_baseline(codec) ? FALSE : TRUE;
    libjpeg().jpeg_start_decompress(&codec);
  });
  ScanChecker checker;
  for (int reached = JPEG_REACHED_SOS; reached != JPEG_REACHED_EOI;) {
    if (reached == JPEG_REACHED_SOS && checker.is_damaged(codec, unread_part(codec))) return true;
    if (is_baseline(codec)) break;
    state.escape.guard([&] { reached = libjpeg().jpeg_consume_input(&codec); });
  }
  return false;
}

}  // namespace

Pixels decode_jpeg(std::string_view file, std::int64_t max_pixels) {
  Jpeg<jpeg_decompress_struct> state;
  jpeg_decompress_struct& codec = state.codec;
  jpeg_progress_mgr progress{};
  progress.progress_monitor = limit_scans;
  state.escape.guard([&] {
    libjpeg().jpeg_CreateDecompress(&codec, JPEG_LIB_VERSION, sizeof(codec));
    codec.progress = &progress;
    libjpeg().jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    libjpeg().jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xFFFF);
    libjpeg().jpeg_read_header(&codec, TRUE);
  });
  require_within_limit(codec.image_height, codec.image_width, max_pixels);
  if (codec.out_color_space == JCS_UNKNOWN)
    fail<FileError>("JPEG: {} channels are not supported", codec.num_components);
  state.escape.guard([&] { libjpeg().jpeg_start_decompress(&codec); });
  Pixels pixels(codec.output_height, codec.output_width, codec.output_components, uint8);
  pixels.orientation = orientation_of(codec);
  state.escape.guard([&] {
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = pixels.row(codec.output_scanline);
      libjpeg().jpeg_read_scanlines(&codec, &row, 1);
    }
    if (!is_baseline(codec)) libjpeg().jpeg_finish_decompress(&codec);
  });
  // The pixels are complete, so whatever follows them matters only as a sign of damage.
  const bool is_before_end =
      is_baseline(codec) && codec.unread_marker == 0 && !unread_part(codec).starts_with("\xFF\xD9");
  if ((state.errors.skipped_bytes || is_before_end) && has_damaged_scan(file))
    throw FileError("JPEG: Corrupt JPEG data: a scan does not end where the image does");
  return pixels.channels == 4 ? without_inks(pixels) : std::move(pixels);
}

std::string encode_jpeg(const Pixels& pixels, const image::WriteOptions& options) {
  Destination destination;
  Jpeg<jpeg_compress_struct> state;
  jpeg_compress_struct& codec = state.codec;
  state.escape.guard([&] {
    libjpeg().jpeg_CreateCompress(&codec, JPEG_LIB_VERSION, sizeof(codec));
    codec.dest = &destination;
    codec.image_height = pixels.height;
    codec.image_width = pixels.width;
    codec.input_components = pixels.channels;
    codec.in_color_space = pixels.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    libjpeg().jpeg_set_defaults(&codec);
    libjpeg().jpeg_set_quality(&codec, static_cast<int>(options.quality), TRUE);
    if (options.progressive) libjpeg().jpeg_simple_progression(&codec);
    libjpeg().jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < codec.image_height) {
      JSAMPROW row = pixels.row(codec.next_scanline);
      libjpeg().jpeg_write_scanlines(&codec, &row, 1);
    }
    libjpeg().jpeg_finish_compress(&codec);
  });
  destination.file.resize(destination.file.size() - destination.free_in_buffer);
  return std::move(destination.file);
}

}  // namespace trine::detail
