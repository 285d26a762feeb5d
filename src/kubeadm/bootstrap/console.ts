/** How far a node's latest boot has come, by what `scripts/steps.sh` wrote to its console. */
export type BootState =
  { stage: "working"; step: string } | { stage: "done" } | { stage: "failed"; step: string; evidence: string[] };

export const BOOTING: BootState = { stage: "working", step: "booting" };

export const bootStateIn = (lines: readonly string[]): BootState => lines.map(consoleReader()).at(-1) ?? BOOTING;

/** What failed a boot, if that was a program's refusal of a setting. `scripts/own-settings.sh` words these lines. */
export function refusedSetting(boot: BootState | undefined) {
  const said = boot?.stage === "failed" ? boot.evidence : [];
  const evidence = said.filter((line) => /^(kubelet|kube-(apiserver|controller-manager|scheduler)): /.test(line));
  if (evidence.length === 0) return undefined;
  const message = `cannot start ${evidence[0]?.split(":")[0]} with the file's settings`;
  const fix =
    "correct them under `kubernetes` or the pool's `kubelet`, or go back to the earlier file, and run `slipway apply`";
  return { message, evidence, fix };
}

/** Follows a console line by line. */
export function consoleReader(): (line: string) => BootState {
  let state = BOOTING;
  let evidence: string[] = [];
  return (line) => {
    const said = /slipway: (.*)/.exec(line)?.[1]?.trimEnd();
    if (said === undefined) return state;
    if (said.startsWith("|")) {
      evidence.push(said.slice(2));
      return state;
    }
    if (said === "done") state = { stage: "done" };
    else if (said.startsWith("failed: ")) state = { stage: "failed", step: said.slice("failed: ".length), evidence };
    else state = { stage: "working", step: said };
    evidence = [];
    return state;
  };
}
