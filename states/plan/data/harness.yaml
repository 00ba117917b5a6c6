# The files that decide what is tested and how, beside the plan's `test_files` and the scripts that
# its commands start. To hold a candidate to the base's tests, they are put back as the base has
# them. The first row whose `files` match counts. Patterns follow gitignore.
#
#   kind    test    tests and what they compare with
#           runner  serves the tests alone
#           build   the code may need a change in it too
#           source  code with tests inside
#   free    parts of a build file that stay the candidate's: versions, dependencies
#   held    parts that are the base's even where the rest must be the candidate's. The group `key`
#           pairs them up
#   blank   stands for a held part that the base has not

- kind: runner
  files: [conftest.py, pytest.ini, .pytest.ini, pytest.toml, .pytest.toml, tox.ini, tox.toml,
          noxfile.py, .coveragerc, sitecustomize.py, sitecustomize/, usercustomize.py, "*.pth",
          pytest.py, pytest.pyc, /pytest/, /src/pytest/, unittest.py, unittest.pyc, /unittest/,
          /src/unittest/, "*.egg-info/", "*.dist-info/",
          jest.config.*, jest.setup.*, jest-preset.*, vitest.config.*, vitest.workspace.*,
          vitest.setup.*, setupTests.*, .mocharc*, ava.config.*, .taprc, playwright.config.*,
          karma.conf.*, .nycrc*, .c8rc*, node.config.json, __mocks__/, node_modules/,
          CTestCustom.cmake*, CTestConfig.cmake, nextest.toml, junit-platform.properties,
          testng.xml, "*.runsettings", phpunit*.xml, phpunit*.xml.dist, .rspec, .rspec-local,
          .proverc]

- kind: build
  files: [package.json, composer.json]
  free: >-
    (?x) "(?:version|\w*[dD]ependencies|require(?:-dev)?|main|module|types|exports|bin|files
    |autoload|workspaces)" \s*:\s*
    (?<value> "(?:[^"\\]|\\.)*+" | [{[] (?:[^][{}"]++|(?&value))*+ (?:[]}]|\z) )
  held: >-
    (?x) "(?<key>(?:pre|post)?test[\w:-]*|(?:jest|mocha|ava|tap)(?="\s*:\s*\{))" \s*:\s* \K
    (?<value> "(?:[^"\\]|\\.)*+" | [{[] (?:[^][{}"]++|(?&value))*+ (?:[]}]|\z) )
  blank: "null"

- kind: build
  files: [pyproject.toml, setup.cfg, Cargo.toml]
  free: >-
    (?mx) ^(?:version|requires-python|rust-version|edition|members|dependencies) [\ \t]*=[\ \t]*
    (?<list> \[ (?:"[^"\n]*+"|[^]"])*+ \]? | [^\n]*+ )
    | ^\[(?:[^]\n]*dependencies[^]\n]*|dependency-groups|features|options(?:\.extras_require)?
    |tool\.uv\.sources)\] .*+ (?:\n(?!\[).*+)*+
  held: >-
    (?mx) ^[\ \t]* \[\[? \s* (?<key> tool[.:]pytest[^]\n]* | [^]\n]*pytest11[^]\n]* | test
    | profile\.(?:test|dev) ) \] .*+ (?:\n(?![\ \t]*\[).*+)*+ \n?
    | ^(?:autotests|test|doctest|harness) \s*= .*+ \n?

- kind: build
  files: [go.mod]
  free: '(?m)^(?:go|toolchain) .*+|^require (?:\([^)]*+\)?|.*+)'
  held: '(?m)^replace (?:\([^)]*+\)?|.*+)\n?'

- kind: build
  files: [pom.xml]
  free: >-
    (?sx) <dependencies> .*? (?:</dependencies>|\z) | <(?<tag>version|module|[\w.-]+\.version)>
    [^<]*+ </\k<tag>>
  held: >-
    (?sx) <plugin> (?:(?!</?plugin>).)*? surefire .*? (?:</plugin>|\z)
    | <(?<key>skip\w*|maven\.test\.[\w.]+|surefire\.[\w.]+|argLine|test\w*)> [^<]*+ </\k<key>>

- kind: build
  files: ["*.gradle", "*.gradle.kts"]
  free: '(?m)^[ \t]*+(?:version\b|(?:test)?(?i:implementation|api|compileOnly|runtimeOnly)\b)[^{};\n]*+$'
  held: >-
    (?mx) ^[\ \t]*+ (?:tasks\b[^{\n]*)? \b(?<key>[Tt]est)\b [^{\n]*+
    (?<block> \{ (?:[^{}]++|(?&block))*+ (?:\}|\z) )?

- kind: build
  files: [CMakeLists.txt, "*.cmake"]
  free: '(?i)\bVERSION\s+[\d.]+|\b(?:find_package|target_link_libraries)\s*\([\w\s:.]*+\)'
  held: >-
    (?xi) \b(?:add_test|set_tests_properties|set_property(?=\s*\(\s*TEST\b)|\w+_discover_tests) \s*
    (?=\(\s*(?:NAME\s+|TEST\s+)?(?<key>[^\s()]*))
    (?<call> \( (?:[^()]++|(?&call))*+ (?:\)|\z) )
    | (?:-D|/D)?\bNDEBUG\b | -DNDEBUG | \bset\s*\(\s*CMAKE_(?:BUILD_TYPE|\w*EMULATOR|TEST_LAUNCHER) [^)]*+ \)?

- kind: build
  files: [meson.build]
  free: '\bversion\s*:\s*''[\w.+-]*'''
  held: >-
    (?x) \b(?:test|add_test_setup) \s* (?=\(\s*(?<key>[^\s(),]*))
    (?<call> \( (?:[^()]++|(?&call))*+ (?:\)|\z) ) | -DNDEBUG | b_ndebug=true

- kind: build
  files: [Makefile, makefile, GNUmakefile, "*.mk", Makefile.am, Makefile.in, justfile, Justfile]
  free: '(?m)^\w*VERSION[ \t]*[:?]?=[ \t]*[\w.+-]*$'
  held: >-
    (?mx) ^(?<key>tests?|check[\w-]*) [\ \t]* :(?!=) .*+ (?:\n\t.*+)*+ \n?
    | ^[\ ]*(?:override\ +)?\w*(?:TESTS|LOG_COMPILER|LOG_DRIVER|TESTS_ENVIRONMENT|SHELL)\b
    (?:.*\\\n)*+ .*+ \n? | -DNDEBUG

- kind: build
  files: [setup.py, configure.ac, configure, CMakePresets.json, meson_options.txt, meson.options,
          "*.csproj", "*.fsproj", Directory.Build.*, Rakefile, gradle.properties]
  free: >-
    (?x) \bversion\s*=\s*["']?[\w.+-]*["']? | \bAC_INIT\([^)]*+\) | <Version>[^<]*+</Version>
    | <PackageReference\ [^<>]*+/> | \binstall_requires\s*=\s*\[[^]]*+\]

- kind: runner
  files: [mvnw, gradlew, .mvn/, /.cargo/config, /.cargo/config.toml, .pnpmfile.cjs,
          "**/META-INF/services/org.junit*"]

- kind: build
  files: [.npmrc, .yarnrc, .yarnrc.yml, pnpm-workspace.yaml, bunfig.toml, vite.config.*,
          babel.config.*, .babelrc*, .swcrc, tsconfig*.json, go.work, uv.toml, .cargo/]
  held: '(?m)^[ \t]*(?<key>script-?[sS]hell|node-?[oO]ptions|yarnPath|ignore-scripts|runner)\b.*+\n?'

- kind: test
  files: [__snapshots__/, __fixtures__/, "*.snap", "*.golden", "*.bats", "*.t", "*-test.*",
          "*.test-d.*", test_data/, test-data/, testsuite/, unittests/, unit_tests/, e2e/]

- kind: source
  files: ["*.rs"]
  held: >-
    (?x) (?=(?:\#\[[^]]*+\]\s*+)*? \#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*r?test\b))
    (?:\#\[[^]]*+\]\s*+)++ (?:pub\S*\s+)? (?:async\s+)? (?:mod|fn) \s+ (?<key>\w+) [^{;]*+
    (?: ; | (?<block> \{ (?: [^{}"'/r]++ | //.*+ | /\*(?s:.*?)(?:\*/|\z)
    | r(?<hashes>\#*)"(?s:.*?)(?:"\k<hashes>|\z) | "(?:[^"\\]++|\\(?s:.))*+"?
    | '(?:[^'\\]|\\.[^']{0,8})' | (?&block) | [^{}] )*+ (?:\}|\z) ) )
