import { randomBytes } from "node:crypto";
import { partition } from "@aws-sdk/core/client";
import type { Conditions } from "../conditions.ts";
import type { Quota } from "../faults.ts";
import { DELAYS } from "./delays.ts";
import type { Moto } from "./moto/client.ts";
import { type Action, type Input, type Layer, type Output, runLayers } from "./rule.ts";
import type { Service } from "./services.ts";
import { type Fields, operationOf } from "./wire/operation.ts";

export const ACCOUNT = "123456789012";
export const ACCESS_KEY = "emulator";

/** Everything that a reset forgets, and what it takes to serve a call. */
export interface World {
  moto: Moto;
  /** Where the front listens. */
  url?: string;
  rules: Layer[];
  conditions: Conditions;
  state: Map<object, Map<string, unknown>>;
  callerArn?: string;
}

/** One region as a rule sees it. Calls made through it obey every rule but meet no fault. */
export class Aws {
  readonly world: World;
  readonly region: string;
  readonly accessKey: string;
  readonly partition: string;
  readonly dnsSuffix: string;
  readonly ec2 = this.#client("ec2");
  readonly autoscaling = this.#client("autoscaling");
  readonly eks = this.#client("eks");
  readonly elbv2 = this.#client("elasticloadbalancing");
  readonly elb = this.#client("elb");
  readonly iam = this.#client("iam");
  readonly kms = this.#client("kms");
  readonly logs = this.#client("logs");
  readonly ssm = this.#client("ssm");
  readonly sts = this.#client("sts");

  constructor(world: World, region: string, accessKey = ACCESS_KEY) {
    this.world = world;
    this.region = region;
    this.accessKey = accessKey;
    ({ name: this.partition, dnsSuffix: this.dnsSuffix } = partition(region));
  }

  call(service: Service, action: string, input: Fields): Promise<Fields> {
    return runLayers(this.world.rules, operationOf(service, action), input, this);
  }

  arn(service: string, resource: string): string {
    return `arn:${this.partition}:${service}:${service === "iam" ? "" : this.region}:${ACCOUNT}:${resource}`;
  }

  now(): Date {
    return new Date(this.world.conditions.timeline.now());
  }

  /** With delays off, the task still runs after this call's reply and before the next call. */
  after(delay: keyof typeof DELAYS, task: () => unknown): void {
    this.world.conditions.after(DELAYS[delay], task);
  }

  /** Whether `wanted` would be over a quota. It is only counted when a test has set one. */
  async exceeds(quota: Quota, wanted: () => Promise<number> | number): Promise<boolean> {
    const limit = this.world.conditions.faults.quotas?.[quota];
    return limit !== undefined && (await wanted()) > limit;
  }

  #client<S extends Service>(service: S) {
    return <A extends Action<S>>(action: A, input: Input<S, A>) =>
      this.call(service, action, input as Fields) as Promise<Output<S, A>>;
  }
}

/** Declares state that the front keeps for each region, or each partition, until the next reset. */
export function stateOf<T>(scope: "region" | "partition", empty: () => T): (aws: Aws) => T {
  return (aws) => {
    const byScope = aws.world.state.get(empty) ?? new Map<string, unknown>();
    aws.world.state.set(empty, byScope);
    if (!byScope.has(aws[scope])) byScope.set(aws[scope], empty());
    return byScope.get(aws[scope]) as T;
  };
}

export function newId(prefix: string): string {
  return `${prefix}-0${randomBytes(8).toString("hex")}`;
}
