#include "support/test.hpp"

TEST_CASE("every device belongs to a platform and is selected by its index") {
  std::size_t count = 0;
  for (const Platform& platform : platforms()) count += platform.devices.size();
  REQUIRE(count == devices().size());
  for (std::size_t k = 0; k < count; ++k) CHECK(select_device(std::to_string(k)) == devices()[k]);
}

TEST_CASE("a device is selected by its kind, or part of its name in any case") {
  const Device device = select_device("");
  CHECK(select_device(device.is_gpu() ? "GPU" : " cpu ").kind() == device.kind());
  std::string part = device.name().substr(1);
  std::transform(part.begin(), part.end(), part.begin(), [](unsigned char c) { return std::toupper(c); });
  CHECK(select_device(part).name() == device.name());
}

TEST_CASE("a selector that matches nothing lists the devices") {
  CHECK_REFUSED(select_device("abacus"), DeviceError, "abacus", devices()[0].name(), "install");
  CHECK_REFUSED(select_device("99"), DeviceError, devices()[0].name());
  CHECK_REFUSED(select_device("-1"), DeviceError, devices()[0].name());
}

TEST_CASE("an emulated device cannot claim more than its hardware has") {
  CHECK_REFUSED(test::emulated([](Capabilities& c) { c.local_memory_bytes *= 2; }), ArgumentError,
                "local_memory_bytes");
  CHECK(test::counterpart().kind() != default_device().kind());
}

TEST_CASE("a stream's scope decides where new arrays go") {
  {
    const StreamScope scope(Stream{test::counterpart()});
    CHECK(Array<int>(1).device() == test::counterpart());
    CHECK(Array<int>(default_device(), 1).device() == default_device());
  }
  CHECK(Array<int>(1).device() == default_device());
}
