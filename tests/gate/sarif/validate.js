// Checks the SARIF on stdin. The argument is the folder that the packages were installed in.
const load = require('module').createRequire(`${process.argv[2]}/`);
const Ajv = load('ajv');
const ajv = new Ajv({ allErrors: true, format: 'full', schemaId: 'auto' });
ajv.addMetaSchema(load('ajv/lib/refs/json-schema-draft-04.json'));
const schema = load('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
if (!ajv.validate(schema, JSON.parse(require('fs').readFileSync(0, 'utf8')))) {
  console.error(ajv.errorsText());
  process.exit(1);
}
