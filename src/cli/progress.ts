import type { createLogUpdate } from "log-update";
import type { CallEvent, SlipwayEvent } from "../index.ts";
import { renderFinding } from "./report.ts";
import { duration, isFancy, paintFor, printable } from "./style.ts";

interface Running {
  title: string;
  detail?: string;
  start: number;
  /** When a plain line last mentioned it, and with which detail. */
  told?: { at: number; detail?: string };
}

const OUTCOMES = { done: ["✓", "green"], stop: ["-", "dim"], failed: ["✗", "red"] } as const;
const REDRAW_MS = 200;
/** Plain lines: a task's news at most this often, and a reminder at least this often. */
const NEWS_MS = 1000;
const REMIND_MS = 15_000;
/** With no task to show, a terminal gets a sign of life after this long. */
const SILENCE_MS = 2000;
const MOST_LINES_A_TASK = 4;
/** Where a task's title starts, after its sign and its age. */
const TITLE_COLUMN = 11;

interface ProgressView {
  onEvent(event: SlipwayEvent): void;
  aside<T>(body: () => Promise<T>): Promise<T>;
  stop(): void;
}

const describeCall = ({ to, request, outcome, requestId }: CallEvent) =>
  printable(`${to} ${request} -> ${outcome}${requestId ? ` (request ${requestId})` : ""}`);

/** Shows events on standard error: redrawn in place on a terminal, as plain lines elsewhere. */
export function progressView({ verbose }: { verbose?: boolean }): ProgressView {
  const out = process.stderr;
  const paint = paintFor(out);
  // Some terminals, such as serial lines, do not say how large they are.
  const redraws = isFancy(out) && out.columns > 0 && out.rows > 0;
  // Its library is slow to load, so it waits for the first task, which some commands never start.
  let board: ReturnType<typeof createLogUpdate> | undefined;
  async function openBoard() {
    const library = await import("log-update");
    board ??= library.createLogUpdate(out, { showCursor: true });
  }
  const running = new Map<string, Running>();
  const age = ({ start }: Running) => duration((performance.now() - start) / 1000);
  const describe = ({ title, detail }: Running) => printable(detail ? `${title}: ${detail}` : title);

  // Looking at a cluster is no task, but takes a minute where a network swallows the requests.
  const newSilence = (): Running => ({
    title: `waiting for answers${verbose ? "" : "; --verbose shows each call"}`,
    start: performance.now(),
  });
  let silence = newSilence();
  let isAside = false;

  function shown(): Running[] {
    if (isAside) return [];
    if (running.size > 0) return [...running.values()];
    return performance.now() - silence.start > SILENCE_MS ? [silence] : [];
  }

  function draw() {
    const tasks = shown();
    if (tasks.length === 0) return board?.done();
    if (!board) return void openBoard();
    const room = Math.max(out.rows - 3, 1);
    // What a task waits for comes last, and is what the user wants to read.
    const linesEach = Math.min(Math.floor(room / tasks.length) || 1, MOST_LINES_A_TASK);
    const lines = tasks.slice(0, room).flatMap((task) =>
      paint
        .wrap(`… ${age(task).padStart(7)}  ${describe(task)}`, TITLE_COLUMN)
        .split("\n", linesEach)
        .map((line) => line.slice(0, out.columns).replace(/^…/, paint("cyan", "…"))),
    );
    board([...lines, ...(tasks.length > room ? [`  and ${tasks.length - room} more`] : [])].join("\n"));
  }

  function print(line: string) {
    board?.clear();
    out.write(`${line}\n`);
    if (redraws) draw();
  }

  /** A line that is news of the work, which ends a silence. */
  function tell(line: string) {
    silence = newSilence();
    print(line);
  }

  function tellIfDue(task: Running) {
    const isNews = task.detail !== task.told?.detail;
    const quiet = performance.now() - (task.told?.at ?? (isNews ? -Infinity : task.start));
    if (quiet < (isNews ? NEWS_MS : REMIND_MS)) return;
    task.told = { at: performance.now(), detail: task.detail };
    // A wait that ends badly repeats its last reason in full.
    const reason = describe(task).replace(/^(.{200}).+/, "$1...");
    print(paint.wrap(`wait   ${age(task).padStart(7)}  ${reason}`, TITLE_COLUMN));
  }

  const timer = setInterval(redraws ? draw : () => shown().forEach(tellIfDue), REDRAW_MS).unref();

  function end(id: string, seconds: number, outcome: keyof typeof OUTCOMES) {
    const [sign, colour] = OUTCOMES[outcome];
    const title = running.get(id)?.title ?? id;
    running.delete(id);
    const mark = redraws ? paint(colour, sign) : outcome.padEnd(6);
    tell(paint.wrap(`${mark} ${duration(seconds).padStart(7)}  ${printable(title)}`, TITLE_COLUMN));
  }

  function advance(task: Running | undefined, detail: string) {
    if (!task) return;
    task.detail = detail;
    if (!redraws) tellIfDue(task);
  }

  function onEvent(event: SlipwayEvent) {
    switch (event.type) {
      case "notice":
        return tell(paint.wrap(event.message));
      case "warning":
        return tell(`${renderFinding(event.finding, paint)}\n`);
      case "call":
        return tell(
          paint("dim", `call   ${`${Math.round(event.seconds * 1000)}ms`.padStart(7)}  ${describeCall(event)}`),
        );
      case "started":
        return running.set(event.id, { title: event.title, start: performance.now() });
      case "progress":
        return advance(running.get(event.id), event.detail);
      case "finished":
        return end(event.id, event.seconds, "done");
      case "failed":
        return end(event.id, event.seconds, event.stopped ? "stop" : "failed");
    }
  }

  return {
    onEvent,
    async aside(body) {
      isAside = true;
      board?.clear();
      try {
        return await body();
      } finally {
        [isAside, silence] = [false, newSilence()];
      }
    },
    stop() {
      isAside = true;
      clearInterval(timer);
      board?.clear();
      board?.done();
    },
  };
}
