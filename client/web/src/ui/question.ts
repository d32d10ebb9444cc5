import { Queue } from "@orrery/client/internal";

import { byId, setText } from "./dom";

export interface Question {
  title: string;
  detail: string;
  accept: string;
  /** Without it, the question is only a confirmation. */
  input?: Partial<Pick<HTMLInputElement, "type" | "pattern" | "required" | "title">>;
}

const questions = new Queue();

/** The answer, or undefined if the user cancels. */
export function ask(question: Question): Promise<string | undefined> {
  return questions.run(() => show(question));
}

export async function confirm(title: string, detail: string, accept: string): Promise<boolean> {
  return (await ask({ title, detail, accept })) !== undefined;
}

function show({ title, detail, accept, input }: Question): Promise<string | undefined> {
  const dialog = byId("question", "dialog");
  const answer = byId("answer", "input");
  setText(byId("question-title", "h2"), title);
  setText(byId("question-detail", "p"), detail);
  setText(byId("question-accept", "button"), accept);
  Object.assign(answer, { type: "text", pattern: ".*", required: false, title: "" }, input);
  answer.hidden = !input;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "accept" ? answer.value.trim() : undefined);
      answer.value = "";
    };
  });
}
