# The two C files that the build writes. Each function sets `result` to its file's path.

# The table behind engine/base/asset.h.
function(rfsm_generate_assets result)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
       workflows/* adapters/*/data/* states/*/data/* tools/*/data/*)
  list(SORT paths)
  foreach(path IN LISTS paths)
    set(file "${PROJECT_SOURCE_DIR}/${path}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(SIZE "${file}" size)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    string(APPEND rows "    {\"${path}\", \"${bytes}\", ${size}},\n")
  endforeach()
  set(${result} "${PROJECT_BINARY_DIR}/assets.c" PARENT_SCOPE)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/assets.c" @ONLY CONTENT
       "#include \"engine/base/asset.h\"\nconst RfsmAsset rfsm_assets[] = {\n@rows@    {0}};\n")
endfunction()

# The table of subcommands: one for each tools/cli/cmd_NAME.c.
function(rfsm_generate_commands result)
  file(GLOB paths CONFIGURE_DEPENDS tools/cli/cmd_*.c)
  foreach(path IN LISTS paths)
    string(REGEX REPLACE ".*/cmd_(.*)\\.c$" "rfsm_command_\\1" symbol "${path}")
    string(APPEND names "extern const RfsmCommand ${symbol};\n")
    string(APPEND rows "&${symbol}, ")
  endforeach()
  set(${result} "${PROJECT_BINARY_DIR}/commands.c" PARENT_SCOPE)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/commands.c" @ONLY CONTENT
       "#include \"tools/cli/cli.h\"\n@names@const RfsmCommand *const rfsm_commands[] = {@rows@NULL};\n")
endfunction()
