#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "program/source.hpp"

namespace gridloom::detail {

/// A private temporary folder with the files that a text includes. A text that includes none needs no folder.
class IncludeFolder {
 public:
  /// Throws a BuildError, which starts with `name`, if there is nowhere to write.
  IncludeFolder(const Texts& texts, std::string_view name);
  ~IncludeFolder();
  IncludeFolder(const IncludeFolder&) = delete;
  IncludeFolder& operator=(const IncludeFolder&) = delete;

  /// The main text, with its includes pointing into the folder.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The folder's path as it appears in text(); empty if there is no folder.
  [[nodiscard]] const std::string& path() const { return spelling_; }

 private:
  bool fill(const std::filesystem::path& parent, const Texts& texts);
  void remove();

  std::filesystem::path folder_;
  std::string spelling_;
  std::string text_;
};

}  // namespace gridloom::detail
