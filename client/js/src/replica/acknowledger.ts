import type { Client } from "../api/client.js";
import { Mailbox, pause } from "../api/pacing.js";

const RETRY_MS = 250;
const TIMEOUT_MS = 3000;

/**
 * Tells the server how far one stream has been read. The server sends nothing while too much is
 * unacknowledged, so an acknowledgement that may have been lost is sent again.
 */
export class Acknowledger {
  private latest = 0n;
  private unacknowledged = 0;
  /** The present try's. 0 ends it. */
  private due = new Mailbox<bigint>();

  /** It works until `signal` aborts. */
  constructor(
    private readonly client: Client,
    private readonly identity: { world: string; session: string },
    private readonly window: number,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener("abort", () => this.due.replace(0n));
    if (window > 0) void this.run();
  }

  note(sequence: bigint): void {
    this.latest = sequence;
    if (++this.unacknowledged < this.window / 3) return;
    this.unacknowledged = 0;
    this.due.replace(sequence);
  }

  private async run(): Promise<void> {
    while (!this.signal.aborted) {
      // An error that will not pass ends the session's stream too, and is reported from there.
      await this.send().catch(() => undefined);
      await pause(RETRY_MS, this.signal);
      this.due.replace(0n);
      this.due = new Mailbox();
      this.due.put(this.latest);
    }
  }

  private async send(): Promise<void> {
    const { client, signal } = this;
    if (client.hasSocket) {
      await client.acknowledgeStream(this.requests(this.due), { signal });
      return;
    }
    for await (const request of this.requests(this.due)) {
      await client.acknowledge(request, { signal, timeoutMs: TIMEOUT_MS });
    }
  }

  private async *requests(due: Mailbox<bigint>) {
    for (let sequence; (sequence = await due.take());) yield { ...this.identity, sequence };
  }
}
