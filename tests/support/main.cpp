#if GRIDLOOM_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdio>

#include "support/groups.hpp"
#include "support/referee.hpp"
#include "support/test.hpp"

int main(int argc, char** argv) {
  test::set_own_path(argv[0]);
  const test::MpiSession session;
  test::impose_limits();
  const int status = Catch::Session().run(argc, argv);
  const std::vector<std::string> fouls = test::referee::fouls();
  for (const std::string& foul : fouls) std::printf("foul: %s\n", foul.c_str());
  return fouls.empty() ? status : 1;
}
