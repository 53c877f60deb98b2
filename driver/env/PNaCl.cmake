# The portable machine, as CMake's Platform/PNaCl module.

set(UNIX 1)

# A shared library is linked into each program that names it, so there is no search path to set.
set_property(GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS TRUE)
set(CMAKE_SHARED_LIBRARY_SONAME_C_FLAG "-Wl,-soname,")
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
set(CMAKE_DL_LIBS "")

set(CMAKE_LINK_LIBRARY_USING_WHOLE_ARCHIVE "LINKER:--whole-archive" "<LINK_ITEM>" "LINKER:--no-whole-archive")
set(CMAKE_LINK_LIBRARY_USING_WHOLE_ARCHIVE_SUPPORTED TRUE)
set(CMAKE_LINK_GROUP_USING_RESCAN "LINKER:--start-group" "LINKER:--end-group")
set(CMAKE_LINK_GROUP_USING_RESCAN_SUPPORTED TRUE)

get_property(pnacl_in_probe GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT pnacl_in_probe)
  # find_library(m) finds an empty archive. libc's own folder is in the cache, and may not last as long as the build.
  execute_process(COMMAND "${PNACL_TOOLS}/pnacl-clang" -print-sysroot OUTPUT_VARIABLE pnacl_sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB pnacl_libraries RELATIVE "${pnacl_sysroot}" "${pnacl_sysroot}/lib/*.a")
  foreach(library IN LISTS pnacl_libraries)
    if(NOT EXISTS "${PNACL_TOOLS}/${library}")
      file(WRITE "${PNACL_TOOLS}/${library}" "!<arch>\n")
    endif()
  endforeach()
  list(APPEND CMAKE_SYSTEM_INCLUDE_PATH "${pnacl_sysroot}/include")
  list(APPEND CMAKE_SYSTEM_LIBRARY_PATH "${PNACL_TOOLS}/lib")
  list(APPEND CMAKE_SYSTEM_PREFIX_PATH "${PNACL_PREFIX}" "${CMAKE_INSTALL_PREFIX}")

  # Some modules name the host's folders themselves.
  file(GLOB pnacl_host_folders LIST_DIRECTORIES true /usr/include/*/ /usr/local/include/*/ /usr/lib/*-linux-*/ /lib/*-linux-*/)
  foreach(top "" /usr /usr/local /opt/local)
    list(APPEND CMAKE_SYSTEM_IGNORE_PREFIX_PATH "${top}/")
    list(APPEND CMAKE_SYSTEM_IGNORE_PATH "${top}/include" "${top}/lib" "${top}/lib32" "${top}/lib64")
  endforeach()
  list(APPEND CMAKE_SYSTEM_IGNORE_PATH ${pnacl_host_folders})
endif()
list(APPEND CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES "${PNACL_TOOLS}/lib")
