#include "base/system.hpp"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#include <unistd.h>

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): only glibc's header has it.
#endif

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#endif

#include "base/immortal.hpp"

namespace gridloom::detail {

#ifdef _WIN32

void on_fork(void (*)(), void (*)(), void (*)()) {}
void publish_variable(const std::string& name, const std::string& value) { _putenv_s(name.c_str(), value.c_str()); }

#else

namespace {

/// Every environment table published so far. Another thread may still be reading one, so none is ever freed.
struct Environments {
  std::mutex mutex;
  std::list<std::string> entries;
  std::list<std::vector<char*>> tables;
};

}  // namespace

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) { pthread_atfork(before, in_parent, in_child); }

// setenv frees the table that a reader may be walking. This fills a new one, and swaps a single pointer.
void publish_variable(const std::string& name, const std::string& value) {
  auto& kept = immortal<Environments>();
  const std::scoped_lock lock(kept.mutex);
  const std::string start = name + '=';
  std::vector<char*>& table = kept.tables.emplace_back(1, kept.entries.emplace_back(start + value).data());
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(start)) table.push_back(*entry);
  }
  table.push_back(nullptr);
  __atomic_store_n(&environ, table.data(), __ATOMIC_RELEASE);
}

#endif

#ifdef __linux__

namespace {

struct Libraries {
  std::mutex mutex;  ///< Never held during a call to the loader.
  std::vector<void*> unused;
  std::atomic<bool> has_unused = false;
};

/// A new dlopen handle to the library that contains `code`, or null for the executable. It avoids dladdr, which
/// searches all of the library's symbols.
void* reopen_library_of(const void* code, int flags) {
  struct Search {
    std::uintptr_t address;
    const char* file = "";
  } search{reinterpret_cast<std::uintptr_t>(code)};
  const auto visit = [](dl_phdr_info* library, std::size_t, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    for (const auto& part : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (part.p_type != PT_LOAD || wanted.address - (library->dlpi_addr + part.p_vaddr) >= part.p_memsz) continue;
      wanted.file = library->dlpi_name;
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return *search.file == '\0' ? nullptr : dlopen(search.file, RTLD_LAZY | RTLD_NOLOAD | flags);
}

}  // namespace

bool is_main_thread() { return gettid() == getpid(); }

void keep_own_library_loaded() {
  static const char anchor = 0;
  reopen_library_of(&anchor, RTLD_NODELETE);
}

std::shared_ptr<void> keep_loaded(const void* code) {
  void* handle = reopen_library_of(code, 0);
  if (handle == nullptr) return nullptr;
  return {handle, [](void* unused) {
            auto& libraries = immortal<Libraries>();
            const std::scoped_lock lock(libraries.mutex);
            libraries.unused.push_back(unused);
            libraries.has_unused = true;
          }};
}

void close_unused_libraries() {
  auto& libraries = immortal<Libraries>();
  if (!libraries.has_unused) return;
  std::unique_lock lock(libraries.mutex);
  const std::vector<void*> unused = std::exchange(libraries.unused, {});
  libraries.has_unused = false;
  lock.unlock();
  for (void* handle : unused) dlclose(handle);
}

#else

bool is_main_thread() {
  static const std::thread::id first = std::this_thread::get_id();  // The first call is from a static initializer.
  return std::this_thread::get_id() == first;
}

void keep_own_library_loaded() {}
std::shared_ptr<void> keep_loaded(const void*) { return nullptr; }
void close_unused_libraries() {}

#endif

}  // namespace gridloom::detail
