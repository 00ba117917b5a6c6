# How set-up and tests are found when no config names them. In a folder, the first row of each
# `family` whose conditions hold and which has a test command is taken.
#
#   when, unless   lists of conditions: all must hold, or none may. On a row or on a command.
#   further        these must hold too, unless the row is the first in the folder of the run
#   yields         only if no earlier row is taken in the folder
#   alone          only if it is the run's one project
#   members        conditions whose `has` takes the patterns that list a workspace's members. The
#                  folder above that lists a project is its home, where its set-up is chosen and
#                  runs. With none, its home is its own folder.
#   covers         if all these hold, its tests are also those of its family's projects below it, or
#                  with `members` of its members. A row with no family is covered by any project.
#   apart          if one of these holds, nothing covers it
#   setup, tests   commands, as a shell string `run` and perhaps a `name`; each one whose
#                  conditions hold is taken. Put the slow set-up first: what follows a command that
#                  must run again runs again too.
#     with         more words for `run`, each with its own conditions. With `each`, which is a
#                  condition, they are repeated with `{}` as each word that the group in `has` takes.
#     inputs       names of the files, at any depth, on which alone its output rests
#   serves         where the tests are named by hand, the set-up is still used if they match this
#   manifests      files that list dependencies. A set-up written by hand gets those of every row
#   read_by        ...but this row's only if it matches this. A new row needs it, or else the digest
#                  of every such plan changes.
#
# A condition holds by any one of:
#   files      a file or folder/ matches one of these; `*` stays within one part of a path, and
#              `**/` is any number of folders.
#              With `has`, its text also matches that regular expression.
#              With `outside`, no `*` stands for a folder that holds a file of one of those names.
#              With `above`, the folders up to the root count too. With `home`, only the home does.
#   venv       this is an uncommitted virtual environment in the working folder, and can have pytest
#   program    it is on the user's PATH
#
# Tests have no network, and always build what they run: a stale build can pass broken code.

- name: Bun
  family: node
  when: [{ files: [package.json] }, { files: [bun.lock, bun.lockb], home: true }]
  unless:
    - { files: [package.json], has: '"packageManager"\s*:\s*"(npm|pnpm|yarn)@', home: true }
    - { files: [package-lock.json, pnpm-lock.yaml], home: true }
  members: &node_members
    - files: [pnpm-workspace.yaml]
      has: >-
        (?mx) (?:^packages:|\G(?!\A)) (?:\s*\#.*+)*+ \s*[-,[] \s*["']? ([^]\s"',\#]+) ["']?
    - files: [package.json]
      has: >-
        (?x) (?:"workspaces"\s*:\s*(?:\{[^}]*?"packages"\s*:\s*)?\[|\G(?!\A)\s*,) \s*"([^"]+)"
  # The root's tests reach the members if a tool runs each one's, or a runner seeks them everywhere.
  covers: &node_covers
    - files: [package.json]
      has: >-
        (?x) "test"\s*:\s*" (?:[^"\\]|\\.)*? (?:\b(?:workspaces|turbo|nx|lerna|vitest|jest|bun\ test)\b
        |pnpm\ (?:\S+\ )?(?:-r|--recursive)\b|\s-ws\b|packages/\*)
  setup: [{ run: bun install --frozen-lockfile }]
  tests:
    - run: bun run test
      when:
        - &npm_test
          files: [package.json]
          has: '"scripts"\s*:\s*\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*?"test"\s*:\s*"(?!echo \\"Error: no test|")'
    - run: bun test
      when: [{ files: ["**/*.test.?s", "**/*.test.?sx", "**/*.spec.?s", "**/*.spec.?sx"],
               outside: [package.json, bun.lock] }]
      unless: [*npm_test]
  serves: '\b(bunx?|npm|npx|node|node_modules)\b'
  manifests: [package.json, bun.lock, bun.lockb, bunfig.toml, .npmrc]
  read_by: '\bbunx?\b'

- name: pnpm
  family: node
  when: [*npm_test, { files: [pnpm-lock.yaml, pnpm-workspace.yaml], home: true }]
  members: *node_members
  covers: *node_covers
  setup:
    - { run: pnpm install --frozen-lockfile, when: [{ files: [pnpm-lock.yaml] }] }
    - { run: pnpm install --no-lockfile, unless: [{ files: [pnpm-lock.yaml] }] }
  tests: [{ run: pnpm test }]
  serves: &node '\b(npm|npx|pnpm|yarn|node|node_modules)\b'
  manifests: [package.json, pnpm-lock.yaml, pnpm-workspace.yaml, .npmrc]

- name: yarn
  family: node
  when: [*npm_test, { files: [yarn.lock], home: true }]
  unless: [{ files: [package-lock.json], home: true }]
  members: *node_members
  covers: *node_covers
  setup:
    - run: yarn install --immutable
      when: [&berry { files: [.yarnrc.yml, yarn.lock], has: '(?m)^(__metadata|yarnPath|nodeLinker):' }]
    - { run: yarn install --frozen-lockfile, unless: [*berry] }
  tests: [{ run: yarn test }]
  serves: *node
  manifests: [package.json, yarn.lock, .yarnrc.yml, .yarnrc, .npmrc]

- name: npm
  family: node
  when: [*npm_test]
  members: *node_members
  covers: *node_covers
  setup:
    - run: npm ci --no-audit --no-fund
      when: [&npm_lock { files: [package-lock.json, npm-shrinkwrap.json] }]
    - { run: npm install --no-package-lock --no-audit --no-fund, unless: [*npm_lock] }
  tests:
    - run: npm test
      with: [{ run: -- --watch=false, when: [{ files: [package.json], has: '"test"\s*:\s*"ng test"' }] }]
  serves: *node
  manifests: [package.json, package-lock.json, npm-shrinkwrap.json, .npmrc]

- name: Cargo
  family: rust
  when: [{ files: [Cargo.toml] }]
  covers: [&cargo_workspace { files: [Cargo.toml], has: '(?m)^\[workspace' }]
  apart: [*cargo_workspace, { files: [Cargo.lock] }]
  setup: [{ run: cargo fetch }]
  tests:
    - { run: cargo test --offline --workspace --no-fail-fast, when: [*cargo_workspace] }
    - { run: cargo test --offline --no-fail-fast, unless: [*cargo_workspace] }
  serves: '\bcargo\b'
  manifests: [Cargo.toml, Cargo.lock, rust-toolchain, rust-toolchain.toml]

- name: Go
  family: go
  when: [{ files: [go.mod] }]
  further: [{ files: ["**/*_test.go"], outside: [go.mod] }]
  # Unlike `go mod download`, this fetches what the tests import and never rewrites go.sum.
  setup: [{ run: go list -deps -test ./... >/dev/null }]
  tests: [{ run: go test ./... }]
  serves: '\b(go|gotestsum)\b'
  manifests: [go.mod, go.sum, go.work, go.work.sum]

# Each member of a workspace is tested in its own folder: their tests often share module names.
- name: uv
  family: python
  when:
    - &python_tests
      files: [conftest.py, pytest.ini, test_*.py, "*_test.py", "*/test_*.py", test*/*_test.py,
              test*/*/test_*.py, test*/*/*/test_*.py, "*/tests/test_*.py", src/*/test_*.py,
              src/*/tests/test_*.py]
      outside: [pyproject.toml, setup.py]
    - { files: [pyproject.toml] }
    - { files: [uv.lock, pyproject.toml], has: '(?m)\Aversion = |^\[tool\.uv\.workspace\]', home: true }
    # pip would seek a workspace's members on the index.
    - { program: uv, files: [pyproject.toml], has: &uv_workspace '(?m)^\[tool\.uv\.workspace\]', home: true }
  members:
    - files: [pyproject.toml]
      has: >-
        (?mx) (?:^\[tool\.uv\.workspace\](?:\n(?!\[).*+)*?\nmembers\s*=\s*\[|\G(?!\A)\s*,)
        (?:\s*\#.*+)*+ \s*["']([^"']+)["']
  setup:
    - run: uv sync
      with:
        - { run: --frozen, when: [{ files: [uv.lock] }] }
        - { run: --all-packages, when: [&uv_root { files: [pyproject.toml], has: *uv_workspace }] }
        - run: --all-extras
        # Of extras that conflict, the first stays, unless the conflict is with a group.
        - run: --no-extra {}
          each:
            files: [uv.lock]
            has: >-
              (?mx) ^(?:(?<=\},\n)|(?=.*\n\ +\{\ package\ =\ "[^"]+",\ group))
              \ +\{\ package\ =\ "[^"]+",\ extra\ =\ "([\w.-]+)"\ \},$
        - run: --group {}
          each: &test_groups
            files: [uv.lock, pyproject.toml]
            has: &test_group >-
              (?mx) (?:^\[(?:package\.dev-dependencies|dependency-groups)\]|\G(?!\A))
              (?:\n(?!\[).*+)*? \n(tests?|testing)\ *=.*+
        - run: --group {}
          each:
            files: [uv.lock, pyproject.toml]
            has: >-
              (?mx) \A(?:.*+\n)*? \[(?:package\.dev-dependencies|dependency-groups)\]
              (?:\n(?!\[).*+)*? \n([\w.-]+)\ *=\ *\[ (?:.*+\n[\ \t])*? .*?["']pytest(?![\w-])
          unless: [*test_groups]
    - run: uv pip install -q pytest
      unless: [{ files: [uv.lock, pyproject.toml], has: '["'']pytest\b' }]
  tests:
    - run: uv run --no-sync python -m pytest
      with:
        - run: tests
          when: [*uv_root, { files: [tests/] }]
          unless: [{ files: [pyproject.toml, pytest.ini], has: '(?m)^testpaths' }]
  serves: '\buv\b|\.venv/'
  manifests: [pyproject.toml, uv.lock, .python-version]

# With no set-up, the sandbox shows the user's own environment read-only. The checkout lies at the
# repository's own path, so an editable install finds the candidate.
- name: pytest in your .venv
  family: python
  alone: true
  when: [*python_tests, { venv: .venv }]
  tests: [{ run: .venv/bin/python -m pytest }]
  serves: '\.venv/'

- name: pytest in your venv
  family: python
  alone: true
  when: [*python_tests, { venv: venv }]
  tests: [{ run: venv/bin/python -m pytest }]
  serves: '\bvenv/'

- name: Poetry
  family: python
  when: [*python_tests, { files: [poetry.lock] }, { program: poetry }]
  setup:
    - run: POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction
      with:
        - run: --with {}
          each:
            files: [pyproject.toml]
            has: '(?m)^\[tool\.poetry\.group\.(tests?|testing|dev)\]\s*optional *= *true'
        - run: --extras {}
          each:
            files: [pyproject.toml]
            has: >-
              (?mx) (?:^\[(?:tool\.poetry\.extras|project\.optional-dependencies)\]|\G(?!\A))
              (?:\n(?!\[).*+)*? \n(tests?|testing)\ *=.*+
  tests: [{ run: .venv/bin/python -m pytest }]
  serves: '\bpoetry\b|\.venv/'
  manifests: [pyproject.toml, poetry.lock]

- name: pytest in a new virtual environment
  family: python
  when:
    - *python_tests
    - files: [pyproject.toml, setup.py, setup.cfg, requirements*.txt, "*-requirements.txt",
              requirements/test*.txt]
      has: '(?m)^(dependencies|tests?|dev)\s*=\s*\[\s*["''#]|(install|extras)_require|^[\w.-]+\s*([<>=~]=|$)'
  setup:
    - run: python3 -m venv --system-site-packages .venv && echo '*' >.venv/.gitignore
      name: make a virtual environment
    - run: .venv/bin/pip install -q pytest
    - run: >-
        for f in requirements.txt requirements?dev.txt requirements?test*.txt dev-requirements.txt
        test-requirements.txt requirements/test*.txt tests/requirements.txt; do [ ! -f "$f" ] ||
        .venv/bin/pip install -q -r "$f" || exit; done
      name: install requirements
      when: [{ files: [requirements*.txt, "*-requirements.txt", requirements/test*.txt,
                       tests/requirements.txt] }]
    - run: .venv/bin/pip install -q 'pip>=25.1' && .venv/bin/pip install -q
      name: install the tests' group
      when: [{ files: [pyproject.toml], has: '(?m)^\[dependency-groups\](\n(?!\[).*)*?\n(tests?|testing|dev) *=' }]
      with:
        - { run: "--group {}", each: &own_groups { files: [pyproject.toml], has: *test_group } }
        - { run: --group dev, unless: [*own_groups] }
    # The second try serves a machine that has the build tools but reaches no index.
    - run: >-
        .venv/bin/pip install -q -e '.[test,tests,testing]' ||
        .venv/bin/pip install -q -e '.[test,tests,testing]' --no-build-isolation
      name: install the project
      when: [{ files: [pyproject.toml, setup.py], has: '(?m)^\[(project|build-system)\]|\bsetup\(' }]
  tests: [{ run: .venv/bin/python -m pytest }]
  serves: '\.venv/'
  manifests: [pyproject.toml, setup.py, setup.cfg, requirements*.txt, "*-requirements.txt",
              "**/requirements/*.txt"]

- name: Maven
  family: java
  when: [{ files: [pom.xml] }]
  further: &java_tests [{ files: ["**/src/test/"] }]
  covers: [{ files: [pom.xml], has: '<(module|subproject)>' }]
  # Maven fetches its test providers only when tests run, so set-up runs them once.
  setup:
    - run: sh mvnw -B -q test -Dmaven.test.failure.ignore && sh mvnw -B -q clean
      when: [&mvnw { files: [mvnw] }]
      inputs: &maven [pom.xml, .mvn/, mvnw]
    - run: mvn -B -q test -Dmaven.test.failure.ignore && mvn -B -q clean
      unless: [*mvnw]
      inputs: *maven
  tests:
    - { run: sh mvnw -B -o test --fail-at-end, when: [*mvnw] }
    - { run: mvn -B -o test --fail-at-end, unless: [*mvnw] }
  serves: '\bmvnw?\b'
  manifests: [pom.xml, .mvn/]

- name: Gradle
  family: java
  when: [{ files: [settings.gradle, settings.gradle.kts, gradlew] }]
  further: *java_tests
  # As with Maven. Tests that are red on the base must not fail the set-up.
  setup:
    - run: sh gradlew --no-daemon --continue test clean || sh gradlew --no-daemon testClasses clean
      when: [&gradlew { files: [gradlew] }]
      inputs: &gradle_inputs ["*.gradle", "*.gradle.kts", gradle.properties, gradle/, gradlew,
                              "*.lockfile", "*.versions.toml", buildSrc/, build-logic/]
    - &gradle_setup
      run: gradle --no-daemon --continue test clean || gradle --no-daemon testClasses clean
      unless: [*gradlew]
      inputs: *gradle_inputs
  tests:
    - { run: sh gradlew --no-daemon --offline cleanTest test --continue, when: [*gradlew] }
    - &gradle_test { run: gradle --no-daemon --offline cleanTest test --continue, unless: [*gradlew] }
  serves: '\bgradlew?\b'
  manifests: &gradle ["*.gradle", "*.gradle.kts", gradle.properties, "*.versions.toml",
                      gradle-wrapper.properties, gradle.lockfile]

- name: Gradle
  family: java
  when: [{ files: [build.gradle, build.gradle.kts] }]
  unless: [{ files: [settings.gradle, settings.gradle.kts], above: true }]
  further: *java_tests
  setup: [*gradle_setup]
  tests: [*gradle_test]
  serves: '\bgradle\b'
  manifests: *gradle

- name: dotnet
  family: dotnet
  covers: [{ files: ["*.sln", "*.slnx"] }]
  when:
    - { files: ["*.sln", "*.slnx", "*.csproj", "*.fsproj"], has: 'Solution|Test\.Sdk|MSTest|xunit' }
  setup: [{ run: dotnet restore }]
  tests: [{ run: dotnet test --no-restore }]
  serves: '\bdotnet\b'
  manifests: ["*.sln", "*.slnx", "*.csproj", "*.fsproj", Directory.*.props, packages.lock.json,
              global.json, nuget.config, NuGet.Config]

- name: Composer
  family: php
  when: [{ files: [composer.json] }]
  setup: [{ run: composer install --no-interaction }]
  tests:
    - run: composer run-script test
      when: [&composer_test { files: [composer.json], has: '(?s)"scripts"\s*:.*"test"\s*:' }]
    - { run: php artisan test, when: [&artisan { files: [artisan] }], unless: [*composer_test] }
    - run: vendor/bin/phpunit
      when: [{ files: [phpunit.xml, phpunit.xml.dist, phpunit.dist.xml] }]
      unless: [*composer_test, *artisan]
  serves: '\b(composer|artisan|vendor)\b'
  manifests: [composer.json, composer.lock]

- name: Meson
  family: c
  yields: true
  covers: &always [{ files: ["*"] }]
  when: [{ files: [meson.build], has: '(?m)^\s*project\s*\(' }]
  setup:
    - run: test -e build-rfsm/build.ninja || meson setup build-rfsm
      with:
        - run: -D{}=true
          each:
            files: &meson_options [meson.options, meson_options.txt]
            has: '(?m)^option\s*\(\s*''((?:(?:build|enable|with|unit)[_-])?tests?)''[^)]*?value\s*:\s*false'
        - run: -D{}=enabled
          each:
            files: *meson_options
            has: '(?m)^option\s*\(\s*''((?:(?:build|enable|with|unit)[_-])?tests?)''[^)]*?value\s*:\s*''disabled'''
  tests:
    - run: meson compile -C build-rfsm && meson test -C build-rfsm --print-errorlogs
      name: meson test
      when: [{ files: [meson.build, test/meson.build, tests/meson.build, src/meson.build],
               has: '\btest\s*\(' }]
  serves: '\bbuild-rfsm\b'
  manifests: ["*.wrap"]

- name: CMake
  family: c
  yields: true
  covers: *always
  when:
    - { files: [CMakeLists.txt], has: '(?mi)^\s*project\s*\(' }
    - { files: [CMakeLists.txt], has: '(?mi)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))' }
  setup:
    - run: cmake -S . -B build-rfsm -DBUILD_TESTING=ON
      name: cmake
      with:
        - run: -D{}=ON
          each:
            files: [CMakeLists.txt]
            has: >-
              (?mix) ^\s*option\s*\(\s* (?!BUILD_TESTING\b)
              ((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?) \s+ "[^"]*" \s* (?:OFF|FALSE|NO|0)? \s*\)
        - run: "&& echo '*' >build-rfsm/.gitignore"
  tests:
    - run: >-
        cmake build-rfsm >/dev/null && cmake --build build-rfsm -j $(nproc) &&
        ctest --test-dir build-rfsm --output-on-failure --no-tests=error
      name: ctest
  serves: '\bbuild-rfsm\b'
  manifests: ["*.cmake"]

- name: Autotools
  family: c
  yields: true
  covers: *always
  when: [{ files: [configure.ac] }, { files: [Makefile.am] }]
  setup:
    - { run: autoreconf --install, unless: [{ files: [configure] }] }
    - run: ./configure
  tests: [{ run: make check -k VERBOSE=1 }]
  serves: '\bmake\b'
  manifests: [configure.ac]

- name: Make
  yields: true
  when: [{ files: &makefiles [Makefile, makefile, GNUmakefile] }]
  tests:
    - run: make test
      when: [&make_test { files: *makefiles, has: '(?m)^([\w./-]+ +)*test( +[\w./-]+)* *::?(?!=)' }]
    - run: make check
      when: [&make_check { files: *makefiles, has: '(?m)^([\w./-]+ +)*check( +[\w./-]+)* *::?(?!=)' }]
      unless: [*make_test]
    - run: make tests
      when: [{ files: *makefiles, has: '(?m)^tests *::?(?!=)' }]
      unless: [*make_test, *make_check]

# A project that declares no dependency needs no environment of its own. PYTHONPATH keeps an
# installed copy of it from being tested in the candidate's place.
- name: pytest
  family: python
  yields: true
  when:
    - *python_tests
    - &python_root
      files: [pyproject.toml, setup.py, setup.cfg, conftest.py, pytest.ini, test_*.py, "*_test.py",
              test*/test_*.py, test*/*_test.py, test*/*/test_*.py]
    - { program: pytest }
  tests: [{ run: "PYTHONPATH=src:. pytest" }]

- name: unittest
  family: python
  yields: true
  when: [{ files: [test*.py, tests/test*.py, test/test*.py], has: 'unittest\.TestCase|\(TestCase\)' }]
  tests:
    - { run: PYTHONPATH=src python3 -m unittest discover, when: [&flat { files: [test*.py] }] }
    - run: PYTHONPATH=src python3 -m unittest discover -s tests
      when: [{ files: [tests/test*.py] }]
      unless: [{ files: [tests/__init__.py] }]
    - run: PYTHONPATH=src python3 -m unittest discover -s test
      when: [{ files: [test/test*.py] }]
      unless: [{ files: [test/__init__.py] }]
    - run: PYTHONPATH=src python3 -m unittest discover
      when: [{ files: [tests/__init__.py, test/__init__.py] }]
      unless: [*flat]

- name: pytest
  family: python
  yields: true
  when: [*python_tests, *python_root]
  tests: [{ run: PYTHONPATH=src python3 -m pytest }]
