import { definitionOf } from "../../providers/index.ts";
import type { LoadResult, ShellOptions } from "../driver.ts";
import type { Access } from "../kube/api.ts";
import { mergeKubeconfig } from "../kube/kubeconfig-file.ts";
import type { ClusterFile } from "../spec/load.ts";
import { failure } from "../util/error.ts";
import { quietly, type Run, task } from "../util/events.ts";
import type { Ready } from "./build.ts";
import { asFile, locate, type NamedCluster, openAt } from "./named.ts";
import { locked, type Options, operate } from "./operation.ts";
import { observeExisting } from "./ownership.ts";

// What only a cluster of containers on this machine can do. Of a file, these need only what locates the cluster.

type Cluster = ClusterFile | NamedCluster;

async function openContainers(cluster: Cluster, run: Run, can: string, fix: string) {
  const locator = await locate(cluster, run);
  const driver = definitionOf(locator).reachesNoRegistry && (await openAt(cluster, locator, run));
  if (driver?.containers) return { name: locator.name, driver, containers: await driver.containers() };
  throw failure({ rule: "local-only", path: "target", message: `only a local cluster ${can}`, fix });
}

const REHEARSAL = "add --local, if you mean this file's rehearsal";

/** Puts images of this machine's runtime, or archives, on every node of a local cluster, present and future. */
export function loadImage(
  cluster: Cluster,
  images: string | readonly string[],
  options: Options = {},
): Promise<LoadResult> {
  return operate(asFile(cluster), options, async (outer) => {
    const fix = "push the image to a registry that the nodes can reach";
    const { name, driver, containers } = await openContainers(cluster, outer, "can be handed an image", fix);
    return locked(driver, "load", outer, async (run, keepLease) => {
      const observed = await observeExisting(driver, name, keepLease);
      const loaded: LoadResult[] = [];
      for (const image of new Set([images].flat())) {
        const title = `load ${image}`;
        loaded.push(await task(run, { id: title, title }, (work) => containers.load(observed, image, work)));
      }
      return { images: [...new Set(loaded.flatMap((each) => each.images))], nodes: loaded.at(-1)?.nodes ?? [] };
    });
  });
}

/** Shuts every container down, and keeps all data. */
export function stop(cluster: Cluster, options: Options = {}): Promise<{ cluster: string; stopped: string[] }> {
  return operate(asFile(cluster), options, async (outer) => {
    const { name, driver, containers } = await openContainers(cluster, outer, "can be stopped", REHEARSAL);
    return locked(driver, "stop", outer, async (run, keepLease) => {
      const observed = await observeExisting(driver, name, keepLease);
      return { cluster: name, stopped: await containers.stop(observed, run) };
    });
  });
}

/** Starts the cluster as it was, whatever the file says now, and waits until every node is Ready and DNS answers. */
export function start(cluster: Cluster, options: Options = {}): Promise<{ cluster: string; ready: Ready }> {
  return operate(asFile(cluster), options, async (outer) => {
    const { name, driver, containers } = await openContainers(cluster, outer, "can be started", REHEARSAL);
    return locked(driver, "start", outer, async (run, keepLease) => {
      const started = await containers.start(await observeExisting(driver, name, keepLease), run);
      let kubeconfig = "";
      async function remember(access: Access) {
        kubeconfig = await mergeKubeconfig(driver.context, access, quietly(run));
      }
      const { server } = await driver.awaitCluster(started, run, { onAccess: remember });
      return { cluster: name, ready: { server, kubeconfig, context: driver.context } };
    });
  });
}

/** Runs a shell, or a command, as root on a node, with this process's own input and output. It takes no lock. */
export function shell(
  cluster: Cluster,
  node: string,
  options: ShellOptions & Options = {},
): Promise<{ exitCode: number }> {
  return operate(asFile(cluster), options, async (run) => {
    const { name, driver, containers } = await openContainers(cluster, run, "has a shell on its nodes", REHEARSAL);
    return { exitCode: await containers.shell(await observeExisting(driver, name), node, options, run) };
  });
}
