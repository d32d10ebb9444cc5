// @orrery/client/element: importing it defines <orrery-view>. docs/embedding.md is the manual.

import { OrreryView } from "./orrery_view.js";

export { OrreryView };
export type { ViewState } from "./presentation.js";

declare global {
  interface HTMLElementTagNameMap {
    "orrery-view": OrreryView;
  }
}

if (!customElements.get("orrery-view")) customElements.define("orrery-view", OrreryView);
