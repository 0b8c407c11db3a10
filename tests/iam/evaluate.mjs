// Answers one line of JSON with another, for each line of its input. In goes a principal with its
// policies and a list of requests; out comes whether each request is allowed.
//
// The evaluator is under the AGPL. It is a tool of CI, and no part of anything that is shipped.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { runSimulation, runUnsafeSimulation } = createRequire(import.meta.url)(
  "@cloud-copilot/iam-simulate",
);

// The full simulation is too slow for every pair of a role and a request, so each request and each
// policy goes through it once. It refuses what IAM would, and knows which keys an action carries.
const contexts = new Map();

async function validated(simulation) {
  const answer = await runSimulation(simulation, {});
  if (answer.resultType === "error") {
    throw new Error(JSON.stringify([answer.errors, simulation.request]));
  }
  return answer;
}

async function context(simulation) {
  const { principal: _, ...request } = simulation.request;
  const key = JSON.stringify(request);
  if (!contexts.has(key)) {
    // The check of a request knows no document without an account, which is how AWS names its own.
    // Only the check gets one: the verdict is for the ARN as it is.
    const { resource, accountId } = request.resource;
    const checked = { resource: resource.replace("::document/", `:${accountId}:document/`), accountId };
    const answer = await validated({
      ...simulation,
      request: { ...simulation.request, resource: checked },
      identityPolicies: [],
    });
    const ignored = answer.result?.ignoredContextKeys ?? [];
    const given = Object.entries(request.contextVariables);
    contexts.set(key, Object.fromEntries(given.filter(([name]) => !ignored.includes(name))));
  }
  return contexts.get(key);
}

// The default one. Without it, KMS lets no role's own policies count.
function keyPolicy(principal) {
  const Principal = { AWS: principal.replace(/role\/.*/, "root") };
  const Statement = [{ Effect: "Allow", Principal, Action: "kms:*", Resource: "*" }];
  return { Version: "2012-10-17", Statement };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { principal, account, policies, requests } = JSON.parse(line);
  const simulations = requests.map(({ action, resource, context }) => ({
    identityPolicies: policies.map((policy, index) => ({ name: `${index}`, policy })),
    serviceControlPolicies: [],
    resourceControlPolicies: [],
    resourcePolicy: action.startsWith("kms:") ? keyPolicy(principal) : undefined,
    request: {
      principal,
      action,
      // Always the role's account: a foreign resource must be out of reach by the role's own
      // policies, even if its owner would let the role in.
      resource: { resource, accountId: account },
      contextVariables: context,
    },
  }));
  await validated(simulations[0]);
  const allowed = [];
  for (const simulation of simulations) {
    simulation.request.contextVariables = await context(simulation);
    // The quick simulation cannot take a resource's policy.
    const result = simulation.resourcePolicy
      ? (await validated(simulation)).overallResult
      : runUnsafeSimulation(simulation, {});
    allowed.push(result === "Allowed");
  }
  console.log(JSON.stringify(allowed));
}
