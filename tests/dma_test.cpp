#include "support/boundary.hpp"
#include "support/test.hpp"
#include "test_kernels.hpp"

namespace {

constexpr int tile_elements = 512;
constexpr int array_elements = 1024;

struct TransferCase {
  int tile_at, array_at, pitch, array_pitch, rows, columns;
  int top, left, height, width, radius, corners, boundary;
};

/// Random transfers of one pattern, half of them aligned for wide accesses.
class TransferCases {
 public:
  TransferCases(std::string pattern, int count) : pattern_(std::move(pattern)) {
    for (int k = 0; k < count; ++k) add(k % 2 == 0 ? 1 : 1 << between(1, 4));
  }

  std::vector<TransferCase> cases;
  std::vector<std::int64_t> indices;

 private:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }

  void add(int step) {
    const auto aligned = [&](int least) { return (least + between(0, 3) + step - 1) / step * step; };
    TransferCase c{aligned(0), aligned(1), 0, 0, between(0, 7), between(0, 35), 0, 0, 1, 1, 0, 1, 0};
    if (pattern_.ends_with("sequential")) {
      c.rows = 1;
      c.columns = between(0, 490);
    } else if (pattern_ == "halo") {
      c.radius = between(0, 3);
      c.rows = between(1, 4);
      c.columns = between(1, 30);
      c.height = between(1, 9);
      c.width = between(1, 60);
      c.top = between(-3, c.height + 2);
      c.left = between(-2, c.width / step + 1) * step + c.radius;
      c.corners = between(0, 1);
      c.boundary = between(0, 3);
    }
    const bool indexed = pattern_ == "gather" || pattern_ == "scatter";
    if (indexed) c.columns = std::max(1, c.columns / step) * step;
    c.pitch = indexed ? c.columns : aligned(c.columns + 2 * c.radius);
    c.array_pitch = indexed ? c.columns : aligned(std::max(c.columns, c.width));
    cases.push_back(c);
    std::vector<std::int64_t> order = test::iota<std::int64_t>(25);
    std::shuffle(order.begin(), order.end(), random_);
    order.resize(tile_elements);
    indices.insert(indices.end(), order.begin(), order.end());
  }

  std::string pattern_;
  std::mt19937 random_{7};
};

template <class Word, std::size_t Words>
void check_patterns(Staging staging) {
  using Element = std::array<Word, Words>;
  INFO(to_string(staging) << ", elements of " << sizeof(Element) << " bytes");
  const Program program = Program::load(
      test_kernels(), "dma_patterns.cl",
      {.defines = {Define::type<Word>("WORD"), {"WORDS", Words}, {"TILE", tile_elements}, {"ARRAY", array_elements}},
       .traversal = Traversal::strided,
       .staging = staging});
  const int count = test::simulated() ? 12 : 400;
  const auto random_elements = [](std::int64_t size, std::uint64_t seed) {
    std::vector<Element> elements(static_cast<std::size_t>(size));
    std::memcpy(elements.data(), test::random_values<Word>(size * std::int64_t{Words}, seed).data(),
                elements.size() * sizeof(Element));
    return elements;
  };
  for (const Kernel& kernel : program.kernels()) {
    const std::string& pattern = kernel.name();
    INFO(pattern);
    const TransferCases all(pattern, count);
    std::vector<Element> tiles = random_elements(count * tile_elements, 1);
    std::vector<Element> arrays = random_elements(count * array_elements, 2);
    const Array<Element> device_tiles(tiles);
    const Array<Element> device_arrays(arrays);
    kernel(Grid{.groups = count}, Array(all.cases), Array(all.indices), device_tiles, device_arrays);
    const std::vector<Element> got = device_tiles.to_vector();

    for (std::size_t group = 0; group < all.cases.size(); ++group) {
      const TransferCase& c = all.cases[group];
      Element* array = arrays.data() + group * array_elements;
      const auto in_halo = [&](int at, int extent) { return at < 0 || at >= extent; };
      for (int r = -c.radius; r < c.rows + c.radius; ++r) {
        for (int k = -c.radius; k < c.columns + c.radius; ++k) {
          const std::size_t at =
              group * tile_elements + static_cast<std::size_t>(c.tile_at + (r + c.radius) * c.pitch + k + c.radius);
          std::int64_t row = r;
          std::int64_t column = k;
          if (pattern == "gather" || pattern == "scatter")
            row = all.indices[group * tile_elements + static_cast<std::size_t>(r)];
          if (pattern == "halo") {
            row = test::bounded(c.top + r, c.height, static_cast<Boundary::Rule>(c.boundary));
            column = test::bounded(c.left + k, c.width, static_cast<Boundary::Rule>(c.boundary));
          }
          if (c.corners == 0 && in_halo(r, c.rows) && in_halo(k, c.columns)) {
            tiles[at] = got[at];
          } else if (row < 0 || column < 0) {
            tiles[at] = c.radius % 2 != 0 ? array[0] : Element{};
          } else if (pattern.starts_with("store") || pattern == "scatter") {
            array[c.array_at + row * c.array_pitch + column] = tiles[at];
          } else {
            tiles[at] = array[c.array_at + row * c.array_pitch + column];
          }
        }
      }
    }
    CHECK_SAME(got, tiles);
    CHECK_SAME(device_arrays.to_vector(), arrays);
  }
}

Program staged_program(const std::string& objects, const std::string& body = "") {
  return Program::from_source("#include <gridloom/dma.cl>\n" + objects + "\nkernel void k(global float* x) {\n" + body +
                              "}\n");
}

}  // namespace

TEMPLATE_TEST_CASE("every pattern moves what a host copy does, and nothing else", "[kernels]", std::uint8_t,
                   std::uint32_t, std::uint64_t) {
  if (sizeof(TestType) < 4 && !test::needs_narrow_structs()) return;
  for (const Staging staging : stagings()) check_patterns<TestType, sizeof(TestType) == 4 ? 1 : 3>(staging);
}

TEST_CASE("rings and hand-written buffering see every tile whole", "[kernels]") {
  const int depth = GENERATE(1, 2, 7);
  for (const Staging staging : stagings()) {
    if (staging == Staging::cooperative && depth != 2) continue;
    const Program program =
        Program::load(test_kernels(), "dma_loops.cl", {.defines = {{"DEPTH", depth}}, .staging = staging});
    for (const std::int64_t n : {0, 1, 200, 601, 4099, test::simulated() ? 1399 : 3000017}) {
      const auto a = test::random_values<std::int16_t>(n, 1);
      const std::vector<int> wide(a.begin(), a.end());
      std::vector<int> expected = wide;
      for (auto tile = expected.begin(); tile != expected.end();) {
        const auto end = tile + std::min<std::int64_t>(200, expected.end() - tile);
        std::reverse(std::exchange(tile, end), end);
      }
      for (std::size_t k = 0; k < expected.size(); ++k) expected[k] += static_cast<int>(k);
      for (const Kernel& kernel : program.kernels()) {
        INFO(kernel.name() << ", " << to_string(staging) << ", depth " << depth << ", " << n);
        const Array<int> out(n);
        kernel(Grid{.groups = n > 5000 ? 301 : 2}, Array(wide), Array(test::iota<int>(n)),
               Array(test::iota<unsigned>(n)), out, n);
        CHECK_SAME(out.to_vector(), expected);
      }
    }
  }
}

TEST_CASE("the runtime sizes a staged kernel's groups, whose arrays may be slices") {
  const Kernel kernel = staged_program("LOOM_DMA(a, 0, 32, 64, 64);\nLOOM_DMA_RING(b, 1, 2,\n 32, 1 << 6, 96);",
                                       "if (get_global_id(0) == 0) x[0] = get_local_size(0), x[1] = get_num_groups(0);")
                            .kernel("k");
  const Array<float> x(3);
  kernel(Grid{.groups = 5}, x.slice(1, 3));
  const int size = stagings().front() == Staging::warps ? 160 : 64;
  CHECK(x.to_vector() == std::vector<float>{0, static_cast<float>(size), 5});
  CHECK(kernel.max_group_size() == size);
  CHECK_REFUSED(kernel(Grid{.global = 64, .local = 32}, x), ArgumentError, "requires");
  CHECK_REFUSED(kernel(Grid{.global = 64, .groups = 1}, x), ArgumentError, "both");
  CHECK_REFUSED(Program::from_source("kernel void k(int x) {}").kernel("k")(Grid{.groups = 1}, 0), ArgumentError,
                "their size");
}

TEST_CASE("an include may lie between DMA objects and their kernel") {
  const test::Folder folder;
  folder.write("objects.cl", "LOOM_DMA(a, 0, 32, 64, 64)\n");
  folder.write("last.cl", "kernel void last(global int* x) { x[0] = LOOM_DMA_DEPTH(c); }\n");
  const Program program = Program::load(folder.write("main.cl", R"(#include <gridloom/dma.cl>
#include "objects.cl"
kernel void first(global int* x) { x[0] = LOOM_DMA_DEPTH(a); }
#include "objects.cl"
LOOM_DMA(b, 1, 32, 64, 96)
kernel void second(global int* x) { x[0] = LOOM_DMA_DEPTH(a) + LOOM_DMA_DEPTH(b); }
LOOM_DMA(c, 0, 32, 32, 32)
#include "last.cl"
)"),
                                        {.staging = Staging::cooperative});
  CHECK(program.kernel("first").max_group_size() == 64);
  CHECK(program.kernel("second").max_group_size() == 64);
  CHECK(program.kernel("last").max_group_size() == 32);
}

TEST_CASE("DMA objects that could hang are refused before the launch") {
  CHECK_REFUSED(staged_program("LOOM_DMA(a, 0, 48, 64, 64)"), BuildError, "<source>:2", "multiples of 32");
  CHECK_REFUSED(staged_program("LOOM_DMA(a, 0, 32, 100, 128)"), BuildError, "multiples of 32");
  CHECK_REFUSED(staged_program("LOOM_DMA(a, 7, 32, 64, 64)"), BuildError, "at most 7");
  CHECK_REFUSED(staged_program("LOOM_DMA_RING(a, 0, 8, 32, 64, 64)"), BuildError, "at most 7");
  CHECK_REFUSED(staged_program("LOOM_DMA(a, 0, 32, 64, 32)"), BuildError, "after the compute");
  CHECK_REFUSED(staged_program("LOOM_DMA_RING(a, 0, 4, 256, 64, 64)"), BuildError, "at most 1024");
  CHECK_REFUSED(staged_program("LOOM_DMA_RING(a, 0, 2, 32, 64, 64) LOOM_DMA(b, 1, 32, 64, 128)"), BuildError,
                "a and b share an id");
  CHECK_REFUSED(staged_program("LOOM_DMA(a, 0, 32, 64, 64) LOOM_DMA(b, 1, 32, 32, 128)"), BuildError,
                "differ in their compute");
  CHECK_REFUSED(staged_program("", "LOOM_DMA(a, 0, 32, 64, 64);"), BuildError, "directly before");

  const std::string object = "LOOM_DMA(a, 0, 32, 64, 64)";
  const std::string loop = "local float b[8]; LOOM_DMA_FOR(a, t, s, 0, 2, 1, loom_load_sequential(b, x, 8)) ";
  CHECK_REFUSED(staged_program(object, loop + "return;"), BuildError, "would hang");
  CHECK_REFUSED(staged_program(object, loop + "barrier(CLK_LOCAL_MEM_FENCE);"), BuildError, "loom_compute_barrier");
  CHECK_REFUSED(staged_program(object, "local int b[8]; loom_execute_dma(a, loom_load_sequential(b, x, 8));"),
                BuildError, "element type");
  CHECK_REFUSED(staged_program(object, "local float b[8]; loom_store_sequential((global const float*)x, b, 8);"),
                BuildError, "read-only");
  CHECK_REFUSED(staged_program(object, "local float b[6][6]; loom_image i; loom_load_halo(b, 6, i, 0, 0, 4, 4, 1, 1);"),
                BuildError, "&t[0][0]");
  CHECK_REFUSED(staged_program(object + " LOOM_DMA(o, 1, 32, 64, 96)", loop + "loom_start_async_dma(o);"), BuildError,
                "give o none");
  CHECK_REFUSED(staged_program("void f(loom_dma d) { loom_wait_for_dma_finish(d); }"), BuildError,
                "needs_a_loom_state");
  const std::string huge =
      "local float b[1 << 22]; loom_execute_dma_no_sync(a, loom_load_sequential(b, x, 1 << 22));"
      "barrier(CLK_LOCAL_MEM_FENCE); x[get_local_id(0)] = b[(int)x[0]];";
  CHECK_REFUSED(staged_program(object, huge).kernel("k")(Grid{.groups = 1}, Array<float>(1 << 22)), Error,
                "local memory");
}

TEST_CASE("a lowering that the device lacks is refused, and a small device gets a portable one") {
  const Device small = test::emulated([](Capabilities& claimed) { claimed.max_group_size = 64; });
  CHECK(stagings(small).front() != Staging::warps);
  CHECK_REFUSED(Program::from_source("#include <gridloom/dma.cl>", {.staging = Staging::warps}, small), BuildError,
                "Staging::warps");
  const Kernel wide = staged_program("LOOM_DMA(a, 0, 0, 128, 0)").kernel("k");
  CHECK_REFUSED(wide(Grid{.groups = 1}, Array<float>(small, 1)), ArgumentError, "group size is", " 64");
}
