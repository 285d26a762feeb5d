import { homedir } from "node:os";
import { join } from "node:path";
import type { Issuer } from "../core/credential/issuer.ts";
import { withHome } from "../core/util/files.ts";

const pathIn = (variable: string, usual: string) => withHome(process.env[variable] || join(homedir(), usual));

/** Apart from the targets' definitions, since every kubectl call waits for what this loads. */
const ISSUERS: Record<string, Issuer> = {
  ec2: {
    async issue(audience) {
      const { adminCertificate } = await import("./aws/ec2/admin-certificate.ts");
      const { cert, key, expires } = await adminCertificate(audience);
      return { clientCertificateData: cert, clientKeyData: key, expires };
    },
    settings: () => ({
      variables: /^AWS_/,
      paths: [
        pathIn("AWS_CONFIG_FILE", ".aws/config"),
        pathIn("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        pathIn("AWS_LOGIN_CACHE_DIRECTORY", ".aws/login/cache"),
        join(homedir(), ".aws/sso/cache"),
      ],
    }),
  },
  eks: { issue: async (audience) => (await import("./aws/eks/token.ts")).eksToken(audience) },
  aks: {
    issue: async ({ region }) => (await import("./azure/client/sign-in.ts")).aksToken(region),
    settings: () => ({
      variables: /^AZURE_/,
      paths: [join(pathIn("AZURE_CONFIG_DIR", ".azure"), "azureProfile.json")],
    }),
  },
};

/** The kubeconfig entries of eks clusters name no target. */
export const issuerFor = (target = "eks"): Issuer | undefined =>
  Object.hasOwn(ISSUERS, target) ? ISSUERS[target] : undefined;
