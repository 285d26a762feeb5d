import { beforeEach, expect } from "vitest";
import { Dice } from "../emulator/dice.ts";

// `npm test` hands its seed down. Without one, as in `npm run test:full` or plain vitest, everything runs.
const seed = process.env.SLIPWAY_TEST_SAMPLE;

export const IS_FULL = !seed;

export const seededDice = () => new Dice(Number(seed));

/** That many of the items, in their order, or all in a full run. Each topic draws its own. */
export function sample<T>(items: T[], count: number, topic = ""): T[] {
  if (IS_FULL) return items;
  const dice = seededDice();
  const rolls = items.map(() => dice.roll(`${expect.getState().testPath?.split("/test/").at(-1)} ${topic}`));
  return items.filter((_, index) => rolls.filter((roll) => roll < rolls[index]).length < count);
}

/** Whether `one` of the variants has its turn at the topic. Unlike a sample, the answer is the same in every file. */
export const hasTurn = <T>(one: T, variants: T[], topic: string): boolean =>
  IS_FULL || variants[Math.floor(seededDice().roll(topic) * variants.length)] === one;

export const CLOUDS = ["eks", "ec2", "aks"];

/** Skips all but a sample of the tests of this file or group. They must not depend on one another. */
export function sampleTests(count: number): void {
  beforeEach(({ task, skip }) => skip(!sample((task.suite ?? task.file).tasks, count).includes(task)));
}
