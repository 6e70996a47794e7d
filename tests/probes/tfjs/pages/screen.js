// The screen that the page is on: the fixed twin has a large one.
/* global fixed */
'use strict';

Object.defineProperty(window, 'screen', {
  value: fixed ? { width: 1920, height: 1080 } : { width: 40, height: 30 },
});
