import { type Fate, type FieldSet, field, flag, group, list, section, type Type, text, whole } from "../declare.ts";

// What an auditor asks for. None of these has a default in the spec, since a running cluster whose file is silent keeps
// what it has.

export const DEFAULT_RETENTION_DAYS = 30;

const LOGS = { edit: "in place", rehearsal: "left out: the control plane's logs" } as const;

type Edit = Partial<Fate<unknown>>;

/** `type` lists the provider's own names. The fates are for a target on which these take more than an update. */
export function logs<T extends string>(type: Type<T>, note: string, fate: Edit = {}, ofRetention = fate) {
  const settings = section({
    types: field(list(type), "Which logs to keep, by the provider's own names. `[]` keeps none.", {
      ...LOGS,
      ...fate,
      note,
      otherwise: "the audit log; a running cluster keeps its own",
      ifBlank: 'name one, or write "types: []" for none',
      aliases: "enableTypes enabledLogTypes categories",
    }),
    retentionDays: field(whole(1, 3653, DEFAULT_RETENTION_DAYS), "How many days logs are kept.", {
      ...LOGS,
      ...ofRetention,
      otherwise: `${DEFAULT_RETENTION_DAYS}; a running cluster keeps its own`,
      aliases: "retention retentionInDays logRetentionInDays",
    }),
  });
  return field(settings, "The control plane's logs.", {
    ...LOGS,
    ...fate,
    aliases: "logging auditLog cloudWatch clusterLogging clusterEnabledLogTypes",
  });
}

type KeyNotes = { example: string; note: string; edit: Fate["edit"] };

const ownKey = (about: string, aliases: string, { example, note, edit }: KeyNotes) =>
  field(text("a key's ARN or id", example), about, { aliases, note, edit, rehearsal: "left out: keys of your own" });

export const secretsKey = (notes: KeyNotes) => ownKey("Encrypts the cluster's secrets.", "keyArn", notes);
export const disksKey = (notes: KeyNotes) => ownKey("Encrypts the machines' disks.", "volumeKmsKeyId", notes);

export const encryption = <F extends FieldSet>(fields: F) =>
  group("Keys of your own, which are never changed or deleted.", fields, {
    aliases: "secretsEncryption kms kmsKeyId kmsKeyArn encryptionConfig clusterEncryptionConfig",
  });

/** For `network.policy`. */
export const networkPolicy = (note: string, fate: Edit = {}) =>
  field(flag, "Whether NetworkPolicy is enforced.", {
    note,
    otherwise: "true where it can be; a running cluster keeps its own",
    aliases: "networkPolicy enableNetworkPolicy",
    edit: "in place",
    rehearsal: "left out: NetworkPolicy",
    ...fate,
  });
