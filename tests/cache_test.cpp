#include <sys/resource.h>

#include <csignal>
#include <future>

#include "program/disk_cache.hpp"
#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

namespace fs = std::filesystem;

/// An empty cache, and a kernel whose result comes from a header.
struct Fixture {
  test::Folder folder;
  fs::path cache = folder.path() / "cache";
  test::Variable place{"GRIDLOOM_CACHE_DIR", cache.c_str()};
  test::Variable limit{"GRIDLOOM_CACHE_MB", nullptr};
  fs::path header = folder.write("value.cl", "#define VALUE 1\n");
  fs::path file = folder.write(
      "k.cl", "#include \"value.cl\"\ntypedef int number;\nkernel void k(global number* x) { *x = VALUE; }\n");

  /// The kernel's result, and whether it had to be compiled.
  [[nodiscard]] std::pair<int, bool> run(const BuildOptions& options = {}) const {
    const std::int64_t before = build_counts().compiled;
    const Array<int> x(1);
    Program::load(file, options).kernel("k")(Grid{.global = {1}}, x);
    return {x[0], build_counts().compiled != before};
  }

  [[nodiscard]] fs::path entry() const { return fs::directory_iterator(cache)->path(); }
};

}  // namespace

TEST_CASE_METHOD(Fixture, "a warm cache builds nothing, and checks arguments as a cold one does") {
  CHECK(run() == std::pair(1, true));
  CHECK(run() == std::pair(1, false));
  CHECK(test::read(entry()).starts_with("gridloom program 1\n"));
  CHECK_REFUSED(Program::load(file).kernel("k")(Grid{.global = {1}}, Array<float>(1)), ArgumentError,
                "argument 1 (global number* x): got Array<float>; pass Array<int>");
}

TEST_CASE_METHOD(Fixture, "a changed header, option or device rebuilds") {
  CHECK(run() == std::pair(1, true));
  folder.write("value.cl", "#define VALUE 2\n");
  CHECK(run() == std::pair(2, true));
  CHECK(run({.fast_math = true}) == std::pair(2, true));
  const StreamScope scope(current_stream(test::counterpart()));
  CHECK(run() == std::pair(2, true));
}

TEST_CASE_METHOD(Fixture, "a costly binary is fetched only on request, and arguments are checked without it") {
  const Device device = test::emulated([](Capabilities&) {});
  device.state().quirks.compiles_for_binary = true;
  const StreamScope on(current_stream(device));
  folder.write("value.cl", "#define VALUE 1\n#define K(name) kernel void name(int n) {}\nK(a) K(b) K(c) K(d)\n");
  const std::int64_t requests = test::binary_requests();
  for (int round = 0; round < 2; ++round) {
    CHECK_REFUSED(Program::load(file).kernel("k")(Grid{.global = {1}}, Array<float>(1)), ArgumentError, "Array<int>");
    CHECK(run() == std::pair(1, true));
  }
  CHECK(test::binary_requests() == requests);
  CHECK(run({.store_binary = true}) == std::pair(1, true));
  CHECK(run() == std::pair(1, false));
  CHECK(cache_info().entries == 1);
}

TEST_CASE_METHOD(Fixture, "an entry that does not tell an image's access is rebuilt") {
  if (!test::needs(default_device().capabilities().images, "images")) return;
  const auto signature = [] { return Program::from_source("kernel void k(image2d_t x) {}").kernel("k").signature(); };
  CHECK(signature() == "kernel void k(read_only image2d_t x)");
  const std::string key = entry().stem().string();
  detail::CacheEntry old = detail::load_cached(key).value();
  old.signatures.at(0).parameters.at(0).type_name = "image2d_t";
  detail::store_cached(key, [&] { return old; });
  CHECK(signature() == "kernel void k(read_only image2d_t x)");
}

TEST_CASE_METHOD(Fixture, "a damaged entry is rebuilt") {
  CHECK(run() == std::pair(1, true));
  const std::string whole = test::read(entry());
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  std::vector damaged{whole.substr(0, whole.size() / 2), flipped, std::string(), whole + whole};
  for (const std::uint32_t random : test::random_values<std::uint32_t>(4))
    damaged.push_back(std::string(whole).replace(random % whole.size(), random >> 28, 1 + (random >> 26 & 3), '\x5a'));
  for (const std::string& bytes : damaged) {
    folder.write(entry(), bytes);
    CHECK(run() == std::pair(1, true));
  }
  CHECK(run() == std::pair(1, false));
}

TEST_CASE_METHOD(Fixture, "a cache that cannot be written is no failure") {
  const test::Variable blocked("GRIDLOOM_CACHE_DIR", GENERATE(true, false) ? (file / "cache").c_str() : nullptr);
  const test::Variable home("HOME", nullptr);
  const test::Variable xdg("XDG_CACHE_HOME", nullptr);
  CHECK(run() == std::pair(1, true));
  CHECK(cache_info().entries == 0);
}

TEST_CASE_METHOD(Fixture, "a full disk leaves no part of an entry behind") {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  detail::store_cached(std::string(32, 'a'), [&] {
    const rlimit full{10, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
    return detail::CacheEntry{"binary", "", {}};
  });
  setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  CHECK(fs::is_empty(cache));
  CHECK(run() == std::pair(1, true));
}

TEST_CASE_METHOD(Fixture, "the oldest entries go when the cache is over its limit, and no other file") {
  const test::Variable small("GRIDLOOM_CACHE_MB", "1");
  const fs::path old = folder.write("cache/" + std::string(32, 'a') + ".program", std::string(1 << 20, 'x'));
  const fs::path foreign = folder.write("cache/notes.txt", std::string(2 << 20, 'x'));
  CHECK(run() == std::pair(1, true));
  CHECK_FALSE(fs::exists(old));
  CHECK(clear_cache() == 1);
  CHECK(fs::exists(foreign));
}

TEST_CASE("child: one kernel", "[.]") {
  const Array<int> x(1);
  Program::from_source("kernel void k(global int* x) { *x = 5; }").kernel("k")(Grid{.global = {1}}, x);
  CHECK(x[0] == 5);
}

TEST_CASE("child: killed while it writes the cache", "[.]") {
  const auto watch = [](const std::stop_token& stop) {
    while (!fs::exists(cache_info().folder) || fs::is_empty(cache_info().folder)) {
      if (stop.stop_requested()) return;
    }
    CHECK(std::raise(SIGKILL) == 0);
  };
  const std::jthread killer(watch);
  static_cast<void>(Program::from_source("kernel void k(global int* x) { *x = 5; }"));
}

TEST_CASE_METHOD(Fixture, "a process that is killed while it writes an entry does no harm") {
  CHECK(test::run_child("child: killed while it writes the cache").status != 0);
  CHECK_FALSE(fs::is_empty(cache));
  CHECK(test::run_child("child: one kernel").status == 0);
  CHECK(cache_info().entries == 1);
}

TEST_CASE_METHOD(Fixture, "the cache is private, and an entry that others could have written is not trusted") {
  CHECK(run() == std::pair(1, true));
  CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
  CHECK(fs::status(entry()).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::permissions(entry(), fs::perms::all);
  CHECK(run() == std::pair(1, false));
  fs::permissions(cache, fs::perms::all);
  CHECK(run() == std::pair(1, true));
  CHECK(run() == std::pair(1, false));
}

TEST_CASE_METHOD(Fixture, "sixteen processes fill an empty cache at once") {
  std::array<std::future<test::Outcome>, 16> children;
  for (auto& child : children) child = std::async(std::launch::async, test::run_child, "child: one kernel");
  for (auto& child : children) {
    const test::Outcome outcome = child.get();
    INFO(outcome.output);
    CHECK(outcome.status == 0);
  }
  CHECK(cache_info().entries == 1);
  CHECK(test::run_child("child: one kernel").status == 0);
}

TEST_CASE("child: runs a lambda, and tells how many programs it compiled", "[.]") {
  CHECK(test::increment(Array<int>(3)).mark().queue != nullptr);
  std::printf("compiled %d\n", static_cast<int>(build_counts().compiled));
}

TEST_CASE_METHOD(Fixture, "of the processes that start together, one compiles") {
  std::vector<std::future<test::Outcome>> children(4);
  for (auto& child : children) child = std::async(std::launch::async, test::run_child, "child: runs a lambda*");
  int compilers = 0;
  for (auto& child : children) {
    const test::Outcome outcome = child.get();
    CHECK(outcome.status == 0);
    compilers += outcome.output.find("compiled 0") == std::string::npos ? 1 : 0;
  }
  CHECK(compilers == 1);
  CHECK(std::distance(fs::directory_iterator(cache), {}) == 1);
}

TEST_CASE_METHOD(Fixture, "a shipped cache is read whoever may write it, and a damaged entry there is passed over") {
  const fs::path shipped = folder.path() / "shipped";
  CHECK_REFUSED(use_shipped_cache(shipped), ArgumentError, "shipped is no folder", "gridloom cache fill");
  {
    const test::Variable filling("GRIDLOOM_FILL_CACHE", shipped.c_str());
    CHECK(run() == std::pair(1, true));
    const test::Variable nowhere("GRIDLOOM_FILL_CACHE", "/dev/null/shipped");
    CHECK_REFUSED(run(), Error, "Could not write /dev/null/shipped");
  }
  const test::Variable off("GRIDLOOM_CACHE_MB", "0");
  const fs::path stored = fs::directory_iterator(shipped)->path();
  fs::permissions(shipped, fs::perms::all);
  fs::permissions(stored, fs::perms::all);
  use_shipped_cache(shipped);
  CHECK(run() == std::pair(1, false));
  fs::resize_file(stored, fs::file_size(stored) - 1);
  CHECK(run() == std::pair(1, true));
}
