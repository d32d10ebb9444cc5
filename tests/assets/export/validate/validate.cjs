// node validate.cjs FILE... fails if the Khronos validator finds an error in any of the GLB files.

const { readFileSync } = require('node:fs');
const { validateBytes } = require('gltf-validator');

const ERROR = 0;
const WARNING = 1;

async function main(files) {
  let failed = 0;
  const warned = new Map(); // How many files have each kind of warning.
  for (const file of files) {
    const { issues } = await validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
    const withSeverity = (severity) => issues.messages.filter((one) => one.severity === severity);
    for (const { code, pointer, message } of withSeverity(ERROR).slice(0, 10)) {
      console.error(`${file}: ${code} at ${pointer}: ${message}`);
    }
    if (issues.numErrors > 0) failed += 1;
    for (const code of new Set(withSeverity(WARNING).map((one) => one.code))) {
      warned.set(code, (warned.get(code) ?? 0) + 1);
    }
  }
  for (const [code, count] of warned) console.log(`warning ${code} in ${count} files`);
  console.log(`${files.length - failed} of ${files.length} files are valid`);
  return files.length > 0 && failed === 0;
}

main(process.argv.slice(2)).then((passed) => {
  process.exitCode = passed ? 0 : 1;
});
