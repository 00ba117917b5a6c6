# The files that decide what is tested and how, beside the plan's `test_files` and the scripts that
# its commands start. To hold a candidate to the base's tests, they are put back as the base has
# them. The first row whose `files` match counts. Patterns follow gitignore, from the root and from
# each folder where a command runs.
#
#   kind    runner    serves the tests alone
#           build     the code may need a change in it too
#           test      tests, and what they compare with
#           doubtful  the same by its name, but it may be code; so may the rest of the usual names
#           source    code that may have tests inside
#   free    parts of a build file that stay the candidate's: versions, dependencies
#   held    parts that are the base's even where the rest must be the candidate's. splice.h in
#           states/testing explains the groups `key`, `stays` and `bound`
#   blank   stands for a held part that the base has not

- kind: runner
  files: [conftest.py, tox.ini, tox.toml, noxfile.py,
          .coveragerc, sitecustomize.py, sitecustomize/, usercustomize.py, "*.pth",
          pytest.py, pytest.pyc, /pytest/, /src/pytest/, unittest.py, unittest.pyc, /unittest/,
          /src/unittest/, "*.egg-info/", "*.dist-info/",
          jest.setup.*, jest-preset.*, vitest.workspace.*,
          vitest.setup.*, setupTests.*, .mocharc*, ava.config.*, .taprc, playwright.config.*,
          karma.conf.*, .nycrc*, .c8rc*, node.config.json, __mocks__/, node_modules/,
          CTestCustom.cmake*, CTestConfig.cmake, nextest.toml, junit-platform.properties,
          testng.xml, "*.runsettings", phpunit*.xml, phpunit*.xml.dist, .rspec, .rspec-local,
          .proverc]

- kind: build
  files: [package.json, composer.json]
  free: >-
    (?x) "(?:version|\w*[dD]ependencies|require(?:-dev)?(?="\s*:\s*\{)|main|module|types|exports|bin|files
    |autoload|workspaces)" \s*:\s*
    (?<value> "(?:[^"\\]|\\.)*+" | [{[] (?:[^][{}"]++|(?&value))*+ (?:[]}]|\z) )
  held: >-
    (?x) "(?<key>(?:(?:pre|post)?test|specs?|e2e|integration|smoke)(?:[:_-][\w:-]*)?(?="\s*:\s*["[])
    |(?:jest|mocha|ava|tap)(?="\s*:\s*\{))" \s*:\s* \K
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
    (?mx) ^[\ \t]* \[\[? \s* (?<key> [^]\n]*pytest11[^]\n]* | test | profile\.(?:test|dev) ) \]
    .*+ (?:\n(?![\ \t]*\[).*+)*+ \n? | ^(?:autotests|test|doctest|harness) \s*= .*+ \n?
    | ^[\w.\ \t]*(?<key>addopts)(?<bound>) \s*= [\ \t]* (?:\[[^]]*+\]|.*+(?:\n[\ \t].*+)*+)

- kind: build
  files: [pytest.ini, .pytest.ini, pytest.toml, .pytest.toml]
  held: '(?m)^[ \t]*addopts(?<bound>)\s*[=:][ \t]*(?:\[[^]]*+\]|.*+(?:\n[ \t].*+)*+)'

- kind: build
  files: [jest.config.*, vitest.config.*, vite.config.*]
  held: >-
    (?x) \b(?<key>setupFiles\w*|globalSetup|(?:test)?[rR]unner|(?:test)?[eE]nvironment|reporters
    |snapshotSerializers|update(?:Snapshot)?)(?<bound>) ["']?\s*:\s* \K (?:\[[^]]*+\]|[^,}\n]++)
  blank: undefined

- kind: build
  files: [go.mod]
  free: '(?m)^(?:go|toolchain) .*+|^require (?:\([^)]*+\)?|.*+)'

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
  free: '(?i)\bVERSION\s+[\d.]+|\b(?:find_package|target_link_libraries|configure_file(?![^)]*test))\s*\([\w\s:.]*+\)'
  held: >-
    (?xi) \b(?=(?<key>\w+\s*\(\s*(?:NAME\s+|TEST\s+)?[^\s()]*))
    (?: (?:add_test|add_executable(?=[^)]*test))(?<stays>) | set_tests_properties
    | set_property(?=\s*\(\s*TEST\b) | \w+_discover_tests ) \s*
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
    (?mx) ^(?<key>(?:tests?|check|e2e|integration|smoke)[\w-]*) [\ \t]* :(?!=) .*+ (?:\n\t.*+)*+ \n?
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
  files: [.npmrc, .yarnrc, .yarnrc.yml, pnpm-workspace.yaml, bunfig.toml,
          babel.config.*, .babelrc*, .swcrc, tsconfig*.json, go.work, uv.toml, .cargo/]
  held: '(?m)^[ \t]*(?<key>script-?[sS]hell|node-?[oO]ptions|yarnPath|ignore-scripts|runner)\b.*+\n?'

- kind: test
  files: [test/, tests/, Tests/, __tests__/, testdata/, "*.Tests/", "*_test.go", "*.test.*",
          "*.spec.*", "*_spec.rb", __snapshots__/, __fixtures__/, "*.snap", "*.golden", "*.bats",
          "*.test-d.*", test_data/, test-data/, testsuite/, unittests/, unit_tests/, test.*,
          tests.*, test_*.*, test-*.*, "*_test.c", "*_test.cc", "*_test.cpp", "*_test.sh"]

- kind: doubtful
  files: [fixtures/, e2e/, "*.t", "*-test.*", "testutil*", "testhelper*", testsupport/, testlib/,
          /support/, /testing/, /mocks/, /golden/, /snapshots/, /cases/]

# Items under #[test] or #[cfg(test)], and doc comments with an example.
- kind: source
  files: ["*.rs"]
  held: >-
    (?x) (?=(?:\#\[[^]]*+\]\s*+)*? \#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*r?test\b))
    (?:\#\[[^]]*+\]\s*+)++ (?:pub\S*\s+)? (?:async\s+)? (?<key>(?:mod|fn|const|static)\s+\w+)
    (?:[^{;[]++|\[[^]]*+\])*+
    (?: ; | (?<block> \{ (?: [^{}"'/r]++ | //.*+ | /\*(?s:.*?)(?:\*/|\z)
    | r(?<hashes>\#*)"(?s:.*?)(?:"\k<hashes>|\z) | "(?:[^"\\]++|\\(?s:.))*+"?
    | '(?:[^'\\]|\\.[^']{0,8})' | (?&block) | [^{}] )*+ (?:\}|\z) ) )
    | (?=(?://[/!].*+\s*+)*?//[/!]\s*```) (?<bound>) (?:(?://!.*+\n\s*+)++ | (?:///.*+\n\s*+)++
    (?=(?:\#\[[^]]*+\]\s*+)*+(?<key>[\w\ ]*+)))
    | (?: (?:\#\[[^]]*+\]\s*+)++ | (?://[/!].*+\s*+)++ ) (*SKIP)(*FAIL)

- kind: source
  files: ["*.py"]
  held: >-
    (?sx) (?:\b(?:def|class)\s+(?<key>\w+)(?:(?!\b(?:def|class)\s)[^"])*?:|\A) \s*+ \K r?"""(?<bound>)
    (?=(?:(?!""").)*?>>>) .*? (?:"""|\z)

- kind: source
  files: ["*.js", "*.mjs", "*.jsx", "*.ts", "*.mts", "*.tsx"]
  held: '(?ms)^if \(import\.meta\.vitest\) \{.*?(?:^\}|\z)'
