#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "support/test.hpp"

namespace {

struct Batch {
  PinnedArray<int> in{Shape{100}};
  Array<int> x{Shape{100}};
  PinnedArray<int> out{Shape{100}};
};

/// What a line threw.
PipelineError failure_of(const std::function<void()>& run) {
  try {
    run();
  } catch (const PipelineError& error) {
    return error;
  }
  return {"", -1, "no exception", nullptr};
}

/// A line of random stages, which checks that no two steps share a slot and that each finds what the last has left.
class RandomLine {
 public:
  explicit RandomLine(unsigned seed) : random_(seed), depth_(1 + below(5)), stages_(1 + below(5)), line_(depth_) {
    failing_stage = below(2 * stages_);
    failing_item = failing_stage < stages_ ? below(count) : count;
    for (int stage = 0; stage < stages_; ++stage) add(stage);
    line_.host("deliver", [this](Slot&, std::int64_t item) { delivered.push_back(item); });
  }

  PipelineError run() {
    return failure_of([&] { line_.run(count, {.threads = below(4)}); });
  }

  static constexpr int count = 40;
  int failing_stage;
  int failing_item;
  std::vector<std::int64_t> delivered;
  std::atomic<int> faults = 0;

 private:
  struct Slot {
    std::atomic<int> users = 0;
    std::int64_t last_step = -1;
  };

  int below(int end) { return static_cast<int>(random_() % static_cast<unsigned>(end)); }

  void add(int stage) {
    std::vector<int> delays(count);
    std::generate(delays.begin(), delays.end(), [&] { return below(3) == 0 ? below(400) : 0; });
    const auto step = [this, stage, delays](Slot& slot, std::int64_t item) {
      const std::int64_t before = stage > 0       ? item * stages_ + stage - 1
                                  : item < depth_ ? -1
                                                  : (item - depth_ + 1) * stages_ - 1;
      faults += slot.users++ != 0 || slot.last_step != before ? 1 : 0;
      std::this_thread::sleep_for(std::chrono::microseconds(delays[static_cast<std::size_t>(item)]));
      slot.last_step = item * stages_ + stage;
      --slot.users;
      if (stage == failing_stage && item >= failing_item) throw std::runtime_error("broken");
    };
    // A host function stands in for a kernel: it runs later, in the stage's stream, and fails there.
    const auto launch = [step](Slot& slot, std::int64_t item) {
      call(current_stream(), [step, &slot, item] { step(slot, item); });
    };
    const std::string name = std::to_string(stage);
    if (const int kind = below(4); kind < 2) {
      line_.host(name, step, {.workers = 1 + 2 * kind});
    } else {
      line_.device(name, launch, kind == 2 ? default_device() : test::counterpart());
    }
  }

  std::mt19937 random_;
  int depth_;
  int stages_;
  Pipeline<Slot> line_;
};

}  // namespace

TEST_CASE("a line reads, uploads, computes, downloads and writes in order", "[kernels]") {
  ON_BOTH_KINDS();
  const int depth = GENERATE(1, 3);
  const int threads = GENERATE(0, 1);
  const int count = test::simulated() ? 5 : 300;
  std::vector<int> results;
  const Array<std::int64_t> totals(count);
  Pipeline<Batch> line(depth);
  line.host("read",
            [&](Batch& batch, std::int64_t item) {
              const auto values = batch.in.host();
              std::iota(values.begin(), values.end(), item * 100);
              return item < count;
            })
      .device("upload", [](Batch& batch) { return copy(batch.in, batch.x); })
      .device("idle", [](Batch&) {})
      .device("compute",
              [&](Batch& batch, std::int64_t item) {
                parallel_for(100, [&](auto i) { batch.x[i] *= 2; });
                sum(batch.x, into(totals.slice(item, item + 1)));
              })
      .device("download", [](Batch& batch) { copy(batch.x, batch.out); })
      .host("write", [&](Batch& batch) {
        for (const int value : batch.out.host_read()) results.push_back(value / 2);
      });
  const PipelineReport report = line.run({.threads = threads});
  CHECK(report.items == count);
  CHECK_SAME(results, test::iota<int>(100 * count));
  CHECK(sum(totals) == std::int64_t{100} * count * (100 * count - 1));
  CHECK(line.run(0).items == 0);
}

TEST_CASE("random lines keep their order and their slots apart, and fail at the right item") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    RandomLine line(seed);
    const PipelineError error = line.run();
    CHECK(line.faults == 0);
    CHECK(line.delivered == test::iota<std::int64_t>(line.failing_item));
    CHECK(error.item() == (line.failing_item < RandomLine::count ? line.failing_item : -1));
    if (error.item() >= 0) CHECK(error.stage() == std::to_string(line.failing_stage));
  }
}

TEST_CASE("device stages are launched with no host wait between them, but not without bound") {
  std::promise<void> release;
  std::atomic<std::int64_t> launched = 0;
  Pipeline line(2, [] { return Array<int>(1); });
  line.device("first", [&](const Array<int>& x, std::int64_t item) {
    if (item == 0) call(current_stream(), [&] { release.get_future().wait(); });
    parallel_for(1, [&](auto i) { x[i] += 1; });
  });
  line.device("second", [&](const Array<int>& x, std::int64_t item) {
    parallel_for(1, [&](auto i) { x[i] = x[i] * 2 % 1001; });
    launched = item + 1;
  });
  auto run = std::async(std::launch::async, [&] { return line.run(1000, {.threads = 1}); });
  while (launched < 100) std::this_thread::yield();
  CHECK(run.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  CHECK(launched < 300);
  CHECK_REFUSED(line.run(1), ArgumentError, "already running");
  release.set_value();
  CHECK(run.get().items == 1000);
  int expected = 0;
  for (int k = 0; k < 500; ++k) expected = (expected + 1) * 2 % 1001;
  CHECK(line.slot(1)[0] == expected);
}

TEST_CASE("a line spans devices") {
  struct Pair {
    Array<int> here{default_device(), 1};
    Array<int> there{test::counterpart(), 1};
  };
  std::vector<int> results;
  Pipeline<Pair>(2)
      .device("fill", [](Pair& pair, std::int64_t item) { pair.here.fill(static_cast<int>(item)); })
      .device(
          "move", [](Pair& pair) { copy(pair.here, pair.there); }, test::counterpart())
      .host("collect", [&](Pair& pair) { results.push_back(pair.there[0]); })
      .run(20, {.threads = 1});
  CHECK(results == test::iota<int>(20));
}

TEST_CASE("a stage with several workers takes that many items at once") {
  std::atomic<int> inside = 0;
  const auto meet = [&](int&, std::int64_t item) {
    ++inside;
    while (inside < (item / 3 + 1) * 3) std::this_thread::yield();
  };
  CHECK(Pipeline<int>(3).host("meet", meet, {.workers = 3}).run(9).items == 9);
}

TEST_CASE("a failure names its stage and item, keeps its cause, and leaves the line usable") {
  bool broken = true;
  Pipeline line(2, [] { return Array<int>(4); });
  line.device("fill", [&](const Array<int>& x, std::int64_t item) { x.slice(0, broken && item == 3 ? 5 : 4).fill(1); });
  const PipelineError error = failure_of([&] { line.run(10); });
  CHECK(std::string(error.what()).starts_with("Pipeline stage \"fill\", item 3: "));
  CHECK_THROWS_AS(std::rethrow_exception(error.cause()), ArgumentError);
  CHECK(failure_of([&] { line.run(10); }).item() == 3);
  broken = false;
  CHECK(line.run(10).items == 10);
  CHECK(sum(line.slot(0)) == 4);
}

TEST_CASE("a cancelled line delivers the items that are under way") {
  std::int64_t started = 0;
  std::int64_t delivered = 0;
  Pipeline<int> line(4);
  line.host("start", [&](int&, std::int64_t item) {
    ++started;
    if (item == 5) line.cancel();
  });
  line.host("deliver", [&](int&) { ++delivered; });
  CHECK_REFUSED(line.run(), Cancelled, "\"start\", item 6: cancelled");
  CHECK((started == 6 && delivered == 6));
  CHECK(line.run(3).items == 3);
  line.cancel();
  CHECK_REFUSED(line.run(3), Cancelled, "item 0");
}

TEST_CASE("the report gives each stage's time, and the bottleneck") {
  const Array<float> x(1 << 20);
  x.fill(0).wait();
  const PipelineReport report =
      Pipeline<int>(2)
          .device("fill", [&](int&) { x.fill(1); })
          .host("nap", [](int&) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); })
          .run(4);
  REQUIRE(report.stages.size() == 2);
  CHECK(report.stages[0].busy_seconds > 0);
  CHECK(report.stages[1].busy_seconds >= 0.02);
  CHECK(std::abs(report.stages[1].busy_seconds + report.stages[1].waiting_seconds - report.seconds) < 1e-9);
  CHECK(report.bottleneck == (report.stages[0].busy_seconds >= report.stages[1].busy_seconds ? "fill" : "nap"));
  const auto held = [](int&) {
    call(current_stream(), [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); });
  };
  CHECK(Pipeline<int>(2).device("held", held).run(4).stages[0].busy_seconds >= 0.02);
  CHECK(to_string(report).find("the bottleneck is " + report.bottleneck) != std::string::npos);
}

TEST_CASE("a line that makes no sense is refused") {
  const auto nothing = [](int&) {};
  CHECK_REFUSED(Pipeline<int>(0), ArgumentError, "depth is 0");
  CHECK_REFUSED(Pipeline<int>(1).run(1), ArgumentError, "no stages");
  CHECK_REFUSED(Pipeline<int>(1).host("s", nothing, {.workers = 0}), ArgumentError, "\"s\" has 0 workers");
  CHECK_REFUSED(Pipeline<int>(1).host("s", nothing).run(-1), ArgumentError, "-1");
}

TEST_CASE("a traced program", "[.]") {
  const StreamScope on{Stream(test::counterpart())};
  const Array<int> x(std::vector{1, 2, 3});
  Pipeline<int>(1)
      .device("say \"d\xc3\xa9j\xc3\xa0\"\n\xff\\", [&](int&) { parallel_for(3, [&](auto i) { x[i] += 1; }); })
      .run(2);
  CHECK(x[0] == 3);
  x.fill(0);
}

TEST_CASE("GRIDLOOM_TRACE writes kernels, transfers, builds and stages, with names as text") {
  const test::Folder folder;
  const std::string file = (folder.path() / "trace.json").string();
  {
    const test::Variable trace("GRIDLOOM_TRACE", file.c_str());
    REQUIRE(test::run_child("a traced program").status == 0);
  }
  const std::string text = test::read(file);
  CHECK((text.starts_with("{\"traceEvents\":[{") && text.ends_with("}\n]}\n")));
  for (const std::string part :
       {R"("cat":"kernel","name":"parallel_for at )", R"("cat":"build","name":"parallel_for)",
        R"("cat":"transfer","name":"upload")", R"("cat":"transfer","name":"fill")", R"("args":{"item":1})",
        "\"stage\",\"name\":\"say \\u0022d\xc3\xa9j\xc3\xa0\\u0022\\u000a\\ufffd\\u005c\""}) {
    INFO(part);
    CHECK(text.find(part) != std::string::npos);
  }
  const test::Variable nowhere("GRIDLOOM_TRACE", (folder.path() / "missing" / "trace.json").c_str());
  const test::Outcome outcome = test::run_child("a traced program");
  CHECK((outcome.status == 0 && outcome.output.find("cannot write the trace") != std::string::npos));
}
