import { AsyncLocalStorage } from "node:async_hooks";
import { remembered } from "./collections.ts";
import { currentScope, inScope } from "./scope.ts";

// A look is a stretch of work that writes nothing and waits for no change, such as `plan`. Within it an answer stays
// good, so code can ask for what it needs where it needs it, and a read can be started before anything waits for it.

const looks = new AsyncLocalStorage<AbortController>();

/** Runs `body` as one look, or as part of the one that is under way. */
export function inOneLook<T>(body: () => Promise<T>): Promise<T> {
  if (looks.getStore()) return body();
  const look = new AbortController();
  return looks.run(look, body).finally(() => look.abort());
}

/** A read that is sent once in a look. A failure is not kept. */
export function oncePerLook<Client extends object, About extends unknown[], T>(
  read: (client: Client, ...about: About) => Promise<T>,
  outsideALook = read,
): typeof read {
  const answersIn = remembered((_: AbortController) => remembered((_: Client) => new Map<string, Promise<T>>()));
  return (client, ...about) => {
    const look = looks.getStore();
    if (!look) return outsideALook(client, ...about);
    const [answers, question] = [answersIn(look)(client), JSON.stringify(about)];
    const answer = answers.get(question) ?? read(client, ...about);
    answers.set(question, answer);
    answer.catch(() => answers.delete(question));
    return answer;
  };
}

/** In a look, starts `oncePerLook` reads that it will probably need. Those that nobody waits for end with it. */
export function readAhead(start: () => Promise<unknown>[]): void {
  const look = looks.getStore();
  if (!look) return;
  const scope = currentScope();
  const [stop, cut] = [AbortSignal.any([scope.stop, look.signal]), AbortSignal.any([scope.cut, look.signal])];
  void inScope({ ...scope, stop, cut }, () => Promise.allSettled(start()));
}
