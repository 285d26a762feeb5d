import type { V1ConfigMap, V1DaemonSet, V1Pod } from "@kubernetes/client-node";
import { parse, stringify } from "yaml";
import type { Step } from "../../core/driver.ts";
import { isMap } from "../../core/export/words.ts";
import { ignoring, type KubeApi } from "../../core/kube/api.ts";
import { list } from "../../core/kube/list.ts";
import { failure } from "../../core/util/error.ts";
import type { Work } from "../../core/util/events.ts";
import { NotYet, waitUntil } from "../../core/util/wait.ts";
import { kubeProxySettings, type OwnSettings } from "../bootstrap/own-settings.ts";
import type { Platform } from "../bootstrap/user-data.ts";
import { SYSTEM } from "./rbac.ts";

// Only the keys that the file has set are Slipway's. The ConfigMap notes which, and the pods' template which it has.

const NOTE = "slipway/settings";
const CONFIG_MAP = `/api/v1/namespaces/${SYSTEM}/configmaps/kube-proxy`;
const DAEMON_SET = `/apis/apps/v1/namespaces/${SYSTEM}/daemonsets/kube-proxy`;
const PODS = `/api/v1/namespaces/${SYSTEM}/pods`;

type Settings = Record<string, unknown>;

/** What the file no longer has goes back to `usual`, or to kube-proxy's default. */
function edited(live: Settings, before: Settings, wanted: Settings, usual: Settings): Settings {
  const edits = Object.keys({ ...before, ...wanted }).map((key) => {
    const values = [live, before, wanted, usual].map((each) => each[key]);
    if (!isMap(before[key]) && !isMap(wanted[key])) return [key, wanted[key] ?? usual[key]];
    return [key, edited(...(values.map((value) => value ?? {}) as Parameters<typeof edited>))];
  });
  return { ...live, ...Object.fromEntries(edits) };
}

/** kube-proxy has no probe, so a pod that refuses a setting is Ready for a moment after each start. */
const STEADY_SECONDS = 5;

/** One pod shows whether kube-proxy takes the settings, and the DaemonSet goes no further than one that does not. */
function awaitFirstPod(api: KubeApi, note: string, work: Work) {
  const seenRunning = new Map<string, number>();
  return waitUntil(work, 600, async () => {
    const pods = await list<V1Pod>(api, PODS, { labelSelector: "k8s-app=kube-proxy" });
    for (const { metadata, status } of pods.filter((pod) => pod.metadata?.annotations?.[NOTE] === note)) {
      const { restartCount = 0, state } = status?.containerStatuses?.[0] ?? {};
      const start = `${metadata?.uid} ${restartCount}`;
      if (state?.running && !seenRunning.has(start)) seenRunning.set(start, Date.now());
      if (state?.running && Date.now() - Number(seenRunning.get(start)) > STEADY_SECONDS * 1000) return true;
      if (state?.running || restartCount < 2) continue;
      throw failure({
        rule: "kube-proxy-failed",
        path: "kubernetes.kubeProxy",
        message: "kube-proxy does not start with the file's settings",
        evidence: (await api.text(`${PODS}/${metadata?.name}/log?tailLines=4`).catch(() => "")).trim().split("\n"),
        fix: "correct them, or apply the earlier file",
      });
    }
    return new NotYet("no pod of kube-proxy runs with the settings yet");
  });
}

/** What gives kube-proxy the file's settings, if it runs with others. */
export async function kubeProxySteps(api: KubeApi, own: OwnSettings, platform: Platform): Promise<Step[]> {
  const wanted = kubeProxySettings(own);
  const note = JSON.stringify(wanted);
  const [settings, pods] = await Promise.all([
    api.get<V1ConfigMap>(CONFIG_MAP).catch(ignoring(404)),
    api.get<V1DaemonSet>(DAEMON_SET).catch(ignoring(404)),
  ]);
  const noteOn = (holder?: { metadata?: V1Pod["metadata"] }) => holder?.metadata?.annotations?.[NOTE] ?? "{}";
  if (!settings || !pods || [settings, pods.spec?.template].every((each) => noteOn(each) === note)) return [];

  const live = parse(settings.data?.["config.conf"] ?? "") ?? {};
  const usual = { mode: "iptables", ...platform.tuning.kubeProxy };
  const config = stringify(edited(live, JSON.parse(noteOn(settings)), wanted, usual), { version: "1.1" });
  const metadata = { annotations: { [NOTE]: note } };
  async function run(work: Work) {
    await api.send("PATCH", CONFIG_MAP, { metadata, data: { "config.conf": config } });
    await api.send("PATCH", DAEMON_SET, { spec: { minReadySeconds: STEADY_SECONDS, template: { metadata } } });
    await awaitFirstPod(api, note, work);
  }
  return [{ action: "configure", name: "kube-proxy", details: ["its pods start again, one at a time"], run }];
}
