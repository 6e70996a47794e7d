// For ./dev lint, which runs it from the project's root.
'use strict';

const js = require('@eslint/js');
const globals = require('globals');

// These run in pages, so Node's globals are errors there. The hook runs in both.
const HOOK = 'probes/tfjs/hook/**';
const PAGES = ['probes/tfjs/browser/page.js', 'tests/probes/tfjs/pages/*.*'];

module.exports = [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { ignores: [HOOK, ...PAGES], languageOptions: { globals: globals.node } },
  { files: PAGES, languageOptions: { globals: { ...globals.browser, ...globals.worker } } },
];
