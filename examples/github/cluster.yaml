# A GitHub workflow for a cluster on AWS. It needs three variables: AWS_REGION, and the ARNs PLAN_ROLE and APPLY_ROLE.
name: cluster

# Name every file that the cluster is made from, including the folders of your manifests and charts.
on:
  pull_request:
    paths: [cluster.yaml, package-lock.json, "addons/**"]
  push:
    branches: [main]
    paths: [cluster.yaml, package-lock.json, "addons/**"]

permissions:
  contents: read
  id-token: write

concurrency: cluster-${{ github.ref }}

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: |
          npx --no slipway plan --markdown --out plan.json >plan.md
          cat plan.md >>"$GITHUB_STEP_SUMMARY"
      - if: github.event_name == 'pull_request'
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json

  apply:
    if: github.event_name == 'push'
    needs: plan
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: actions/download-artifact@v5
        with:
          name: plan
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.APPLY_ROLE }}
          # These credentials are not renewed. An upgrade may take longer: raise this with the role's own maximum.
          role-duration-seconds: 3600
          aws-region: ${{ vars.AWS_REGION }}
      - run: npx --no slipway apply --plan plan.json
