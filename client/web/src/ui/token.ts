import { ask } from "./question";

const KEY = "orrery-token";

/** The user's token. It is kept for as long as the tab, and never stands in a URL. */
export class Token {
  value = sessionStorage.getItem(KEY) ?? "";
  private declined = false;

  /** For when the server has refused it. A user who cancels is not asked again. */
  async renew(): Promise<string | undefined> {
    const title = this.value ? "The server refused that token" : "This server needs a token";
    const detail = "Whoever runs the server can give you one. It is kept until this tab closes.";
    this.declined ||= !(await this.change(title, detail));
    return this.declined ? undefined : this.value;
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
    this.value = answer.replace(/^Bearer\s+/i, "");
    sessionStorage.setItem(KEY, this.value);
    return true;
  }
}
