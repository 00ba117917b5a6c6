# Links the wrappers that let ThreadSanitizer see GLib's locks: one for each WRAP in their file.
set(wrappers "${PROJECT_SOURCE_DIR}/tests/tsan/wrap.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${wrappers}")
file(STRINGS "${wrappers}" wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^[^,]*, ([A-Za-z_]+),.*" "LINKER:--wrap=\\1")
target_sources(rfsm PRIVATE "${wrappers}")
target_link_options(rfsm PRIVATE ${wrapped} LINKER:--export-dynamic-symbol=__tsan_default_options)
