// Both the page that starts a worker, and the worker.
/* global loop, run */
'use strict';

if (self.document) {
  const worker = new Worker(`/worker.js${location.search}`);
  const answer = new Promise((resolve) => (worker.onmessage = resolve));
  run(async () => (await answer).data);
} else {
  self.regeneratorRuntime = undefined;
  importScripts('/tf.min.js', '/loop.js');
  loop(location.search === '?fixed', 50).then((count) => postMessage(count));
}
