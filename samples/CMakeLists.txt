add_library(sample_support STATIC support/command_line.cpp support/matrix_market.cpp support/npy.cpp
                                  support/image.cpp support/stb.cpp)
find_path(GRIDLOOM_STB_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)
set_source_files_properties(support/stb.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
target_include_directories(sample_support PUBLIC .)
target_include_directories(sample_support SYSTEM PRIVATE ${GRIDLOOM_STB_DIR})
target_link_libraries(sample_support PUBLIC gridloom::gridloom fmt::fmt PRIVATE CLI11::CLI11)

# Samples compare the device's bits with the host's, so the host must not fuse a multiply and an add.
target_compile_options(sample_support INTERFACE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)

# A sample is NAME.cpp, with NAME.cl built in if there is one.
function(add_sample name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE sample_support)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl)
    gridloom_embed_kernels(${name} FILES ${name}.cl NAME ${name}_kernels)
  endif()
endfunction()

add_sample(cg)
add_sample(closure_reduce)
add_sample(dot)
add_sample(heat)
add_sample(particles)
add_sample(staging)
add_sample(nested_loops)
