# What is kept of a base's build, and which changes it can be carried across. All are path patterns.
# A file that no list names, and that is no ELF program, is not kept: it may be a test's result.

# Compilers read these. A change to any other file that a build read makes the next one cold.
sources: ["*.c", "*.cc", "*.cpp", "*.cxx", "*.C", "*.m", "*.mm", "*.cu", "*.s", "*.S", "*.asm",
          "*.f", "*.f90", "*.F", "*.F90", "*.rs"]

# These count as sources only where the compiler has left `dependencies` for every object.
headers: ["*.h", "*.hh", "*.hpp", "*.hxx", "*.cuh", "*.inc", "*.inl", "*.ipp", "*.tcc"]
dependencies: ["*.d", "*.Po", "*.Plo", "*.Tpo"]

# Whatever read one of these on the base must read it again once it is rebuilt.
objects: ["*.o", "*.obj", "*.lo", "*.a", "*.so", "*.so.*", "*.rlib", "*.rmeta", "*.gch", "*.pch",
          "*.mod", "!go.mod"]

# What a build tool needs to know that the rest is up to date, and what it makes along with that.
records: [CMakeFiles/, CMakeCache.txt, "*_tests.cmake", "*_tests-*.cmake", build.ninja,
          meson-private/, "*.symbols", .deps/, .dirstamp, "*.la", "*.lai", "*.gcno", "*.dwo",
          .fingerprint/, "**/target/**/build/*/", "**/target/**/incremental/"]

# The same, but written until the tool ends, which may be after the tests.
logs: [.ninja_log, .ninja_deps, .rustc_info.json, CACHEDIR.TAG]

# Each is checked against its source by the program that reads it.
checked: ["**/__pycache__/*.pyc"]

# Never kept, wherever they lie.
results: ["*.gcda", "*.profraw"]

# Other people's packages. Nothing in these is watched, or taken for a build's output.
installed: [node_modules, site-packages]

# A new one of these counts only for a command that was seen to look for it, or that names it.
prose: ["*.md", /.github/, /.changeset/]

# In the home folder, and never kept: what tools note about themselves, and the results of tests.
litter: [/.cargo/.global-cache*, /.cargo/.package-cache*, /.config/go/telemetry, /.npm/_logs,
         /.npm/_update-notifier-last-checked, /.gradle/daemon, /.gradle/.tmp, /.gradle/workers,
         /.gradle/notifications, /.gradle/caches/build-cache-*]
