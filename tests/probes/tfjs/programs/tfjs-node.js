// tfjs-node, with a function that it calls and that Node 23 removed.
'use strict';

require('node:util').isNullOrUndefined ??= (value) => value === null || value === undefined;

module.exports = require('@tensorflow/tfjs-node');
