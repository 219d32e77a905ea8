#include "support/schedules.hpp"

struct Sample {
  float value;
  std::int32_t sensor;
  std::uint32_t time;
};
GRIDLOOM_STRUCT(Sample, value, sensor, time);

TEST_CASE("copy_if, partition and unique agree with the standard library", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t n : test::sizes({512, 4096, 8192})) {
    INFO(n);
    auto values = test::random_values<std::int16_t>(n + 3);
    const Array<std::int16_t> x = Array(values).slice(3, n + 3);
    values.erase(values.begin(), values.begin() + 3);
    for (const int limit : {-40000, 0, 32000, 40000}) {
      if ((n > 100000 || test::simulated()) && limit != 0) continue;
      const auto above = [&](auto value) { return value > limit; };
      std::vector<std::int16_t> expected = values;
      const auto split = std::stable_partition(expected.begin(), expected.end(), above);
      CHECK_SAME(copy_if(x, above).to_vector(), {expected.begin(), split});
      const auto [kept, others] = partition(x, above);
      CHECK_SAME(kept.to_vector(), {expected.begin(), split});
      CHECK_SAME(others.to_vector(), {split, expected.end()});
    }
    const auto same_sign = [](auto a, auto b) { return (a < 0) == (b < 0); };
    values.erase(std::unique(values.begin(), values.end(), same_sign), values.end());
    CHECK_SAME(unique(x, same_sign).to_vector(), values);
  }
}

TEST_CASE("a selection of structs goes into a given array, and touches no more of it", "[kernels]") {
  ON_EACH_SCHEDULE();
  std::vector<Sample> samples;
  std::vector<Sample> expected;
  for (const float value : test::random_values<float>(3001)) {
    samples.push_back({value, static_cast<int>(samples.size() % 3), static_cast<unsigned>(samples.size())});
    if (samples.back().sensor != 1) expected.push_back(samples.back());
  }
  const Array<Sample> x(samples);
  const Array<bool> chosen{true, false, true};
  const auto is_chosen = [&](auto sample) { return chosen[sample.sensor]; };
  for (const std::int64_t room : {2002, 3001}) {
    const Array<Sample> out(room);
    CHECK_SAME(copy_if(x, out, is_chosen).to_vector(), expected);
    CHECK(out[2001].time == 0);
  }
  const Array<Sample> both(3001);
  using std::partition;
  CHECK(partition(x, both, is_chosen).others.size() == 1000);
  CHECK(both[2001].time == 1);
}

TEST_CASE("unique compares as == does, and a small result holds little memory") {
  ON_BOTH_KINDS();
  CHECK_SAME(unique(Array<float>{0.0f, -0.0f, NAN, NAN, 1, 1, 0}).to_vector(), std::vector{0.0f, NAN, NAN, 1.0f, 0.0f});
  const Array<int, 2> zeros(Shape{1000, 1000});
  CHECK(unique(zeros).size() == 1);  // The first call allocates what the stream keeps for all.
  const std::int64_t before = memory_usage().used_bytes;
  const Array<int> single = unique(zeros);
  CHECK((single.size() == 1 && memory_usage().used_bytes - before < 1000));
  CHECK(copy_if(Array<int>(), [](auto v) { return v > 0; }).empty());
}

TEST_CASE("runs of subnormal floats are told apart on every device") {
  const StreamScope scope(current_stream(test::emulated([](Capabilities& has) { has.denormals = false; })));
  const Array<float> x{-0.0f, 0, 1e-41f, 1e-41f, -1e-41f, 2e-41f, 0};
  const std::vector<float> firsts{-0.0f, 1e-41f, -1e-41f, 2e-41f, 0};
  CHECK_SAME(unique(x).to_vector(), firsts);
  const auto [keys, totals] = reduce_by_key(x, Array<int>{1, 2, 3, 4, 5, 6, 7});
  CHECK_SAME(keys.to_vector(), firsts);
  CHECK(totals.to_vector() == std::vector<std::int64_t>{3, 7, 5, 6, 7});
}

TEST_CASE("a mask selects by place") {
  const Array<int> x{1, 1, 2000000000, 0};
  CHECK(copy_if(x, Array<bool>{true, false, true, false}).to_vector() == std::vector{1, 2000000000});
  CHECK_REFUSED(copy_if(x, Array<bool>(3)), ArgumentError, "4", "3");
  static_assert(!SelectorOf<Array<bool>, int>);
}

TEST_CASE("gather and scatter undo each other", "[kernels]") {
  ON_BOTH_KINDS();
  const auto values = test::random_values<float>(1031);
  std::vector<std::uint16_t> order = test::iota<std::uint16_t>(1031);
  std::shuffle(order.begin(), order.end(), std::mt19937(3));
  std::vector<float> expected;
  expected.reserve(order.size());
  for (const std::uint16_t index : order) expected.push_back(values[index]);
  const Array<float> gathered = gather(Array(values), Array(order));
  CHECK_SAME(gathered.to_vector(), expected);
  const Array<float> back(1031);
  scatter(gathered, Array(order), back);
  CHECK_SAME(back.to_vector(), values);
  CHECK(gather(Array<int>(0), Array<int>(0)).empty());
}

TEST_CASE("a selection that cannot be right is refused, and changes nothing") {
  const Array<int> x{1, 2, 3};
  const Array<int> out{7, 7};
  const auto positive = [](auto v) { return v > 0; };
  CHECK_REFUSED(copy_if(x, out, positive), ArgumentError, "select_test.cpp",
                "3 elements are kept, but the output holds 2");
  CHECK_REFUSED(copy_if(x, x, positive), ArgumentError, "overlaps");
  CHECK_REFUSED(partition(x, out, positive), ArgumentError, "3 elements and the output 2");
  CHECK_REFUSED(copy_if(x, [&](auto v) { return out[0] = v; }), ArgumentError, "must not store");
  CHECK_REFUSED(gather(x, Array<int>{0, 3}, out), ArgumentError, "indices[1] is 3", "3 elements");
  CHECK_REFUSED(gather(x, Array<std::uint64_t>{UINT64_MAX, 0}, out), ArgumentError,
                "indices[0] is 18446744073709551615");
  CHECK_REFUSED(scatter(x, Array<int>{0, 1, -1}, out), ArgumentError, "indices[2] is -1");
  CHECK_REFUSED(scatter(x, Array<int>{0, 1}, out), ArgumentError, "2 indices for 3");
  CHECK_REFUSED(gather(x, Array<int>{2, 1, 0}, x), ArgumentError, "overlaps");
  CHECK_REFUSED(gather(x.clone(test::counterpart()), Array<int>{0, 1}, out), ArgumentError,
                "gather: its arrays are on two devices");
  CHECK(out.to_vector() == std::vector{7, 7});
}
