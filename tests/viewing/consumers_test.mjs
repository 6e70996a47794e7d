// Each export, read by a program that it is meant for.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import * as harness from './harness.mjs';

const { checkMetrics, freshPath, pprof, record, render, renderJson, run, succeed } = harness;
const { CONSUMERS, LEAKED, LIVE, PEAK, PROMTOOL, SUBJECT, TIDYSCOPE } = harness;
const leaking = record([SUBJECT, 'weights', 'leak'], 'events=1000');
const clean = record([SUBJECT, 'clean']);
const oddName = 'a"b\\c\nd;é';
const oddlyNamed = record([SUBJECT, `named=${oddName}`]);

test('pprof gives the totals, the lines and the labels', () => {
  const file = render('pprof', leaking);
  const total = (...flags) => Number(pprof(file, '-top', ...flags).match(/of (\d+)B? total/)[1]);
  assert.equal(total('-unit=B'), LIVE);
  assert.equal(total('-unit=B', '-sample_index=peak_space'), PEAK);
  assert.equal(total('-unit=B', '-alloc_space'), LIVE + 100 * 256 * 1024);
  assert.equal(total('-alloc_objects'), 201);
  assert.equal(total('-inuse_objects'), 101);
  const listing = pprof(file, '-unit=B', '-list=^decode$', '-tagfocus=kernel=Decode');
  assert.match(listing, new RegExp(`${LEAKED}B +\\d+: +tidy_tensor photo = make`));
  assert.match(pprof(render('pprof', clean), '-top'), /Type: peak_space/);
  assert.match(pprof(render('pprof', oddlyNamed), '-tags'), /d;é/);
});

test('the engine of DevTools pairs the lifetimes and finds the marker', async () => {
  const file = render('perfetto', leaking);
  const { UserTimings, Meta } = await harness.loadTrace(file);
  const photos = UserTimings.performanceMeasures.filter(({ name }) => /in decode/.test(name));
  assert.equal(UserTimings.performanceMeasures.length, 201);
  assert.equal(photos.length, 100);
  assert.ok(photos.every(({ dur }, index) => dur >= (photos[index + 1]?.dur ?? 0)));
  assert.match(UserTimings.performanceMarks[0].name, /^leak: 100 tensors/);
  assert.match([...Meta.processNames.values()][0].args.name, /viewing_subject/);

  // That engine ignores counters.
  const counters = JSON.parse(fs.readFileSync(file)).traceEvents.filter(({ ph }) => ph === 'C');
  const most = (key) =>
    Math.max(...counters.filter(({ name }) => name === 'gpu').map(({ args }) => args[key] ?? 0));
  assert.deepEqual([most('peak bytes'), most('buffers') >= 101], [PEAK, true]);
});

test('speedscope takes every line of the folded stacks', async (t) => {
  const browser = await harness.launchBrowser();
  t.after(() => browser.close());
  const app = `${CONSUMERS}/node_modules/speedscope/dist/release/index.html`;
  const page = await harness.openPage(browser, app);
  await page.setInputFiles('input[type=file]', render('folded-peak', leaking));
  await page.click('text=Sandwich');
  const weights = async (name) =>
    (await page.innerText(`tr:has-text("${name}")`)).replace(/,/g, '');
  assert.match(await weights('_start'), new RegExp(`^\\s*${PEAK} `));
  assert.match(await weights('[Decode]'), new RegExp(`^\\s*${LEAKED} `));
});

test("promtool accepts a report, and a running program's file", () => {
  const value = (lines, pattern) =>
    Number(
      lines
        .find((line) => pattern.test(line))
        .split(' ')
        .pop(),
    );
  const lines = checkMetrics(render('prometheus', leaking));
  assert.equal(value(lines, /^tidyscope_live_bytes.*device="gpu"/), LIVE);
  assert.equal(value(lines, /^tidyscope_peak_bytes.*device="gpu"/), PEAK);
  assert.equal(value(lines, /^tidyscope_finding_bytes.*kind="leak".* in decode"/), LEAKED);
  assert.equal(value(checkMetrics(render('prometheus', clean)), /findings.*"error"/), 0);

  const [program, file, copy] = [freshPath(oddName), freshPath('app.prom'), freshPath('copy')];
  fs.symlinkSync(SUBJECT, program);
  record([program, 'leak', `shell=cp ${file} ${copy}`], `prometheus=${file}:prometheus_period=0s`);
  assert.equal(value(checkMetrics(copy), /^tidyscope_running.*a\\"b/), 1);
  assert.equal(value(checkMetrics(copy), /^tidyscope_live_bytes.*device="gpu"/), LEAKED);
});

// Real figures, held level for an hour. The subject is so quick that its forecast is seconds.
function expectAlerts(folder, updated, alerts) {
  const input_series = checkMetrics(render('prometheus', folder)).map((line) => {
    const cut = line.lastIndexOf(' ');
    const values = line.startsWith('tidyscope_updated') ? updated : `${line.slice(cut + 1)}+0x60`;
    return { series: line.slice(0, cut), values };
  });
  const exp_samples = alerts.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 }));
  const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
  const file = freshPath('rules-test.yml');
  const rules = fileURLToPath(
    new URL('../../docs/prometheus/tidyscope.rules.yml', import.meta.url),
  );
  const tests = [
    { interval: '1m', input_series, promql_expr_test: [{ expr, eval_time: '45m', exp_samples }] },
  ];
  fs.writeFileSync(file, JSON.stringify({ rule_files: [rules], tests }));
  succeed([PROMTOOL, 'test', 'rules', file]);
}

test('the alerts fire on a leak, and not on a clean or a dead process', () => {
  expectAlerts(leaking, '0+60x60', ['TensorLeak', 'TensorMemoryRunningOut']);
  expectAlerts(clean, '0+60x60', []);
  expectAlerts(leaking, '0+0x60', []);
  const killed = record([SUBJECT, 'clean', 'shell=kill -9 $PPID']);
  expectAlerts(killed, '0+60x60', ['TensorEvidenceIncomplete']);
});

const mpirun = ['mpirun', '--oversubscribe', '-np', '4'];
if (process.getuid() === 0) mpirun.push('--allow-run-as-root');
const launches = {
  'under run': (folder, job) => run([TIDYSCOPE, 'run', '-o', folder, '--', ...mpirun, ...job]),
  'with run in each rank': (folder, job) =>
    run([...mpirun, TIDYSCOPE, 'run', '--fail-on', 'none', '-o', folder, '--', ...job]),
  'with only the variable': (folder, job) =>
    run([...mpirun, '-x', `TIDYSCOPE_OPTIONS=output=${folder}`, ...job]),
};

for (const [name, launch] of Object.entries(launches)) {
  test(`mpirun ${name} names the one rank of four that leaks`, () => {
    const folder = freshPath('job');
    launch(folder, [SUBJECT, 'leak-in-rank=2']);
    const { findings, processes } = renderJson('json', folder);
    assert.deepEqual(processes.map(({ rank }) => rank).sort(), [0, 1, 2, 3]);
    assert.deepEqual(
      findings.map(({ kind, ranks }) => [kind, ranks]),
      [['leak', [2]]],
    );
    checkMetrics(render('prometheus', folder));

    launch(folder, [SUBJECT, 'leak-in-rank=none']);
    const verdict = succeed([TIDYSCOPE, 'check', folder]);
    assert.match(verdict, /left out 1 earlier run \(\S+ with errors\)[^]*in 4 processes/);
  });
}
