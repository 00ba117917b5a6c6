# How set-up and tests are found when no config names them. The first row whose `when` holds and
# which has a test command is taken.
#
#   when, unless   lists of conditions: all must hold, or none may. On a row or on a command.
#   setup, tests   commands, as a shell string `run` and perhaps a `name`; each one whose
#                  conditions hold is taken
#   serves         where the tests are named by hand, the set-up is still used if they match this
#   manifests      files that list dependencies
#
# A condition is one of:
#   files      a file or folder/ matches one of these; `*` stays within one part of a path.
#              With `has`, its text also matches that regular expression.
#              With `above`, the folders up to the root count too.
#   venv       this is an uncommitted virtual environment in the working folder, and can have pytest
#   program    it is on the user's PATH
#
# Tests have no network, and always build what they run: a stale build can pass broken code.

- name: pnpm
  when:
    - &npm_test
      files: [package.json]
      has: '"scripts"\s*:\s*\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*?"test"\s*:\s*"(?!echo \\"Error: no test|")'
    - { files: [pnpm-lock.yaml, pnpm-workspace.yaml], above: true }
  setup:
    - { run: pnpm install --frozen-lockfile, when: [{ files: [pnpm-lock.yaml], above: true }] }
    - { run: pnpm install --no-lockfile, unless: [{ files: [pnpm-lock.yaml], above: true }] }
  tests: [{ run: pnpm test }]
  serves: &node '\b(npm|npx|pnpm|yarn|node|node_modules)\b'
  manifests: [package.json, pnpm-lock.yaml, pnpm-workspace.yaml, .npmrc]

- name: yarn
  when: [*npm_test, { files: [yarn.lock], above: true }]
  unless: [{ files: [package-lock.json] }]
  setup:
    - { run: yarn install --immutable, when: [{ files: [.yarnrc.yml], above: true }] }
    - { run: yarn install --frozen-lockfile, unless: [{ files: [.yarnrc.yml], above: true }] }
  tests: [{ run: yarn test }]
  serves: *node
  manifests: [package.json, yarn.lock, .yarnrc.yml, .yarnrc, .npmrc]

- name: npm
  when: [*npm_test]
  setup:
    - run: npm ci --no-audit --no-fund
      when: [&npm_lock { files: [package-lock.json, npm-shrinkwrap.json], above: true }]
    - { run: npm install --no-package-lock --no-audit --no-fund, unless: [*npm_lock] }
  tests:
    - { run: npm test, unless: [&angular { files: [package.json], has: '"test"\s*:\s*"ng test"' }] }
    - { run: npm test -- --watch=false, when: [*angular] }
  serves: *node
  manifests: [package.json, package-lock.json, npm-shrinkwrap.json, .npmrc]

- name: Cargo
  when: [{ files: [Cargo.toml] }]
  setup: [{ run: cargo fetch }]
  tests:
    - run: cargo test --offline --workspace --no-fail-fast
      when: [&cargo_workspace { files: [Cargo.toml], has: '(?m)^\[workspace' }]
    - { run: cargo test --offline --no-fail-fast, unless: [*cargo_workspace] }
  serves: '\bcargo\b'
  manifests: [Cargo.toml, Cargo.lock, rust-toolchain, rust-toolchain.toml]

- name: Go
  when: [{ files: [go.mod] }]
  # Unlike `go mod download`, this fetches what the tests import and never rewrites go.sum.
  setup: [{ run: go list -deps -test ./... >/dev/null }]
  tests: [{ run: go test ./... }]
  serves: '\b(go|gotestsum)\b'
  manifests: [go.mod, go.sum, go.work, go.work.sum]

- name: uv
  when:
    - &python_tests
      files: [conftest.py, pytest.ini, test_*.py, "*_test.py", "*/test_*.py", test*/*_test.py,
              test*/*/test_*.py, test*/*/*/test_*.py, "*/tests/test_*.py", src/*/test_*.py,
              src/*/tests/test_*.py]
    - { files: [pyproject.toml] }
    - { files: [uv.lock], above: true }
    - { program: uv }
  setup: [{ run: uv sync --frozen --all-extras }]
  tests: [{ run: uv run --no-sync python -m pytest }]
  serves: '\buv\b|\.venv/'
  manifests: [pyproject.toml, uv.lock, .python-version]

# With no set-up, the sandbox shows the user's own environment read-only. The checkout lies at the
# repository's own path, so an editable install finds the candidate.
- name: pytest in your .venv
  when: [*python_tests, { venv: .venv }]
  tests: [{ run: .venv/bin/python -m pytest }]
  serves: '\.venv/'

- name: pytest in your venv
  when: [*python_tests, { venv: venv }]
  tests: [{ run: venv/bin/python -m pytest }]
  serves: '\bvenv/'

- name: Poetry
  when: [*python_tests, { files: [poetry.lock] }, { program: poetry }]
  setup: [{ run: POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction }]
  tests: [{ run: .venv/bin/python -m pytest }]
  serves: '\bpoetry\b|\.venv/'
  manifests: [pyproject.toml, poetry.lock]

- name: pytest in a new virtual environment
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
        test-requirements.txt requirements/test*.txt; do [ ! -f "$f" ] || .venv/bin/pip
        install -q -r "$f" || exit; done
      name: install requirements
      when: [{ files: [requirements*.txt, "*-requirements.txt", requirements/test*.txt] }]
    - run: .venv/bin/pip install -q 'pip>=25.1' && .venv/bin/pip install -q --group tests
      when: [&tests_group { files: [pyproject.toml], has: '(?m)^\[dependency-groups\](\n(?!\[).*)*?\ntests *=' }]
    - run: .venv/bin/pip install -q 'pip>=25.1' && .venv/bin/pip install -q --group test
      when: [&test_group { files: [pyproject.toml], has: '(?m)^\[dependency-groups\](\n(?!\[).*)*?\ntest *=' }]
    - run: .venv/bin/pip install -q 'pip>=25.1' && .venv/bin/pip install -q --group dev
      when: [{ files: [pyproject.toml], has: '(?m)^\[dependency-groups\](\n(?!\[).*)*?\ndev *=' }]
      unless: [*tests_group, *test_group]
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
  when: [{ files: [pom.xml] }]
  # Maven fetches its test providers only when tests run, so set-up runs them once.
  setup:
    - { run: sh mvnw -B -q test -Dmaven.test.failure.ignore, when: [&mvnw { files: [mvnw] }] }
    - { run: mvn -B -q test -Dmaven.test.failure.ignore, unless: [*mvnw] }
  tests:
    - { run: sh mvnw -B -o test --fail-at-end, when: [*mvnw] }
    - { run: mvn -B -o test --fail-at-end, unless: [*mvnw] }
  serves: '\bmvnw?\b'
  manifests: [pom.xml, .mvn/]

- name: Gradle
  when: [{ files: [settings.gradle, settings.gradle.kts, gradlew] }]
  # As with Maven. Tests that are red on the base must not fail the set-up.
  setup:
    - run: sh gradlew --no-daemon testClasses && { sh gradlew --no-daemon --continue test || true; }
      when: [&gradlew { files: [gradlew] }]
    - &gradle_setup
      run: gradle --no-daemon testClasses && { gradle --no-daemon --continue test || true; }
      unless: [*gradlew]
  tests:
    - { run: sh gradlew --no-daemon --offline cleanTest test --continue, when: [*gradlew] }
    - &gradle_test { run: gradle --no-daemon --offline cleanTest test --continue, unless: [*gradlew] }
  serves: '\bgradlew?\b'
  manifests: &gradle ["*.gradle", "*.gradle.kts", gradle.properties, "*.versions.toml",
                      gradle-wrapper.properties, gradle.lockfile]

- name: Gradle
  when: [{ files: [build.gradle, build.gradle.kts] }]
  unless: [{ files: [settings.gradle, settings.gradle.kts], above: true }]
  setup: [*gradle_setup]
  tests: [*gradle_test]
  serves: '\bgradle\b'
  manifests: *gradle

- name: dotnet
  when:
    - { files: ["*.sln", "*.slnx", "*.csproj", "*.fsproj"], has: 'Solution|Test\.Sdk|MSTest|xunit' }
  setup: [{ run: dotnet restore }]
  tests: [{ run: dotnet test --no-restore }]
  serves: '\bdotnet\b'
  manifests: ["*.sln", "*.slnx", "*.csproj", "*.fsproj", Directory.*.props, packages.lock.json,
              global.json, nuget.config, NuGet.Config]

- name: Composer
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
  when: [{ files: [meson.build], has: '(?m)^\s*project\s*\(' }]
  setup: [{ run: test -e build-rfsm/build.ninja || meson setup build-rfsm }]
  tests:
    - run: meson compile -C build-rfsm && meson test -C build-rfsm --print-errorlogs
      name: meson test
      when: [{ files: [meson.build, test/meson.build, tests/meson.build, src/meson.build],
               has: '\btest\s*\(' }]
  serves: '\bbuild-rfsm\b'
  manifests: ["*.wrap"]

- name: CMake
  when:
    - { files: [CMakeLists.txt], has: '(?mi)^\s*project\s*\(' }
    - { files: [CMakeLists.txt], has: '(?mi)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))' }
  setup:
    - run: cmake -S . -B build-rfsm -DBUILD_TESTING=ON && echo '*' >build-rfsm/.gitignore
      name: cmake
  tests:
    - run: >-
        cmake build-rfsm >/dev/null && cmake --build build-rfsm -j $(nproc) &&
        ctest --test-dir build-rfsm --output-on-failure --no-tests=error
      name: ctest
  serves: '\bbuild-rfsm\b'
  manifests: ["*.cmake"]

- name: Autotools
  when: [{ files: [configure.ac] }, { files: [Makefile.am] }]
  setup:
    - { run: autoreconf --install, unless: [{ files: [configure] }] }
    - run: ./configure
  tests: [{ run: make check -k VERBOSE=1 }]
  serves: '\bmake\b'
  manifests: [configure.ac]

- name: Make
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
  when:
    - *python_tests
    - &python_root
      files: [pyproject.toml, setup.py, setup.cfg, conftest.py, pytest.ini, test_*.py, "*_test.py",
              test*/test_*.py, test*/*_test.py, test*/*/test_*.py]
    - { program: pytest }
  tests: [{ run: "PYTHONPATH=src:. pytest" }]

- name: unittest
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
  when: [*python_tests, *python_root]
  tests: [{ run: PYTHONPATH=src python3 -m pytest }]
