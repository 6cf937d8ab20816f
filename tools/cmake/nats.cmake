# The NATS client is optional, and only libpetal-replica links it. If PETAL_NATS allows it and it is installed, this
# sets PETAL_HAVE_NATS.
if(PETAL_NATS AND NOT WIN32) # ON or AUTO. Replicas need POSIX.
    find_path(NATS_INCLUDE_DIR nats/nats.h)
    if(NATS_INCLUDE_DIR AND NATS_LIBRARY)
        set(PETAL_HAVE_NATS ON)
    elseif(PETAL_NATS MATCHES "^[Aa][Uu][Tt][Oo]$")
        message(STATUS "Building Petal without replicas, since the NATS client is not installed")
    else()
        message(FATAL_ERROR "PETAL_NATS is on, but the NATS client is not installed. On Debian or Ubuntu: apt install libnats-dev")
    endif()
endif()

# The tests and the benchmark of replicas start servers. Debian keeps the program in /usr/sbin. When they run, the
# variable NATS_SERVER comes before the one found here.
if(PETAL_HAVE_NATS AND (PETAL_BUILD_TESTS OR PETAL_BUILD_BENCH))
    find_program(NATS_SERVER NAMES $ENV{NATS_SERVER} nats-server PATHS /usr/sbin)
endif()
