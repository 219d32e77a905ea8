add_executable(gridloom_command main.cpp)
set_target_properties(gridloom_command PROPERTIES OUTPUT_NAME gridloom)
target_compile_definitions(gridloom_command PRIVATE GRIDLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gridloom_command PRIVATE gridloom::gridloom CLI11::CLI11 fmt::fmt)
