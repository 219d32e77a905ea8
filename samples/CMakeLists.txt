add_library(sample_support STATIC support/command_line.cpp support/matrix_market.cpp support/npy.cpp
                                  support/progress_bar.cpp)
target_include_directories(sample_support PUBLIC .)
target_link_libraries(sample_support PUBLIC gridloom::gridloom fmt::fmt PRIVATE CLI11::CLI11)

# Samples compare the device's bits with the host's, so the host must not fuse a multiply and an add.
target_compile_options(sample_support INTERFACE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)

# A sample is NAME.cpp, with NAME.cl built in if there is one. Further arguments are libraries.
function(add_sample name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE sample_support ${ARGN})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl)
    gridloom_embed_kernels(${name} FILES ${name}.cl NAME ${name}_kernels)
  endif()
endfunction()

foreach(name assembly_line cg closure_reduce dot multigrid nested_loops particles staging stats tiles transport)
  add_sample(${name})
endforeach()

# The benchmarks run these too.
add_library(npb_kernels STATIC npb/npb.cpp npb/cg.cpp npb/ep.cpp npb/ft.cpp npb/is.cpp npb/mg.cpp)
target_link_libraries(npb_kernels PUBLIC sample_support)
add_executable(npb npb/main.cpp)
target_link_libraries(npb PRIVATE npb_kernels)
if(TARGET gridloom::mpi)
  target_link_libraries(npb PRIVATE gridloom::mpi)
  target_compile_definitions(npb PRIVATE NPB_WITH_MPI)
endif()

find_path(GRIDLOOM_STB_DIR stb_image_write.h PATH_SUFFIXES stb)
find_path(GRIDLOOM_EXIF_DIR libexif/exif-data.h)
find_library(GRIDLOOM_EXIF_LIBRARY exif)
if(GRIDLOOM_STB_DIR AND GRIDLOOM_EXIF_DIR AND GRIDLOOM_EXIF_LIBRARY)
  add_library(sample_images STATIC support/image.cpp support/netpbm.cpp support/orientation.cpp support/stb.cpp)
  target_include_directories(sample_images SYSTEM PRIVATE ${GRIDLOOM_STB_DIR} ${GRIDLOOM_EXIF_DIR})
  target_link_libraries(sample_images PUBLIC sample_support PRIVATE ${GRIDLOOM_EXIF_LIBRARY})
  set_source_files_properties(support/stb.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
  add_sample(frames sample_images)
  add_library(heat_solver STATIC heat_solver.cpp)
  target_link_libraries(heat_solver PUBLIC sample_images)
  add_sample(heat heat_solver)
  if(TARGET gridloom::mpi)
    add_sample(heat_mpi heat_solver gridloom::mpi)
  endif()
else()
  message(STATUS "stb or libexif is not installed, so the samples that write images are left out")
endif()
