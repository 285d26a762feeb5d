import { keyFault, WHOLE_KEY } from "../spec/public-key.ts";
import { isPublicKey } from "../spec/spec.ts";
import { type Cidr, contains, DOCUMENTATION_RANGES, EVERYONE, OFF_THE_INTERNET, PRIVATE_RANGES } from "../util/cidr.ts";
import { cloudRule, errorIf, withPaths } from "./rule.ts";

export const NOBODY = "0.0.0.0/32";

const within = (ranges: readonly Cidr[], range: Cidr) => ranges.some((each) => contains(each, range));

const apiAccess = cloudRule(
  {
    "conflicting-fields": "`access.api.allow` is set, and on this target a private API takes no allow-list",
    "allow-reserved-range":
      "The API's allow-list has a range that is not on the internet, which a managed control plane refuses. Elsewhere, a list of only such ranges is a warning",
    "allow-everyone":
      "Warning: 0.0.0.0/0 admits everyone, so the list's other ranges have no effect; or 0.0.0.0 was written without /0",
  },
  function* (spec, { reservedRanges: { refused, except }, limitsPrivateApi, allowLists }) {
    const { api, ssh } = spec.access;
    if (!api.public && api.allow.length > 0 && !limitsPrivateApi) {
      yield {
        rule: "conflicting-fields",
        path: "access.api.allow",
        message: "allow limits the public endpoint, and this cluster has none",
        fix: 'remove it, or remove "public: false"',
        seeAlso: "access.api.public",
      };
      return;
    }
    const allowed = withPaths(api.allow, "access.api.allow");
    const reserved = allowed.filter(
      ([range]) => api.public && within(OFF_THE_INTERNET, range) && !within(except, range),
    );
    // Where they are taken, they let in the clients of the cluster's own network.
    for (const [range, path] of !refused && reserved.length < allowed.length ? [] : reserved) {
      const kind = within(PRIVATE_RANGES, range)
        ? "private"
        : within(DOCUMENTATION_RANGES, range)
          ? "for documentation"
          : "reserved";
      const so = refused
        ? `${spec.target.toUpperCase()} allows only public ranges`
        : "no traffic from the internet comes from it";
      yield {
        rule: "allow-reserved-range",
        ...errorIf(refused),
        path,
        uses: ["access.api.public"],
        message: `${range} is ${kind}, and ${so}`,
        fix: "use the public address that your traffic comes from",
      };
    }

    const lists = [
      allowed,
      withPaths(ssh?.allow ?? [], "access.ssh.allow"),
      ...allowLists(spec).map(([list, at]) => withPaths(list, at)),
    ];
    for (const list of lists) {
      for (const [range, path] of list) {
        const finding = { rule: "allow-everyone", severity: "warning", path } as const;
        if (range === EVERYONE && list.some(([other]) => other !== EVERYONE)) {
          const message = `${EVERYONE} lets everyone in, so the other ranges of this list limit nothing`;
          yield { ...finding, message, fix: "remove it, or remove the others" };
        } else if (range === NOBODY && (list !== allowed || !refused)) {
          const message = "0.0.0.0 without /0 is a single address, so it admits nobody";
          yield { ...finding, message, fix: `write ${EVERYONE} for everyone, or better, the range that you are in` };
        }
      }
    }
  },
);

const sshKey = cloudRule(
  {
    "ssh-key":
      "The key in the file is cut short, too weak, not in OpenSSH's form, or neither RSA nor Ed25519. A path that looks like a private key's is a warning",
  },
  function* (spec, { leastRsaBits: least }) {
    if (!spec.access.ssh) return;
    const { publicKey } = spec.access.ssh;
    const finding = { rule: "ssh-key", path: "access.ssh.publicKey" } as const;
    if (!isPublicKey(publicKey)) {
      if (/^(?:-{4,5} ?BEGIN |AAAA[\w+/]{20}|(?:ssh|ecdsa)-\S+\s)/.test(publicKey)) {
        yield { ...finding, message: "this is not a public key in OpenSSH's form", fix: WHOLE_KEY };
      } else if (/(?:^|\/)id_(?:rsa|ed25519|ecdsa)$|\.(?:pem|ppk)$/.test(publicKey)) {
        yield { ...finding, severity: "warning", message: "this looks like the path of a private key", fix: WHOLE_KEY };
      }
      return;
    }
    const fault = keyFault(publicKey, least);
    if (fault) yield { ...finding, ...fault };
  },
);

export const ACCESS_RULES = { apiAccess, sshKey };
