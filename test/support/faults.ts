// Faults that operators meet, each with words of its true cause. The scripts use the functions of faults.sh, and need
// a cluster of one control plane and two workers.

const fault = (name, cause, plant, undo) => ({ name, cause, plant, undo });

const KUBELET = "/var/lib/kubelet/config.yaml";
const CNI = "/etc/cni/net.d/10-containerd-net.conflist";
const DATABASE = "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db";
const manifest = (name) => `/etc/kubernetes/manifests/${name}.yaml`;
const kubelet = "on $W1 'systemctl restart kubelet'";
const withKubelet = (script) => [
  `edit $W1 ${KUBELET} '${script}'; ${kubelet}; sleep 3`,
  `unedit $W1 ${KUBELET}; ${kubelet}`,
];
const withFlag = (program, script) => [
  `edit $CP ${manifest(program)} '${script}'; sleep 12`,
  `unedit $CP ${manifest(program)}; sleep 8`,
];
const withCorefile = (script, back) =>
  [script, back].map((each) => `rewrite coredns '${each}'; restart kube-dns; sleep 1; settled deployment/coredns`);
const claim = (fields) =>
  `make '{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: lost}, spec: {${fields} accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}'`;
const web = `make '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 0, nodeName: '$W1', containers: [{name: app, image: "busybox:1.37", command: [httpd, -f, -p, "8080"], ports: [{containerPort: 8080, hostPort: 8126}]}]}}}}'; k rollout status deployment/web`;
const withService = (app, targetPort) => [
  `${web}; make '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: ${app}}, ports: [{port: 80, targetPort: ${targetPort}}]}}'`,
  "k delete service,deployment web --cascade=foreground",
];
const dnsService = (spec) => `ks patch service kube-dns --type json -p '[{"op": "replace", ${spec}}]'`;

export const FAULTS = [
  fault(
    "a CNI plugin's binary is gone",
    /starts no new pod.*ptp/,
    "on $W1 'mv /opt/cni/bin/ptp /root'",
    "on $W1 'mv /root/ptp /opt/cni/bin'",
  ),
  fault(
    "CoreDNS's ConfigMap is gone",
    /ConfigMap kube-system\/coredns is missing/,
    "remove configmap coredns; restart kube-dns",
    "restore; restart kube-dns; settled deployment/coredns",
  ),
  fault(
    "a bad Corefile that is not loaded yet",
    /Corefile.*errrors/,
    "rewrite coredns s/errors/errrors/",
    "rewrite coredns s/errrors/errors/",
  ),
  fault(
    "an APIService without its Service",
    /APIService v1beta1.metrics.k8s.io/,
    "make '{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io}, spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: kube-system, name: metrics-server}}}'",
    "k delete apiservice v1beta1.metrics.k8s.io",
  ),
  fault(
    "kube-dns selects no pod",
    /selector/,
    dnsService('"path": "/spec/selector/k8s-app", "value": "coredns"'),
    dnsService('"path": "/spec/selector/k8s-app", "value": "kube-dns"'),
  ),
  fault(
    "a node forwards nothing",
    /general-1 has pods that cannot reach.*policy drop/,
    "firewall $W1 forward 'policy drop'",
    "open $W1",
  ),
  fault(
    "kube-proxy's binding is gone",
    /kube-proxy is forbidden/,
    "remove clusterrolebinding kubeadm:node-proxier; restart kube-proxy",
    "restore; restart kube-proxy; settled daemonset/kube-proxy",
  ),
  fault(
    "the kubelet's port is closed",
    /10250/,
    "firewall $W1 input 'tcp dport 10250 reject with tcp reset'",
    "open $W1",
  ),
  fault(
    "a quota on kube-system",
    /CoreDNS.*quota/,
    "ks create quota tight --hard pods=1; sleep 2; restart kube-dns",
    "ks delete quota tight; ks rollout restart deployment/coredns; settled deployment/coredns",
  ),
  fault(
    "no default StorageClass",
    /no default StorageClass/,
    `remove storageclass standard; ${claim("")}`,
    "k delete pvc lost; restore",
  ),
  fault("every worker is cordoned", /every worker is cordoned/, "k cordon $W1 $W2", "k uncordon $W1 $W2"),
  fault("a Node is deleted", /Node was deleted/, "k delete node $W1; sleep 5", `${kubelet}; sleep 5`),
  fault(
    "a manifest that does not parse",
    /does not parse.*kube-scheduler.yaml/,
    `edit $CP ${manifest("kube-scheduler")} 's/^spec:/spec: [/'; sleep 1`,
    `unedit $CP ${manifest("kube-scheduler")}`,
  ),

  fault(
    "IP forwarding is off",
    /ip_forward is 0/,
    "on $W1 'sysctl net.ipv4.ip_forward=0'",
    "on $W1 'sysctl net.ipv4.ip_forward=1'",
  ),
  fault("a wrong clusterDNS", /clusterDNS is/, ...withKubelet("/^clusterDNS/{n;s/[0-9]+$/99/}")),
  fault("a wrong clusterDomain", /corp.local/, ...withKubelet("s/cluster.local/corp.local/")),
  fault(
    "the kubelet trusts another CA",
    /kubelet refuses the API server|trust/,
    ...withKubelet("s|pki/ca.crt|../ssl/certs/ca-certificates.crt|"),
  ),
  fault("maxPods is too low", /Too many pods/, ...withKubelet("/^maxPods/d; $a maxPods: 1")),
  fault(
    "runc is gone",
    /starts no new pod.*runc/,
    "on $W1 'mv $(which runc) /root; ls /root/runc'",
    "on $W1 'mv /root/runc /usr/sbin'",
  ),
  fault(
    "no pod address is left",
    /no IP addresses available/,
    `edit $W1 ${CNI} 's|"subnet": "(([0-9]+\\.){3})0/[0-9]+"|&, "rangeStart": "\\11", "rangeEnd": "\\11"|'`,
    `unedit $W1 ${CNI}`,
  ),
  fault(
    "a CNI version that the plugins lack",
    /incompatible CNI versions|unsupported CNI|cannot use the CNI configuration/i,
    `edit $W1 ${CNI} 's/1.0.0/1.1.0/'`,
    `unedit $W1 ${CNI}`,
  ),
  fault("a firewall drops DNS over UDP", /udp dport 53/, "firewall $W1 forward 'udp dport 53 drop'", "open $W1"),
  fault("large packets are lost", /no large ones/, "firewall $W1 forward 'meta length > 1200 drop'", "open $W1"),
  fault(
    "kube-dns leads to another port",
    /5353/,
    dnsService('"path": "/spec/ports/0/targetPort", "value": 5353'),
    dnsService('"path": "/spec/ports/0/targetPort", "value": 53'),
  ),
  fault("CoreDNS's binding is gone", /coredns is forbidden/, "remove clusterrolebinding system:coredns", "restore"),
  fault(
    "CoreDNS forwards to nowhere",
    /upstream/,
    ...withCorefile("s|/etc/resolv.conf|127.0.0.1:1|", "s|127.0.0.1:1|/etc/resolv.conf|"),
  ),
  fault(
    "kube-proxy has a wrong address for the API",
    /6444/,
    "rewrite kube-proxy s/:6443/:6444/; restart kube-proxy",
    "rewrite kube-proxy s/:6444/:6443/; restart kube-proxy; settled daemonset/kube-proxy",
  ),
  fault(
    "a webhook behind a dead URL",
    /dead.guard.test/,
    `make '{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: dead}, webhooks: [{name: dead.guard.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:1"}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}'; sleep 1`,
    "k delete mutatingwebhookconfiguration dead",
  ),
  fault(
    "a taint is left on every worker",
    /maintenance/,
    "k taint node $W1 $W2 maintenance=yes:NoSchedule",
    "k taint node $W1 $W2 maintenance-",
  ),
  fault(
    "a finalizer holds a namespace",
    /example.com\/gone/,
    "k create namespace held; make '{apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: held, finalizers: [example.com/gone]}}'; k delete namespace held --wait=false; sleep 6",
    `k -n held patch configmap held --type merge -p '{"metadata": {"finalizers": null}}'; k wait --for=delete namespace/held`,
  ),
  fault(
    "a claim of a class that does not exist",
    /fast.* not found/,
    claim("storageClassName: fast,"),
    "k delete pvc lost",
  ),
  fault(
    "a pod's Secret is missing",
    /secret .*keys.* not found/,
    "app keyless 'volumeMounts: [{name: keys, mountPath: /keys}]' 'volumes: [{name: keys, secret: {secretName: keys}}]'; sleep 2",
    "k delete deployment keyless",
  ),
  fault(
    "the EndpointSlice controller is off",
    /EndpointSlice controller/,
    ...withFlag("kube-controller-manager", "s/--controllers=\\*/&,-endpointslice/"),
  ),

  fault(
    "a route to the pods of other nodes is a black hole",
    /blackhole/,
    "on $W1 'ip route add blackhole 10.244.0.0/23 metric 9; ip route add blackhole 10.244.0.0/24 metric 9; ip route add blackhole 10.244.2.0/24 metric 9'",
    "on $W1 'ip route flush type blackhole'",
  ),
  fault(
    "the loopback plugin is gone",
    /starts no new pod.*loopback/,
    "on $W1 'mv /opt/cni/bin/loopback /root'",
    "on $W1 'mv /root/loopback /opt/cni/bin'",
  ),
  fault(
    "the kubelet's resolv.conf is gone",
    /resolv.conf.*no such file/,
    "on $W1 'mv /etc/slipway/resolv.conf /root'",
    "on $W1 'mv /root/resolv.conf /etc/slipway'",
  ),
  fault(
    "the kubelet's debugging handlers are off",
    /[Dd]ebug endpoints are disabled/,
    ...withKubelet("$a enableDebuggingHandlers: false"),
  ),
  fault(
    "kube-proxy's ConfigMap is gone",
    /ConfigMap kube-system\/kube-proxy is missing/,
    "remove configmap kube-proxy",
    "restore",
  ),
  fault("a quota allows no pod", /exceeded quota/, "k create quota none --hard pods=0; sleep 1", "k delete quota none"),
  fault(
    "a Job's account is missing",
    /serviceaccount .*nobody.* not found/,
    "make '{apiVersion: batch/v1, kind: Job, metadata: {name: orphan}, spec: {template: {spec: {restartPolicy: Never, serviceAccountName: nobody, containers: [{name: job, image: busybox:1.37}]}}}}'",
    "k delete job orphan",
  ),
  fault(
    "a pod names a scheduler that does not run",
    /scheduler batch/,
    "app unplaced '' 'schedulerName: batch'; sleep 10",
    "k delete deployment unplaced",
  ),
  fault(
    "an autoscaler has no metrics",
    /FailedGetResourceMetric|metrics/,
    "app scaled; k autoscale deployment scaled --max 2; sleep 18",
    "k delete hpa,deployment scaled",
  ),
  fault(
    "CoreDNS has lost its kubernetes zone",
    /DNS answers REFUSED.*cluster.locale/,
    ...withCorefile("s/kubernetes cluster.local/kubernetes cluster.locale/", "s/cluster.locale/cluster.local/"),
  ),
  fault(
    "an API server that never becomes ready",
    /kube-apiserver.*2399/,
    `edit $CP ${manifest("kube-apiserver")} '/--etcd-servers/s/2379/2399/g'; on $CP 'kill -9 $(pidof kube-apiserver)'; sleep 10`,
    `unedit $CP ${manifest("kube-apiserver")}; until k get --raw /readyz; do sleep 1; done`,
  ),
  fault(
    "a firewall keeps pods from the API",
    /cannot use the API.*443/,
    "for node in $W1 $W2; do firewall $node forward 'tcp dport 443 reject; tcp dport 6443 reject'; done",
    "open $W1; open $W2",
  ),
  fault(
    "the ReplicaSet controller's binding is gone",
    /ReplicaSet controller/,
    "remove clusterrolebinding system:controller:replicaset-controller",
    "restore",
  ),
  fault(
    "containerd hangs",
    /containerd hangs/,
    "on $W1 'pkill -STOP -x containerd'",
    "on $W1 'pkill -CONT -x containerd'",
  ),
  fault(
    "pods are given another CA",
    /kube-root-ca.crt, which pods trust/,
    ...withFlag("kube-controller-manager", "s|(--root-ca-file=.*/)ca.crt|\\1front-proxy-ca.crt|"),
  ),
  fault(
    "a volume is still released by an earlier claim",
    /volume used is Released/,
    `make '{apiVersion: v1, kind: PersistentVolume, metadata: {name: used}, spec: {storageClassName: manual, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /mnt}, claimRef: {namespace: default, name: lost, uid: earlier}}}'; ${claim("storageClassName: manual,")}`,
    "k delete pvc/lost pv/used",
  ),
  fault(
    "kube-proxy takes each node for the control plane",
    /Local traffic policy.*kubectl-set changed daemonsets\/kube-system\/kube-proxy/,
    "ks set env daemonset/kube-proxy NODE_NAME=$CP; restart kube-proxy",
    "ks rollout undo daemonset/kube-proxy; restart kube-proxy; settled daemonset/kube-proxy",
  ),
  fault(
    "a scheduling gate is never lifted",
    /scheduling gate example.com\/queue/,
    "app gated '' 'schedulingGates: [{name: example.com/queue}]'; sleep 10",
    "k delete deployment gated",
  ),
  fault(
    "an init container waits for ever",
    /init container wait.*no database yet/,
    "app held '' 'initContainers: [{name: wait, image: busybox:1.37, command: [sh, -c, \"echo no database yet; sleep inf\"]}]'; sleep 10",
    "k delete deployment held",
  ),
  fault(
    "a node does not answer its pods' ARP",
    /added to sysctl: net.ipv4.conf.all.arp_ignore = 2/,
    "on $W1 'sysctl net.ipv4.conf.all.arp_ignore=2'",
    "on $W1 'sysctl net.ipv4.conf.all.arp_ignore=0'",
  ),
  fault(
    "the API's certificate lacks the Service's address",
    /certificate does not name 172.*changed \S+apiserver.crt/,
    `on $CP 'cd /etc/kubernetes/pki; cp apiserver.crt /root/kept; names=$(openssl x509 -in apiserver.crt -noout -ext subjectAltName | tail -n 1 | sed -E "s/ Address//g; s/IP:172[0-9.]+,//"); openssl req -x509 -key apiserver.key -CA ca.crt -CAkey ca.key -days 99 -subj /CN=kube-apiserver -addext "subjectAltName=$names" -out new; mv new apiserver.crt'; sleep 3`,
    "on $CP 'cd /etc/kubernetes/pki; cp /root/kept new; mv new apiserver.crt'; sleep 3",
  ),
  fault(
    "CoreDNS's hosts plugin answers for every name",
    /hosts.*no fallthrough/,
    ...withCorefile("s/cache 5/hosts\\\\n cache 5/", "s/hosts\\\\n //"),
  ),
  fault(
    "the routes to running pods are gone",
    /none leads to the running pod/,
    "for node in $CP $W1 $W2; do on $node 'ip route | awk \"/veth/ { print \\$1 }\" | xargs -rn 1 ip route del'; done",
    "restart kube-dns; settled deployment/coredns",
  ),
  fault(
    "a Service's selector has a typo",
    /Service default\/web has no endpoint.*app=wep/,
    ...withService("wep", 8080),
  ),
  fault(
    "a Service's targetPort is closed",
    /targetPort 80, where the pod web-\S+ refuses.*8080/,
    ...withService("web", 80),
  ),
  fault("a Service's targetPort names no port", /targetPort http, a name/, ...withService("web", "http")),
  fault(
    "an Ingress leads to no Service",
    /Ingress default\/shop leads to the Service gone/,
    "k create ingress shop --rule /=gone:80",
    "k delete ingress shop",
  ),
  fault(
    "a hostPort still leads to a pod that has gone",
    /general-1 sends its host port 8126 to an address/,
    `${web}; on $W1 'iptables -t nat -N CNI-DN-old; iptables -t nat -A CNI-DN-old -p tcp --dport 8126 -j DNAT --to 10.244.9.9:8080'`,
    "on $W1 'iptables -t nat -F CNI-DN-old; iptables -t nat -X CNI-DN-old'; k delete deployment web --cascade=foreground",
  ),
  fault(
    "CoreDNS forwards to itself",
    /forwards questions to itself.*resolv.conf/,
    "rewrite coredns 's|forward . /etc/resolv.conf|loop\\\\n forward . 127.0.0.1|'; restart kube-dns",
    "rewrite coredns 's|loop\\\\n forward . 127.0.0.1|forward . /etc/resolv.conf|'; restart kube-dns; sleep 1; settled deployment/coredns",
  ),
  fault(
    "a StatefulSet's pod has a finalizer that nothing removes",
    /db-0 does not finish deleting.*example.com\/keep/,
    `make '{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}, finalizers: [example.com/keep]}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "busybox:1.37", command: [sleep, inf]}]}}}}'; k rollout status statefulset/db; k delete pod db-0 --wait=false`,
    `k delete statefulset db; k patch pod db-0 --type merge -p '{"metadata": {"finalizers": null}}'`,
  ),
  fault(
    "a kubelet refuses each pod of a Deployment",
    /ends at once: SysctlForbidden/,
    `app tuned '' 'securityContext: {sysctls: [{name: net.core.somaxconn, value: "1024"}]}'`,
    "k delete deployment tuned --cascade=foreground",
  ),
  fault(
    "a webhook behind a URL, which guards only ConfigMaps, does not answer",
    /webhook maps.guard.test .*connection refused/,
    `make '{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: maps}, webhooks: [{name: maps.guard.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:1"}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}]}'`,
    "k delete validatingwebhookconfiguration maps",
  ),
  fault(
    "a definition waits for an object's finalizer",
    /crd runs.ci.test does not finish deleting/,
    `make '{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: runs.ci.test}, spec: {group: ci.test, scope: Cluster, names: {kind: Run, plural: runs}, versions: [{name: v1, storage: true, served: true, schema: {openAPIV3Schema: {type: object}}}]}}'; k wait --for condition=Established crd/runs.ci.test; make '{apiVersion: ci.test/v1, kind: Run, metadata: {name: one, finalizers: [ci.test/keep]}}'; k delete crd runs.ci.test --wait=false`,
    `k patch runs.ci.test one --type merge -p '{"metadata": {"finalizers": null}}'`,
  ),
  fault(
    "containerd's database is corrupt",
    /general-1 has no container runtime: containerd runs without its CRI plugin.*invalid database/,
    `on $W1 'systemctl stop containerd; cp ${DATABASE} /root/kept; dd if=/dev/zero of=${DATABASE} count=32 conv=notrunc; systemctl start containerd'`,
    `on $W1 'systemctl stop containerd; cp /root/kept ${DATABASE}; systemctl start containerd'`,
  ),
  fault(
    "another program has the kubelet's port",
    /general-1 cannot run kubelet: the program python3 holds its port 10250/,
    "on $W1 'systemctl stop kubelet; systemd-run --unit squatter python3 -m http.server -d /mnt 10250; sleep 2; systemctl start kubelet'",
    "on $W1 'systemctl stop squatter; systemctl restart kubelet'",
  ),
  fault(
    "a subPath names no key of its ConfigMap",
    /ConfigMap conf has no key app.toml, only other.toml/,
    `k create configmap conf --from-literal other.toml=; app portal 'volumeMounts: [{name: conf, mountPath: /app.toml, subPath: app.toml}], readinessProbe: {exec: {command: [cat, /app.toml]}}' 'volumes: [{name: conf, configMap: {name: conf}}]'`,
    "k delete deployment/portal configmap/conf",
  ),
  fault(
    "a StatefulSet keeps a pod of a template that has been corrected",
    /nodeSelector is .*nvme.*queue-0 is of an earlier template/,
    `make '{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: queue}, spec: {selector: {matchLabels: {app: queue}}, template: {metadata: {labels: {app: queue}}, spec: {nodeSelector: {disk: nvme}, containers: [{name: app, image: "busybox:1.37"}]}}}}'; k wait --for create pod/queue-0; k patch statefulset queue -p '{"spec": {"template": {"spec": {"nodeSelector": null}}}}'`,
    "k delete statefulset queue",
  ),
  fault(
    "a client crashes because its server listens only on localhost",
    /calls the Service default\/web.*answers on its own localhost/,
    `${web.replace('"8080"', '"127.0.0.1:8080"')}; k expose deployment web --port 80 --target-port 8080; k create deployment client --image busybox:1.37 -- wget $(k get service web -o jsonpath={.spec.clusterIP})`,
    "k delete service/web deployment/web deployment/client --cascade=foreground",
  ),
  fault(
    "two budgets hold a drain",
    /cordoned.*more than one disruption budget selects it \(one, two\)/,
    `${web}; for name in one two; do k create pdb $name --selector app=web --max-unavailable 1; done; k cordon $W1`,
    "k uncordon $W1; k delete pdb/one pdb/two deployment/web --cascade=foreground",
  ),
  fault(
    "the kubelet is given a label that it may not set",
    /kubelet that keeps exiting.*unknown 'kubernetes.io' or 'k8s.io' labels/,
    `edit $W1 /var/lib/kubelet/kubeadm-flags.env 's|"$| --node-labels=node-role.kubernetes.io/worker=true"|'; ${kubelet}`,
    `unedit $W1 /var/lib/kubelet/kubeadm-flags.env; ${kubelet}`,
  ),
  fault(
    "the admins' binding is gone",
    /forbidden.*super-admin.conf create clusterrolebinding/,
    "k delete clusterrolebinding kubeadm:cluster-admins",
    "on $CP 'kubectl --kubeconfig /etc/kubernetes/super-admin.conf create clusterrolebinding kubeadm:cluster-admins --clusterrole cluster-admin --group kubeadm:cluster-admins'",
  ),
];
