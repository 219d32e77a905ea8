#include "emit/declarations.hpp"

#include <algorithm>
#include <span>

#include <gridloom/build_options.hpp>
#include <gridloom/struct.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace gridloom::detail {
namespace {

std::span<const Member> members_of(const Layout& layout) {
  return {layout.members, layout.members != nullptr ? layout.count : 0};
}

/// A C++ name as an OpenCL C one.
std::string identifier(std::string_view name) {
  const std::size_t colon = name.substr(0, name.find('<')).rfind(':');
  std::string result(trim(name.substr(colon + 1)));
  for (char& c : result) c = is_word_character(c) ? c : '_';
  constexpr std::string_view reserved =
      " global local constant generic kernel half read_only write_only read_write restrict pipe uniform typeof "
      "vec_step "
      "MAXFLOAT image1d_t image2d_t image3d_t sampler_t event_t ";
  return contains(reserved, formatted(" {} ", result)) ? result + '_' : result;
}

std::string member_declaration(const Layout* layout, std::string name) {
  for (; layout->item != nullptr; layout = layout->item) name += formatted("[{}]", layout->count);
  return formatted("  {} {};\n", stored_type(*layout), name);
}

std::string padding(std::size_t begin, std::size_t end, bool needed) {
  if (begin == end) return {};
  const std::string member = formatted("  char loom_padding_{}[{}];\n", begin, end - begin);
  return needed ? member : formatted("#if LOOM_MESA\n{}#endif\n", member);
}

/// From the brace on. Padding is written out where the host leaves more than C would, and for drivers that mishandle
/// C's.
std::string struct_body(const Layout& layout) {
  if (layout.item != nullptr) return formatted("{{\n{}}}", member_declaration(&layout, "at"));
  const auto members = members_of(layout);
  std::size_t natural = 1;
  for (const Member& member : members) natural = std::max(natural, member.layout->alignment);
  const bool packed = layout.alignment < natural;
  std::string text = "{\n";
  std::size_t end = 0;
  for (const Member& member : members) {
    text += padding(end, member.offset, member.offset - end >= (packed ? 1 : member.layout->alignment));
    text += member_declaration(member.layout, identifier(member.name));
    end = member.offset + member.layout->size;
  }
  text += padding(end, layout.size, false);
  text += '}';
  if (layout.alignment != natural)
    text += formatted(" __attribute__(({}aligned({})))", packed ? "packed, " : "", layout.alignment);
  return text;
}

/// Structs of one name in two namespaces differ in the suffix.
std::string tag_of(const Layout& layout) {
  return formatted("{}_{}", layout.item != nullptr ? "array" : identifier(layout.name),
                   digest(struct_body(layout)).substr(0, 6));
}

/// Adds the structs inside it, and then itself.
void gather_structs(const Layout& layout, bool whole, std::vector<const Layout*>& structs) {
  if (layout.item != nullptr) gather_structs(*layout.item, false, structs);
  for (const Member& member : members_of(layout)) gather_structs(*member.layout, false, structs);
  const bool is_struct = layout.members != nullptr || (whole && layout.item != nullptr);
  if (is_struct && std::find(structs.begin(), structs.end(), &layout) == structs.end()) structs.push_back(&layout);
}

std::string declare_struct(const Layout& layout) {
  const std::string tag = tag_of(layout);
  // Some compilers warn of && between constants, and their drivers print that.
  std::string same = formatted("(sizeof(struct {}) == {})", tag, layout.size);
  for (const Member& member : members_of(layout)) {
    same += formatted("\n    & (__builtin_offsetof(struct {}, {}) == {})", tag, identifier(member.name), member.offset);
  }
  return formatted(
      "#ifndef LOOM_STRUCT_{0}\n#define LOOM_STRUCT_{0}\nstruct {0} {1};\n"
      "typedef char loom_layout_must_match_host_{0}[({2}) ? 1 : -1];\n#endif\n\n",
      tag, struct_body(layout), same);
}

}  // namespace

std::string stored_type(const Layout& layout) {
  if (layout.count != 0) return formatted("struct {}", tag_of(layout));
  return std::string(opencl_name(in_memory(layout.scalar)));
}

std::string vector_type(const Layout& layout) {
  const std::string_view name = layout.name != nullptr ? layout.name : "";
  if (name != "loom_complex" && name != "loom_vector") return {};
  return formatted("{}{}", opencl_name(find_leaf(layout, 0).first), layout.leaves);
}

std::string contents_of(const Layout& layout) { return layout.item != nullptr ? ".at" : ""; }

std::string path_to(const Layout& layout, std::size_t leaf, const Layout* stop) {
  if (&layout == stop || layout.count == 0) return {};
  if (layout.item != nullptr) {
    return formatted("[{}]{}", leaf / layout.item->leaves, path_to(*layout.item, leaf % layout.item->leaves, stop));
  }
  const Member* member = layout.members;
  for (; leaf >= member->layout->leaves; ++member) leaf -= member->layout->leaves;
  return formatted(".{}{}", identifier(member->name), path_to(*member->layout, leaf, stop));
}

std::string declare_types(const std::vector<const Layout*>& layouts) {
  std::vector<const Layout*> structs;
  for (const Layout* layout : layouts) gather_structs(*layout, true, structs);
  std::string text;
  for (const Layout* layout : structs) text += declare_struct(*layout);
  return text;
}

std::string declare_with_typedefs(const Layout& layout) {
  std::vector<const Layout*> structs;
  gather_structs(layout, true, structs);
  std::string text = declare_types(structs);
  for (const Layout* each : structs) {
    text += formatted("#ifndef LOOM_TYPEDEF_{0}\n#define LOOM_TYPEDEF_{0}\ntypedef struct {0} {1};\n#endif\n",
                      tag_of(*each), identifier(each->name));
  }
  return text;
}

}  // namespace gridloom::detail
