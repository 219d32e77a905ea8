#include "program/signature.hpp"

#include <algorithm>
#include <map>

#include <gridloom/build_options.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "program/parameter_edits.hpp"

namespace gridloom::detail {
namespace {

using TypeTable = std::map<std::string, DeviceType, std::less<>>;

const TypeTable& builtin_types() {
  static const TypeTable& table = *new TypeTable([] {
    TypeTable types;
    for (auto code = static_cast<int>(Scalar::i8); code <= static_cast<int>(Scalar::f64); ++code) {
      const auto scalar = static_cast<Scalar>(code);
      for (const std::int64_t lanes : {1, 2, 3, 4, 8, 16}) {
        const std::int64_t size = size_of(scalar) * (lanes == 3 ? 4 : lanes);
        types[formatted("{}{}", opencl_name(scalar), lanes == 1 ? "" : std::to_string(lanes))] = {scalar, lanes, size,
                                                                                                  size};
      }
    }
    types["bool"] = {Scalar::boolean, 1, 1, 1};
    return types;
  }());
  return table;
}

bool is_image_type(std::string_view name) {
  return (name.starts_with("image1d_") || name.starts_with("image2d_") || name.starts_with("image3d_")) &&
         (name.substr(8) == "t" || name.substr(8) == "array_t" || name.substr(8) == "buffer_t");
}

std::string_view access_name(cl_kernel_arg_access_qualifier access) {
  if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) return "read_only";
  return access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "write_only" : "read_write";
}

KernelParameter query_parameter(const cl::Kernel& kernel, cl_uint index) {
  constexpr std::string_view action = "read a kernel's signature";
  KernelParameter parameter;
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  check(kernel.getArgInfo(index, CL_KERNEL_ARG_NAME, &parameter.name), action);
  check(kernel.getArgInfo(index, CL_KERNEL_ARG_TYPE_NAME, &type), action);
  check(kernel.getArgInfo(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, &space), action);
  check(kernel.getArgInfo(index, CL_KERNEL_ARG_TYPE_QUALIFIER, &qualifiers), action);
  parameter.name = std::string(trim(parameter.name));
  type = std::string(trim(type));
  const bool pointer = type.ends_with('*');
  if (pointer) type.pop_back();
  parameter.type_name = trim(type);

  using Kind = KernelParameter::Kind;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  if (!pointer && (space != CL_KERNEL_ARG_ADDRESS_PRIVATE || is_image_type(type)))
    check(kernel.getArgInfo(index, CL_KERNEL_ARG_ACCESS_QUALIFIER, &access), action);
  if (type == "sampler_t") {
    parameter.kind = Kind::opaque;
  } else if (access != CL_KERNEL_ARG_ACCESS_NONE || is_image_type(type)) {
    parameter.kind = Kind::opaque;
    parameter.is_const = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    parameter.type_name = formatted("{} {}", access_name(access), parameter.type_name);
  } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    parameter.kind = space == CL_KERNEL_ARG_ADDRESS_GLOBAL  ? Kind::global
                     : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Kind::local
                                                            : Kind::constant;
    parameter.is_const = parameter.kind == Kind::constant || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  }
  if (const auto found = builtin_types().find(parameter.type_name); found != builtin_types().end()) {
    parameter.type = found->second;
  }
  return parameter;
}

std::vector<std::string> unknown_types(const std::vector<Signature>& signatures) {
  std::vector<std::string> names;
  for (const Signature& signature : signatures) {
    for (const KernelParameter& parameter : signature.parameters) {
      const std::string& name = parameter.type_name;
      if (parameter.type.size == 0 && parameter.kind != KernelParameter::Kind::opaque && name != "void" &&
          name != "loom_space" && std::find(names.begin(), names.end(), name) == names.end()) {
        names.push_back(name);
      }
    }
  }
  return names;
}

}  // namespace

int KernelParameter::image_rank() const {
  if (type_name.ends_with(" image1d_t")) return 1;
  if (type_name.ends_with(" image2d_t")) return 2;
  return type_name.ends_with(" image3d_t") ? 3 : 0;
}

std::string to_string(const KernelParameter& parameter) {
  using Kind = KernelParameter::Kind;
  if (parameter.kind == Kind::value || parameter.kind == Kind::opaque)
    return parameter.type_name + " " + parameter.name;
  return formatted("{} {}{}* {}",
                   parameter.kind == Kind::global  ? "global"
                   : parameter.kind == Kind::local ? "local"
                                                   : "constant",
                   parameter.is_const && parameter.kind != Kind::constant ? "const " : "", parameter.type_name,
                   parameter.name);
}

std::string to_string(const Signature& signature) {
  std::string list;
  for (const KernelParameter& parameter : signature.parameters)
    list += (list.empty() ? "" : ", ") + to_string(parameter);
  return formatted("kernel void {}({})", signature.name, list);
}

Signature query_signature(const cl::Kernel& kernel) {
  Signature signature;
  cl_uint parameters = 0;
  check(kernel.getInfo(CL_KERNEL_FUNCTION_NAME, &signature.name), "read a kernel's name");
  check(kernel.getInfo(CL_KERNEL_NUM_ARGS, &parameters), "read a kernel's signature");
  signature.name = std::string(trim(signature.name));
  for (cl_uint index = 0; index < parameters; ++index) signature.parameters.push_back(query_parameter(kernel, index));
  std::erase_if(signature.parameters, [](const KernelParameter& each) { return each.name == placeholder_name; });
  return signature;
}

std::vector<Signature> query_signatures(const cl::Program& program) {
  std::vector<Signature> signatures;
  std::size_t count = 0;
  check(program.getInfo(CL_PROGRAM_NUM_KERNELS, &count), "list a program's kernels");
  std::vector<cl::Kernel> kernels;
  if (count > 0) check(cl::Program(program).createKernels(&kernels), "list a program's kernels");
  signatures.reserve(kernels.size());
  for (const cl::Kernel& kernel : kernels) signatures.push_back(query_signature(kernel));
  std::sort(signatures.begin(), signatures.end(),
            [](const Signature& a, const Signature& b) { return a.name < b.name; });
  return signatures;
}

bool lacks_image_access(const std::vector<Signature>& signatures) {
  const auto lacks = [](const KernelParameter& parameter) {
    return parameter.kind == KernelParameter::Kind::opaque && !parameter.is_sampler() &&
           !contains(parameter.type_name, " ");
  };
  return std::any_of(signatures.begin(), signatures.end(), [&](const Signature& signature) {
    return std::any_of(signature.parameters.begin(), signature.parameters.end(), lacks);
  });
}

std::string type_probe(const std::vector<Signature>& signatures) {
  const std::vector<std::string> names = unknown_types(signatures);
  if (names.empty()) return {};
  std::string text = "kernel void loom_probe(global long* loom_facts) {\n";
  for (const std::string& name : names) {
    text += formatted(
        "  loom_facts[0] = sizeof({0});\n  loom_facts[1] = 1;\n  loom_facts[2] = -1;\n"
        "#ifdef __clang__\n  loom_facts[1] = __alignof__({0});\n",
        name);
    int index = 0;
    for (const auto& [builtin, type] : builtin_types()) {
      const char* needs = type.scalar == Scalar::f64 ? "cl_khr_fp64" : "__clang__";
      if (type.scalar != Scalar::f16) {
        text += formatted("#ifdef {}\n  if (__builtin_types_compatible_p({}, {})) loom_facts[2] = {};\n#endif\n", needs,
                          name, builtin, index);
      }
      ++index;
    }
    text += "#endif\n  loom_facts += 3;\n";
  }
  return text + "}\n";
}

void run_type_probe(DeviceState& device, const cl::Program& program, std::vector<Signature>& signatures) {
  constexpr std::string_view action = "measure a kernel's parameter types";
  const std::vector<std::string> names = unknown_types(signatures);
  std::vector<std::array<cl_long, 3>> facts(names.size());
  const std::size_t bytes = facts.size() * sizeof(facts[0]);
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, "loom_probe", &status);
  check(status, action);
  const cl::Buffer buffer(device.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, facts.data(), &status);
  check(status, action);
  const cl::CommandQueue queue(device.context(), device.handle, 0, &status);
  check(status, action);
  check(kernel.setArg(0, buffer), action);
  check(queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1), cl::NDRange(1)), action);
  check(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, facts.data()), action);

  for (Signature& signature : signatures) {
    for (KernelParameter& parameter : signature.parameters) {
      const auto found = std::find(names.begin(), names.end(), parameter.type_name);
      if (found == names.end()) continue;
      const auto [size, alignment, builtin] = facts[static_cast<std::size_t>(found - names.begin())];
      if (size == 0) throw_status(CL_INVALID_PROGRAM_EXECUTABLE, action);
      parameter.type = builtin >= 0 ? std::next(builtin_types().begin(), builtin)->second
                                    : DeviceType{Scalar::none, 1, size, alignment};
    }
  }
}

}  // namespace gridloom::detail
