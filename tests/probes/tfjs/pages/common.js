// What every page shares. Its address ends in ?leaky or ?fixed.
'use strict';

// Without it, tf.min.js declares this with an eval, which the policy forbids.
window.regeneratorRuntime = undefined;

window.fixed = location.search === '?fixed';

/** Runs the page's work, and tells the server its result in the one way that the policy allows. */
window.run = async (work) => {
  const result = await work().catch((error) => `threw: ${error.message}`);
  const image = new Image();
  image.onerror = () => (window.done = true);
  image.src = `/result?${encodeURIComponent(JSON.stringify(result))}`;
};
