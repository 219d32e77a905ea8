#include "program/staging.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/device_state.hpp"
#include "program/lexer.hpp"

namespace gridloom {
namespace detail {
namespace {

struct DmaObject {
  const char* at;
  std::string_view name;
  std::string declaration;  ///< On one line.
};

/// Reads the consecutive DMA declarations that start at `at`, and advances `at` past them.
std::vector<DmaObject> read_objects(Tokens tokens, std::size_t& at) {
  std::vector<DmaObject> objects;
  while ((is(tokens, at, "LOOM_DMA") || is(tokens, at, "LOOM_DMA_RING")) && is(tokens, at + 1, "(")) {
    const std::size_t close = closing_bracket(tokens, at + 1);
    if (close == tokens.size()) break;
    objects.push_back({tokens[at].text.data(), tokens[at + 2].text, on_one_line(tokens.subspan(at, close + 1 - at))});
    at = close + (is(tokens, close + 1, ";") ? 2 : 1);
  }
  return objects;
}

/// A constant expression for the work-group size: the most work-items that any of the objects needs.
std::string group_size(const std::vector<DmaObject>& objects) {
  std::string size;
  for (const DmaObject& object : objects) {
    for (const DmaObject& other : objects)
      size += formatted("(LOOM_END_OF_{} >= LOOM_END_OF_{}) * ", object.declaration, other.declaration);
    size += formatted("1 ? LOOM_END_OF_{} : ", object.declaration);
  }
  return size + '1';
}

std::string opening(const std::vector<DmaObject>& objects) {
  std::string text = " LOOM_DMA_STATE_";
  for (auto object = objects.begin(); object != objects.end(); ++object) {
    text += formatted(" LOOM_OPEN_{}", object->declaration);
    for (auto earlier = objects.begin(); earlier != object; ++earlier)
      text += formatted(" LOOM_CHECK_PAIR_({}, {})", earlier->name, object->name);
  }
  return text;
}

/// The index of the text that a directive includes, or 0.
std::size_t included_text(const Token& token) {
  const std::size_t mark = token.kind == Token::Kind::directive ? token.text.find(folder_mark) : std::string::npos;
  if (mark == std::string::npos) return 0;
  const std::string_view file = token.text.substr(mark + 2);
  return static_cast<std::size_t>(parse_integer(file.substr(0, file.find('.'))).value_or(0));
}

/// The tokens in preprocessing order, following includes and omitting #line. A file is expanded where it is first
/// included. It is expanded again only if it is short and has no kernel, like a list of DMA objects shared by several
/// kernels.
std::vector<Token> tokens_through_includes(const Texts& texts) {
  std::vector<std::vector<Token>> of_text(texts.size());
  of_text[0] = tokenize(texts[0]);
  std::vector<Token> all;
  for (std::vector<Tokens> unread{of_text[0]}; !unread.empty();) {
    if (unread.back().empty()) {
      unread.pop_back();
      continue;
    }
    const Token& token = unread.back().front();
    unread.back() = unread.back().subspan(1);
    const std::size_t index = included_text(token);
    const auto is_plain = [](const Token& each) { return !each.text.ends_with("kernel") && included_text(each) == 0; };
    if (index != 0 && of_text[index].empty()) {
      unread.emplace_back(of_text[index] = tokenize(texts[index]));
    } else if (index != 0 && of_text[index].size() <= 256 && std::ranges::all_of(of_text[index], is_plain)) {
      unread.emplace_back(of_text[index]);
    } else if (!token.text.starts_with("#line ")) {
      all.push_back(token);
    }
  }
  return all;
}

}  // namespace

std::string staging_prelude(const Device& device, std::string_view name, const Texts& texts, Staging staging) {
  if (!mention(texts, "LOOM_DMA_CL")) return {};
  const std::vector<Staging> available = stagings(device);
  if (staging == Staging::automatic) staging = available.front();
  if (std::find(available.begin(), available.end(), staging) == available.end()) {
    throw BuildError(formatted("{}: {} cannot run Staging::{}; stagings(device) lists those that it can", name,
                               device.name(), to_string(staging)));
  }
  return formatted(
      "#define LOOM_DMA_WARPS {:d}\n#define LOOM_DMA_CP_ASYNC {:d}\n#define LOOM_DMA_GROUP_COPY {:d}\n"
      "#define LOOM_DMA_COOPERATIVE {:d}\n",
      staging == Staging::warps, staging == Staging::cp_async, staging == Staging::group_copy,
      staging == Staging::cooperative);
}

void declare_dma_objects(Texts& texts) {
  if (!mention(texts, "LOOM_DMA")) return;
  const std::vector<Token> tokens = tokens_through_includes(texts);
  Insertions insertions;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::vector<DmaObject> objects = read_objects(tokens, at);
    if (objects.empty() || !(is(tokens, at, "kernel") || is(tokens, at, "__kernel"))) continue;
    std::size_t body = at;
    while (body < tokens.size() && !is(tokens, body, "{") && !is(tokens, body, ";")) ++body;
    if (!is(tokens, body, "{")) continue;
    for (const DmaObject& object : objects) insertions[object.at] = "LOOM_CHECK_";
    // More than seven objects is an error, and the checks on any eight report it: two share an id, or one is out of
    // range.
    objects.resize(std::min<std::size_t>(objects.size(), 8));
    insertions[tokens[at].text.data()] =
        formatted("__attribute__((reqd_work_group_size({}, 1, 1))) ", group_size(objects));
    insertions[tokens[body].text.data() + 1] = opening(objects);
  }
  for (std::string& text : texts) {
    const auto first = insertions.lower_bound(text.data());
    const auto last = insertions.upper_bound(text.data() + text.size());
    if (first == last) continue;
    text = with_insertions(text, Insertions(first, last));
    insertions.erase(first, last);
  }
}

}  // namespace detail

std::string_view to_string(Staging staging) {
  constexpr std::array<std::string_view, 5> names{"automatic", "warps", "cp_async", "group_copy", "cooperative"};
  return names.at(static_cast<std::size_t>(staging));
}

std::vector<Staging> stagings(const Device& device) {
  const int ptx = device.state().quirks.ptx;
  std::vector<Staging> all;
  if (ptx != 0 && device.capabilities().max_group_size >= 1024) all.push_back(Staging::warps);
  if (ptx >= 80) all.push_back(Staging::cp_async);
  all.insert(all.end(), {Staging::cooperative, Staging::group_copy});
  return all;
}

}  // namespace gridloom
