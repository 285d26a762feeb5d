/**
 * The findings that no rule or diagnosis declares, because they are raised in the middle of other work. Only the page of
 * checks is made from them, so no command loads them. A test finds any id in src/ that is described nowhere.
 */
export const OTHER_FINDINGS: Record<string, Record<string, string>> = {
  "Reading the cluster file": {
    syntax: "The file is not valid YAML",
    "not-utf-8": "The file is not UTF-8 text",
    "second-document": "The file has more than one YAML document, and a cluster file describes one cluster",
    "not-a-cluster-file":
      "The file is empty, is not a map of fields, or belongs to another tool. `slipway import` translates some of those",
    "repeated-key": "A map has the same key twice",
    "unknown-alias": "A YAML alias names no anchor that comes before it",
    "unknown-key":
      "A key is not a field of the cluster file, or not a member of the vendor's request that it is passed to",
    "reserved-key": "A key is called `__proto__`",
    "missing-field": "A required field is missing, or an add-on is neither built in nor has a `manifest` or a `chart`",
    "not-for-target": "A field or a value is for another target than the file's",
    "conflicting-fields": "Two fields are set that exclude each other",
    "empty-list": "A list needs at least one item, or is empty where that could mean either none or the default",
    "invalid-value": "A value has the wrong type or form, or is out of range",
    "invalid-name": "A name has characters or a length that Kubernetes or the cloud does not allow",
    "invalid-taint": "A taint is not written as `key=value:Effect`, or has an unknown effect",
    "invalid-range": "An address range is not an IPv4 CIDR",
    "range-host-bits": "A CIDR does not start at the first address of its range, as in 10.0.0.5/16",
    "invalid-artifact-source": "`artifacts.source` or SLIPWAY_ARTIFACTS names no source that the target can use",
    "nul-character": "A text holds a NUL character",
    "nested-too-deeply": "Lists and maps are nested more deeply than Slipway reads",
    "too-many-aliases": "The file has more YAML aliases than Slipway reads",
    "too-many-values": "The file has too many keys and values once its aliases are expanded",
    "too-much-text": "The file has too much text once its aliases are expanded",
  },
  "Commands and files": {
    "wrong-usage": "The command line has an unknown command or option, or lacks an argument",
    "wrong-target": "The command cannot be used in this way with this target",
    "local-only": "The command works only on a local cluster",
    "no-credential": "`slipway token` was asked for a target whose kubeconfig needs no token",
    "no-policy": "`slipway policy` writes an IAM policy, and the cluster is not on AWS",
    "unknown-name": "`slipway explain` was given a name that is neither a rule nor a field",
    "unknown-pool": "The command names a pool that the file does not have",
    "cannot-ignore": "`--ignore` names a rule that cannot be overruled",
    "needs-confirmation":
      "The command has to ask before it changes anything, and has no terminal. `--yes` answers for you",
    declined: "You answered no, so nothing was changed",
    interrupted: "A signal such as Ctrl-C stopped the command. Running it again continues the work",
    "timed-out": "Slipway gave up waiting. The message says for what",
    "could-not-look": "Warning: a check or a diagnosis could not read what it needs, so it may have missed a problem",
    "file-not-found": "A file, a folder or a backup that you named does not exist",
    "file-unreadable": "A file exists and cannot be read, or is a folder",
    "file-too-large": "The cluster file, or an add-on's manifests or chart, is larger than Slipway reads",
    "file-exists": "The command would overwrite a file that it did not write",
    "file-unwritable": "A file cannot be written where you asked",
    "not-a-plain-file": "Slipway would replace something that is not a plain file, and left it as it is",
    "temporary-folder": "No temporary folder can be made in TMPDIR",
    "home-unusable":
      "Slipway cannot write to its state folder, where it keeps local locks and the backup before an upgrade",
    "invalid-proxy": "A proxy variable, such as HTTPS_PROXY, is not a valid URL",
    "program-failed": "A program that Slipway runs, such as `podman` or `docker`, failed",
    "system-error": "The operating system refused an operation, as for a full disk or a lack of permission",
    "unexpected-error": "Slipway met an error that it cannot explain, which is a bug if it repeats",
  },
  "Kubeconfigs and the Kubernetes API": {
    "kubeconfig-unreadable": "The kubeconfig is not valid, so it was left as it is",
    "kubeconfig-unwritable": "The kubeconfig cannot be written",
    "kubeconfig-entry-kept": "Warning: the cluster's entry could not be removed from the kubeconfig",
    "no-context": "The kubeconfig has no context of that name",
    "context-unusable": "The context lacks its cluster or its credentials, or its credential plugin fails",
    "context-elsewhere":
      "Warning: the context leads to another API server than that of the cloud's cluster of that name",
    "api-refused": "The Kubernetes API answered a request with an error",
  },
  "Planning and changing a cluster": {
    "no-cluster": "The cluster does not exist in this account and region, or lacks a part that the command needs",
    "ambiguous-cluster": "More than one AKS cluster fits the name or the context",
    "wrong-cluster": "The cluster has another `id` than the file, or `--confirm` names another cluster",
    "name-clash":
      "A resource that is not this cluster's, or a cluster of another target, has a name that this cluster needs",
    "orphaned-cluster":
      "Warning: the file seems to have been renamed or moved to another place, and its earlier cluster still runs",
    "managed-elsewhere": "The cluster was deployed from an export, so the tool that deployed it manages it",
    protected: "The cluster is protected, and the command would destroy it, restore over it or remove its last nodes",
    locked: "Another run holds the cluster's lock",
    "lock-lost": "This run could not renew its lock, so it stopped writing",
    "cannot-change": "A field was edited that cannot change in a cluster that exists",
    "guard-kept": "Warning: the cluster has a protection or a restriction that the file does not mention, and keeps it",
    "not-a-plan": "The file given to `--plan` is not a saved plan",
    "plan-stale": "The cluster file or the cluster has changed since the plan was saved, so nothing was changed",
    "plan-changed": "`apply` met work with a risk that the agreed plan did not list, and stopped before it",
    "not-safe": "`--safe-only` refused a plan that has risks, or that could not see all that it would do",
    "second-cni":
      "An add-on is a CNI plugin, and the cluster starts with another. It is a warning for a running cluster or a rehearsal",
    "network-policy-unenforced": "Warning: the cluster has NetworkPolicies, and nothing enforces them",
    "kube-proxy-failed": "kube-proxy does not start with the settings of `kubernetes.kubeProxy`",
    "system-object-lost":
      "Objects that the cluster was made with, such as those of CoreDNS or kube-proxy, are missing or damaged",
  },
  "Rolls and upgrades": {
    "group-selected":
      "Pods select their nodes by the cloud's name for a group that is replaced, as with `agentpool` or `eks.amazonaws.com/nodegroup`",
    "too-little-room":
      "The pods of the nodes to be drained would not fit on the other nodes, even with autoscaled pools at their `max`",
    "volume-stranded": "No node would be left in a zone that has persistent volumes",
    "pods-not-coming-up": "A roll stopped because moved pods do not become Ready. The remaining old nodes were kept",
    "still-outdated": "A node was replaced, and the new node is out of date too",
    "image-old": "Warning: a pool's nodes run an old image. `slipway roll` replaces them",
    "upgrade-pending": "The file asks for an upgrade, which `slipway apply` carries out and `slipway roll` does not",
    downgrade: "The file names an older version of Kubernetes than the cluster runs",
    "version-skew": "Nodes that Slipway does not upgrade would be too old for the new control plane",
    "budget-blocks-drain":
      "Warning: a PodDisruptionBudget allows no eviction, so the upgrade will stop at its pods' nodes",
    "nodes-follow-upgrade":
      "Warning: Slipway does not upgrade the nodes of Karpenter, Auto Mode or Fargate, which follow later",
    "pools-behind": "Warning: some pools run an older version than the control plane, and the file names no `version`",
    "upgrade-unchecked":
      "Warning: the Kubernetes API cannot be reached, so the upgrade was not checked for removed APIs",
  },
  "Add-ons": {
    "invalid-manifest": "An add-on's `manifest` does not hold valid Kubernetes objects, or is for Kustomize",
    "invalid-chart": "An add-on's chart has no Chart.yaml, or Helm cannot render it with its `values`",
    "helm-missing": "An add-on is a Helm chart, and Helm is not on the PATH or is too old",
    "helm-failed": "Helm failed on an add-on. The evidence has its output",
    "name-taken": "The namespace has a Helm release of the add-on's name that Slipway did not install",
    "addon-refused": "The Kubernetes API refused one of an add-on's objects",
    "addon-unhealthy": "An add-on was installed, and its workloads do not become healthy",
    "addon-needs-images":
      "Warning: the nodes reach no registry, so an add-on cannot pull its images. A rehearsal leaves it out",
    "nodepool-left-out": "Warning: a rehearsal launches no machines, so it leaves out an add-on's Karpenter objects",
  },
  "Downloads and mirrors": {
    "download-failed": "A download failed because of the network, a proxy, TLS or the server",
    "download-missing": "The server or the mirror does not have a file, an image or a chart",
    "download-corrupt": "A download or a file of a mirror is damaged, or does not match its checksum",
    "download-too-large": "A download is larger than Slipway accepts for its kind",
    "upstream-unreachable":
      "dl.k8s.io cannot be reached. It is a warning where a local cluster can be made from packages instead",
    "no-such-architecture": "An image has no build for the nodes' architecture",
    "version-not-packaged": "The `packages` source does not have this version of Kubernetes",
    "packages-tools-missing":
      "The `packages` source needs Linux on the nodes' architecture, and programs that this machine lacks",
    "no-mirror": "`slipway mirror` was run for eks or aks, whose nodes get Kubernetes from their cloud",
    "image-not-mirrored": "Warning: an add-on names an image by its digest, so the mirror leaves it out",
    "image-clash": "Two images differ only in their registry, so one mirror cannot hold both",
  },
  Backups: {
    "etcd-not-ours": "The cloud runs this cluster's etcd, so Slipway can neither back it up nor restore it",
    "backup-damaged": "The file is damaged, or is not a backup",
    "backup-too-new": "A newer release of Slipway wrote the backup, in a format that this one cannot read",
    "backup-of-another-cluster": "The backup is of another cluster than the file describes",
    "backup-of-another-network": "The backup's pod or Service range is not this cluster's",
    "backup-of-another-version": "The backup is of a version of Kubernetes that this cluster cannot take",
  },
  "Import and adoption": {
    "not-importable": "`slipway import` does not know the file's format, or cannot translate such a cluster",
    "not-imported": "Warning: a setting of the source has no counterpart in the cluster file",
    "import-choice": "Warning: the import made a choice for you, as where the two tools' defaults differ",
    "needs-value": "Warning: the imported file has a value marked TODO, which you have to fill in",
    "cannot-adopt": "No cluster file can describe this cluster, or its state does not allow adoption",
    "not-adopted":
      "Another tool made the cluster, it has no `id` yet, or its adoption was interrupted. `apply --adopt` takes it over",
    "already-adopted": "The cluster that you want to import is managed by Slipway already",
    "adoption-disrupts":
      "The file differs from the cluster in a way that would replace something, move pods or take access away, which adoption never does",
    "old-owner": "Warning: the tool that made an adopted cluster can still change it or delete its nodes",
    "left-running":
      "Parts of an adopted cluster are not managed by Slipway. It is a warning, but stops `destroy` on eks",
  },
  "Exports and user data": {
    "export-format": "The chosen format cannot describe this target, this cluster or one of its settings",
    "not-exportable": "The chosen format has no counterpart of a member that is passed through to AWS",
    "secret-in-export": "An export would carry `kubernetes.files`, which may hold secrets, in clear text",
    "template-too-large": "The template would be over one of CloudFormation's limits",
    "user-data-size": "With the code that signals CloudFormation, a node's user data is over EC2's 16 KB",
    "changes-pending": "`export --import` needs a cluster that matches its file, and `apply` has changes to make",
    "output-folder": "The export's folder cannot be made",
    "file-not-ours": "The export would overwrite a file that was edited, or that no export wrote",
    "file-left-over": "Warning: a file is no longer part of the export, and was kept because it was edited",
    "edit-not-deployed":
      "Warning: since the last export, a field has changed that a deployment does not apply to a running cluster, such as an autoscaled pool's `desired`",
    "user-data-unreadable": "The user data cannot be decoded",
  },
  "Local clusters": {
    "runtime-missing": "Neither Podman nor Docker is on the PATH, or the one that SLIPWAY_RUNTIME names is not",
    "runtime-unknown": "SLIPWAY_RUNTIME is neither `podman` nor `docker`",
    "runtime-unusable": "The container runtime does not answer, or cannot run nodes as it is set up",
    "runtime-incomplete": "Podman lacks netavark or a firewall program, which a cluster's network needs",
    "bridge-filtered": "Warning: this machine's firewall drops traffic on bridges, so nodes may not reach each other",
    "proxy-on-loopback": "Warning: the proxy listens on this machine's loopback, which nodes cannot reach",
    "isolation-unsupported":
      "`network.nat` asks for an isolated network, which could not be reached in Podman's virtual machine",
    "range-in-use": "This machine already uses the cluster's address range",
    "port-in-use": "Another program or cluster listens on a host port that this cluster needs",
    "unknown-address": "A port is to be published on an address that this machine does not have",
    "address-taken": "A container that is not the cluster's has an address that the cluster needs",
    "network-in-use": "A container that is not the cluster's is attached to the cluster's network",
    "mount-unusable": "A host path of `local.mounts` does not exist, or has a colon in it",
    "tags-fixed": "Warning: containers cannot be relabelled, so only new ones get the edited `tags`",
    "version-too-new":
      "Warning: this version of Kubernetes is newer than the nodes' containerd, and may not work with it",
    "volumes-of-another-cluster":
      "A destroyed cluster of this name and another `id` has left its persistent volumes behind",
    "claims-not-empty": "`destroy` planned to delete an empty volume for claims, and a pod has written to it since",
    incomplete: "The cluster lacks its network, its control planes or its API proxy, so it cannot be started",
    "not-running": "The cluster or the node is stopped",
    "no-such-node": "The cluster has no node of that name",
  },
  AWS: {
    "aws-credentials": "No AWS credentials were found, or they have expired or were rejected",
    "wrong-account": "The credentials are for another account than `aws.account`",
    "invalid-ca-bundle":
      "AWS_CA_BUNDLE or the profile's `ca_bundle` names a file that cannot be read or holds no certificate",
    "aws-refused": "AWS refused a request, as for a missing permission or a quota",
    "aws-unavailable": "AWS could not be reached, or kept failing or throttling until Slipway stopped trying",
    "aws-failed": "AWS accepted a request, and later reported that the work failed",
    "nodes-did-not-join": "EKS launched a managed node group's instances, and they did not join the cluster",
    "zone-unusable": "An availability zone of `network.zones` cannot host this cluster in this account",
    "machine-not-offered": "An instance type is not offered in the zones where it has to run",
    "no-image": "The account cannot see the AMI that the file names, or the region publishes none for this system",
    "image-architecture": "A pool's AMI is for another architecture than its instance types",
    "image-too-new": "A pool's own AMI has a newer kubelet than the control plane, or has to wait for an upgrade",
    "image-decides-version": "Warning: a pool has an AMI of its own, so an upgrade does not change its version",
    "version-not-offered":
      "EKS does not offer the version in the region, or on ec2 the artifact source does not have it",
    "addon-not-offered": "EKS does not offer an add-on, or that version of it, for the cluster's version of Kubernetes",
    "node-group-behind":
      "EKS upgrades the control plane only when every managed node group is at its version, and one is older",
    "patch-ignored": "Warning: a running ec2 cluster keeps its patch version until its next minor upgrade",
    "old-keys": "An earlier ec2 cluster of this name has lost its etcd volumes, and its keys are still stored",
    "no-hosted-zone":
      "Route 53 has no hosted zone for `dns.zone`. A private zone that is not associated with the VPC is a warning",
    "ambiguous-hosted-zone": "Route 53 has more than one hosted zone for `dns.zone`",
    "policy-needs-boundary":
      "Warning: without a permissions boundary, the holder of the generated IAM policy can gain any right in the account",
    "policy-tags-keys":
      "Warning: the holder of the generated IAM policy can claim a KMS key that has no alias, and schedule its deletion",
  },
  Azure: {
    "azure-credentials": "Slipway cannot sign in to Azure, or `az` is signed in to another cloud than the region's",
    "azure-subscription": "No subscription is named, or AZURE_SUBSCRIPTION_ID is not a GUID",
    "azure-endpoint": "AZURE_RESOURCE_MANAGER_ENDPOINT is not an https URL",
    "ca-bundle": "The variable that names extra certificate authorities for Azure points at a file that cannot be read",
    "azure-refused": "Azure refused a request, as for a missing role, a policy or a quota",
    "azure-unavailable": "Azure could not be reached, or kept failing or throttling until Slipway stopped trying",
    "azure-failed": "Azure accepted a request, and later reported that the operation failed",
    "unknown-identity": "A managed identity that the file names does not exist",
    "unknown-role": "Azure has no role of the name that the file gives",
    "unknown-workspace": "The Log Analytics workspace that the file names does not exist",
    "unusable-key": "The Key Vault of `encryption.secrets` cannot be found, or uses access policies instead of roles",
    "aks-setting-kept":
      "Warning: the cluster or a pool keeps a setting that the file does not give, such as an SSH key or a policy engine",
    "role-given-already": "Warning: someone else has given a role that the file gives, so that assignment stays theirs",
    "aks-still-failed": "Warning: the cluster's state is Failed, and stays so until its failed pool has gone",
    "volumes-at-risk":
      "The cluster was not deleted, because the disks of its persistent volumes could not be moved to safety",
    "group-kept": "Warning: the resource group was not deleted, because it holds resources that Slipway did not make",
  },
};
