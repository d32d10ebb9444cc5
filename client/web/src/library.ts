// /orrery.js: all of @orrery/client in one module, for a page that has no bundler.

import { OrreryView } from "@orrery/client/element";

export * from "@orrery/client";
export * from "@orrery/client/element";
export * from "@orrery/client/three";
export * as v1 from "@orrery/client/v1";

OrreryView.defaultServer = new URL(".", import.meta.url).href;
