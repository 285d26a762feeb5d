import { expect, onTestFinished, test } from "vitest";
import { kubeApi } from "../../../src/core/kube/api.ts";
import { list } from "../../../src/core/kube/list.ts";
import { startEndpoint } from "../../aws/support/endpoint.ts";

/** An API whose `answer` gives a page, or a status. */
async function apiThat(answer) {
  function serve(request, response) {
    const reply = answer(Object.fromEntries(new URL(request.url, "https://api").searchParams));
    response.writeHead(reply.code ?? 200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  }
  const { url, certificateAuthority } = await startEndpoint(serve, onTestFinished, () => true);
  const access = { server: url, certificateAuthority: btoa(certificateAuthority), user: { exec: {} } };
  return kubeApi(access, new AbortController().signal);
}

const EXPIRED = { code: 410, message: "The provided continue parameter is too old" };

test("a list goes on past an empty page, with its selectors, and keeps what is asked for", async () => {
  const pages = [[1, 2], null, [3, 4]];
  const api = await apiThat(({ continue: at = 0, labelSelector, fieldSelector }) => ({
    items: labelSelector === "app in (a,b)" && fieldSelector === "a=b" ? pages[at] : [],
    metadata: { continue: at < 2 ? `${Number(at) + 1}` : "" },
  }));
  const keep = (n) => (n === 2 ? undefined : n * 10);
  expect(await list(api, "/pods?fieldSelector=a%3Db", { labelSelector: "app in (a,b)", keep })).toEqual([10, 30, 40]);
});

test("a list whose revision has been compacted starts again, and shows nothing twice", async () => {
  let starts = 0;
  const api = await apiThat((query) => {
    if (!query.continue) return { items: [`first of ${++starts}`], metadata: { continue: "next" } };
    return starts === 1 ? EXPIRED : { items: ["last"] };
  });
  expect(await list(api, "/pods")).toEqual(["first of 2", "last"]);
});

test("a list that can never be finished fails", async () => {
  const api = await apiThat((query) => (query.continue ? EXPIRED : { items: [], metadata: { continue: "next" } }));
  await expect(list(api, "/pods")).rejects.toThrow("too old");
});
