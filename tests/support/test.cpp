#include "support/test.hpp"

namespace test {

Device emulated(const std::function<void(Capabilities&)>& edit) {
  Capabilities claimed = default_device().capabilities();
  edit(claimed);
  return emulate(default_device(), claimed);
}

Device counterpart() {
  static const Device device = emulated([](Capabilities& claimed) {
    claimed.kind = claimed.kind == DeviceKind::cpu ? DeviceKind::gpu : DeviceKind::cpu;
    claimed.shares_host_memory = false;
    // No more than an AMD GPU has, for which scripts/other_targets.sh compiles these kernels.
    claimed.local_memory_bytes = std::min<std::int64_t>(claimed.local_memory_bytes, 64 << 10);
    claimed.compute_units = std::max<std::int64_t>(3, claimed.compute_units);
  });
  return device;
}

void impose_limits() {
  const char* chosen = std::getenv("GRIDLOOM_TEST_LIMITS");
  if (chosen == nullptr) return;
  const bool mobile = std::string_view(chosen) == "mobile";
  set_default_device(emulated([&](Capabilities& claimed) {
    claimed.kind = DeviceKind::gpu;
    claimed.max_group_size = mobile ? 64 : 256;
    claimed.max_group_shape = {claimed.max_group_size, claimed.max_group_size, 64};
    claimed.local_memory_bytes = mobile ? 16384 : 32768;
    claimed.shares_host_memory = claimed.sub_groups = false;
    if (!mobile) return;
    claimed.fp64 = claimed.atomics64 = false;
    claimed.address_bits = 32;
    claimed.max_allocation_bytes = std::min<std::int64_t>(claimed.max_allocation_bytes, 256 << 20);
  }));
}

bool simulated() { return default_device().platform_name() == "Oclgrind"; }

int kinds() { return simulated() && std::getenv("GRIDLOOM_TEST_LIMITS") != nullptr ? 1 : 2; }

bool needs(bool present, const std::string& what) {
  if (!present) WARN("skipped: the device lacks " << what);
  return present;
}

bool needs_narrow_structs() {
  return needs(default_device().known_defects().find("1 or 2 bytes") == std::string::npos,
               "sound copies of narrow structs");
}

Event increment(const Array<int>& x) {
  return parallel_for(x.size(), [&](auto i) { x[i] += 1; });
}

Tuned::Tuned(const std::function<void(Tuning&)>& edit) : before_(tuning()) {
  Tuning values = before_;
  edit(values);
  set_tuning(values);
}

Tuned::~Tuned() { set_tuning(before_); }

std::vector<std::uint64_t> seeds(const std::string& usual) {
  const char* given = std::getenv("GRIDLOOM_TEST_SEEDS");
  const std::string range = given != nullptr ? given : usual;
  std::vector<std::uint64_t> all(std::stoull(range.substr(range.find('-') + 1)) - std::stoull(range));
  std::iota(all.begin(), all.end(), std::stoull(range));
  return all;
}

std::vector<std::int64_t> sizes(const std::vector<std::int64_t>& edges) {
  std::vector<std::int64_t> all{0, 1, 4099, (1 << 24) + 1};
  for (const std::int64_t edge : edges) all.insert(all.end(), {edge - 1, edge, edge + 1});
  if (simulated()) std::erase_if(all, [](std::int64_t size) { return size > 20000; });
  return all;
}

}  // namespace test
