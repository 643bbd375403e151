#include "python/src/file_object.hpp"

#include <cstdio>
#include <cstring>
#include <utility>

namespace trine::python {

FileObject::FileObject(nb::object file, std::string start)
    : file_(std::move(file)), start_(std::move(start)) {
  stream_.exceptions(std::ios::badbit);
}

std::streamsize FileObject::xsgetn(char* destination, std::streamsize count) {
  auto done = static_cast<std::streamsize>(start_.copy(destination, count));
  start_.erase(0, done);
  with_gil([&] {
    // A raw file may give less than it is asked for.
    while (done < count) {
      const nb::object given = file_.attr("read")(count - done);
      const nb::object piece = nb::steal(PyBytes_FromObject(given.ptr()));
      if (!piece.is_valid()) throw nb::python_error();
      const Py_ssize_t size = PyBytes_Size(piece.ptr());
      if (size == 0) break;
      if (size > count - done) throw FileError("the file's read gave more bytes than it was asked for");
      std::memcpy(destination + done, PyBytes_AsString(piece.ptr()), size);
      done += size;
    }
  });
  return done;
}

std::streamsize FileObject::xsputn(const char* source, std::streamsize count) {
  return with_gil([&] {
    std::streamsize done = 0;
    while (done < count) {
      const nb::object result = file_.attr("write")(nb::bytes(source + done, count - done));
      // A raw file may take only a part, and says None if it would have to wait. Other objects need not
      // count.
      const bool is_raw = nb::isinstance(file_, nb::module_::import_("io").attr("RawIOBase"));
      const std::streamsize taken =
          !is_raw ? count - done : (result.is_none() ? 0 : nb::cast<std::streamsize>(result));
      if (taken <= 0) break;
      done += taken;
    }
    return done;
  });
}

FileObject::pos_type FileObject::seekoff(off_type offset, std::ios::seekdir from,
                                         std::ios::openmode /*mode*/) {
  return with_gil([&] {
    file_.attr("seek")(offset,
                       from == std::ios::beg ? SEEK_SET : (from == std::ios::cur ? SEEK_CUR : SEEK_END));
    return nb::cast<off_type>(file_.attr("tell")());
  });
}

FileObject::pos_type FileObject::seekpos(pos_type place, std::ios::openmode mode) {
  return seekoff(place, std::ios::beg, mode);
}

}  // namespace trine::python
