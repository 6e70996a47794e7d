// The panel that a click opens: a stack, with the source of each of the user's frames.
/* global data, element, fill, bytes, count, describePlace */
/* exported sourceOf, inspect, inspectSite, closeInspector, blameOf */

const sources = new Map(data.sources.map((source) => [`${source.file}:${source.line}`, source]));
const inspector = document.getElementById('inspector');

function sourceOf(location, radius = 3) {
  const source = location && sources.get(`${location.file}:${location.line}`);
  if (!source) return null;
  const lines = source.code
    .replace(/\n$/, '')
    .split('\n')
    .map((code, index) => ({ code, number: source.first + index }))
    .filter(({ number }) => Math.abs(number - source.line) <= radius);
  const indent = Math.min(
    ...lines
      .map(({ code }) => code.search(/[^ ]/))
      .filter((at, index) => at >= 0 && lines[index].code[0] !== '#'),
  );
  return element(
    'pre.source',
    lines.map(({ code, number }) =>
      element(
        number === source.line ? 'div.hit' : 'div',
        element('span', number),
        code[0] === '#' ? code : code.slice(indent),
      ),
    ),
  );
}

function frameItem(location, open) {
  const source = sourceOf(location);
  if (source) source.hidden = !open;
  const toggle = source
    ? () => {
        source.hidden = !source.hidden;
      }
    : undefined;
  const style = source ? '.link' : location.user ? '' : '.soft';
  return element(
    'li',
    element(`button.place${style}`, { onclick: toggle }, describePlace(location, true)),
    source,
  );
}

function inspect(title, facts, stack, blamed) {
  fill(
    inspector,
    element(
      'div.bar',
      element('h2', title),
      element('button.quiet', { onclick: closeInspector, 'aria-label': 'Close' }, '✕'),
    ),
    facts.map((fact) => element('p.soft', fact)),
    element(
      'ol',
      stack.map((location, index) => frameItem(location, index === blamed)),
    ),
    stack[blamed]?.file &&
      !sourceOf(stack[blamed]) &&
      element(
        'p.caption',
        'The source was not there when this page was made, or had changed since the run.',
      ),
  );
  inspector.hidden = false;
}

const blameOf = (view, site) => view.locations[site.stack[site.blame]];

function inspectSite(view, site) {
  inspect(
    describePlace(blameOf(view, site)),
    [
      `${site.kernel ? `${site.kernel} on` : 'On'} ${site.device}: ${count(site.made_tensors)} made, ` +
        `${count(site.tensors)} live at the end (${bytes(site.bytes)}), ${bytes(site.most_bytes)} at most`,
      ...site.tallies.map(
        ({ shape, scope }) => `${shape} in ${scope ? `scope ${scope}` : 'no scope'}`,
      ),
    ],
    site.stack.map((index) => view.locations[index]),
    site.blame,
  );
}

function closeInspector() {
  inspector.hidden = true;
}
