#pragma once

#include <istream>
#include <streambuf>
#include <string>

#include "python/src/calls.hpp"

namespace trine::python {

/// A Python file object as a stream. It takes the GIL for each call, passes Python's exceptions on, and
/// reads no further than it is asked to. Make and destroy it with the GIL.
class FileObject : std::streambuf {
 public:
  /// `start` has been read from the file already, and is given first.
  explicit FileObject(nb::object file, std::string start = {});
  FileObject(const FileObject&) = delete;
  FileObject& operator=(const FileObject&) = delete;

  std::iostream& stream() { return stream_; }

 private:
  std::streamsize xsgetn(char* destination, std::streamsize count) override;
  std::streamsize xsputn(const char* source, std::streamsize count) override;
  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode mode) override;
  pos_type seekpos(pos_type place, std::ios::openmode mode) override;

  nb::object file_;
  std::string start_;
  std::iostream stream_{this};
};

}  // namespace trine::python
