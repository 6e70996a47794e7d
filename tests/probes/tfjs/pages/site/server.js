// Serves the pages on loopback, from the current folder, under a strict content security policy.
'use strict';

const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');

const POLICY = "default-src 'none'; script-src 'self'; worker-src 'self'; img-src 'self'";

const PACKAGED = {
  'tf.min.js': '@tensorflow/tfjs/dist/tf.min.js',
  'tf-backend-webgpu.min.js': '@tensorflow/tfjs-backend-webgpu/dist/tf-backend-webgpu.min.js',
  'old/tf.min.js': 'tfjs-0/dist/tf.min.js',
};

function scriptsOf(page) {
  if (page.startsWith('camera')) return ['dist/app.js'];
  if (page === 'paging') return ['screen.js', 'old/tf.min.js', 'paging.js'];
  if (page === 'buffer') return ['tf.min.js', 'tf-backend-webgpu.min.js', 'buffer.js'];
  if (page === 'worker') return ['worker.js'];
  return ['tf.min.js', 'loop.js', `${page}.js`];
}

function content(name) {
  if (name.endsWith('.html')) {
    const scripts = ['common.js', ...scriptsOf(name.replace('.html', ''))];
    return `<!doctype html><body>${scripts.map((src) => `<script src="/${src}"></script>`).join('')}`;
  }
  const file = PACKAGED[name] ? `node_modules/${PACKAGED[name]}` : name;
  return fs.existsSync(file) ? fs.readFileSync(file) : null;
}

/** `results` emits 'result' with what a page reports. */
async function serve(page) {
  if (page.startsWith('camera') && !fs.existsSync('dist')) {
    const options = { bundle: true, minify: true, sourcemap: true, outfile: 'dist/app.js' };
    require('esbuild').buildSync({ entryPoints: ['camera.mjs'], ...options });
  }
  const results = new EventEmitter();
  const server = http.createServer((request, response) => {
    const { pathname, search } = new URL(request.url, 'http://localhost');
    if (pathname === '/result') results.emit('result', decodeURIComponent(search.slice(1)));
    const body = content(pathname.slice(1));
    const type = pathname.endsWith('.html') ? 'text/html' : 'text/javascript';
    response.writeHead(body ? 200 : 404, {
      'content-type': `${type}; charset=utf-8`,
      'content-security-policy': POLICY,
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const urlOf = (variant) => `http://127.0.0.1:${server.address().port}/${page}.html?${variant}`;
  return { results, urlOf };
}

module.exports = { serve };
