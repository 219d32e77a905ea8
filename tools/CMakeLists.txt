add_executable(gridloom_command doctor.cpp main.cpp setup_faults.cpp tune.cpp)
set_target_properties(gridloom_command PROPERTIES OUTPUT_NAME gridloom)
target_compile_definitions(gridloom_command PRIVATE GRIDLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gridloom_command PRIVATE gridloom::gridloom CLI11::CLI11 fmt::fmt-header-only ${CMAKE_DL_LIBS})
