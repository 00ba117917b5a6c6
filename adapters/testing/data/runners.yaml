# How each runner tells of its tests. Those that have only a name tell a hook in hooks/.
#
#   reports      globs of its report files, where `**` is up to five folders. Those that are there
#                before the command are removed.
#   beside       globs: its reports are looked for only if one of these is where the command starts
#   joint        what comes between a scope or class and a test's name; with "", the name stands alone
#   family       a pattern whose group `family` is a name without its parameters
#   cues         its rules are tried only if the console holds one of these
#   leads        the console is kept from the first line that, spaces aside, starts with one of
#                these or with a cue
#   lines        rules for the console; the first whose `match` fits a line counts. Other lines are
#                the output of the test last named. With cues and no lines, the console is TAP.
#   announces    a result counts only after its `start`, and a run is whole only with its `last`
#   interleaves  tests end in any order, and may print into the line of their result. One that has
#                a `start` and no result takes that of its run.
#   concludes    a test's output comes before the line of its result
#   weak         a run with no end was not this runner's
#
# A rule's `scope` is a template for what its run's names begin with. With `opens`, it begins a run
# if none is open. It `is` one of:
#   scope                    nothing more
#   begin                    a run of `count` tests begins, if it follows a scope or an end
#   file                     the tests that follow are in the file `name`, and are named after it
#   start                    the test `name` begins
#   failed, skipped, passed  the result of `name`, or else of the test last named; the worst counts
#   about                    what follows is the output of `name`: a test or, between runs, a scope
#   last                     no more tests follow in this run
#   end, bad_end             the run ends; with the second, something in it has failed
#   terse                    the same as `end`; with no run open, the runner is hiding its tests
#   empty                    the runner has no tests
#   crash                    some of its tests were never run
#
# The console is read in this order, and what one runner's tests print is hidden from the later.

- name: report # the command's own `report:`
- name: pytest
- name: unittest
- name: Jest
- name: Vitest
- name: Mocha
- { name: PHPUnit, joint: "::", family: '^(?<family>\w+) with data set ' }

- name: node
  cues: [ℹ tests 0]
  lines: [{ is: empty, match: '^ℹ tests 0$' }]

- name: Maven
  beside: pom.xml */pom.xml
  reports: ["**/target/*-reports/TEST-*.xml"]
  cues: ["[INFO] No tests to run.", "[INFO] Tests are skipped.", "The forked VM", ". SKIPPED"]
  leads: ["[INFO] ", "[ERROR] "]
  lines:
    - { is: empty, match: '^\[INFO\] (No tests to run|Tests are skipped)\.$' }
    - { is: crash, match: '^\[ERROR\] .*The forked VM terminated without properly saying goodbye' }
    - { is: crash, match: '^\[INFO\] \S.* \.+ SKIPPED$' }

- name: Gradle
  beside: "*.gradle *.gradle.kts */gradlew */build.gradle */build.gradle.kts"
  reports: ["**/build/test-results/*/TEST-*.xml"]
  cues: [":test NO-SOURCE", ":test SKIPPED"]
  leads: ["> Task :"]
  lines: [{ is: empty, match: '^> Task \S*:test (NO-SOURCE|SKIPPED)$' }]

- name: dotnet
  beside: "*.sln* *.??proj */*.sln* */*.??proj"
  reports: ["**/TestResults/*.trx"]

- name: Meson
  beside: meson.build */meson.build
  reports: ["*/meson-logs/testlog*.junit.xml", "*/*/meson-logs/testlog*.junit.xml"]
  joint: ""

- name: CTest
  cues: ["Test project "]
  lines:
    - { is: begin, match: '^Test project /', scope: "" }
    - { is: start, match: '^ +Start +\d+: (?<name>.+)$' }
    - is: passed
      match: '^ *(\d+/\d+)? +Test +#\d+: (?<name>.+?) \.+ +Passed +[\d.]+ sec$'
    - is: skipped
      match: '^ *(\d+/\d+)? +Test +#\d+: (?<name>.+?) \.+\*\*\*(Skipped|Not Run \(Disabled\))'
    - { is: failed, match: '^ *(\d+/\d+)? +Test +#\d+: (?<name>.+?) \.+[\w ]*\*\*\*' }
    - { is: end, match: '^(\d+% tests passed\b.* out of \d+|No tests were found!!!)$' }

- name: Automake
  cues: ["Testsuite summary for "]
  leads: ["make[", "PASS: ", "FAIL: ", "SKIP: ", "XFAIL: ", "XPASS: ", "ERROR: "]
  joint: /
  weak: true
  lines:
    - { is: scope, match: "^g?make\\[\\d+\\]: Entering directory [`'](.*)'$", scope: '\1' }
    - { is: passed, match: '^PASS: (?<name>.+)$', opens: true }
    - { is: skipped, match: '^(SKIP|XFAIL): (?<name>.+?)( # (SKIP|TODO).*)?$', opens: true }
    - { is: failed, match: '^(FAIL|XPASS|ERROR): (?<name>.+?)( # TODO.*)?$', opens: true }
    - { is: last, match: '^ +.*: \S*test-suite\.log$' }
    - { is: end, match: '^Testsuite summary for ' }

- name: Cargo
  cues: ["/deps/", "Doc-tests "]
  leads: ["Running "]
  joint: " > "
  interleaves: true
  lines:
    - { is: scope, match: '^ +Running (?:unittests )?(\S+) \(.*/(.+)-[0-9a-f]{16}\)$', scope: '\2 \1' }
    - { is: scope, match: '^ +Doc-tests (\S+)$', scope: '\1 doc' }
    - { is: begin, match: '^running (?<count>\d+) tests?$' }
    - { is: end, match: '^test result: ok\. \d+ passed; ' }
    - { is: bad_end, match: '^test result: FAILED\. \d+ passed; ' }
    - { is: passed, match: '^test (?>(?<name>.*?\S)( - should panic)? +\.\.\. )ok$' }
    - { is: failed, match: '^test (?>(?<name>.*?\S)( - should panic)? +\.\.\. )FAILED' }
    - { is: skipped, match: '^test (?>(?<name>.*?\S)( - should panic)? +\.\.\. )ignored(, .*)?$' }
    - { is: start, match: 'test (?<name>\S+)( - should panic)? \.\.\. ' }
    - { is: start, match: '^test (?<name>.*?\S) +\.\.\. ' }
    - { is: passed, match: '^ok$' }
    - { is: failed, match: '^FAILED$' }
    - { is: last, match: '^(failures|successes):$' }
    - { is: about, match: '^---- (?<name>.+) stdout ----$' }

- name: Go
  cues: ["=== RUN ", "ok  \t", "FAIL\t", "?   \t"]
  leads: ["# "]
  joint: .
  family: '^(?<family>[^/]+)/'
  announces: true
  lines:
    - { is: start, match: '^(\S.*)?=== RUN   (?<name>(Test|Example|Fuzz)\S*)$', opens: true }
    - { is: about, match: '^=== (CONT|NAME|PAUSE) +(?<name>\S+)$' }
    # What a test logs is indented, as are the results of subtests.
    - { is: passed, match: '^(\S.*| +(?=--- \w+: \S+/))?--- PASS: (?<name>\S+) \([\d.]+s\)$' }
    - { is: failed, match: '^(\S.*| +(?=--- \w+: \S+/))?--- FAIL: (?<name>\S+) \([\d.]+s\)$' }
    - { is: skipped, match: '^(\S.*| +(?=--- \w+: \S+/))?--- SKIP: (?<name>\S+) \([\d.]+s\)$' }
    - { is: last, match: '^(\S.*)?(PASS|FAIL)$' }
    - { is: empty, match: '^(\?   |ok  )\t\S+\t.*\[no test(s to run| files)\]$' }
    - { is: terse, match: '^ok  \t(\S+)\t([\d.]+s|\(cached\))', scope: '\1' }
    - { is: bad_end, match: '^FAIL\t(\S+)(\t[\d.]+s| \[\w+ failed\])$', scope: '\1', opens: true }
    - { is: about, match: '^# (?<name>\S+?)(_test)?( \[\S+\])?$' }

- name: Bun
  cues: ["bun test v"]
  concludes: true
  lines:
    - { is: begin, match: '^bun test v\d', scope: "" }
    - { is: file, match: '^(::group::)?(?<name>\S+[._](test|spec)\.[cm]?[jt]sx?):$' }
    - { is: passed, match: '^\(pass\) (?<name>.+?)( \[[\d.]+m?s\])?$' }
    - { is: failed, match: '^\(fail\) (?<name>.+?)( \[[\d.]+m?s\])?$' }
    - { is: skipped, match: '^\((skip|todo)\) (?<name>.+?)( \[[\d.]+m?s\])?$' }
    - { is: crash, match: '^# Unhandled error between tests$' }
    - { is: last, match: '^\d+ tests (failed|skipped|todo):$' }
    - { is: end, match: '^Ran \d+ tests? across \d+ files?\. ' }

- name: TAP
  cues: ["TAP version ", "1..", "ok 1", "not ok 1"]
