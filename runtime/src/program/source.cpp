#include "program/source.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "program/called_programs.hpp"
#include "program/compiler_flags.hpp"
#include "program/includes.hpp"
#include "program/library_files.hpp"
#include "program/math_source.hpp"
#include "program/source_files.hpp"
#include "program/staging.hpp"

namespace gridloom::detail {
namespace {

template <class... Origin>
Source users_source(const BuildOptions& options, const Origin&... origin) {
  const auto files = std::make_shared<SourceFiles>(origin..., options);
  return {.name = files->main().name, .files = files, .drivers_math = alters_arithmetic(options)};
}

}  // namespace

bool mention(const Texts& texts, std::string_view part) {
  return std::any_of(texts.begin(), texts.end(), [&](const std::string& text) { return contains(text, part); });
}

Source source_from_file(const std::filesystem::path& file, const BuildOptions& options) {
  return users_source(options, file);
}

Source source_from_embedded(EmbeddedFiles files, std::string_view name, const BuildOptions& options) {
  return users_source(options, files, name);
}

Source source_from_string(std::string_view text, const BuildOptions& options) { return users_source(options, text); }

Source source_from_text(std::string_view text, std::string name, const BuildOptions& options, std::vector<Call> calls) {
  std::string whole = define_directives(options.defines);
  for (const std::string& declaration : options.declarations) whole += declaration + '\n';
  // Keep `name` out of the text: it contains the call site, and would give identical code separate cache entries.
  whole = with_library_files(whole.append(text), "<generated>");
  const bool has_users_code = !calls.empty();
  return {std::move(name), {std::move(whole)}, nullptr, std::move(calls), has_users_code, alters_arithmetic(options)};
}

Texts write_out(const Source& source, const Answers& answers) {
  Texts texts = source.texts;
  const std::size_t users_part = texts[0].size();
  if (source.files) append_program(*source.files, 0, answers, texts);
  append_called_programs(source.calls, answers, texts);
  if ((source.files || !source.calls.empty()) && mention(texts, "LOOM_REFUSE_"))
    texts[0].insert(users_part, library_file("gridloom/detail/refusals.cl").value());
  if ((source.files || !source.calls.empty()) &&
      (mention(texts, "LOOM_FOR_4D") || mention(texts, "LOOM_FOR_5D") || mention(texts, "LOOM_FOR_6D")))
    texts[0].insert(0, library_file("gridloom/detail/outer_loops.cl").value());
  declare_dma_objects(texts);
  if (mention(texts, "LOOM_MATH_CL")) texts[0].insert(0, math_source(texts, source.drivers_math));
  return texts;
}

bool learn(const Source& source, std::string_view log, Answers& answers) {
  // The errors that follow a missing include mean nothing.
  return learn_expansion(log, answers) || learn_names(source.calls, log, answers);
}

}  // namespace gridloom::detail
