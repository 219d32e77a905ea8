#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gridloom/detail/type.hpp>
#include <gridloom/space.hpp>

#include "driver/device_state.hpp"

namespace gridloom::detail {

/// An OpenCL C type, with typedefs resolved.
struct DeviceType {
  Scalar scalar = Scalar::none;  ///< `none` for a struct or void.
  std::int64_t lanes = 1;
  std::int64_t size = 0;  ///< 0 where it is unknown.
  std::int64_t alignment = 1;
};

struct KernelParameter {
  enum class Kind : std::uint8_t { value, global, constant, local, opaque };

  std::string name;
  /// As written. For a pointer, of what it points to. For an image, with its access: "read_only image2d_t".
  std::string type_name;
  Kind kind = Kind::value;
  bool is_const = false;  ///< The kernel only reads the array or image.
  DeviceType type;

  [[nodiscard]] bool takes_array() const { return kind == Kind::global || kind == Kind::constant; }
  [[nodiscard]] bool is_sampler() const { return kind == Kind::opaque && type_name == "sampler_t"; }
  [[nodiscard]] bool is_read_write_image() const { return type_name.starts_with("read_write "); }
  /// 1 to 3 for image1d_t to image3d_t, else 0.
  [[nodiscard]] int image_rank() const;
};

struct Signature {
  std::string name;
  std::vector<KernelParameter> parameters;

  [[nodiscard]] bool takes_space() const {
    return !parameters.empty() && parameters[0].kind == KernelParameter::Kind::value &&
           parameters[0].type_name == "loom_space";
  }
};

/// For example "global const float* x".
std::string to_string(const KernelParameter& parameter);
std::string to_string(const Signature& signature);

/// Types other than OpenCL's own are left unknown.
Signature query_signature(const cl::Kernel& kernel);
/// The same for all kernels of a program, by name.
std::vector<Signature> query_signatures(const cl::Program& program);

/// Whether an image parameter lacks its access, as in a cache entry that release 0.1.0 wrote.
bool lacks_image_access(const std::vector<Signature>& signatures);

/// A kernel to append to the source, which finds out the unknown types. Empty if there are none.
std::string type_probe(const std::vector<Signature>& signatures);
/// Runs that kernel, and fills the types in.
void run_type_probe(DeviceState& device, const cl::Program& program, std::vector<Signature>& signatures);

}  // namespace gridloom::detail
