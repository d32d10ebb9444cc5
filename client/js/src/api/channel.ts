import type { DescMethod, Message } from "@bufbuild/protobuf";

export interface ChannelOptions {
  /** Empty if there is none. */
  token: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Told the size of what arrives. */
  onBytes?: (count: number) => void;
}

/** One way to reach a server. It tries each call once. */
export interface Channel {
  /** The call begins when its first answer is asked for, and ends when the loop over them does. */
  call(
    method: DescMethod,
    requests: Message | AsyncIterable<Message>,
    options: ChannelOptions,
  ): AsyncGenerator<Message, void>;
}

export function takesStream({ methodKind }: DescMethod): boolean {
  return methodKind === "client_streaming" || methodKind === "bidi_streaming";
}

export function authorization(token: string): [string, string][] {
  return token ? [["Authorization", `Bearer ${token}`]] : [];
}
