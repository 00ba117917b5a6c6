# Refuses an include that breaks the layout. rfsm_enforce_layout() makes that a part of the build;
# `cmake -P cmake/layout.cmake` checks the tree in the current folder.
cmake_policy(VERSION 3.22)

# A folder may include itself and the folders above it. `FOLDER: A B` narrows those to the ones whose
# names start with A or B.
set(rfsm_layout
    "engine/base"
    "engine/workflow"
    "engine/prover"
    "engine/run"
    "adapters/process: engine/base"
    "adapters/network: engine/base"
    "adapters/sandbox: engine/base adapters/"
    "adapters/testing: engine/base adapters/"
    "adapters/secrets: engine/base adapters/"
    "adapters/git:     engine/base adapters/"
    "adapters/graph:   engine/base adapters/"
    "adapters/signing: engine/base adapters/"
    "adapters/forge:   engine/base adapters/"
    "adapters/agents:  engine/base adapters/"
    "states/record"
    "states/plan"
    "states/sandbox"
    "states/commands"
    "states/warm"
    "states/workspace"
    "states/testing"
    "states/agents"
    "states/children"
    "states/publishing"
    "states/actions"
    "tools/view"
    "tools/ops"
    "tools/web: engine/base tools/view tools/ops"
    "tools/mcp: engine/base tools/view tools/ops tools/web/http.h"
    "tools/cli: engine/base tools/view tools/ops tools/web tools/mcp")

# The C files of the program, from `root`. Those in a `data/` folder are only text to it.
function(rfsm_layout_sources result root)
  foreach(top engine adapters states tools)
    list(APPEND globs "${root}/${top}/*.[ch]")
  endforeach()
  file(GLOB_RECURSE paths RELATIVE "${root}" ${ARGN} ${globs})
  list(FILTER paths EXCLUDE REGEX "/data/")
  set(${result} ${paths} PARENT_SCOPE)
endfunction()

function(rfsm_enforce_layout)
  rfsm_layout_sources(paths "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS)
  set(stamp "${PROJECT_BINARY_DIR}/layout.checked")
  add_custom_command(OUTPUT "${stamp}" COMMENT "Checking the layout" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
                     COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
                     WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                     DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
                             "${PROJECT_BINARY_DIR}/layout.sources")
  # A file that is moved keeps its time, so the list of names counts too.
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/layout.sources" CONTENT "@paths@" @ONLY)
  add_custom_target(layout DEPENDS "${stamp}")
  add_dependencies(rfsm layout)
endfunction()

# Why `path`, in `folder`, may not have this #include line; empty if it may.
function(rfsm_layout_fault result path folder line)
  set(${result} "" PARENT_SCOPE)
  string(REGEX MATCH "([\"<])([^\">]*)" _ "${line}")
  set(quote "${CMAKE_MATCH_1}")
  set(header "${CMAKE_MATCH_2}")
  cmake_path(NORMAL_PATH header OUTPUT_VARIABLE normal)
  cmake_path(GET normal PARENT_PATH other)
  if(other STREQUAL folder OR (quote STREQUAL "<" AND NOT EXISTS "${CMAKE_SOURCE_DIR}/${normal}"))
    return()
  endif()
  if(NOT other IN_LIST folders)
    set(why "name a header from the root, in a folder of the table")
  elseif(NOT other IN_LIST above_${folder})
    set(why "${other} comes after ${folder}")
  elseif(only_${folder} AND NOT normal MATCHES "^(${only_${folder}})")
    string(REPLACE "|" ", " only "${only_${folder}}")
    set(why "${folder} may include only ${only}")
  else()
    return()
  endif()
  set(${result} "  ${path} includes ${header}: ${why}\n" PARENT_SCOPE)
endfunction()

function(rfsm_check_layout)
  foreach(row IN LISTS rfsm_layout)
    string(REGEX MATCHALL "[^: ]+" words "${row}")
    list(POP_FRONT words folder)
    list(JOIN words "|" only_${folder})
    set(above_${folder} ${folders})
    list(APPEND folders ${folder})
  endforeach()

  rfsm_layout_sources(paths "${CMAKE_SOURCE_DIR}")
  foreach(path IN LISTS paths)
    cmake_path(GET path PARENT_PATH folder)
    if(NOT folder IN_LIST folders)
      string(APPEND faults "  ${path} is in ${folder}, which the table lacks\n")
      continue()
    endif()
    file(STRINGS "${path}" lines ENCODING UTF-8 REGEX "^[ \t]*#[ \t]*include[ \t]*[\"<]")
    string(REGEX MATCHALL "include[ \t]*[\"<][^\">]*" lines "${lines}")
    foreach(line IN LISTS lines)
      rfsm_layout_fault(fault "${path}" "${folder}" "${line}")
      string(APPEND faults "${fault}")
    endforeach()
  endforeach()
  if(faults)
    message(FATAL_ERROR "These break the layout in cmake/layout.cmake:\n${faults}")
  endif()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  rfsm_check_layout()
endif()
