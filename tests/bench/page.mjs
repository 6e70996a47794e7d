// Opens a report five times, and prints the median of the wall time and of the page's CPU time, from
// the start of navigation until the charts are painted.
/* global requestAnimationFrame */
import assert from 'node:assert/strict';
import { launchBrowser, openPage } from '../viewing/harness.mjs';

const browser = await launchBrowser();
const [walls, cpus] = [[], []];
for (let round = 0; round < 5; round++) {
  const page = await openPage(browser, process.argv[2]);
  await page.waitForSelector('#flame .frame');
  const painted = () =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  walls.push((await page.evaluate(painted)) / 1000);
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  const { metrics } = await session.send('Performance.getMetrics');
  cpus.push(metrics.find(({ name }) => name === 'ProcessTime').value);
  assert.deepEqual(page.troubles, []);
  await page.close();
}
await browser.close();
const median = (values) => values.sort((a, b) => a - b)[2].toFixed(2);
console.log(`its page opens in ${median(walls)} s, with ${median(cpus)} s of CPU in the renderer`);
