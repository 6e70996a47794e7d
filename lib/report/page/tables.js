// The scope tree, the kernels and the processes.
/* global data, element, section, fill, table, bytes, count, describeProcess, sum, inspectSite */
/* exported drawScopes, drawKernels, drawProcesses */

const OPEN_DEPTH = 3;
const largest = (a, b) => (a && a.most_bytes >= b.most_bytes ? a : b);

function scopeTree(view) {
  const grow = (name, depth) => ({
    name,
    depth,
    open: depth < OPEN_DEPTH,
    tensors: 0,
    bytes: 0,
    peak: 0,
    branches: new Map(),
  });
  const root = grow('all', 0);
  for (const site of view.all_sites) {
    const tallies = site.tallies.length
      ? site.tallies
      : [{ tensors: site.tensors, most_tensors: 1 }];
    const share = (tally, key) => tally[key] / (sum(tallies, (one) => one[key]) || 1);
    for (const tally of tallies) {
      const path = [root];
      for (const name of tally.scope?.split('/') ?? ['(no scope)']) {
        const { branches } = path.at(-1);
        if (!branches.has(name)) branches.set(name, grow(name, path.length));
        path.push(branches.get(name));
      }
      for (const node of path) {
        node.tensors += site.tensors * share(tally, 'tensors');
        node.bytes += site.bytes * share(tally, 'tensors');
        node.peak += site.bytes_at_peak * share(tally, 'most_tensors');
        node.site = largest(node.site, site);
      }
    }
  }
  return root;
}

function scopeRows(view, node, redraw) {
  const toggle = () => {
    node.open = !node.open;
    redraw();
  };
  const twisty = node.branches.size
    ? element(
        'button.twisty',
        { onclick: toggle, 'aria-expanded': node.open },
        node.open ? '▾' : '▸',
      )
    : element('span.twisty');
  const row = element(
    'tr',
    element(
      'td',
      { style: `padding-left: ${16 * node.depth}px` },
      twisty,
      element(
        'button.link',
        { onclick: () => node.site && inspectSite(view, node.site) },
        node.name,
      ),
    ),
    [count(node.tensors), bytes(node.bytes), bytes(node.peak)].map((cell) => element('td', cell)),
  );
  const branches = node.open ? [...node.branches.values()].sort((a, b) => b.peak - a.peak) : [];
  return [row, ...branches.flatMap((branch) => scopeRows(view, branch, redraw))];
}

function drawScopes(view) {
  const root = scopeTree(view);
  const holder = element('div.scroll');
  const redraw = () =>
    fill(
      holder,
      element(
        'table',
        element(
          'tr',
          ['Made in', 'Live tensors', 'Live', 'At the peak'].map((words) => element('th', words)),
        ),
        scopeRows(view, root, redraw),
      ),
    );
  redraw();
  section(
    'scopes',
    'Scopes',
    [],
    holder,
    element('p.caption', 'A site that serves several scopes is shared among its four commonest.'),
  );
}

function drawKernels(view) {
  const kernels = new Map();
  for (const site of view.all_sites) {
    if (!kernels.has(site.kernel)) kernels.set(site.kernel, []);
    kernels.get(site.kernel).push(site);
  }
  const total = (key) => (sites) => sum(sites, (site) => site[key]);
  section(
    'kernels',
    'Kernels',
    [],
    table(
      [
        [
          'Kernel',
          ([site]) => site.kernel ?? '(no kernel)',
          (name, sites) =>
            element(
              'button.link',
              { onclick: () => inspectSite(view, sites.reduce(largest)) },
              name,
            ),
        ],
        ['Made', total('made_tensors'), count],
        ['Live tensors', total('tensors'), count],
        ['Live', total('bytes'), bytes],
        ['At the peak', total('bytes_at_peak'), bytes],
      ],
      [...kernels.values()],
      4,
    ),
  );
}

function drawProcesses(show) {
  const { processes, findings } = data.report;
  if (processes.length < 2) return;
  const rows = processes.map((process, index) => ({
    process,
    serious: 0,
    view: data.views.find((view) => view.index === index),
  }));
  for (const found of findings.filter(({ severity }) => severity !== 'note'))
    for (const { index } of found.affected ?? [found.process]) rows[index].serious++;
  section(
    'processes',
    'Processes',
    [],
    table(
      [
        [
          'Process',
          ({ process }) => describeProcess(process),
          (name, { view }) =>
            view ? element('button.link', { onclick: () => show(view) }, name) : name,
        ],
        ['Errors and warnings', ({ serious }) => serious, count],
        ['Made', ({ process }) => process.totals.created_tensors, count],
        ['Live', ({ process }) => process.totals.live_bytes, bytes],
        ['Peak', ({ process }) => process.totals.peak_bytes, bytes],
      ],
      rows,
      1,
    ),
    data.views.length < processes.length &&
      element(
        'p.caption',
        'For the charts of a process that has none here, make a report of its recording alone.',
      ),
  ).hidden = false;
}
