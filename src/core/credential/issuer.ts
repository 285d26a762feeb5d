export const EXEC_API_VERSION = "client.authentication.k8s.io/v1";

/** What a kubeconfig entry tells its plugin. */
export interface Audience {
  cluster: string;
  region: string;
  target?: string;
  /** Tells the cluster from an earlier one of its name, where that one's credentials would not do. */
  authority?: string;
}

export type Credential = { expires: Date } & (
  | { token: string }
  | { clientCertificateData: string; clientKeyData: string }
);

/** What decides whom a cloud takes the caller for. */
export interface SignInSettings {
  /** The names of the environment's variables. */
  variables: RegExp;
  /** Files, and folders of files. */
  paths: string[];
}

/** What a target's kubeconfig entry gives kubectl. */
export interface Issuer {
  issue(audience: Audience): Promise<Credential>;
  /** Present if issuing calls the cloud. A credential is then used again for as long as these stay as they are. */
  settings?(): SignInSettings;
}
