import type { Machine } from "../diagnosis.ts";
import { insideOf } from "../inside.ts";
import type { Question, Reply } from "../probes/questions.ts";
import type { Probe } from "../probes/run.ts";

export const repliesOf = ({ answers }: Probe, kind: Question["kind"]): Reply[] =>
  answers?.replies.filter((reply) => reply.kind === kind) ?? [];

export const failed = (probe: Probe, kind: Question["kind"]) => repliesOf(probe, kind).filter(({ ok }) => !ok);
export const passes = (probe: Probe, kind: Question["kind"]) => repliesOf(probe, kind).some(({ ok }) => ok);

/** SERVFAIL is also what the probe itself answers when nobody has answered it. */
export const wasAnswered = ({ code }: Reply) => code !== undefined && code !== "SERVFAIL";

/** What the probe logged of a question that failed: a time-out, a refusal, no route. */
export const wordsOn = ({ answers }: Probe, { name }: Reply) =>
  (answers?.log ?? [])
    .filter((line) => line.includes(name))
    .slice(-1)
    .map((line) => line.replace(/^.*?\. \w+: /, "the probe: "));

/** What may be in the way on a node that can be looked into. */
export const obstaclesOn = async (machine: Machine) => (await insideOf(machine))?.("firewall").slice(0, 6) ?? [];
