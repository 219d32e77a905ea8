#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

const Program& program() {
  static const Program built = Program::from_source(R"(#include <gridloom/grid.cl>
typedef float real;
typedef struct { int a[3]; int b[2]; int c; } Record;
kernel void saxpy(loom_space space, float a, global const float* x, global float* y) { LOOM_FOR(space, i) y[i] += a * x[i]; }
kernel void set(loom_space space, int value, global int* x) { LOOM_FOR(space, i) x[i] = value; }
kernel void numbers(int i, uint u, long l, real r, global long* out) { out[0] = i; out[1] = u; out[2] = l; out[3] = r * 4; }
kernel void reverse(global int* restrict x, local int* tile) {
  local int last;
  const int id = get_local_id(0);
  tile[id] = x[get_global_id(0)];
  if (id == 0) last = get_local_size(0) - 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[last - id];
}
kernel void records(Record first, global Record* out) {
  out[0] = first;
  for (int k = 0; k < 3; ++k) out[1].a[k] = k + 1;
  out[1].b[0] = 4; out[1].b[1] = 5; out[1].c = 6;
}
kernel void reals(global real* x) {}
kernel void triples(global float3* x) {}
kernel void quads(global float4* x) { x[get_global_id(0)] = x[get_global_id(0)].wzyx; }
#define LOOKUP(name) kernel void name(constant int* table, global int* out) { out[0] = table[1]; }
LOOKUP(lookup)
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void ids(global int* out) {
  out[get_global_id(0)] = get_local_id(0);
})");
  return built;
}

struct Record {
  std::array<int, 3> a;
  std::array<int, 2> b;
  int c;
};

constexpr Grid one{.global = {1}};

}  // namespace

TEST_CASE("a slice at any offset reaches a kernel", "[kernels]") {
  ON_BOTH_KINDS();
  for (const int offset : {0, 1, 3, 32, 128, 1024}) {
    const Array<float> x(test::iota<float>(2000));
    const Array<float> y(2000);
    program().kernel("saxpy")(101, 2, x.slice(offset, offset + 101), y.slice(2 * offset / 3, 2 * offset / 3 + 101));
    std::vector<float> expected(2000);
    for (int i = 0; i < 101; ++i) *(expected.begin() + 2 * offset / 3 + i) = static_cast<float>(2 * (offset + i));
    CHECK_SAME(y.to_vector(), expected);
  }
}

TEST_CASE("one slice stays valid beside hundreds of others, and a slice of a large array may be constant") {
  const Kernel add =
      Program::from_source("kernel void add(constant int* from, global int* to) { *to += *from; }").kernel("add");
  const Array<int> x(test::iota<int>(400 * 1024));
  for (int k = 2; k < 400; ++k) add(Grid{.global = {1}}, x.slice(1024, 1025), x.slice(k * 1024, k * 1024 + 1));
  const Array<int> large(default_device().capabilities().constant_memory_bytes < 1 << 24 ? 1 << 23 : 1);
  large.fill(5);
  add(Grid{.global = {1}}, large.slice(0, 1), x);
  CHECK(sum(x) == std::int64_t{400 * 1024} * (400 * 1024 - 1) / 2 + std::int64_t{398} * 1024 + 5);
}

TEST_CASE("a loop's name may hide a global array's") {
  const Array<int> x{1, 2};
  Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void k(loom_space s, global int* x, global int* y) { { const int x[2] = {5, 6}; LOOM_FOR(s, i) y[i] += x[i]; } })")
      .kernel("k")(2, x, x);
  CHECK(x.to_vector() == std::vector{6, 8});
}

TEST_CASE("an existing kernel runs unchanged with a Grid", "[kernels]") {
  const Array<int> x(test::iota<int>(10));
  program().kernel("reverse")(Grid{.global = {8}, .local = {4}}, x.slice(1, 9), Local<int>{4});
  CHECK(x.to_vector() == std::vector{0, 4, 3, 2, 1, 8, 7, 6, 5, 9});
  program().kernel("ids")(Grid{.global = {4}, .offset = {6}}, x);
  CHECK(x.slice(5, 10).to_vector() == std::vector{8, 0, 1, 2, 3});
  program().kernel("lookup")(one, x.slice(1, 3), x.slice(9, 10));
  CHECK(x[9] == 3);
  const Array<float> quads(test::iota<float>(8));
  program().kernel("quads")(one, quads.slice(4, 8));
  CHECK(quads.to_vector() == std::vector<float>{0, 1, 2, 3, 7, 6, 5, 4});
}

TEST_CASE("a slice reaches a kernel that has local memory, a prototype and callers", "[kernels]") {
  const Program called = Program::from_source(R"(
kernel void turn(global int* x, int add);
kernel void before(global int* x) { turn(x, 1); }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void turn(global int* x,  // in place
                                                                int add) {
  local int tile[4];
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[3 - get_local_id(0)] + add + __LINE__ - 9;
}
#define CALL(f) f(x, 2)
kernel void after(global int* x) { CALL(turn); })");
  const Array<int> x(test::iota<int>(10));
  called.kernel("turn")(Grid{.global = {8}}, x.slice(1, 9), 10);
  CHECK(x.to_vector() == std::vector{0, 14, 13, 12, 11, 18, 17, 16, 15, 9});
}

TEST_CASE("a slice reaches a kernel that has local memory, and that macros write", "[kernels]") {
  const Program written = Program::from_source(R"(
#define SWAP(T) local T tile[2]; tile[get_local_id(0)] = x[get_local_id(0)]; \
  barrier(CLK_LOCAL_MEM_FENCE); x[get_local_id(0)] = tile[1 - get_local_id(0)];
#define KERNEL(T) kernel void swap_##T(global T* const x) \
  { SWAP(T) }
KERNEL(int)
KERNEL(float)
#define PARAMETERS global int* x
kernel void listed(PARAMETERS) { SWAP(int) })");
  const Array<int> x(test::iota<int>(5));
  written.kernel("swap_int")(Grid{.global = {2}, .local = {2}}, x.slice(1, 3));
  written.kernel("listed")(Grid{.global = {2}, .local = {2}}, x.slice(3, 5));
  CHECK(x.to_vector() == std::vector{0, 2, 1, 4, 3});
}

TEST_CASE("a scalar converts only where its value is kept", "[kernels]") {
  const Kernel numbers = program().kernel("numbers");
  const Array<std::int64_t> out(4);
  numbers(one, std::size_t{7}, 8, -9, 0.25, out);
  CHECK(out.to_vector() == std::vector<std::int64_t>{7, 8, -9, 1});
  CHECK_REFUSED(numbers(one, 2.5, 0, 0, 0, out), ArgumentError, "argument 1 (int i)", "2.5");
  CHECK_REFUSED(numbers(one, 1LL << 31, 0, 0, 0, out), ArgumentError, "2147483648");
  CHECK_REFUSED(numbers(one, 0, -1, 0, 0, out), ArgumentError, "argument 2 (uint u)", "-1");
  CHECK_REFUSED(numbers(one, 0, 0, 0, 16777217, out), ArgumentError, "16777217");
  CHECK_REFUSED(numbers(one, 0, 0, 0, 1e300, out), ArgumentError, "real r");
  CHECK_REFUSED(numbers(one, 0, 0, out, 0, out), ArgumentError, "long l", "Array<int64_t>");
}

TEST_CASE("structs pass by value and as elements", "[kernels]") {
  const Array<Record> out(2);
  program().kernel("records")(one, Record{{9, 8, 7}, {6, 5}, 4}, out);
  CHECK_SAME(out.to_vector(), {{{9, 8, 7}, {6, 5}, 4}, {{1, 2, 3}, {4, 5}, 6}});
}

TEST_CASE("arguments that do not fit the signature are refused") {
  const Kernel saxpy = program().kernel("saxpy");
  const Array<float> x(4);
  using Triple = std::array<float, 3>;
  CHECK_REFUSED(saxpy(4, 1, Array<double>(4), x), ArgumentError,
                "<source>: kernel saxpy, argument 2 (global const float* x): got Array<double>; pass Array<float>");
  CHECK_REFUSED(saxpy(4, 1, x), ArgumentError, "takes 3", "got 2");
  CHECK_REFUSED(saxpy(4, 1, x, 2.0f), ArgumentError, "argument 3", "pass Array<float>");
  CHECK_REFUSED(saxpy(4, 1, x, Array<const float>(x)), ArgumentError, "Array<const float>");
  CHECK_REFUSED(saxpy(one, 1, x, x), ArgumentError, "Space");
  CHECK_REFUSED(saxpy(4, 1, x, x.clone(test::counterpart())), ArgumentError, "two devices", test::counterpart().name());
  CHECK_REFUSED(program().kernel("reals")(4, x), ArgumentError, "Grid");
  CHECK_REFUSED(program().kernel("reals")(one, Array<int>(1)), ArgumentError, "real* x", "pass Array<float>");
  CHECK_REFUSED(program().kernel("triples")(one, Array<Triple>(4)), ArgumentError, "12 bytes", "room of 4");
  CHECK_REFUSED(program().kernel("quads")(one, Array<float>(8).slice(1, 5)), ArgumentError, "multiple of 16 bytes");
  CHECK_REFUSED(program().kernel("records")(one, Triple{}, Array<Record>(2)), ArgumentError, "12 bytes", "24 bytes");
  CHECK_REFUSED(program().kernel("sapxy"), ArgumentError, "sapxy", "saxpy");
}

TEST_CASE("a grid or local memory that the device cannot give is refused") {
  const Kernel reverse = program().kernel("reverse");
  const Array<int> x(8);
  CHECK_REFUSED(reverse(one, x, Local<int>{1 << 28}), ArgumentError, "local memory");
  CHECK_REFUSED(reverse(one, x, Local<int>{-1}), ArgumentError, "-1");
  CHECK_REFUSED(reverse(one, x, x), ArgumentError, "pass Local<int>");
  CHECK_REFUSED(reverse({.global = {8}, .local = {3}}, x, Local<int>{3}), ArgumentError, "does not divide");
  CHECK_REFUSED(program().kernel("ids")({.global = {8}, .local = {2}}, x), ArgumentError, "requires 4");
}

TEST_CASE("threads launch one Kernel with arguments of their own") {
  const Kernel set = program().kernel("set");
  std::array<int, 8> wrong{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (std::size_t id = 0; id < wrong.size(); ++id) {
      threads.emplace_back([&, id] {
        const StreamScope scope(id % 2 == 0 ? Stream() : current_stream());
        for (std::size_t value = id; value < 800; value += 8) {
          const Array<int> x(100);
          set(100, value, x);
          wrong[id] += x.to_vector() == std::vector(100, static_cast<int>(value)) ? 0 : 1;
        }
      });
    }
  }
  CHECK(wrong == std::array<int, 8>{});
}

TEST_CASE("child: a launch just before exit", "[.]") {
  test::abort_on_late_releases();
  static const Array<int> global(1 << 20);
  static const PinnedArray<int> pinned(16);
  static const Stream stream;
  static const ReusableEvent event;
  copy(pinned, global.slice(0, 16));
  event.record(stream);
  CHECK_NOTHROW(program().kernel("set")(global.size(), 1, global));
}

TEST_CASE("a process may exit with static objects and a kernel on its way") {
  const test::Variable cold("POCL_KERNEL_CACHE", "0");
  const test::Outcome child = test::run_child("child: a launch just before exit");
  INFO(child.output);
  CHECK(child.status == 0);
}
