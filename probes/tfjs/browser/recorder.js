// The process that holds the ledger of one page load or worker, so that each is judged by itself,
// and a reload does not look like a clean-up. It reads lines of JSON until its input ends:
// {"script": PageScript}, {"batch": what the page sent} and {"lost": why evidence is missing}.
'use strict';

const readline = require('node:readline');
const { Ledger } = require('../ledger/ledger');
const { EventReader } = require('./events');
const { PageScripts } = require('./page-scripts');
const { say } = require('./say');

const scripts = new PageScripts();
const ledger = new Ledger(scripts);
const reader = new EventReader(ledger);

/** @param {import('../types').RawFrame[]} frames */
async function loadMaps(frames) {
  for (const url of new Set(frames.map((frame) => frame[1]))) {
    if (!ledger.mayBeUsers(url)) continue;
    await scripts.load(url).catch((error) => {
      say(`the source map of ${url} is not used: ${error.cause?.message ?? error.message}`);
    });
  }
}

async function apply(batch) {
  for (const event of JSON.parse(batch)) {
    const [name, parameters] = reader.read(event);
    if (name === 'stack') await loadMaps(parameters[1]);
    ledger[name](...parameters);
    if (name !== 'release' && reader.isOverLimits()) throw new RangeError('there is too much');
  }
}

async function main() {
  process.title = process.argv[2] ?? process.title;
  let listening = true;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (!listening) continue;
    try {
      const { script, batch, lost } = JSON.parse(line);
      if (script) scripts.add(script);
      else if (lost) ledger.lose(lost);
      else await apply(batch);
    } catch (error) {
      const reason = error instanceof SyntaxError ? 'it is not JSON' : String(error);
      ledger.lose(`the page was not listened to after it sent something unusable (${reason})`);
      listening = false;
    }
  }
}

main();
