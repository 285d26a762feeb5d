import type { Diagnosis } from "../diagnosis.ts";
import { controllerIdle, podNotScheduled, podNotStarted, podRefused, streamsFail } from "./new-pods.ts";
import { dnsUnanswered, outsideUnresolved } from "./probed-dns.ts";
import { apiOutOfPodsReach, podNetworkDown, serviceUnrouted } from "./traffic.ts";

/** What the probes show. Within a link, causes stand before their symptoms. */
export const PROBE_DIAGNOSES: Diagnosis[] = [
  ...[podRefused, controllerIdle, podNotScheduled, podNotStarted, streamsFail],
  ...[podNetworkDown, serviceUnrouted, apiOutOfPodsReach, dnsUnanswered, outsideUnresolved],
];
