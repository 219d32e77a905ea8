#include "support/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <stdexcept>

namespace sample {
namespace {

template <class T>
void declare(CLI::App& app, const Option& option, T& value) {
  const bool optional = option.name.starts_with('[');
  const std::string name = optional ? option.name.substr(1, option.name.size() - 2) : option.name;
  if constexpr (std::same_as<T, bool>) {
    app.add_flag(name, value, option.help);
  } else {
    CLI::Option* added = app.add_option(name, value, option.help)->capture_default_str();
    added->required(!optional && !name.starts_with('-'));
    if constexpr (std::same_as<T, double>) {
      added->check([](const std::string& text) {
        const double number = std::strtod(text.c_str(), nullptr);
        return number > 0 && std::isfinite(number) ? "" : text + " is not a positive number";
      });
    } else if constexpr (!std::same_as<T, std::string>) {
      added->check(CLI::Range(option.least, std::int64_t{1} << 40).description(""));
    }
    if constexpr (std::same_as<T, std::vector<std::int64_t>>)
      added->delimiter(',')->expected(static_cast<int>(value.size()));
  }
}

}  // namespace

int run(int argc, char** argv, const std::string& description, const std::vector<Option>& options,
        const std::function<void()>& body) noexcept try {
  CLI::App app(description + "\nGRIDLOOM_DEVICE chooses the device.");
  for (const Option& option : options) std::visit([&](auto* value) { declare(app, option, *value); }, option.value);
  CLI11_PARSE(app, argc, argv);
  body();
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
  return 1;
}

void require(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error(failure);
}

}  // namespace sample
