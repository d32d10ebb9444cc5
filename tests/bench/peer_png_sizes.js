// Preloaded into the three.js peer with `node --import`. It adds `png_bytes`, the mean size of the
// pictures that the page returns, to the JSON object that the peer prints.

import { Buffer } from "node:buffer";
import console from "node:console";
import { createRequire } from "node:module";
import process from "node:process";

const { chromium } = createRequire(process.argv[1])("playwright-core");
const dataUrls = [];

// Calls `observe` with each result of an asynchronous method.
function watch(object, method, observe) {
  const original = object[method].bind(object);
  object[method] = async (...parameters) => {
    const result = await original(...parameters);
    observe(result);
    return result;
  };
}

watch(chromium, "launch", (browser) => {
  watch(browser, "newPage", (page) => {
    watch(page, "evaluate", (result) => {
      if (typeof result === "string") dataUrls.push(result);
    });
  });
});

const print = console.log;
console.log = (line) => {
  const sizes = dataUrls.map((url) => Buffer.byteLength(url.split(",")[1], "base64"));
  const mean = sizes.reduce((sum, size) => sum + size) / sizes.length;
  print(JSON.stringify({ ...JSON.parse(line), png_bytes: Math.round(mean) }));
};
