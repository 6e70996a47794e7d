// Runs the loop, and then fills a heap that the test has made small.
/* global fixed, loop */
'use strict';

loop(fixed, 50).then(() => {
  setTimeout(() => {
    for (const hoard = []; ;) hoard.push(new Array(1 << 20).fill(0.5));
  }, 200);
});
