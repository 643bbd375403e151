#include <trine/raw_kernel.hpp>

#include <algorithm>
#include <cstring>
#include <map>

#include <trine/recording.hpp>

#include "array/launch.hpp"
#include "array/routine.hpp"
#include "kernels/arguments.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine {

using namespace detail;

namespace {

/// Nothing for void and for a structure.
std::optional<DType> dtype_for(const trine_raw_parameter& parameter) {
  switch (parameter.kind) {
    case TRINE_RAW_BOOL: return bool_;
    case TRINE_RAW_UNSIGNED:
    case TRINE_RAW_SIGNED: return integer_of_size(parameter.size, parameter.kind == TRINE_RAW_SIGNED);
    case TRINE_RAW_REAL: return parameter.size == 2 ? float16 : (parameter.size == 4 ? float32 : float64);
    case TRINE_RAW_PAIR: return parameter.size == 8 ? complex64 : complex128;
    default: return std::nullopt;
  }
}

/// One launch, as it is checked against the kernel.
class RawLaunch {
 public:
  RawLaunch(const std::string& name, const trine_raw_kernel& kernel) : name_(name.c_str()), kernel_(kernel) {}

  void set_geometry(const Shape& grid, const Shape& block, std::int64_t shared_mem) {
    set_extents(launch_.grid, "grid", grid, kernel_.largest_grid, 0);
    set_extents(launch_.block, "block", block, kernel_.largest_block, 1);
    if (element_count(block) > kernel_.most_threads) {
      fail<ValueError>("{}: the block {} has {} threads, but this kernel can have at most {}", name_,
                       to_string(block), element_count(block), kernel_.most_threads);
    }
    if (shared_mem < 0 || shared_mem > kernel_.most_shared_bytes)
      fail<ValueError>("{}: shared_mem is {}, but must be from 0 to {} bytes", name_, shared_mem,
                       kernel_.most_shared_bytes);
    launch_.shared_bytes = static_cast<std::uint32_t>(shared_mem);
  }

  void set_arguments(std::span<tracing::Argument> arguments) {
    if (arguments.size() != kernel_.parameter_count)
      fail<TypeError>("{}: the kernel takes {} argument(s), not {}", name_, kernel_.parameter_count,
                      arguments.size());
    for (std::size_t place = 0; place < arguments.size(); ++place) {
      const bool by_value = kernel_.parameters[place].passing == TRINE_RAW_BY_VALUE;
      if (by_value != Access::scalar(arguments[place].value).has_value()) {
        fail<TypeError>("{}: argument {} must be {}", name_, place + 1,
                        by_value ? "a number, not an array" : "an array, not a number");
      }
      by_value ? set_number(place, *Access::scalar(arguments[place].value))
               : set_array(place, arguments[place]);
    }
  }

  void run(DeviceState& device, const std::shared_ptr<trine_raw_kernel>& kernel) {
    if (std::ranges::find(launch_.grid, 0U) != std::end(launch_.grid)) return;
    job_.action = [kernel, sizes = launch_, name = std::string(name_)](const Job::Arguments& given) {
      std::vector<ElementBits> values(kernel->parameter_count);
      std::vector<void*> addresses;
      for (std::size_t place = 0, array = 0, word = 0; place < values.size(); ++place) {
        const trine_raw_parameter& parameter = kernel->parameters[place];
        if (parameter.passing == TRINE_RAW_BY_VALUE) {
          for (std::uint64_t& part : values[place]) part = given.scalars[word++];
        } else if (values[place][0] = reinterpret_cast<std::uintptr_t>(given.address(array++));
                   values[place][0] % parameter.alignment != 0) {
          fail<ValueError>("{}: argument {} is not aligned to {} bytes", name, place + 1,
                           parameter.alignment);
        }
        addresses.push_back(values[place].data());
      }
      trine_raw_launch launch = sizes;
      launch.arguments = addresses.data();
      given.device.launch_raw(kernel.get(), launch, name);
    };
    job_.is_repeatable = false;
    run_job(device, uses_, name_, job_);
  }

 private:
  void set_extents(std::uint32_t (&extents)[3], const char* what, const Shape& given,
                   const std::int64_t (&largest)[3], std::int64_t least) const {
    if (given.empty() || given.size() > 3)
      fail<ValueError>("{}: the {} {} does not have one to three extents", name_, what, to_string(given));
    for (std::size_t direction = 0; direction < 3; ++direction) {
      const std::int64_t extent = direction < given.size() ? given[direction] : 1;
      if (extent < least || extent > largest[direction]) {
        fail<ValueError>("{}: the {}'s {} extent is {}, but must be from {} to {}", name_, what,
                         "xyz"[direction], extent, least, largest[direction]);
      }
      extents[direction] = static_cast<std::uint32_t>(extent);
    }
  }

  void set_number(std::size_t place, const Scalar& number) {
    const std::optional<DType> dtype = dtype_for(kernel_.parameters[place]);
    if (!dtype)
      fail<TypeError>("{}: parameter {} is a structure, which cannot be passed by value", name_, place + 1);
    if (is_inexact(number.dtype()) && !is_inexact(*dtype))
      fail<TypeError>("{}: argument {} must be an integer, since the parameter is {}", name_, place + 1,
                      name(*dtype));
    // The two parts of a complex64 share a word, which no parameter of a recording can stand for.
    const auto [bits, parameter] = pass_number(*dtype == complex64 ? recording::pin(number) : number, *dtype,
                                               fmt::format("{}: argument {}", name_, place + 1));
    job_.add_scalar(*dtype == complex64 ? bits[0] | bits[1] << 32U : bits[0], parameter);
    job_.add_scalar(bits[1], *dtype == complex128 && parameter != 0 ? parameter + 1 : 0);
  }

  void set_array(std::size_t place, tracing::Argument& argument) {
    const trine_raw_parameter& parameter = kernel_.parameters[place];
    Array array = Access::array(argument.value);
    const DType wanted = dtype_for(parameter).value_or(array.dtype());
    if (array.dtype() != wanted && array.dtype() != component_of(wanted)) {
      fail<TypeError>("{}: argument {} is an array of {}, but the parameter points to {}", name_, place + 1,
                      name(array.dtype()), name(wanted));
    }
    const bool writes = parameter.passing == TRINE_RAW_TO_WRITE;
    if (writes) require_own_writable(argument, fmt::format("argument {}", place + 1), name_);
    if (!is_row_major(array.shape(), array.strides())) {
      if (writes)
        fail<ValueError>(
            "{}: argument {} is not row-major without gaps; pass a copy, or make the pointer const", name_,
            place + 1);
      array = dense(array, array.dtype(), name_);
    }
    uses_.push_back({std::move(array), writes});
  }

  const char* name_;
  const trine_raw_kernel& kernel_;
  trine_raw_launch launch_{};
  Job job_;  ///< Each number has two of its scalars.
  std::vector<ArrayUse> uses_;
};

}  // namespace

class RawKernel::State {
 public:
  State(std::string source, std::string name, std::vector<std::string> options)
      : source_(std::move(source)), name_(std::move(name)), options_(std::move(options)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const BackendScope scope;
    compiled_.clear();
  }

  const std::string& name() const { return name_; }

  std::shared_ptr<trine_raw_kernel> compiled_for(DeviceState& device) {
    const BackendScope scope;
    const std::lock_guard lock(mutex_);
    if (!compiled_.contains(&device)) {
      std::vector<const char*> flags(options_.size());
      std::ranges::transform(options_, flags.begin(),
                             [](const std::string& option) { return option.c_str(); });
      const trine_raw_source source{source_.c_str(), name_.c_str(), flags.data(),
                                    static_cast<std::uint32_t>(flags.size())};
      const auto release = [&device](trine_raw_kernel* kernel) { device.release_raw(kernel); };
      compiled_.emplace(&device, std::shared_ptr<trine_raw_kernel>(device.compile_raw(source), release));
    }
    return compiled_[&device];
  }

 private:
  const std::string source_;
  const std::string name_;
  const std::vector<std::string> options_;
  std::mutex mutex_;
  std::map<DeviceState*, std::shared_ptr<trine_raw_kernel>> compiled_;  ///< Recordings keep them too.
};

RawKernel::RawKernel(std::string source, std::string name, std::vector<std::string> options)
    : state_(std::make_shared<State>(std::move(source), std::move(name), std::move(options))) {}

void RawKernel::compile(Device device) const { state_->compiled_for(Access::state(device)); }

void RawKernel::operator()(const Shape& grid, const Shape& block, const std::vector<Operand>& arguments,
                           std::int64_t shared_mem) const {
  std::vector<tracing::Argument> all;
  all.reserve(arguments.size());
  for (const Operand& argument : arguments) all.push_back({argument});
  launch(grid, block, std::move(all), shared_mem, std::nullopt);
}

void RawKernel::launch(const Shape& grid, const Shape& block, std::vector<tracing::Argument> arguments,
                       std::int64_t shared_mem, std::optional<Device> device) const {
  DeviceState& place = device_of(arguments, device, state_->name().c_str());
  const std::shared_ptr<trine_raw_kernel> kernel = state_->compiled_for(place);
  RawLaunch launch(state_->name(), *kernel);
  launch.set_geometry(grid, block, shared_mem);
  launch.set_arguments(arguments);
  launch.run(place, kernel);
}

}  // namespace trine
