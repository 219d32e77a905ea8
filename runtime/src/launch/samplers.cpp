#include "launch/samplers.hpp"

#include <array>
#include <map>
#include <mutex>
#include <tuple>

namespace gridloom::detail {
namespace {

struct Samplers {
  explicit Samplers(DeviceState& device) : context(device.context()) {}

  cl::Context context;
  std::mutex mutex;
  std::map<std::tuple<bool, Sampler::Addressing, Sampler::Filter>, cl::Sampler> made;
};

}  // namespace

cl::Sampler sampler_for(DeviceState& device, const Sampler& sampler) {
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                    CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  auto& samplers = device.part<Samplers>();
  const std::scoped_lock lock(samplers.mutex);
  cl::Sampler& handle = samplers.made[{sampler.normalized, sampler.addressing, sampler.filter}];
  if (handle() == nullptr) {
    cl_int status = CL_SUCCESS;
    handle = cl::Sampler(samplers.context, sampler.normalized ? CL_TRUE : CL_FALSE,
                         modes.at(static_cast<std::size_t>(sampler.addressing)),
                         sampler.filter == Sampler::Filter::linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    check(status, "create a sampler");
  }
  return handle;
}

}  // namespace gridloom::detail
