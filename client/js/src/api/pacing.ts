// Waiting, and keeping calls in order.

/** The `now` of this package: seconds of a steady clock. */
export function steadySeconds(): number {
  return performance.now() / 1000;
}

/** Resolves after so long, or as soon as `signal` aborts. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

/** Sends one value at a time. Of those that come meanwhile, only the newest is sent. */
export function oneAtATime<Value>(
  send: (value: Value) => Promise<unknown>,
  onError: (error: unknown) => void,
): (value: Value) => void {
  let waiting: [Value] | undefined;
  let busy = false;
  const drain = async () => {
    busy = true;
    while (waiting) {
      const [value] = waiting;
      waiting = undefined;
      await send(value).catch(onError);
    }
    busy = false;
  };
  return (value) => {
    waiting = [value];
    if (!busy) void drain();
  };
}

/** Runs jobs in the order of their coming, one after another. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  run<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(job);
    this.last = result.catch(() => undefined);
    return result;
  }
}

/** Hands values to one reader, who waits for them. */
export class Mailbox<Value> {
  private readonly values: Value[] = [];
  private wake?: () => void;

  put(value: Value): void {
    this.values.push(value);
    this.wake?.();
  }

  /** Drops what is unread. */
  replace(value: Value): void {
    this.values.length = 0;
    this.put(value);
  }

  async take(): Promise<Value> {
    while (this.values.length === 0) await new Promise<void>((resolve) => (this.wake = resolve));
    return this.values.shift() as Value;
  }
}
