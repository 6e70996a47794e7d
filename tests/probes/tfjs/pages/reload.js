// Runs the loop, is reloaded, and then does next to nothing.
/* global fixed, loop, run */
'use strict';

if (sessionStorage.reloaded) {
  run(() => loop(true, 3));
} else {
  sessionStorage.reloaded = 'yes';
  loop(fixed, 50).then(() => location.reload());
}
