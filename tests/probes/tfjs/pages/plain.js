// Runs the loop.
/* global fixed, loop, run */
'use strict';

run(() => loop(fixed, 50));
