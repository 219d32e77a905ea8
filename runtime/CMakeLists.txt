file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB mpi_sources CONFIGURE_DEPENDS src/mpi/*.cpp)
list(REMOVE_ITEM sources ${mpi_sources})
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels_cl/*.cl)

add_library(gridloom ${sources})
add_library(gridloom::gridloom ALIAS gridloom)
gridloom_embed_kernels(gridloom FILES ${kernels} NAME library_kernels NAMESPACE gridloom::detail
                       BASE_DIR ${PROJECT_SOURCE_DIR}/kernels_cl)

set_source_files_properties(src/base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # These misread std::string's own code (GCC bug 105329).
  target_compile_options(gridloom PRIVATE -Wno-stringop-overflow -Wno-restrict -Wno-array-bounds)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # What the host works out for a lambda must round as it would on a device.
  target_compile_options(gridloom PRIVATE -ffp-contract=off)
  set_source_files_properties(src/ir/math.cpp PROPERTIES COMPILE_OPTIONS "-fno-fast-math;-ffp-contract=off;-fno-math-errno")
endif()
# It includes the files of kernels_cl/math, whose macros have short names.
set_source_files_properties(src/ir/math.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/kernels_cl
                            SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
target_compile_features(gridloom PUBLIC cxx_std_20)
target_include_directories(gridloom PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(gridloom PRIVATE XXH_INLINE_ALL GRIDLOOM_COLD_=)
target_link_libraries(gridloom PUBLIC OpenCL::OpenCL Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
target_precompile_headers(gridloom PRIVATE <filesystem> <mutex> src/driver/opencl.hpp)
set(libraries gridloom)

if(MPI_CXX_FOUND)
  add_library(gridloom_mpi ${mpi_sources})
  add_library(gridloom::mpi ALIAS gridloom_mpi)
  set_target_properties(gridloom_mpi PROPERTIES EXPORT_NAME mpi)
  target_link_libraries(gridloom_mpi PUBLIC gridloom MPI::MPI_CXX)
  list(APPEND libraries gridloom_mpi)
endif()

# For code that includes the library's own headers.
add_library(gridloom_internals INTERFACE)
target_include_directories(gridloom_internals INTERFACE src)
target_include_directories(gridloom_internals SYSTEM INTERFACE ${GRIDLOOM_CLHPP_DIR} ${GRIDLOOM_XXHASH_DIR}
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
foreach(library IN LISTS libraries)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:gridloom_internals>)
endforeach()
set_target_properties(${libraries} PROPERTIES POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION}
                                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                                              WINDOWS_EXPORT_ALL_SYMBOLS ON)
