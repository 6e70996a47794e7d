// Tells the user's code from that of packages, by its address alone.
'use strict';

const PARTS = 'core|layers|converter|data|node|tflite|backend-[a-z]+';
const FLAVOURS = '(\\.(es2017|f?esm|node|min))*';

const LIBRARY = new RegExp(
  [
    '^node:',
    '/node_modules/',
    '/@tensorflow(-models)?/',
    // How a CDN spells a package.
    '^https?://[^?]*/[\\w.-]+@(\\d+\\.\\d+|latest)[^/]*(/|$)',
    // The engine's own source maps lead out of node_modules.
    `/tfjs-(${PARTS})/(src|dist)/`,
    `/tf(-(${PARTS}))?${FLAVOURS}\\.js($|\\?)`,
  ].join('|'),
);

// Libraries that ship with the engine inside, and with a source map that looks like a user's.
const BUNDLE = new RegExp(`/(face-api|human|ml5)${FLAVOURS}\\.js($|\\?)`);

/** @param {string} url of a script, or of a source that a map names */
const isLibrary = (url) => LIBRARY.test(url);

/** @param {string} url of a script that holds the engine */
const isKnownBundle = (url) => BUNDLE.test(url);

module.exports = { isLibrary, isKnownBundle };
