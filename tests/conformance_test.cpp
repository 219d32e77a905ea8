// What OpenCL leaves undefined, and drivers let pass. The test `unknown_driver` runs these cases, and many others,
// before the referee.
#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

const Program& adding_program() {
  static const Program built = Program::from_source(R"(
    kernel void add(global int* to, global const int* from) { to[get_global_id(0)] += from[get_global_id(0)]; }
    kernel void look_up(global int* to, constant int* table) { to[get_global_id(0)] = table[get_global_id(0)]; })");
  return built;
}

const Grid one_group{.global = 32, .local = 32};

}  // namespace

TEST_CASE("streams and the host work on separate slices of one array", "[undefined]") {
  const Array<int> x(4096);
  const std::array streams{Stream(), Stream()};
  for (int round = 0; round < 3; ++round) {
    for (std::int64_t k = 0; k < 2; ++k) {
      const StreamScope on(streams.at(static_cast<std::size_t>(k)));
      x.slice(k * 1024, k * 1024 + 1024).fill(static_cast<int>(k) + round);
    }
    copy(std::vector{round}, x.slice(4000, 4001));
  }
  CHECK(std::vector<int>{x[0], x[1023], x[1024], x[2048], x[4000]} == std::vector{2, 2, 3, 0, 2});
}

TEST_CASE("a kernel writes one slice of an array, and reads another", "[undefined]") {
  const Array<int> x(test::iota<int>(2048));
  adding_program().kernel("add")(one_group, x.slice(1024, 1056), x.slice(0, 32));
  adding_program().kernel("add")(one_group, x.slice(0, 32), x.slice(1024, 1056));
  CHECK(std::vector<int>{x[1], x[32], x[1025], x[1056]} == std::vector{1027, 32, 1026, 1056});
}

TEST_CASE("a constant parameter takes any slice of an array that is larger than constant memory") {
  const Device device = test::emulated([](Capabilities& claimed) { claimed.constant_memory_bytes = 65000; });
  const StreamScope on(current_stream(device));
  const std::int64_t count = GENERATE(16250, 40000);
  const Array<int> table(test::iota<int>(count));
  const Array<int> out(64);
  for (const int from : {0, 3, 1024}) {
    for (const int to : {0, 1}) {
      adding_program().kernel("look_up")(one_group, out.slice(to, to + 32), table.slice(from, from + 32));
      CHECK(out[to + 31] == from + 31);
    }
  }
}

TEST_CASE("work that was only polled for is visible to another stream") {
  const Array<int> x(test::iota<int>(32));
  const Array<int> y(32);
  for (const Event filled = y.fill(5); !filled.done();) std::this_thread::yield();
  const StreamScope on{Stream()};
  adding_program().kernel("add")(one_group, x, y);
  CHECK(x[31] == 36);
}

TEST_CASE("the referee sees a known driver's shortcuts, and GRIDLOOM_CONFORMING turns them off") {
  if (!test::needs(default_device().capabilities().shares_host_memory && test::shim_is_linked(), "shortcuts")) return;
  const test::Variable referee("GRIDLOOM_TEST_REFEREE", "known");
  const std::string output = test::run_child("[undefined]").output;
  CHECK(output.find("foul: one queue changes a buffer") != std::string::npos);
  CHECK(output.find("foul: host memory is shared") != std::string::npos);
  const test::Variable conforming("GRIDLOOM_CONFORMING", "1");
  const test::Outcome outcome = test::run_child("[undefined]");
  INFO(outcome.output);
  CHECK(outcome.status == 0);
}
