import type { Credentials } from "#client";
import { ask } from "./question";

const KEY = "orrery-token";

/** The user's token. It is kept for as long as the tab, and travels only in a header. */
export class Token implements Credentials {
  token = sessionStorage.getItem(KEY) ?? "";
  private asking?: Promise<void>;

  /** However many calls are refused, the user is asked once. */
  renew(reason: string): Promise<void> {
    const title = this.token ? "The server refused that token" : "This server needs a token";
    this.asking ??= this.change(title, reason).then(() => (this.asking = undefined));
    return this.asking;
  }

  /** Whether the user answered. */
  async change(title: string, detail: string): Promise<boolean> {
    const answer = await ask({
      title,
      detail,
      accept: "Connect",
      input: { type: "password", pattern: "[ -~]*", title: "A token has only ASCII characters" },
    });
    if (answer === undefined) return false;
    this.token = answer.replace(/^Bearer\s+/i, "");
    sessionStorage.setItem(KEY, this.token);
    return true;
  }
}
