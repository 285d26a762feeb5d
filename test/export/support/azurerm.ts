import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { selfSigned } from "../../aws/support/endpoint.ts";
import { writeAll } from "./tofu.ts";

/** The Azure stand-in as a cloud that the azurerm provider can find. Returns the variables that point it there. */
export async function cloudFor(azure, folder) {
  async function answer({ method, url }, body) {
    if (url.startsWith("/metadata/endpoints")) {
      const authentication = { loginEndpoint: origin, audiences: [origin], tenant: "common", identityProvider: "AAD" };
      const suffixes = { keyVaultDns: "vault.invalid", storage: "storage.invalid" };
      const endpoints = { resourceManager: origin, microsoftGraphResourceId: origin };
      return { body: { name: "AzureCloud", ...endpoints, authentication, suffixes } };
    }
    if (url.includes("/oauth2/"))
      return { body: { access_token: azure.token(), token_type: "Bearer", expires_in: 3600 } };
    return azure.arm(method, url.replace(/^\/+/, "/"), body ? JSON.parse(body) : undefined);
  }

  const { pem, certificate } = await selfSigned("IP:127.0.0.1");
  const server = createServer({ key: pem, cert: certificate }, async (request, response) => {
    const { status = 200, headers = {}, body } = await answer(request, await text(request));
    const polling = JSON.parse(JSON.stringify(headers).replaceAll(azure.env.AZURE_AUTHORITY_HOST, origin));
    response.writeHead(status, { "content-type": "application/json", ...polling }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  writeAll(folder, { "ca.pem": certificate });
  const { AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET, AZURE_SUBSCRIPTION_ID } = azure.env;
  return {
    url: origin,
    env: {
      ...{ SSL_CERT_FILE: join(folder, "ca.pem"), ARM_METADATA_HOSTNAME: new URL(origin).host },
      ...{ ARM_USE_CLI: "false", ARM_USE_MSI: "false" },
      ...{ ARM_RESOURCE_PROVIDER_REGISTRATIONS: "none", ARM_PROVIDER_ENHANCED_VALIDATION: "false" },
      ...{ ARM_TENANT_ID: AZURE_TENANT_ID, ARM_SUBSCRIPTION_ID: AZURE_SUBSCRIPTION_ID },
      ...{ ARM_CLIENT_ID: AZURE_CLIENT_ID, ARM_CLIENT_SECRET: AZURE_CLIENT_SECRET },
    },
  };
}
