# A toolchain file: builds for another processor with Debian's cross compiler, and runs the tests there too.
# tools/dev sets these, and unpacks the libraries into the sysroot:
#   PETAL_PROCESSOR  as in the compiler's name: aarch64, i686 or s390x
#   PETAL_SYSROOT    the folder of the unpacked libraries
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PETAL_PROCESSOR PETAL_SYSROOT)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${PETAL_PROCESSOR})
set(CMAKE_C_COMPILER ${PETAL_PROCESSOR}-linux-gnu-gcc)
set(CMAKE_C_FLAGS_INIT -Wno-psabi) # Notes on how older releases of gcc aligned 64-bit atomics.

string(REPLACE i686 i386 family ${PETAL_PROCESSOR})
set(libc /usr/${PETAL_PROCESSOR}-linux-gnu)
set(libraries ${PETAL_SYSROOT}/usr/lib/${family}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH ${PETAL_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_SYSTEM_LIBRARY_PATH /usr/lib/${family}-linux-gnu)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${PETAL_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)

# An x86-64 kernel usually runs 32-bit programs itself, which is many times faster than qemu.
execute_process(COMMAND ${libc}/lib/ld-linux.so.2 --version RESULT_VARIABLE runs_here OUTPUT_QUIET ERROR_QUIET)
if(runs_here EQUAL 0)
    set(CMAKE_CROSSCOMPILING_EMULATOR ${libc}/lib/ld-linux.so.2 --library-path ${libc}/lib:${libraries})
else()
    set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${family} -L ${libc} -E LD_LIBRARY_PATH=${libc}/lib:${libraries})
endif()
