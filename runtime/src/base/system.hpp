/// \file
/// What the operating system offers beyond standard C++. Libraries are kept loaded on Linux only.
#pragma once

#include <memory>
#include <string>

namespace gridloom::detail {

/// Whether this is the thread that runs main(), whose thread-local objects end only when the process exits.
[[nodiscard]] bool is_main_thread();

/// pthread_atfork.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Sets an environment variable. Unlike setenv, it is safe while other threads read the environment.
void publish_variable(const std::string& name, const std::string& value);

/// Makes dlclose leave the shared library that holds gridloom in place.
void keep_own_library_loaded();

/// Keeps the shared library that contains `code` loaded until the result is destroyed and close_unused_libraries() is
/// called.
[[nodiscard]] std::shared_ptr<void> keep_loaded(const void* code);

/// Calls dlclose for the libraries that keep_loaded() no longer needs. That takes the dynamic loader's lock, so a
/// stream thread must not call it: a thread that is waiting for that stream may hold the lock.
void close_unused_libraries();

}  // namespace gridloom::detail
