import type { EncryptionConfig, Logging, LogType } from "@aws-sdk/client-eks";

export const logTypesIn = ({ clusterLogging = [] }: Logging = {}): string[] =>
  clusterLogging.flatMap(({ enabled, types = [] }) => (enabled ? types : [])).sort();

/** What leads from the live types to the wanted ones, if they differ. EKS leaves a type that is not named as it is. */
export function loggingFor(wanted: string[], live: string[]): Logging | undefined {
  const clusterLogging = [
    { enabled: true, types: wanted.filter((type) => !live.includes(type)) as LogType[] },
    { enabled: false, types: live.filter((type) => !wanted.includes(type)) as LogType[] },
  ].filter(({ types }) => types.length > 0);
  return clusterLogging.length > 0 ? { clusterLogging } : undefined;
}

export const encryptionWith = (keyArn: string | undefined): EncryptionConfig[] | undefined =>
  keyArn ? [{ resources: ["secrets"], provider: { keyArn } }] : undefined;
