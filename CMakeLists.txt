cmake_minimum_required(VERSION 3.22)
project(rfsm VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Run coding agents through a state machine that can be proved and replayed")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(RFSM_TESTS "Build the unit tests" OFF)
option(RFSM_SHARED_LAYERS "Link each layer on its own, so that a backward call fails" OFF)
option(RFSM_TSAN "Show GLib's locks to ThreadSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE RFSM_VERSION="${PROJECT_VERSION}")
# Tables name only the fields that they need.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes
                    -Wno-missing-field-initializers)
include_directories("${PROJECT_SOURCE_DIR}")

include(GNUInstallDirs)
include(cmake/layers.cmake)
include(cmake/layout.cmake)
include(cmake/generate.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(base_libs REQUIRED IMPORTED_TARGET glib-2.0>=2.72 libcjson yaml-0.1)
pkg_check_modules(engine_libs REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(adapter_libs REQUIRED IMPORTED_TARGET expat libgit2 libpcre2-8 sqlite3)
pkg_check_modules(plan_libs REQUIRED IMPORTED_TARGET libcmark)
# These are loaded at first use, so only their headers are needed here.
pkg_check_modules(loaded REQUIRED libcurl libmicrohttpd)
include_directories(SYSTEM ${loaded_INCLUDE_DIRS})

rfsm_generate_assets(assets)
rfsm_generate_commands(commands)

rfsm_layer(base FOLDERS engine/base SOURCES "${assets}" USES PkgConfig::base_libs m)
rfsm_layer(engine FOLDERS engine/workflow engine/prover engine/run USES rfsm_base PkgConfig::engine_libs)
rfsm_layer(adapters FOLDERS adapters/* USES rfsm_base PkgConfig::adapter_libs)
rfsm_layer(plan FOLDERS states/record states/plan USES rfsm_engine rfsm_adapters PkgConfig::plan_libs)
rfsm_layer(states FOLDERS states/actions states/agents states/children states/commands states/publishing states/sandbox
           states/testing states/warm states/workspace USES rfsm_plan)
rfsm_layer(ops FOLDERS tools/ops tools/view USES rfsm_states)
rfsm_layer(servers FOLDERS tools/mcp tools/web USES rfsm_ops)

file(GLOB cli_sources CONFIGURE_DEPENDS tools/cli/*.c)
add_executable(rfsm ${cli_sources} "${commands}")
target_link_libraries(rfsm PRIVATE rfsm_servers)
rfsm_enforce_layout()
include(cmake/package.cmake)

if(RFSM_TSAN)
  include(cmake/tsan.cmake)
endif()
if(RFSM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
