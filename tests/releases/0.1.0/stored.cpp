/// \file
/// What outlives a process, and what the environment's variables decide. run.sh gives the command.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include <gridloom/cache.hpp>
#include <gridloom/interop.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/program.hpp>
#include <gridloom/tuning.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

std::vector<std::string> arguments;

/// The 128-bit XXH3 hash, in hexadecimal.
std::string digest(const std::string& bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(16) << hash.high64 << std::setw(16) << hash.low64;
  return text.str();
}

/// A kernel that gives `factor` times 7. Its parameters are of every kind that a cache entry describes.
std::string source(int factor) {
  return "typedef struct { char tag; int value; } pair;\n"
         "kernel void k(global int* product, constant short* a, global const float* b, local uint* c, long d, pair e) "
         "{\n"
         "  *product = " +
         std::to_string(factor) + " * (*a + (int)*b + d + e.value);\n}\n";
}

struct Pair {
  char tag;
  int value;
};

int multiply(int factor) {
  const Kernel k = Program::from_source(source(factor)).kernel("k");
  CHECK(k.signature() ==
        "kernel void k(global int* product, constant short* a, global const float* b, local uint* c, long d, pair e)");
  const Grid one{.global = {1}};
  const Array<int> out(1);
  const Array<std::int16_t> a{1};
  const Array<const float> b = Array<float>{2};
  const Local<std::uint32_t> c{1};
  CHECK_THROWS(ArgumentError, k(one, Array<float>(1), a, b, c, 1, Pair{}));
  CHECK_THROWS(ArgumentError, k(one, Array<const int>(out), a, b, c, 1, Pair{}));
  CHECK_THROWS(ArgumentError, k(one, out, Array<std::uint16_t>(1), b, c, 1, Pair{}));
  CHECK_THROWS(ArgumentError, k(one, out, a, b, Array<std::uint32_t>(1), 1, Pair{}));
  CHECK_THROWS(ArgumentError, k(one, out, a, b, c, 1, std::array<Pair, 2>{}));
  k(one, out, a, b, c, 1, Pair{0, 3});
  return out[0];
}

/// No value is a default, on any kind of device.
constexpr Tuning unusual{{64, 5, 7}, {128, 9}, {192, 32, 2, 11, 96}, {512, 13, 3, 48}, {160, 80}};

/// The fields that the release has. Later ones keep their defaults.
Longs values_of(const Tuning& t) {
  return {t.loop.group_size,       t.loop.indices_per_item, t.loop.runs_per_unit, t.reduce.group_size,
          t.reduce.runs_per_unit,  t.stencil.group_size,    t.stencil.tile_width, t.stencil.depth,
          t.stencil.runs_per_unit, t.stencil.cache_kib,     t.scan.group_size,    t.scan.runs_per_unit,
          t.scan.passes,           t.scan.bytes_per_item,   t.sort.group_size,    t.sort.bytes_per_item};
}

void write_files() {
  CHECK(multiply(3) == 21);
  set_tuning(unusual);
  save_tuning();
}

void print_tuning_name() {
  const Device device = current_device();
  const std::string units = std::to_string(device.capabilities().compute_units);
  std::cout << digest(device.platform_name() + '\n' + device.name() + '\n' + units) << ".tuning\n";
}

void load_tuning() {
  const Device device = current_device();
  Tuning loaded = tuning();
  CHECK(values_of(loaded) == values_of(unusual) && exists(tuning_file()) && tuning_file(device) == tuning_file());
  std::map<std::string_view, std::int64_t*> fields;
  for (const auto& [name, value] : tuning_fields(loaded)) fields[name] = value;
  CHECK(fields["loop.group_size"] == &loaded.loop.group_size && fields["scan.passes"] == &loaded.scan.passes);

  CHECK(forget_tuning() && !exists(tuning_file()) && !forget_tuning(device));
  const Tuning usual = tuning(device);
  set_tuning({.loop = {64, 5, 7}, .reduce = {128, 9}}, device);
  CHECK(tuning().loop.group_size == 64 && tuning().scan == usual.scan && usual.scan != loaded.scan);
  CHECK_THROWS(ArgumentError, set_tuning({}));
  set_tuning(unusual);
  save_tuning(device);
}

void print_product() {
  const int product = multiply(std::stoi(arguments.at(1)));
  std::cout << product << (build_counts().from_cache > 0 ? " cached\n" : " compiled\n");
}

/// The driver's binary, with no help from gridloom's compiler.
std::string binary_of(const std::string& text) {
  const char* start = text.c_str();
  cl_program program = clCreateProgramWithSource(interop::context(current_device()), 1, &start, nullptr, nullptr);
  std::size_t size = 0;
  CHECK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) == CL_SUCCESS);
  std::string binary(size, '\0');
  char* to = binary.data();
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof to, &to, nullptr) == CL_SUCCESS);
  CHECK(clReleaseProgram(program) == CL_SUCCESS);
  return binary;
}

/// Writes the release's entry FROM as each TO. The key becomes TO's and the binary this driver's, and the rest stays.
/// An entry is its format's line, its key's line, the binary's length and bytes, the log, the signatures and a
/// checksum.
void transplant() {
  std::ostringstream file;
  file << std::ifstream(arguments.at(1), std::ios::binary).rdbuf();
  std::string entry = file.str();
  const std::size_t key_at = entry.find('\n') + 1;
  const std::size_t length_at = key_at + 33;
  const std::string binary = binary_of(source(3));
  std::uint64_t old_length = 0;
  for (std::size_t k = 0; k < 8; ++k) {
    old_length |= std::uint64_t{static_cast<unsigned char>(entry.at(length_at + k))} << (8 * k);
    entry[length_at + k] = static_cast<char>(std::uint64_t{binary.size()} >> (8 * k));
  }
  entry.replace(length_at + 8, old_length, binary);
  entry.resize(entry.size() - 32);
  for (const std::filesystem::path to : std::span(arguments).subspan(2)) {
    entry.replace(key_at, 32, to.filename().string().substr(0, 32));
    std::ofstream(to, std::ios::binary) << entry << digest(entry);
  }
}

void print_cache() {
  const CacheInfo info = cache_info();
  std::cout << info.folder.string() << ' ' << info.entries << ' ' << info.bytes << ' ' << info.limit_bytes << '\n';
}

void index_outside() {
  const Array<int> at{4};
  const Array<int> x(4);
  CHECK_THROWS(Error, parallel_for(1, [&](auto i) { x[at[i]] = 1; }));
}

void obey() {
  const std::map<std::string, void (*)()> commands{{"write", write_files},
                                                   {"tuning_name", print_tuning_name},
                                                   {"load_tuning", load_tuning},
                                                   {"multiply", print_product},
                                                   {"transplant", transplant},
                                                   {"cache", print_cache},
                                                   {"clear", [] { std::cout << clear_cache() << '\n'; }},
                                                   {"device", [] { std::cout << default_device().name() << '\n'; }},
                                                   {"index_outside", index_outside}};
  commands.at(arguments.at(0))();
}

}  // namespace

int main(int argc, char** argv) {
  arguments.assign(argv + 1, argv + argc);
  return run(argc, argv, obey);
}
