import { AUTO_MODE } from "../../support/auto-mode.ts";
import { FOUR_LINES, story } from "../support/account.ts";
import { lifecycleTests } from "../support/lifecycle.ts";

lifecycleTests([
  ["the four-line file", FOUR_LINES],
  ["the story of two groups", await story("2-eks-two-groups")],
  ["the story of the isolated region", await story("4-isolated-region")],
  ["the story of production", await story("6-eks-production")],
  ["Auto Mode with Fargate", AUTO_MODE],
]);
