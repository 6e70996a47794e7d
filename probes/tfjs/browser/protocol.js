// What the hook in a page and its readers agree on.
'use strict';

/** The function through which a page sends batches: JSON arrays of [event, ...arguments]. */
const BINDING = '__tidyscope';

/** The name of the hook's script in stacks. */
const HOOK_URL = 'tidyscope-hook.js';

/** The methods of a Sink that mean something in a page. */
const EVENTS = 'engine bundle lose stack add release keep move reserve limit fail misuse'.split(
  ' ',
);

module.exports = { BINDING, EVENTS, HOOK_URL };
