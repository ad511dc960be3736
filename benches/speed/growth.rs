//! What ten times the input costs, for each command and each shape that a repository can grow in.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::{Job, medians};
use crate::support::tools::Helm;
use crate::support::{BINARY, run};
use crate::{inputs, table, write};

const SIZES: [usize; 2] = [1_000, 10_000];

fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|index| text.replace('#', &index.to_string())).collect()
}

const INGRESS: &str = "---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: site-#
  namespace: web
spec:
  ingressClassName: edge
  defaultBackend: {service: {name: site-#, port: {number: 80}}}
";

const KUSTOMIZATION: &str = "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-#, namespace: flux-system}
spec: {interval: 1h, wait: true, prune: true, path: ./apps/#, sourceRef: {kind: GitRepository, name: flux-system}}
";

const GATEWAY: &str = "apiVersion: gateway.cozystack.io/v1alpha1
kind: TenantGateway
metadata: {name: gateway-#, namespace: web}
spec: {apex: example.com}
";

const APPLICATION: &str = "---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app-#, namespace: argocd}
spec: {project: default, source: {repoURL: 'https://example.com/fleet', path: apps/#}, destination: {name: in-cluster}}
";

fn platform(folder: &Path, count: usize) {
    write(folder, "all.yaml", &inputs::platform(count));
}

fn one_file(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count, INGRESS));
}

fn indented_json(folder: &Path, count: usize) {
    let item = |index: usize| serde_yaml::from_str(&INGRESS.replace('#', &index.to_string())).unwrap();
    let items: Vec<serde_json::Value> = (0..count).map(item).collect();
    write(
        folder,
        "all.json",
        &format!("{:#}", serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items})),
    );
}

fn many_files(folder: &Path, count: usize) {
    (0..count)
        .for_each(|index| drop(write(folder, &format!("{index}.yaml"), &INGRESS.replace('#', &index.to_string()))));
}

fn one_template(folder: &Path, count: usize) {
    write(folder, "Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    one_file(&folder.join("templates"), count);
}

fn patched_overlay(folder: &Path, count: usize) {
    one_file(&folder.join("base"), count);
    write(folder, "base/kustomization.yaml", "resources: [all.yaml]\n");
    write(folder, "live/patch.yaml", &repeated(count, &INGRESS.replace("edge", "inner")));
    write(
        folder,
        "live/kustomization.yaml",
        "resources: [../base]\nnamePrefix: live-\npatches: [{path: patch.yaml}]\n",
    );
}

fn owners(folder: &Path, count: usize, owner: &str, object: &str) {
    write(folder, "clusters/live/all.yaml", &repeated(count, owner));
    for index in (0..count).map(|index| index.to_string()) {
        write(folder, &format!("apps/{index}/it.yaml"), &object.replace('#', &index));
    }
}

fn flux_tree(folder: &Path, count: usize) {
    owners(folder, count / 2, KUSTOMIZATION, GATEWAY);
}

fn argocd_tree(folder: &Path, count: usize) {
    owners(folder, count / 2, APPLICATION, INGRESS);
}

fn baseline(folder: &Path, count: usize) {
    one_file(folder, count);
    Job::new(BINARY, &["check", "--waiter=argocd", "--write-baseline", "."]).within(folder).run();
}

fn branch(folder: &Path, count: usize) {
    one_file(folder, count);
    commit(folder);
    one_file(folder, 2 * count);
}

fn commit(folder: &Path) {
    for words in ["init", "add .", "-c user.name=bench -c user.email=bench@example.com commit -m base"] {
        run(Command::new("git").args(words.split(' ')).current_dir(folder), "").expect_code(0);
    }
}

const DEPLOYMENT: &str = "---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-#, namespace: web, labels: {app: app-#}}
spec:
  replicas: 2
  selector: {matchLabels: {app: app-#}}
  template:
    metadata: {labels: {app: app-#}}
    spec:
      tolerations: [{key: pool, value: pool-#}]
      containers: [{name: main, image: example/app, envFrom: [{secretRef: {name: key-#}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data-#}}]
";

const SECRET: &str = "---\n{apiVersion: v1, kind: Secret, metadata: {name: key-#, namespace: web}}\n";

const CLAIM: &str = "---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-#, namespace: web}
spec: {storageClassName: disk-#, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const VOLUME: &str = "---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-#}
spec: {storageClassName: disk-#, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: ebs, volumeHandle: disk-#}}
";

const CRD: &str = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.team-#.example.com}
spec:
  group: team-#.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

const WIDGET: &str = "---\n{apiVersion: team-#.example.com/v1, kind: Widget, metadata: {name: one, namespace: web}}\n";

const NODE: &str = "---
apiVersion: v1
kind: Node
metadata: {name: node-#}
spec: {taints: [{key: pool, value: pool-#, effect: NoSchedule}]}
";

const MIGRATION: &str = "---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate-#, namespace: web}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app, args: [migrate]}]}}}
";

const GUARDED_NAMESPACE: &str = "---
{apiVersion: v1, kind: Namespace, metadata: {name: team-#}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team-#}}
---
{apiVersion: v1, kind: Service, metadata: {name: app-#, namespace: web}, spec: {selector: {app: app-#}, ports: [{port: 443}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: team-#}
webhooks:
  - name: team-#.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: app-#, namespace: web}}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team-#}}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
";

/// Writes `count` files. Each has its number in place of `#`, in its path and in its text.
fn numbered(folder: &Path, count: usize, path: &str, text: &str) {
    for index in (0..count).map(|index| index.to_string()) {
        write(folder, &path.replace('#', &index), &text.replace('#', &index));
    }
}

/// A Kustomization whose `spec` has these further fields, in flow style.
fn kustomization_with(fields: &str) -> String {
    KUSTOMIZATION.replace("prune: true", &format!("prune: true, {fields}"))
}

fn one_kustomization(folder: &Path, owner: &str, objects: &str) {
    write(folder, "clusters/live/all.yaml", &repeated(1, owner));
    write(folder, "apps/0/all.yaml", objects);
}

fn rival_files(folder: &Path, count: usize) {
    numbered(folder, count, "#.yaml", &repeated(1, INGRESS));
}

fn rivals_beside_others(folder: &Path, count: usize) {
    rival_files(folder, count / 2);
    numbered(folder, count / 2, "secret-#.yaml", SECRET);
}

fn one_role(folder: &Path, count: usize) {
    let rules = repeated(count, "{apiGroups: [team-#.example.com], resources: [widgets], verbs: ['*']}, ");
    let accounts = repeated(count / 2, "{kind: ServiceAccount, name: app-#, namespace: web}, ");
    let start = "---\napiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: all}\nkind: ClusterRole";
    let role = "{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: all}";
    let rights = format!("{start}\nrules: [{rules}]\n{start}Binding\nroleRef: {role}\nsubjects: [{accounts}]\n");
    let holder = format!("{DEPLOYMENT}      serviceAccountName: app-#\n{WIDGET}");
    write(folder, "all.yaml", &(rights + &repeated(count / 2, &holder)));
}

fn migrations(folder: &Path, count: usize) {
    let waiting = format!("{DEPLOYMENT}      initContainers: [{{name: wait, image: app, args: [migrate, --check]}}]\n");
    write(folder, "all.yaml", &repeated(count / 2, &(waiting + MIGRATION)));
}

fn webhooks_by_namespace(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count / 5, &[DEPLOYMENT, GUARDED_NAMESPACE].concat()));
}

fn name_globs(folder: &Path, count: usize) {
    one_file(folder, count);
    let (ignores, policies) = ("- objects: [Ingress/site-#-*]\n", "  Ingress/*-old-#: skip\n");
    let config = format!("ignore:\n{}policies:\n{}", repeated(count, ignores), repeated(count, policies));
    write(folder, ".waitlint.yaml", &config);
}

fn tainted_nodes(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count, DEPLOYMENT));
    write(folder, "nodes.dump", &repeated(count, NODE));
    Job::new(BINARY, &["facts", "--from", "nodes.dump", "--output", "facts.yaml"]).within(folder).run();
}

fn many_secrets(folder: &Path, count: usize) {
    let secret = SECRET.replace("}}", "}, stringData: {password: no-real-password-#}}");
    write(folder, "all.yaml", &repeated(count / 2, &[&secret, INGRESS].concat()));
}

fn many_crds(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count / 2, &[CRD, WIDGET].concat()));
}

fn many_volumes(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count / 3, &[DEPLOYMENT, CLAIM, VOLUME].concat()));
}

fn clusters_beside_crds(folder: &Path, count: usize) {
    numbered(folder, count / 3, "clusters/#/all.yaml", KUSTOMIZATION);
    numbered(folder, count / 3, "apps/#/it.yaml", GATEWAY);
    write(folder, "crds/all.yaml", &repeated(count / 3, CRD));
}

fn renamed_clusters(folder: &Path, count: usize) {
    numbered(folder, count / 2, "clusters/old-#/all.yaml", KUSTOMIZATION);
    numbered(folder, count / 2, "apps/#/it.yaml", SECRET);
    commit(folder);
    fs::remove_dir_all(folder.join("clusters")).unwrap();
    numbered(folder, count / 2, "clusters/new-#/all.yaml", KUSTOMIZATION);
}

fn misspelt_dependencies(folder: &Path, count: usize) {
    owners(folder, count / 2, &kustomization_with("dependsOn: [{name: apps-#}]"), SECRET);
}

fn shared_variables(folder: &Path, count: usize) {
    let owner = kustomization_with("postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}");
    owners(folder, count / 2, &owner, &GATEWAY.replace("example.com", "'${DOMAINS_#}'"));
    let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\ndata:\n";
    write(
        folder,
        "clusters/live/settings.yaml",
        &(settings.to_owned() + &repeated(count, "  DOMAIN_#: example.com\n")),
    );
}

fn health_checks(folder: &Path, count: usize) {
    let checks = repeated(count, "{apiVersion: apps/v1, kind: Deployment, name: app-#, namespace: web}, ");
    let owner = kustomization_with(&format!("healthChecks: [{checks}]")).replace("wait: true, ", "");
    one_kustomization(folder, &owner, &repeated(count / 2, DEPLOYMENT));
}

fn deleted_secrets(folder: &Path, count: usize) {
    one_kustomization(folder, KUSTOMIZATION, &repeated(count / 2, &[DEPLOYMENT, SECRET].concat()));
    commit(folder);
    one_kustomization(folder, KUSTOMIZATION, &repeated(count / 2, DEPLOYMENT));
}

fn patched_kustomizations(folder: &Path, count: usize) {
    flux_tree(folder, count);
    let patch = "{target: {kind: Kustomization}, patch: '[{op: add, path: /spec/timeout, value: 5m}]'}";
    write(folder, "clusters/live/kustomization.yaml", &format!("resources: [all.yaml]\npatches: [{patch}]\n"));
}

fn overlays_of_one_base(folder: &Path, count: usize) {
    one_file(&folder.join("base"), 1);
    write(folder, "base/kustomization.yaml", "resources: [all.yaml]\n");
    numbered(folder, count, "teams/#/kustomization.yaml", "resources: [../../base]\nnamespace: team-#\n");
}

fn patches_by_label(folder: &Path, count: usize) {
    write(folder, "all.yaml", &repeated(count, DEPLOYMENT));
    let patch = "- {target: {labelSelector: app=app-#}, patch: '[{op: add, path: /spec/minReadySeconds, value: 5}]'}\n";
    let (patches, replicas) = (repeated(count, patch), repeated(count, "- {name: app-#, count: 1}\n"));
    write(folder, "kustomization.yaml", &format!("resources: [all.yaml]\npatches:\n{patches}replicas:\n{replicas}"));
}

type Shape = (&'static str, fn(&Path, usize));

const PLATFORM: Shape = ("references, webhooks and waves", platform);
const ONE_FILE: Shape = ("one file of findings", one_file);
const FLUX: Shape = ("Kustomizations in one file", flux_tree);
const OVERLAY: Shape = ("an overlay that patches each", patched_overlay);

const CASES: [(&str, Shape); 38] = [
    ("render --waiter helm4", PLATFORM),
    ("render --waiter argocd", PLATFORM),
    ("render --waiter all", PLATFORM),
    ("plan --waiter argocd .", PLATFORM),
    ("status .", PLATFORM),
    ("facts --from all.yaml", ONE_FILE),
    ("check --waiter all .", PLATFORM),
    ("check --waiter argocd --diff .", ONE_FILE),
    ("check --waiter argocd --diff .", ("one List of indented JSON", indented_json)),
    ("check --waiter argocd --format sarif .", ONE_FILE),
    ("check --waiter argocd .", ("a file each", many_files)),
    ("check --waiter argocd .", ("one template", one_template)),
    ("check --waiter argocd .", OVERLAY),
    ("check --waiter argocd --diff .", OVERLAY),
    ("check --waiter argocd .", ("all in a baseline", baseline)),
    ("check --waiter argocd --base HEAD .", ("a change that doubles a file", branch)),
    ("check .", FLUX),
    ("check --diff .", FLUX),
    ("check .", ("Applications in one file", argocd_tree)),
    ("check --waiter argocd .", ("files that define one object", rival_files)),
    ("check --waiter argocd .", ("an ignore and a policy with a glob for each", name_globs)),
    ("check --waiter argocd --facts facts.yaml all.yaml", ("a tainted node group for each", tainted_nodes)),
    ("check --waiter argocd --diff .", ("a Secret beside each", many_secrets)),
    ("check --waiter argocd .", ("a CRD for each", many_crds)),
    ("check --waiter argocd .", ("a claim and a volume for each", many_volumes)),
    ("check --waiter argocd .", ("overlays of one base", overlays_of_one_base)),
    ("check --waiter argocd .", ("a patch by label for each", patches_by_label)),
    ("check --waiter argocd .", ("files that define one object, beside others", rivals_beside_others)),
    ("check --waiter all .", ("accounts and the rules of their one role", one_role)),
    ("check --waiter all .", ("pods that wait for any migration", migrations)),
    ("check --waiter kapp .", ("a webhook for each namespace", webhooks_by_namespace)),
    ("check .", ("cluster folders beside as many CRDs", clusters_beside_crds)),
    ("check .", ("misspelt dependencies", misspelt_dependencies)),
    ("check .", ("one ConfigMap of variables, all misspelt", shared_variables)),
    ("check .", ("health checks, half of them dangling", health_checks)),
    ("check --diff .", ("Kustomizations in a patched overlay", patched_kustomizations)),
    ("check --base HEAD .", ("a change that deletes Secrets in use", deleted_secrets)),
    ("check --base HEAD .", ("a change that renames cluster folders", renamed_clusters)),
];

#[test]
fn ten_times_the_objects() {
    table("Ten times the objects", &["Command", "Input", "1,000: ms", "10,000: ms", "Time grows", "Memory grows"]);
    for (command, (input, make)) in CASES {
        let scratch = tempfile::tempdir().unwrap();
        let jobs = SIZES.map(|count| {
            let folder = scratch.path().join(count.to_string());
            fs::create_dir_all(folder.join(".git")).unwrap();
            make(&folder, count);
            let job = Job::new(BINARY, &command.split(' ').collect::<Vec<_>>()).env("PATH", Helm::V4.path());
            let job = job.env("WAITLINT_CACHE", "/dev/null").within(&folder).may_find();
            if command.starts_with("render") { job.stdin(&folder.join("all.yaml")) } else { job }
        });
        let (times, [small, large]) = (medians(&jobs, 5), jobs.each_ref().map(Job::megabytes));
        let (slower, larger) = (times[1] / times[0], large / small);
        println!("| `{command}` | {input} | {:.0} | {:.0} | {slower:.1} | {larger:.1} |", times[0], times[1]);
    }
}
