include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gridloom)

set(own_folder $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

install(TARGETS gridloom EXPORT gridloom_targets)
install(EXPORT gridloom_targets NAMESPACE gridloom:: FILE gridloomTargets.cmake DESTINATION ${package_dir})
if(TARGET gridloom_mpi)
  set_target_properties(gridloom_mpi PROPERTIES INSTALL_RPATH "${own_folder}")
  install(TARGETS gridloom_mpi EXPORT gridloom_mpi_targets)
  install(EXPORT gridloom_mpi_targets NAMESPACE gridloom:: FILE gridloomMpiTargets.cmake DESTINATION ${package_dir})
endif()
install(DIRECTORY runtime/include/gridloom TYPE INCLUDE)
# The library has these built in. The copies are for editors and for reading.
install(DIRECTORY kernels_cl/gridloom DESTINATION ${CMAKE_INSTALL_DATADIR}/gridloom/kernels_cl)
install(FILES CONTRIBUTING.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN Doxyfile EXCLUDE)
if(TARGET gridloom_command)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(gridloom_command PROPERTIES INSTALL_RPATH "${own_folder}/${bin_to_lib}")
  install(TARGETS gridloom_command)
endif()

write_basic_package_version_file(gridloomConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/gridloomConfig.cmake cmake/embed_kernels.cmake cmake/write_embedded.cmake
              ${PROJECT_BINARY_DIR}/gridloomConfigVersion.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that the prefix can move.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE pc_dl_libs)
configure_file(cmake/gridloom.pc.in gridloom.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gridloom.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
