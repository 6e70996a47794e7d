// What is live at the peak and at the end, by call stack.
/* global d3, flamegraph, element, section, fill, tabs, bytes, colour, describePlace, sum,
   inspectSite, risingSites */
/* exported drawFlame, defaultFlameChoice */

// Frames below this share of the whole are never wide enough to see, and would only cost time.
const LEAST_SHARE = 1e-4;

function stepsOf(view, site, ownCode) {
  const all = site.stack.map((index) => view.locations[index]);
  const shown = ownCode ? all.filter(({ user }, index) => user || index === site.blame) : all;
  const steps = shown.reverse().map((location) => ({
    name: location.line ? `${location.function}:${location.line}` : location.function,
    title: describePlace(location, true),
    tone: location.user ? 'user' : 'library',
    blamed: location === all[site.blame],
  }));
  if (site.kernel)
    steps.push({ name: `[${site.kernel}]`, title: `kernel ${site.kernel}`, tone: 'library' });
  return steps;
}

function treeOf(view, { figure, ownCode }) {
  const total = sum(view.all_sites, (site) => site[figure]);
  const rising = risingSites(view);
  const grow = (step) => ({ ...step, value: 0, branches: new Map() });
  const root = grow({ name: `all: ${bytes(total)}`, title: 'all', tone: 'library' });
  root.value = total;
  // The largest site comes first, and so is the one that a click on a shared frame opens.
  for (const site of view.all_sites
    .filter((one) => one[figure])
    .sort((a, b) => b[figure] - a[figure])) {
    let node = root;
    for (const step of stepsOf(view, site, ownCode)) {
      if (!node.branches.has(step.title)) node.branches.set(step.title, grow({ ...step, site }));
      node = node.branches.get(step.title);
      node.value += site[figure];
      if (step.blamed && rising.has(site.id)) node.tone = 'blamed';
    }
  }
  const pending = [root];
  for (const node of pending) {
    node.children = [...node.branches.values()].filter(({ value }) => value >= total * LEAST_SHARE);
    for (const child of node.children) pending.push(child);
  }
  return root;
}

function defaultFlameChoice() {
  return { figure: 'bytes_at_peak', ownCode: true };
}

function drawFlame(view, choice) {
  const choose = (key) => (value) => drawFlame(view, Object.assign(choice, { [key]: value }));
  const root = treeOf(view, choice);
  const holder = element('div.graph');
  const estimated = choice.figure === 'bytes_at_peak' && !view.peak_is_exact;
  section(
    'flame',
    'What is live, by call stack',
    [
      tabs(
        [
          [true, 'Your code'],
          [false, 'All frames'],
        ],
        choice.ownCode,
        choose('ownCode'),
      ),
      tabs(
        [
          ['bytes_at_peak', 'At the peak'],
          ['bytes', 'At the end'],
        ],
        choice.figure,
        choose('figure'),
      ),
    ],
    holder,
    element(
      'p.caption',
      'Click a frame to zoom in, and for its stack and source.',
      estimated &&
        ' The total is exact; the shares of temporaries are estimated from their own peaks.',
    ),
  );
  if (!root.value) {
    fill(holder, element('p.soft', 'Nothing is live.'));
    return;
  }
  const colours = Object.fromEntries(
    ['user', 'library', 'blamed'].map((tone) => [tone, colour(tone)]),
  );
  const graph = flamegraph
    .default()
    .width(holder.clientWidth)
    .cellHeight(22)
    .inverted(true)
    .minFrameSize(3)
    .transitionDuration(0)
    .resetHeightOnZoom(true)
    .sort((a, b) => b.data.value - a.data.value)
    .setColorMapper((node) => colours[node.data.tone])
    .label((node) => `${node.data.title}: ${bytes(node.data.value)}`)
    .onClick((node) => node.data.site && inspectSite(view, node.data.site));
  d3.select(holder).datum(root).call(graph);
  // A second drawing cuts short the animation of the first.
  graph.resetZoom();
  // The library leaves two empty rows, for a title.
  holder.firstChild.style.cssText = 'display: block; margin-bottom: -44px';
}
