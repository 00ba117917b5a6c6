// Has `node --test`, Jest, Vitest and Mocha tell rfsm of each test. Every Node that a test command
// starts loads this, and it touches only those that are one of them.
'use strict';
const { openSync, readFileSync, realpathSync, statSync, writeSync } = require('fs');
const { resolve } = require('path');

const OUTPUT = 32000;
const STOPPED = 'stopped before it had run all of its tests';
const stringify = JSON.stringify;

// A report, or undefined for a run within a test. Tests then start Node as they would by hand.
function claim(runner) {
  const options = (process.env.NODE_OPTIONS || '').replace(`--require=${__filename}`, '').trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  let file;
  try {
    const words = [`${__dirname}/claim.sh`, runner, process.pid];
    const stdio = ['ignore', 'pipe', 'ignore'];
    // As text: the `fs` of Yarn's Plug'n'Play may take no Buffer for a path.
    file = openSync(String(require('child_process').execFileSync('/bin/sh', words, { stdio })), 'a');
  } catch (_) {
    return undefined;
  }
  const clean = (_, value) =>
    typeof value === 'string' ? Buffer.from(value).toString().replace(/\0/g, '') : value;
  return {
    tell(path, titles, result, output, more) {
      this.failed = this.failed || result === 'failed';
      output = result === 'failed' ? String(output || '') : '';
      if (output.length > 2 * OUTPUT)
        output = `${output.slice(0, OUTPUT)}\n[...]\n${output.slice(-OUTPUT)}`;
      const name = [path, ...titles].filter(Boolean).join(' > ');
      writeSync(file, `${stringify({ name, file: path || undefined, result, output, ...more }, clean)}\n`);
    },
    end(why) {
      if (!this.ended) writeSync(file, why ? `end ${why}\n` : 'end\n');
      this.ended = true;
    },
  };
}

function explain(error) {
  if (!error || !error.message) return String((error && error.stack) || error || '');
  const stack = String(error.stack || '');
  return stack.includes(error.message) ? stack : `${error.message}\n${stack}`;
}

// Calls `found` with the first emitter that `wanted` picks, before its event is heard.
function awaitEmitter(wanted, found) {
  const prototype = require('events').prototype;
  const emit = prototype.emit;
  let waiting = true;
  prototype.emit = function watch(event) {
    if (waiting && wanted(this, event)) {
      waiting = false;
      if (prototype.emit === watch) prototype.emit = emit;
      found(this);
    }
    return emit.apply(this, arguments);
  };
}

// Each file has a process of its own, whose events are the same whatever the reporter is.
function watchNodeTest(script, isFile) {
  let report = isFile ? claim('node') : undefined;
  let started = false, planned = false, crash;
  const titles = [];
  const tell = (passed) => ({ name, nesting, file, skip, todo, details = {} }) => {
    const { type, error = {} } = details;
    const whole = type === 'suite';
    if (whole && (passed || error.failureType === 'subtestsFailed')) return;
    const excused = (todo !== undefined && todo !== false) || (passed && skip !== undefined && skip !== false);
    report.tell(script || file, [...titles.slice(0, nesting), name],
      excused ? 'skipped' : passed ? 'passed' : 'failed', explain(error.cause || error),
      { whole: whole && !excused });
  };
  const tells = (pattern) => (emitter, event) =>
    pattern.test(String(event)) && emitter.constructor.name === 'TestsStream';
  awaitEmitter(tells(/^test:/), () => {
    report = isFile ? report : claim('node');
    started = true;
  });
  // Tests that a filter leaves out are queued on a stream of their own.
  awaitEmitter(tells(/^test:(start|plan)$/), (stream) => {
    if (!report) return;
    stream.on('test:start', ({ name, nesting }) => (titles[nesting] = name));
    stream.on('test:pass', tell(true)).on('test:fail', tell(false));
    stream.on('test:plan', ({ nesting }) => (planned = planned || nesting === 0));
  });
  process.on('uncaughtExceptionMonitor', (error) => (crash = error));
  process.on('exit', (status) => {
    if (!report) return;
    // To Node, a file that declares no test is one.
    if (status && !report.failed) report.tell(script, [], 'failed', explain(crash), { whole: true });
    else if (!started) report.tell(script, [], 'passed');
    report.end(started && !planned && `ended before it had finished the tests of ${require('path').basename(script || '')}`);
  });
}

function watchMocha() {
  awaitEmitter((emitter, event) => event === 'start' && emitter.suite && emitter.suite.root, (runner) => {
    const report = claim('Mocha');
    if (!report) return;
    // A test can fail after it has passed, so each is told at the end.
    const tests = new Map();
    const note = (result) => (test, error) => {
      const path = test.file || (test.parent && test.parent.file);
      tests.set(test, [path, test.titlePath(), result, explain(error), { whole: test.type === 'hook' }]);
    };
    const flush = () => {
      tests.forEach((told) => report.tell(...told));
      tests.clear();
    };
    let ended = false;
    runner.on('pass', note('passed')).on('fail', note('failed')).on('pending', note('skipped'));
    runner.on('end', () => (ended = true));
    process.on('exit', () => {
      const stopped = tests.size < runner.total && runner.failures > 0;
      flush();
      if (ended) report.end(stopped && STOPPED);
    });
  });
}

let jest;

class JestReporter {
  onRunStart() {
    jest.started = true;
  }

  onTestResult(_, { testFilePath: path, testResults, testExecError, failureMessage, displayName }) {
    for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
      const ran = status === 'failed' || (status === 'passed' && !failing);
      const titles = [displayName && displayName.name, ...ancestorTitles, title];
      jest.tell(path, titles, ran ? status : 'skipped', failureMessages.join('\n'));
    }
    if (testExecError) jest.tell(path, [], 'failed', failureMessage, { whole: true });
    jest.files = (jest.files || 0) + 1;
  }

  onRunComplete(_, { numTotalTestSuites }) {
    jest.end((jest.files || 0) < numTotalTestSuites && STOPPED);
  }
}

// On the command line, a reporter would replace those of the project's config.
function watchJest() {
  const Module = require('module');
  const load = Module._load;
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (request !== 'jest-config' || !/@jest.core/.test(parent && parent.filename)) return loaded;
    const readConfigs = async (argv, ...more) => {
      const read = await loaded.readConfigs(argv, ...more);
      if (jest || argv.listTests || argv.showConfig || argv.clearCache || !(jest = claim('Jest')))
        return read;
      process.on('exit', () => jest.started || jest.end());
      const reporters = [...(read.globalConfig.reporters || [['default', {}]]), [__filename, {}]];
      return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
    };
    // Before Jest 26 it gives no promise.
    const promises = loaded.readConfigs.constructor.name === 'AsyncFunction';
    return promises ? { ...loaded, readConfigs } : loaded;
  };
}

class VitestReporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.report = claim('Vitest');
  }

  walk(task, path, titles) {
    const { state, errors = [] } = task.result || {};
    const output = errors.map((error) => [explain(error), error.diff || ''].join('\n')).join('\n');
    if (task.tasks) {
      if (errors.length) this.report.tell(path, titles, 'failed', output, { whole: true });
      task.tasks.forEach((child) => this.walk(child, path, [...titles, child.name]));
    } else if (state === 'fail' || state === 'pass') {
      const passed = task.fails ? 'skipped' : 'passed';
      this.report.tell(path, titles, state === 'fail' ? 'failed' : passed, output);
    } else if (['skip', 'todo'].includes(state || task.mode)) {
      this.report.tell(path, titles, 'skipped');
    } else {
      this.stopped = true;
    }
  }

  onTestRunEnd() {
    if (!this.report || this.report.ended) return;
    const files = this.vitest.state.getFiles();
    files.forEach((file) => this.walk(file, file.filepath, file.projectName ? [file.projectName] : []));
    const errors = this.vitest.state.getUnhandledErrors();
    if (errors.length && !this.vitest.config.dangerouslyIgnoreUnhandledErrors)
      this.report.tell('', ['Unhandled errors'], 'failed', errors.map(explain).join('\n'), { whole: true });
    this.report.end(this.stopped && STOPPED);
  }

  onFinished() {
    this.onTestRunEnd();
  }
}

// A reporter on the command line would replace those of the project's config. So this one joins
// the list as Vitest goes through it to call `onInit`.
function watchVitest() {
  const map = Array.prototype.map;
  Array.prototype.map = function (callback) {
    const first = this[0];
    if (first && typeof first === 'object' && typeof callback === 'function' && /\bonInit\b|\[name\]/.test(callback) &&
        ['onInit', 'onFinished', 'onTestRunEnd'].some((name) => name in first)) {
      Array.prototype.map = map;
      this.push(new VitestReporter());
    }
    return map.apply(this, arguments);
  };
}

function mentionsNodeTest(script) {
  try {
    return statSync(script).size < 1e6 && /['"]node:test['"]/.test(readFileSync(script, 'latin1'));
  } catch (_) {
    return false;
  }
}

function main() {
  let script = process.argv[1] || '';
  try {
    script = script && realpathSync(resolve(script));
  } catch (_) {
    // It has no extension, or is no file.
  }
  const flags = process.execArgv.join(' ');
  if (!require('worker_threads').isMainThread) return;
  if (process.env.NODE_TEST_CONTEXT) watchNodeTest(script, true);
  else if (process.execArgv.includes('--test')) /isolation[= ]none/.test(flags) && watchNodeTest();
  else if (/\/mocha\/(bin|lib\/cli)\//.test(script)) watchMocha();
  else if (/\/vitest\/vitest\.mjs$/.test(script)) process.argv[2] === 'list' || watchVitest();
  else if (/\/(jest(-cli)?\/bin\/jest|scripts\/test)(\.js)?$/.test(script)) watchJest();
  else if (mentionsNodeTest(script)) watchNodeTest(script, false);
}

module.exports = JestReporter;
try {
  main();
} catch (_) {
  // A Node that is too old, or may not read its files, runs as it would by hand.
}
