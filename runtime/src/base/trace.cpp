#include "base/trace.hpp"

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include "base/format.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"

namespace gridloom::detail {
namespace {

std::string json_string(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      result += "\\ufffd";
    } else if (length == 1 && (text[0] < ' ' || text[0] == '"' || text[0] == '\\')) {
      result += formatted("\\u{:04x}", static_cast<int>(text[0]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return result + '"';
}

/// Never destroyed, as threads may outlive main().
class TraceFile {
 public:
  static TraceFile& instance() {
    static auto* const file = new TraceFile;
    return *file;
  }

  [[nodiscard]] bool is_on() const { return on_; }
  [[nodiscard]] double clock() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void add(const std::string& event) {
    const std::scoped_lock lock(mutex_);
    if (on_) write(",\n" + event);
  }

 private:
  TraceFile() : path_(environment("GRIDLOOM_TRACE")) {
    if (path_.empty()) return;
    file_ = std::fopen(path_.c_str(), "wb");
    if (file_ == nullptr) {
      give_up();
      return;
    }
    on_ = true;
    write(R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"gridloom"}})");
    static_cast<void>(std::atexit([] { instance().close(); }));
    // A forked child must not write what is buffered a second time, nor end the file.
    on_fork([] { instance().before_fork(); }, [] { instance().mutex_.unlock(); },
            [] {
              instance().on_ = false;
              instance().mutex_.unlock();
            });
  }

  void before_fork() {
    mutex_.lock();
    if (on_ && std::fflush(file_) != 0) give_up();
  }

  void write(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) give_up();
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    if (!on_) return;
    write("\n]}\n");
    if (std::fclose(file_) != 0 && on_) give_up();
    on_ = false;
  }

  void give_up() {
    on_ = false;
    const std::string problem = std::generic_category().message(errno);
    warn(("cannot write the trace to " + path_).c_str(), problem.c_str());
  }

  std::string path_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> on_ = false;
  std::mutex mutex_;
  std::FILE* file_ = nullptr;
};

}  // namespace

bool tracing() { return TraceFile::instance().is_on(); }
double trace_clock() { return TraceFile::instance().clock(); }

int new_trace_track() {
  static std::atomic<int> count;
  return ++count;
}

void name_trace_track(int track, std::string_view name) {
  TraceFile::instance().add(formatted(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                                      track, json_string(name)));
}

void trace_span(int track, std::string_view category, std::string_view name, double begin, double end,
                std::int64_t item) {
  const auto nanoseconds = [](double seconds) { return static_cast<double>(static_cast<std::int64_t>(1e9 * seconds)); };
  TraceFile::instance().add(
      formatted(R"({{"ph":"X","pid":1,"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f}{}}})", track, category,
                json_string(name), nanoseconds(begin) / 1e3, (nanoseconds(end) - nanoseconds(begin)) / 1e3,
                item < 0 ? "" : formatted(R"(,"args":{{"item":{}}})", item)));
}

TraceScope::~TraceScope() {
  if (begin_ < 0) return;
  try {
    thread_local int track = 0;
    if (track == 0) name_trace_track(track = new_trace_track(), "host thread");
    trace_span(track, category_, name_, begin_, trace_clock(), item_);
  } catch (const std::bad_alloc&) {
    // The span is left out.
  }
}

}  // namespace gridloom::detail
