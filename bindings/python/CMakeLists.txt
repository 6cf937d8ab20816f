# The extension module petal._native. pip builds it through pyproject.toml, which installs the component "python".
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(petal_python MODULE ${sources})
target_compile_definitions(petal_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(petal_python PRIVATE petal_static Threads::Threads)
set_target_properties(petal_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)
if(NOT APPLE)
    # Keeps our copy of the library apart from any libpetal.so in the same process.
    target_link_options(petal_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The whole package, for a machine on which pip cannot fetch its build tool. The prefix is a site-packages folder.
install(TARGETS petal_python LIBRARY DESTINATION petal COMPONENT python-package EXCLUDE_FROM_ALL)
install(DIRECTORY petal DESTINATION . COMPONENT python-package EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)

if(SKBUILD)
    include(${PROJECT_SOURCE_DIR}/tools/cmake/notices.cmake)
    # auditwheel copies the shared libraries into the wheel, so their notices must go with it.
    if(NOT LZ4_LIBRARY MATCHES "\\.a$")
        petal_add_notice(LZ4 ${LZ4_INCLUDE_DIR}/lz4.h)
    endif()
    if(PETAL_HAVE_ZSTD AND NOT ZSTD_LIBRARY MATCHES "\\.a$")
        petal_add_notice(zstd ${ZSTD_INCLUDE_DIR}/zstd.h)
        # zstd's header only points to its licence, whose text Debian keeps here.
        if(EXISTS /usr/share/doc/libzstd1/copyright)
            file(READ /usr/share/doc/libzstd1/copyright text)
            file(APPEND ${notices} "${text}")
        endif()
    endif()
    install(TARGETS petal_python LIBRARY DESTINATION petal COMPONENT python)
    install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endif()
