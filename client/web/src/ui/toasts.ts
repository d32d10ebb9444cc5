import { byId, element, setText } from "./dom";
import { explain } from "./explain";

const NEWS_MS = 7000;
const FAILURE_MS = 15_000;
const MAX_TOASTS = 5;

export interface Toast {
  update(text: string): void;
  close(): void;
}

/** The last of each thing that has failed. */
const failures = new Map<string, Toast>();

/** It stays until it is closed. */
export function toast(text: string, role = "status"): Toast {
  const list = byId("toasts", "ul");
  const words = element("p", {}, text);
  const close = () => item.remove();
  const button = element(
    "button",
    { className: "quiet", ariaLabel: "Dismiss", onclick: close },
    "×",
  );
  const item = element("li", { className: "card row" }, words, button);
  item.setAttribute("role", role);
  for (const other of [...list.children])
    if (other.textContent === item.textContent) other.remove();
  if (list.children.length === MAX_TOASTS) list.firstElementChild?.remove();
  list.append(item);
  return { update: (next) => setText(words, next), close };
}

export function showNews(text: string): void {
  const news = toast(text);
  setTimeout(() => news.close(), NEWS_MS);
}

/** For `catch`. `what` completes "Cannot". */
export function showFailure(what: string): (error: unknown) => void {
  return (error) => {
    failures.get(what)?.close();
    const failure = toast(`Cannot ${what}: ${explain(error)}`, "alert");
    failures.set(what, failure);
    setTimeout(() => failure.close(), FAILURE_MS);
  };
}

/** Shows why `act` fails; or else takes back what was said when it last did. */
export async function attempt(what: string, act: () => Promise<unknown>): Promise<void> {
  const earlier = failures.get(what);
  await act().then(() => earlier?.close(), showFailure(what));
}

export function clearFailures(): void {
  for (const failure of failures.values()) failure.close();
  failures.clear();
}
