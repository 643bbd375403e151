#include "c/boundary.hpp"

#include <cerrno>
#include <memory>
#include <string_view>
#include <vector>

#include <trine/program.h>

#include "base/fail.hpp"

namespace trine::c {
namespace {

using detail::fail;

static_assert(TRINE_BOOL == static_cast<int>(bool_) && TRINE_UINT8 == static_cast<int>(uint8) &&
              TRINE_FLOAT16 == static_cast<int>(float16) && TRINE_COMPLEX128 == static_cast<int>(complex128));

// Plain bytes, so that recording a lack of memory needs none.
thread_local char last_error[2048];

trine_code record(trine_code code, std::string_view message) {
  last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
  return code;
}

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

trine_code code_of(const std::exception& error) {
  if (is<ShapeError>(error)) return TRINE_SHAPE_ERROR;
  if (is<AxisError>(error)) return TRINE_AXIS_ERROR;
  if (is<DeviceError>(error)) return TRINE_DEVICE_ERROR;
  if (is<LinAlgError>(error)) return TRINE_LINALG_ERROR;
  if (is<ValueError>(error)) return TRINE_VALUE_ERROR;
  if (is<TypeError>(error)) return TRINE_TYPE_ERROR;
  if (is<IndexError>(error)) return TRINE_INDEX_ERROR;
  if (is<OverflowError>(error)) return TRINE_OVERFLOW_ERROR;
  if (is<MemoryError>(error) || is<std::bad_alloc>(error)) return TRINE_MEMORY_ERROR;
  return is<BackendError>(error) ? TRINE_BACKEND_ERROR : TRINE_OTHER_ERROR;
}

}  // namespace

trine_code report() noexcept {
  try {
    throw;
  } catch (const FileError& error) {
    errno = error.code().value();
    return record(TRINE_FILE_ERROR, error.what());
  } catch (const std::exception& error) {
    return record(code_of(error), error.what());
  } catch (...) {
    return record(TRINE_OTHER_ERROR, "an unknown exception");
  }
}

void require(const void* pointer, const char* what) {
  if (pointer == nullptr) fail<ValueError>("{} is a null pointer", what);
}

void hand_over(std::span<trine_array> made, std::span<trine_array** const> results) {
  std::vector<std::unique_ptr<trine_array>> handles;
  for (std::size_t i = 0; i < made.size(); ++i) {
    require(results[i], "the place for a result");
    handles.push_back(std::make_unique<trine_array>(std::move(made[i])));
  }
  for (std::size_t i = 0; i < made.size(); ++i) *results[i] = handles[i].release();
}

const Array& array_of(const trine_array* x) {
  require(x, "an array");
  return x->array;
}

Operand operand_of(const trine_array* x) {
  const Array& array = array_of(x);
  return x->weak ? Operand(*x->weak) : Operand(array);
}

std::span<const trine_array* const> handles_from(int32_t count, const trine_array* const* handles) {
  if (count < 0) detail::fail<ValueError>("there cannot be {} arrays", count);
  if (count > 0) require(handles, "a list of arrays");
  return {handles, static_cast<std::size_t>(count)};
}

std::vector<Array> arrays_from(int32_t count, const trine_array* const* handles) {
  std::vector<Array> arrays;
  for (const trine_array* handle : handles_from(count, handles)) arrays.push_back(array_of(handle));
  return arrays;
}

DType dtype_from(std::int32_t number) {
  if (number < TRINE_BOOL || number > TRINE_COMPLEX128)
    fail<TypeError>("{} is not the number of a dtype", number);
  return static_cast<DType>(number);
}

Device device_from(const char* name) { return name == nullptr ? default_device() : Device(name); }

Shape list_from(std::int32_t count, const std::int64_t* entries) {
  if (count < 0 || count > TRINE_MAX_RANK)
    fail<ShapeError>("{} axes are outside the limit of {}", count, int{TRINE_MAX_RANK});
  if (count > 0) require(entries, "a list of extents or axes");
  return std::vector(entries, entries + count);
}

}  // namespace trine::c

const char* trine_last_error() { return trine::c::last_error; }
