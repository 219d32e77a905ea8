#include "fuzz/targets.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include <gridloom/gridloom.hpp>

#include "base/digest.hpp"
#include "launch/tuning_file.hpp"
#include "program/cache_entry.hpp"
#include "program/called_programs.hpp"
#include "program/log.hpp"
#include "program/loop_edits.hpp"
#include "program/parameter_edits.hpp"
#include "program/source.hpp"
#include "program/staging.hpp"
#include "support/matrix_market.hpp"
#include "support/netpbm.hpp"
#include "support/npy.hpp"
#include "support/orientation.hpp"
#include "support/process.hpp"

namespace fuzz {
namespace {

using namespace std::string_literals;
namespace detail = gridloom::detail;

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

template <class Refusal, class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
  } catch (const Refusal&) {
    return false;
  }
  return true;
}

std::string as_file(std::string_view bytes) {
  static const test::Folder folder;
  return folder.write("input", std::string(bytes)).string();
}

/// A form feed ends a file, of a.cl, b.cl and c.cl. What follows those is a driver's log.
bool includes(std::string_view bytes) {
  std::vector<gridloom::EmbeddedFile> files;
  for (const char* name : {"a.cl", "b.cl", "c.cl"}) {
    files.push_back({name, bytes.substr(0, bytes.find('\f'))});
    bytes.remove_prefix(std::min(bytes.size(), files.back().text.size() + 1));
  }
  return accepts<gridloom::BuildError>([&] {
    const detail::Source source = detail::source_from_embedded(files, "a.cl", {});
    detail::Answers answers;
    detail::learn(source, bytes, answers);
    const detail::Texts texts = detail::write_out(source, answers);
    for (const std::string& text : texts) {
      for (std::size_t at = 0; (at = text.find(detail::folder_mark, at)) != std::string::npos; ++at)
        promise(text.substr(at - 1, 3) == "\"\0/"s, "a source holds a NUL");
    }
    detail::translate_log(bytes, texts, "<kernel>", "/tmp/a b");
    const std::vector<detail::Call> calls{
        {source.files, "f", "loom_call_0", "void", {}},
        {detail::source_from_embedded(files, "b.cl", {}).files, "f", "loom_call_1", "int", {"int"}}};
    detail::learn_names(calls, bytes, answers);
    detail::write_out({.name = "lambda", .calls = calls}, answers);
  });
}

bool signatures(std::string_view bytes) {
  const auto lines = [](std::string_view text) { return std::count(text.begin(), text.end(), '\n'); };
  const detail::Signature kernel{
      "k", {{.name = "x", .type_name = "int", .kind = detail::KernelParameter::Kind::global, .type = {}}}};
  const std::string shifted = detail::add_offsets(bytes, kernel);
  for (const std::string& edited :
       {detail::refuse_unportable_loops(bytes), detail::add_placeholders(bytes), detail::add_prefetches(bytes), shifted,
        detail::add_offsets_to_lookalikes(bytes, kernel)}) {
    promise(lines(edited) == lines(bytes), "an edit has moved the lines");
  }
  detail::Texts texts{std::string(bytes)};
  std::erase(texts[0], detail::folder_mark);
  detail::declare_dma_objects(texts);
  return detail::loop_ranks(bytes, "k") != 0 || shifted != bytes;
}

const char* const entry_key = "key";

/// The checksum is added, so that the bytes reach the reader.
bool cache_entry(std::string_view bytes) {
  const std::string sealed = std::string(bytes) + detail::digest(bytes);
  const auto entry = detail::decode(sealed, entry_key);
  promise(!entry || detail::encode(*entry, entry_key) == sealed, "an entry does not read back as it was");
  return entry.has_value();
}

std::string some_entry() {
  const std::string sealed =
      detail::encode({"binary", "log", {{"k", {{.name = "x", .type_name = "int", .type = {}}}}}}, entry_key);
  return sealed.substr(0, sealed.size() - 32);
}

bool selector(std::string_view bytes) {
  return accepts<gridloom::DeviceError>([&] { static_cast<void>(gridloom::select_device(bytes)); });
}

bool tuning_file(std::string_view bytes) {
  return accepts<gridloom::Error>([&] { detail::tuning_from_text(bytes, {}); });
}

bool npy(std::string_view bytes) {
  return accepts<std::runtime_error>([&] {
    const auto count = std::visit([](const auto& values) { return values.size(); }, sample::read_npy(as_file(bytes)));
    promise(count <= bytes.size(), "there are more elements than bytes");
  });
}

bool matrix_market(std::string_view bytes) {
  return accepts<std::runtime_error>([&] {
    const sample::SparseMatrix matrix = sample::read_matrix_market(as_file(bytes));
    promise(std::is_sorted(matrix.starts.begin(), matrix.starts.end()) &&
                matrix.starts.back() == std::ssize(matrix.columns),
            "the rows do not cover the entries");
    for (const std::int32_t column : matrix.columns)
      promise(column >= 0 && column < std::ssize(matrix.starts) - 1, "a column lies outside the matrix");
  });
}

bool netpbm(std::string_view bytes) {
  return accepts<std::runtime_error>([&] {
    const sample::Image image = sample::decode_netpbm(bytes);
    promise(std::ssize(image.bytes) == std::int64_t{image.height} * image.width, "the pixels do not fill the image");
    promise(image.bytes.size() <= 8 * bytes.size(), "there are more pixels than bits");
  });
}

bool png_chunks(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  const std::string exif = sample::png_exif(file);
  promise(bytes.find(exif) != std::string_view::npos, "the Exif data is no part of the file");
  return !exif.empty();
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all{
      {"includes",
       includes,
       {"#define H \"c.cl\"\n#include \"b.cl\" // x\n#if 1\n#include H\n#else\n#undef H\n#endif\n/* ' */ \"\\\"\"\\\n\f"
        "#pragma once\r\n#include <c.cl>\n#define P(x) __has_include(x)\n#if P(H) || __has_include(<c.cl>)\nenum e { A "
        "}; struct { int f; } f(s.f);\n#endif\n\f\xEF\xBB\xBF#ifndef C\n#define C\n#include \"b.cl\"\n#endif\n\f"
        "error: /tmp/a b/1.cl:5:2: redefinition of 'f'\n<kernel>:7:1: loom_begin 0 <c.cl> loom_end"}},
      {"signatures",
       signatures,
       {"#define LOOM_DMA_CL\nLOOM_DMA(d, 0, 32, 64, 0); LOOM_DMA_RING(r, 1, 2, 0, 64, 0)\nkernel void k(global int* "
        "x) "
        "__attribute__((a)) {\n LOOM_FOR(s, i) if (x[i]) return; else do { barrier(1); } while (0);\n"
        " LOOM_DMA_FOR(r, t, s, 0, 1, 1, f) loom_start_async_dma(d); }\n__kernel void none(void) {}\n"
        "void f(global int* y) { LOOM_FOR(s, i) y[i] += 1; }"}},
      {"cache", cache_entry, {some_entry()}},
      {"selector", selector, {"0", " ", ""}},
      {"tuning", tuning_file, {"gridloom tuning 1\n# a device\nloop.group_size = 64\r\nscan.passes=2"}},
      {"npy",
       npy,
       {"\x93NUMPY\x01\x00\x39\x00{'descr': '>f2', 'fortran_order': True, 'shape': (2, 3L)}abcdefghijkl"s,
        "\x93NUMPY\x02\x00\x34\x00\x00\x00{'descr': '|b1', 'fortran_order': False, 'shape':()}a"s}},
      {"mtx",
       matrix_market,
       {"%%MatrixMarket matrix coordinate real symmetric\r\n% c\n2 2 3\n1 1 2\n2 1 -1d0\n2 2 +2.5e1\n",
        "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n1e-400\n3\n",
        "%%MatrixMarket matrix array integer general\n2 2\n1\n2\n0\n4\n"}},
      {"netpbm",
       netpbm,
       {"P1 3 1 1 01", "P2\n# c\n2 1\n15\n0 15\n", "P3 1 1 999 1 2 3", "P4 9 1 ab", "P5 2 1 255\r\nab",
        "P6 1 1 65535#\nabcdef"}},
      {"png", png_chunks, {"\x89PNG\r\n\x1A\n\0\0\0\1IHDRxSUM.\0\0\0\2eXIfMMSUM.\0\0\0\0IENDSUM."s}}};
  return all;
}

}  // namespace fuzz
