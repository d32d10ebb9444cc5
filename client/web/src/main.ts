import "./style.css";

import { App } from "./app";
import { showFailure } from "./ui/toasts";

addEventListener("error", (event) => showFailure("go on")(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showFailure("go on")(event.reason));

try {
  new App().start();
} catch (error) {
  showFailure("start")(error);
}
