import { resolve } from "node:path";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { messageOf } from "../util/error.ts";
import { MIB, readPlainFile } from "../util/files.ts";
import { withoutTrailingSlash } from "../util/urls.ts";
import type { Access } from "./api.ts";
import { badContext, type KubeContext } from "./context.ts";
import { execPlugin, type SignInOptions } from "./exec-plugin.ts";

function proxyIn({ name, cluster }: KubeContext): Access["proxy"] {
  const url = cluster["proxy-url"];
  if (!url) return undefined;
  if (!URL.canParse(url) || !/^(https?|socks5):/.test(url)) {
    throw badContext(name, "its proxy-url is no URL of http, https or socks5");
  }
  // kubectl leaves it to a SOCKS proxy to resolve the name, which may be a private one.
  if (url.startsWith("socks5:")) return () => new SocksProxyAgent(url.replace("socks5:", "socks5h:"));
  return (signal) => new HttpsProxyAgent(url, { signal });
}

function headersOf({ user }: KubeContext): Access["headers"] {
  const extra = Object.entries(user["as-user-extra"] ?? {});
  const all = {
    authorization:
      user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`,
    "impersonate-user": user.as,
    "impersonate-uid": user["as-uid"],
    "impersonate-group": user["as-groups"],
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  };
  return Object.fromEntries(Object.entries(all).flatMap(([name, value]) => (value?.length ? [[name, value]] : [])));
}

/** The way to the context's cluster, with the credentials that kubectl would send. */
export async function signIn(context: KubeContext, signal: AbortSignal, options: SignInOptions = {}): Promise<Access> {
  const { name, cluster, user } = context;
  const read = (folder: string, file: string) =>
    readPlainFile(resolve(folder, file), MIB).catch((error) => {
      throw badContext(name, `${file} cannot be read: ${messageOf(error)}`);
    });
  const inBase64 = async (data?: string | null, folder = "", file?: string | null) =>
    data || (file ? (await read(folder, file)).toString("base64") : "");
  const [certificateAuthority, cert, key] = await Promise.all([
    inBase64(cluster["certificate-authority-data"], cluster.folder, cluster["certificate-authority"]),
    inBase64(user["client-certificate-data"], user.folder, user["client-certificate"]),
    inBase64(user["client-key-data"], user.folder, user["client-key"]),
  ]);
  const isInsecure = cluster["insecure-skip-tls-verify"] === true;
  const scheme = cluster.server.includes("://")
    ? ""
    : certificateAuthority || cert || isInsecure
      ? "https://"
      : "http://";
  const server = withoutTrailingSlash(scheme + cluster.server);
  if (!URL.canParse(server) || !/^https?:/.test(server))
    throw badContext(name, "its server is no URL of https or http");
  const route = { server, certificateAuthority, remote: true, proxy: proxyIn(context) };
  // No credential goes over plain HTTP.
  if (server.startsWith("http:"))
    return { ...route, user: {}, headers: headersOf({ ...context, user: { ...user, username: "" } }) };

  const access: Access = {
    ...route,
    user: { "client-certificate-data": cert, "client-key-data": key },
    tls: {
      rejectUnauthorized: !isInsecure,
      ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
    },
    headers: headersOf(context),
  };
  // OpenID Connect's provider keeps its token in the file, and it is kubectl that renews it.
  const provided = user["auth-provider"]?.config?.["id-token"] as string | undefined;
  // As in kubectl, the file wins, and a token beside it serves while the file cannot be read.
  const inFile = user.tokenFile && read(user.folder, user.tokenFile).then((bytes) => bytes.toString().trim());
  const token = (await (inFile && user.token ? inFile.catch(() => "") : inFile)) || user.token || provided;
  if (token) return { ...access, token: async () => token };
  if (!user.exec || cert || user.username) return access;

  const credential = execPlugin(context, certificateAuthority, signal, options);
  return {
    ...access,
    token: async () => (await credential()).token,
    async certificate() {
      const { clientCertificateData, clientKeyData = "" } = await credential();
      return clientCertificateData ? { cert: clientCertificateData, key: clientKeyData } : undefined;
    },
  };
}
