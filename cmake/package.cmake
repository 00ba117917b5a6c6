# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.

set(made "${PROJECT_BINARY_DIR}/package")
file(MAKE_DIRECTORY "${made}")
add_custom_command(
  OUTPUT "${made}/rfsm.1.gz" "${made}/rfsm" "${made}/_rfsm" "${made}/changelog.gz"
  COMMAND rfsm manual man > rfsm.1
  COMMAND rfsm manual bash > rfsm
  COMMAND rfsm manual zsh > _rfsm
  COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/CHANGELOG.md" changelog
  COMMAND gzip -9nf rfsm.1 changelog
  DEPENDS rfsm CHANGELOG.md
  WORKING_DIRECTORY "${made}"
  VERBATIM)
add_custom_target(manual ALL DEPENDS "${made}/rfsm.1.gz")

set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})

install(TARGETS rfsm)
install(FILES "${made}/rfsm.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${made}/rfsm" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Debian's zsh looks in site-functions below /usr/local, but in vendor-completions below /usr.
set(zsh_folder "\${zsh_folder}")
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr$")
    set(zsh_folder vendor-completions)
  endif()]])
install(FILES "${made}/_rfsm" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder}")
install(FILES README.md "${made}/changelog.gz" TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs contrib TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run coding agents through a provable, replayable workflow")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "rfsm takes a work order through an explicit state machine. One coding agent
writes, rfsm runs the tests in a sandbox, and a second agent reviews
read-only. The result is a branch, with a log that anyone can replay.")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The rfsm project <rfsm@example.org>"
    CACHE STRING "Who answers for the Debian package")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git, bubblewrap, libcurl4, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "universal-ctags, graphviz, podman")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
