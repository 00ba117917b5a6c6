# Where projects are sought below the folder of a run. Patterns are for one name, with `*` and `?`.

# The rows of ecosystems.yaml are tried only in a folder that holds one of these.
marks: [package.json, Cargo.toml, go.mod, pyproject.toml, setup.py, setup.cfg, requirements*.txt,
        pom.xml, settings.gradle*, build.gradle*, "*.sln", "*.slnx", "*.csproj", "*.fsproj",
        composer.json, meson.build, CMakeLists.txt, configure.ac, Makefile, makefile, GNUmakefile]

# Folders that are not entered, in small or capital letters.
passed_over: [
  # Hidden, or made by tools
  ".*", "_*", node_modules, bower_components, site-packages, venv, build, build-rfsm, dist, target,
  # Other people's code
  vendor, vendors, vendored, third?party, thirdparty, 3rd*party, extern, external, externals, deps,
  subprojects, contrib,
  # What tests use
  test, tests, spec, testdata, test?data, test?projects, test?cases, testsuite, "*fixture",
  "*fixtures", e2e, fuzz, bench, benches, benchmark, benchmarks,
  # What is there to be read or copied
  doc, docs, example, examples, "*-examples", sample, samples, demo, demos, playground, playgrounds,
  template, templates, "template-*", "*{{*",
]
