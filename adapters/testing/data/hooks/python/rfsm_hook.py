"""Has pytest and unittest tell rfsm of each test. Every Python that a test command starts loads
this, so it imports next to nothing until one of them runs."""
import os
import site
import sys

HERE = os.path.dirname(__file__)
FOLDER = os.path.dirname(HERE)
RESULTS = ["failed", "skipped", "passed"]
OUTPUT = 32000


class Report:
    """The cases of one run. A test is told once it has ended, with the worst of its results."""
    busy = False

    @classmethod
    def claim(cls, runner):
        """None for a run within a test."""
        import subprocess
        if cls.busy or not os.path.exists(FOLDER):
            return None
        forget_junit()
        claim = subprocess.run(["/bin/sh", FOLDER + "/claim.sh", runner, str(os.getpid())],
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.DEVNULL)
        return cls(claim.stdout) if claim.stdout else None

    def __init__(self, path):
        from json import dumps
        # Tests replace such functions with mocks.
        self.dumps, self.getpid, self.pid = dumps, os.getpid, os.getpid()
        self.file = open(path, "ab", buffering=0)
        self.pending = {}
        Report.busy = True

    def write(self, line):
        if self.getpid() == self.pid:
            line = line.replace("\\u0000", "\\ufffd") + "\n"
            self.file.write(line.encode("utf-8", "replace"))

    def note(self, name, result, output="", **more):
        case = self.pending.setdefault(name, dict(name=name, result=result, output="", **more))
        case["result"] = min(case["result"], result, key=RESULTS.index)
        output = case["output"] + output
        if len(output) > 2 * OUTPUT:
            output = output[:OUTPUT] + "\n[...]\n" + output[-OUTPUT:]
        case["output"] = output

    def tell(self, name):
        if name in self.pending:
            case = {key: value for key, value in self.pending.pop(name).items() if value}
            self.write(self.dumps({"name": name, **case}, ensure_ascii=False))

    def end(self, stopped):
        for name in list(self.pending):
            self.tell(name)
        self.write("end stopped before it had run all of its tests" if stopped else "end")
        self.file.close()
        Report.busy = False


class PytestPlugin:
    report = None

    def pytest_sessionstart(self, session):
        option = session.config.option
        lists = ("collectonly", "showfixtures", "show_fixtures_per_test", "setuponly", "cacheshow")
        if not any(getattr(option, name, None) for name in lists):
            self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
            self.ran = set()
            option.continue_on_collection_errors = True  # or one such file hides every result
            self.report = Report.claim("pytest")

    def note(self, told, result, **more):
        name = told.nodeid or "."
        file, _, test = name.partition("::")
        sections = [told.longreprtext] + ["--- %s ---\n%s" % pair for pair in told.sections]
        self.report.note(name, result, "\n".join(sections) + "\n" if told.failed else "",
                         family="[" in test and file + "::" + test.partition("[")[0],
                         file=self.root + "/" + file, **more)

    def pytest_collectreport(self, report):
        if self.report and not report.passed:
            self.note(report, report.outcome, whole=report.failed)

    def pytest_runtest_logreport(self, report):
        if not self.report or report.outcome not in RESULTS:
            return
        subtest = hasattr(report, "context")
        if report.failed or not subtest and (report.when == "call" or report.skipped):
            self.note(report, report.outcome)
            self.ran.add(report.nodeid)
        if report.when == "teardown":
            self.report.tell(report.nodeid)

    def pytest_sessionfinish(self, session):
        if self.report:
            due = len({item.nodeid for item in getattr(session, "items", ())})
            self.report.end(len(self.ran) < (due or session.testscollected))


def forget_junit():
    """Takes back the report that pytest is asked for in case this hook is not loaded."""
    if "PYTEST_ADDOPTS" in os.environ:
        ours = "--junitxml=%s/told/0.pytest" % FOLDER
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(ours, "").strip()
        if not os.environ["PYTEST_ADDOPTS"]:
            del os.environ["PYTEST_ADDOPTS"]


def patch_pytest(module):
    get_config = module.get_config

    def get_config_with_plugin(*args, **options):
        forget_junit()
        config = get_config(*args, **options)
        config.pluginmanager.register(PytestPlugin(), "rfsm")
        return config
    module.get_config = get_config_with_plugin


def watch_result(result, report):
    def note(word, test):
        if type(test).__name__ == "_SubTest":
            test = test.test_case
        module = sys.modules.get(type(test).__module__)
        ours = not type(test).__module__.startswith(("unittest.", "doctest"))
        whole = type(test).__name__ in ("_FailedTest", "_ErrorHolder")
        name = test.id().replace("unittest.loader._FailedTest.", "")
        lists = result.failures, result.errors
        output = "".join("%s\n%s" % pair for told, old in zip(lists, seen) for pair in told[old:])
        seen[:] = map(len, lists)
        report.note(name, word, output, whole=whole and word == "failed",
                    file=ours and getattr(module, "__file__", None))

    def after(method, action):
        original = getattr(result, method)

        def both(*args, **options):
            original(*args, **options)
            action(*args, *options.values())
        setattr(result, method, both)

    seen = [0, 0]
    after("addSuccess", lambda test, *_: note("passed", test))
    after("addSkip", lambda test, *_: note("skipped", test))
    after("addExpectedFailure", lambda test, *_: note("skipped", test))
    after("addUnexpectedSuccess", lambda test, *_: note("failed", test))
    after("addFailure", lambda test, *_: note("failed", test))
    after("addError", lambda test, *_: note("failed", test))
    after("addSubTest", lambda _, test, error: error and note("failed", test))
    after("stopTest", lambda test: report.tell(test.id()))
    return result


def patch_unittest(module):
    run = module.TextTestRunner.run

    def run_and_tell(self, test):
        report = Report.claim("unittest")
        if not report:
            return run(self, test)
        make_result = self._makeResult
        self._makeResult = lambda: watch_result(make_result(), report)
        try:
            result = run(self, test)
        finally:
            del self._makeResult
        report.end(result.shouldStop)
        return result
    module.TextTestRunner.run = run_and_tell


class Patcher:
    """Patches each runner's module as it is imported."""
    patches = {"_pytest.config": patch_pytest, "unittest.runner": patch_unittest}

    def find_spec(self, name, path=None, target=None):
        patch = self.patches.pop(name, None)
        if not patch:
            return None
        from importlib.util import find_spec
        spec = find_spec(name)
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), patch(module))
        return spec


def restore_user_site():
    if os.environ.get("PYTHONUSERBASE") != FOLDER or not site.USER_SITE:
        return
    with open(HERE + "/user-base") as file:
        base = file.read() or os.path.expanduser("~/.local")
    site.USER_BASE, site.USER_SITE = base, site.USER_SITE.replace(FOLDER, base, 1)
    if site.ENABLE_USER_SITE and os.path.isdir(site.USER_SITE):
        site.addsitedir(site.USER_SITE)


restore_user_site()
sys.meta_path.insert(0, Patcher())
