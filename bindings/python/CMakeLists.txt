# The extension module petal._native. pip builds it through pyproject.toml, which installs the component "python".
# The stable ABI needs only headers, and on Windows python3.lib. A cross-build says where the headers are.
if(NOT PETAL_PYTHON_INCLUDE_DIR)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
    list(GET Python_INCLUDE_DIRS 0 PETAL_PYTHON_INCLUDE_DIR)
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(petal_python MODULE ${sources})
target_include_directories(petal_python SYSTEM PRIVATE ${PETAL_PYTHON_INCLUDE_DIR})
target_compile_definitions(petal_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(petal_python PRIVATE petal_static ${PETAL_SYSTEM_LIBRARIES})
set_target_properties(petal_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)
if(WIN32)
    set_target_properties(petal_python PROPERTIES SUFFIX .pyd)
    target_link_libraries(petal_python PRIVATE ${PETAL_PYTHON_INCLUDE_DIR}/../libs/python3.lib)
    # Python looks for an extension's DLLs beside it, and not on the PATH.
    find_file(LZ4_DLL NAMES lz4.dll liblz4.dll PATH_SUFFIXES bin)
    find_file(ZSTD_DLL NAMES zstd.dll libzstd.dll PATH_SUFFIXES bin)
    set(dlls ${LZ4_DLL} ${ZSTD_DLL})
    list(FILTER dlls EXCLUDE REGEX NOTFOUND$) # Then it is a static library, or absent.
elseif(APPLE)
    target_link_options(petal_python PRIVATE "SHELL:-undefined dynamic_lookup")
else()
    # Keeps our copy of the library apart from any libpetal.so in the same process.
    target_link_options(petal_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The whole package, for a machine on which pip cannot fetch its build tool. The prefix is a site-packages folder.
install(TARGETS petal_python LIBRARY DESTINATION petal COMPONENT python-package EXCLUDE_FROM_ALL)
install(FILES ${dlls} DESTINATION petal COMPONENT python-package EXCLUDE_FROM_ALL)
install(DIRECTORY petal DESTINATION . COMPONENT python-package EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)

if(SKBUILD)
    include(${PROJECT_SOURCE_DIR}/tools/cmake/notices.cmake)
    # The shared libraries are copied into the wheel, so their notices must go with it.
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
    install(FILES ${dlls} DESTINATION petal COMPONENT python)
    install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endif()
