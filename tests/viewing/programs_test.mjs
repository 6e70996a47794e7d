// Every view of real programs, whose binaries are deleted once they are recorded. The arguments
// choose the programs: "incidents" or "tensorflow".
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import * as harness from './harness.mjs';

const { BUILD, TIDYSCOPE, freshPath, render, renderJson, succeed } = harness;
const example = (name, kind, ...words) => ({
  name,
  kind,
  commands: [name, `${name}_fixed`].map((program) => [`${BUILD}/examples/${program}`, ...words]),
});
const BLACK_SQUARE =
  'iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAADElEQVR42mNgGB4AAADIAAGTvaWOAAAAAElFTkSuQmCC';
const picture = freshPath('square.png');
fs.writeFileSync(picture, BLACK_SQUARE, 'base64');
const decode = (how) => [`${BUILD}/tests/probes/tensorflow/tensorflow_decode`, how, picture];
const programs = {
  incidents: [
    example('decoded_images', 'leak', `${BUILD}/examples/panoramas/01.jpg`),
    example('paging', 'paging'),
    example('knn_growth', 'leak'),
    example('oversized_workspace', 'oversize'),
    example('interleaved_warmup', 'misuse'),
  ],
  tensorflow: [{ name: 'decode', kind: 'leak', commands: ['drop', 'fixed'].map(decode) }],
};

function recordAndDelete([program, ...words]) {
  const copy = freshPath('program');
  fs.copyFileSync(program, copy);
  const folder = harness.record([copy, ...words], 'events=200');
  fs.rmSync(copy);
  return folder;
}

const browser = await harness.launchBrowser();
after(() => browser.close());

for (const { name, kind, commands } of programs[process.argv[2]]) {
  test(name, async () => {
    const [broken, fixed] = commands.map(recordAndDelete);
    const { totals, findings } = renderJson('json', broken);
    const place = new RegExp(`${name}\\.c:${findings[0].blame.line}\\b`);
    const read = (format) => fs.readFileSync(render(format, broken), 'utf8');

    const timeline = renderJson('timeline', broken);
    assert.equal(timeline.markers[0].kind, kind);
    assert.equal(Math.max(...timeline.samples.map((one) => one.peak_bytes)), totals.peak_bytes);

    const weights = read('folded-peak').match(/\d+$/gm).map(Number);
    const shared = weights.reduce((sum, weight) => sum + weight);
    assert.ok(Math.abs(shared - totals.peak_bytes) <= weights.length, `${shared}`);
    const top = harness.pprof(render('pprof', broken), '-top', '-lines', '-alloc_objects');
    assert.match(top, new RegExp(`of ${totals.created_tensors} total[^]*${name}\\.c:`));

    const { UserTimings } = await harness.loadTrace(render('perfetto', broken));
    assert.ok(UserTimings.performanceMeasures.length > 0);
    assert.ok(UserTimings.performanceMarks.some(({ args }) => place.test(args.blame)));
    assert.match(harness.checkMetrics(render('prometheus', broken)).join('\n'), place);

    const diff = JSON.parse(succeed([TIDYSCOPE, 'diff', '--format', 'json', fixed, broken]));
    const grown = diff.sites.reduce((sum, { bytes }) => sum + bytes, 0);
    assert.equal(grown, diff.new.bytes - diff.old.bytes);
    if (kind === 'leak') assert.equal(diff.sites[0].blame.line, findings[0].blame.line);

    const page = await harness.openPage(browser, render('html', broken));
    assert.equal(await page.innerText('.finding .kind'), kind);
    assert.match(await page.innerText('.finding .place'), place);
    await page.waitForSelector('#memory canvas');
    await page.waitForSelector('#flame .frame');
    assert.deepEqual(page.troubles, []);
    await page.close();
  });
}
