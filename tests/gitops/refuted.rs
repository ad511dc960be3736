//! What the rest of a cluster's repository refutes, or makes a mere note.

use serde_json::{Value, json};

use crate::repository::{CONFIG_MAP, Report, Repository, bare_release, kustomization};
use crate::support::{BINARY, run};

pub const SERVICE: &str = "---
apiVersion: v1
kind: Service
metadata: {name: edge}
spec: {type: LoadBalancer, ports: [{port: 80}]}
";
pub const CERTIFICATE: &str = "---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: site}
spec: {secretName: site, issuerRef: {kind: ClusterIssuer, name: acme}}
";
const POOL: &str = "apiVersion: metallb.io/v1beta1\nkind: IPAddressPool\nmetadata: {name: main}\n";
/// Leaves out the notes on the Applications themselves.
const QUIET: (&str, &str) = (".waitlint.yaml", "ignore: [{rules: [unread-status]}]\n");
const NGINX: &str = "k8s.io/ingress-nginx";

fn document(object: Value) -> String {
    format!("---\n{object}\n")
}

fn application_of(name: &str, source: Value, server: &str) -> String {
    let spec = json!({"project": "default", "source": source, "destination": {"server": server, "namespace": "web"}});
    let metadata = json!({"name": name, "namespace": "argocd"});
    document(json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}))
}

pub fn application(folder: &str) -> String {
    let source = json!({"repoURL": "https://git.example/fleet.git", "path": folder});
    application_of(folder, source, "https://kubernetes.default.svc")
}

/// Two Applications of one cluster.
fn cluster(shop: &str, platform: &str) -> Repository {
    let applications = application("shop") + &application("platform");
    Repository::new(&[
        ("argo/all.yaml", &applications),
        ("shop/all.yaml", shop),
        ("platform/all.yaml", platform),
        QUIET,
    ])
}

pub fn ingress(name: &str, class: &str) -> String {
    format!(
        "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: {name}\nspec:\n  ingressClassName: {class}\n  \
         defaultBackend: {{service: {{name: shop, port: {{number: 80}}}}}}\n"
    )
}

fn workload(kind: &str, name: &str, mut pod: Value, args: &[&str]) -> String {
    pod["containers"] = json!([{"name": "main", "image": "example.com/app", "args": args}]);
    let mut spec = json!({"template": {"metadata": {"labels": {"app": name}}, "spec": pod}});
    if kind != "Job" {
        spec["selector"] = json!({"matchLabels": {"app": name}});
    }
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    document(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}))
}

fn controller(class: &str, controller: &str, args: &[&str]) -> String {
    let (metadata, spec) = (json!({"name": class}), json!({"controller": controller}));
    document(json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": metadata, "spec": spec}))
        + &workload("Deployment", class, json!({}), args)
}

#[test]
fn an_ingress_is_left_alone_only_if_its_own_controller_publishes() {
    let (program, silent) = ("/nginx-ingress-controller", "--update-status=false");
    let traefik = "traefik.io/ingress-controller";
    let two_installs = controller(
        "edge",
        "k8s.io/ingress-nginx-edge",
        &[program, "--controller-class=k8s.io/ingress-nginx-edge", silent],
    ) + &controller("other", NGINX, &[program]);
    for (platform, publishes) in [
        (controller("edge", NGINX, &[program, "--publish-service=web/edge"]), true),
        (controller("edge", NGINX, &[program]), true),
        (controller("edge", NGINX, &[program, silent]), false),
        (controller("other", NGINX, &[program]), false),
        (two_installs, false),
        (controller("edge", traefik, &["--providers.kubernetesIngress.ingressEndpoint.ip=192.0.2.1"]), true),
        (controller("edge", traefik, &["--providers.kubernetesingress"]), false),
        (controller("edge", "ingress.k8s.aws/alb", &[]), true),
        (controller("edge", "example.com/own", &[]), false),
    ] {
        let repository = cluster(&ingress("shop", "edge"), &platform);
        let expected: &[&str] = if publishes { &[] } else { &["warning optional-status shop"] };
        assert_eq!(repository.check().outline(), expected, "{platform}");
        assert_eq!(repository.fix().is_empty(), publishes, "{platform}");
    }
}

#[test]
fn a_managed_class_and_a_chart_that_is_not_downloaded_count_too() {
    assert_eq!(cluster(&ingress("shop", "alb"), POOL).check().outline(), [""; 0]);

    let annotated =
        ingress("shop", "edge").replace("spec:", "  annotations: {alb.ingress.kubernetes.io/scheme: internal}\nspec:");
    assert_eq!(cluster(&annotated, POOL).check().outline(), [""; 0]);
    assert_eq!(cluster(&annotated, &controller("edge", "example.com/own", &[])).check().findings.len(), 1);

    let source = json!({"repoURL": "https://charts.example", "chart": "ingress-nginx", "targetRevision": "4.0.0"});
    for (server, findings) in [("https://kubernetes.default.svc", 0), ("https://other.example", 1)] {
        let repository = cluster(&ingress("shop", "internal"), POOL);
        repository.write("argo/nginx.yaml", &application_of("nginx", source.clone(), server));
        assert_eq!(repository.check().findings.len(), findings, "{server}");
    }
}

#[test]
fn a_file_of_kinds_adds_an_ingress_controller() {
    let repository =
        cluster(&ingress("shop", "edge"), &controller("edge", "example.com/own", &["serve", "--announce"]));
    let products = "{ingressControllers: [{controller: example.com/own, program: serve, enabledBy: --announce}]}";
    repository.write("kinds.yaml", &format!("version: 1\nproducts: {products}\n"));
    repository.check_with(&["--rules=kinds.yaml", "."]).assert_clean();
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_run_on_one_file_renders_the_chart_that_refutes_its_warning() {
    let template = "\
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge}
spec:
  selector: {matchLabels: {app: edge}}
  template:
    metadata: {labels: {app: edge}}
    spec:
      containers: [{name: main, image: example.com/edge, args: [/nginx-ingress-controller]}]
";
    let applications = application("shop") + &application("platform");
    let repository = Repository::new(&[("argo/all.yaml", &applications), ("shop/all.yaml", &ingress("shop", "edge"))])
        .with_chart("platform", template);
    repository.check_with(&["shop/all.yaml"]).assert_clean();
}

#[test]
fn an_overlay_with_a_class_that_the_owners_use_is_taken_to_be_applied_by_hand() {
    let repository = cluster(&ingress("shop", "edge"), POOL);
    for class in ["edge", "retired"] {
        let manifests = controller(class, NGINX, &["/nginx-ingress-controller"]) + &SERVICE.replace("edge", class);
        repository.write(&format!("{class}/all.yaml"), &manifests);
        repository.write(&format!("{class}/kustomization.yaml"), "resources: [all.yaml]\n");
    }
    let report = repository.waitlint(&["check", "."]).stdout;
    assert!(!report.contains("Ingress/shop") && report.contains("nothing deploys them: retired\n"), "{report}");
}

#[test]
fn the_risk_that_every_certificate_and_load_balancer_has_is_a_note_but_not_in_a_stream() {
    let manifests = [SERVICE, CERTIFICATE].concat();
    let repository = cluster(&manifests, &workload("Deployment", "idle", json!({}), &[]));
    assert_eq!(repository.check().outline(), ["note external-readiness site", "note optional-status edge"]);

    let piped = run(repository.command(BINARY).args(["check", "--format=json", "--waiter=argocd", "-"]), &manifests);
    assert_eq!(Report::of(&piped).outline(), ["warning external-readiness site", "warning optional-status edge"]);

    let unheeded = repository.check_with(&["--policy=Service/edge=skip", "."]);
    assert!(unheeded.outline().contains(&"warning optional-status edge".to_owned()));
    assert_eq!(cluster(SERVICE, POOL).check().outline(), [""; 0]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_chart_with_an_example_application_is_still_a_lone_chart() {
    let repository = Repository::new(&[("examples/app.yaml", &application("elsewhere"))]).with_chart("shop", SERVICE);
    assert!(repository.check().outline().contains(&"warning optional-status edge".to_owned()));
}

#[test]
fn pods_that_run_without_a_toleration_show_that_not_every_node_is_tainted() {
    let tolerant = || json!({"tolerations": [{"key": "dedicated", "operator": "Exists"}]});
    let shop = workload("Deployment", "web", tolerant(), &[])
        + &workload("Job", "seed", json!({"restartPolicy": "Never"}), &[]);
    let outline = |pod| cluster(&shop, &workload("Deployment", "other", pod, &[])).check().outline();
    assert_eq!(outline(tolerant()), ["warning unplaced-pod seed"]);
    assert_eq!(outline(json!({})), [""; 0]);
}

#[test]
fn a_race_that_an_endless_retry_clears_is_a_note() {
    let (admission, basket) = (
        include_str!("../../fixtures/reports/webhook/admission.yaml"),
        include_str!("../../fixtures/reports/webhook/basket.yaml"),
    );
    let severities = |owner: &str| {
        let files = [("owners/all.yaml", owner), ("shop/admission.yaml", admission), ("shop/basket.yaml", basket)];
        let mut outline = Repository::new(&files).check().outline();
        outline.retain(|line| line.contains("webhook-order"));
        outline
    };
    assert_eq!(
        severities(&application("shop").replace(r#""project""#, r#""syncPolicy":{"retry":{"limit":-1}},"project""#)),
        ["note webhook-order default"]
    );
    assert_eq!(severities(&application("shop")), ["warning webhook-order default"]);
}

#[test]
fn an_expression_that_fails_too_soon_is_a_note_where_flux_tries_again() {
    let expressions = "wait: true
healthCheckExprs:
- apiVersion: cert-manager.io/v1
  kind: Certificate
  failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
  current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";
    let owner = kustomization("shop", "./shop", expressions);
    let repository = Repository::new(&[("owners/all.yaml", &owner), ("shop/pool.yaml", POOL)]);
    assert_eq!(repository.check().outline(), ["note premature-health-failure shop"]);
}

#[test]
fn plan_calls_only_an_error_stuck() {
    let paused = workload("Deployment", "web", json!({}), &[])
        .replace("\"spec\":{\"template", "\"spec\":{\"paused\":true,\"template");
    let owners = kustomization("paused", "./paused", "wait: true") + &application("shop");
    let files =
        [("owners/all.yaml", &*owners), ("paused/all.yaml", &paused), ("shop/all.yaml", &ingress("shop", "edge"))];
    let plan = Repository::new(&files).waitlint(&["plan", "."]).stdout;
    assert!(plan.contains("/paused [stuck]") && plan.contains("/shop [at risk]"), "{plan}");
}

#[test]
fn a_secret_may_give_a_project_its_repository_or_its_cluster() {
    let secret = |secret_type: &str, project: &str, url: &str| {
        let metadata = json!({"name": "own", "labels": {"argocd.argoproj.io/secret-type": secret_type}});
        let data = json!({"project": project, "url": url});
        document(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
    };
    let outline = |repository: &str, namespace: &str, secret: String| {
        let spec = json!({"sourceRepos": [repository], "destinations": [{"server": "*", "namespace": namespace}]});
        let metadata = json!({"name": "team"});
        let project =
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec});
        let manifests = document(project) + &application("shop").replace("default\"", "team\"") + &secret;
        let mut command = Repository::new(&[]).command(BINARY);
        command.current_dir("/").args(["check", "--format=json", "--waiter=argocd", "-"]);
        let mut outline = Report::of(&run(&mut command, manifests)).outline();
        outline.retain(|line| line.contains("refused-object"));
        outline
    };
    let (own, other) = ("https://git.example/fleet", "https://git.example/other");
    assert_eq!(outline(other, "*", secret("repository", "team", own)), [""; 0]);
    assert_eq!(outline(other, "*", secret("repository", "rival", own)), ["warning refused-object shop"]);
    assert_eq!(outline(other, "*", secret("repository", "team", other)), ["warning refused-object shop"]);
    assert_eq!(outline(own, "db", secret("cluster", "team", "")), [""; 0]);
    assert_eq!(outline(own, "db", secret("cluster", "rival", "")), ["error refused-object shop"]);
}

fn claim(class: &str) -> String {
    let resources = json!({"requests": {"storage": "1Gi"}});
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": resources});
    document(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec}))
}

#[test]
fn a_class_that_is_known_to_bind_at_once_needs_no_pod_unless_it_says_otherwise() {
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: longhorn}\n\
                 provisioner: driver.longhorn.io\nvolumeBindingMode: WaitForFirstConsumer\n";
    assert_eq!(cluster(&claim("fast"), POOL).check().outline(), ["warning unbound-claim data"]);
    assert_eq!(cluster(&claim("longhorn"), POOL).check().outline(), [""; 0]);
    assert_eq!(cluster(&claim("longhorn"), class).check().outline(), ["error unbound-claim data"]);
}

#[test]
fn a_claim_that_is_bound_already_may_lose_its_pod() {
    let pod = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
    let mount = r#""volumeMounts":[{"name":"data","mountPath":"/data"}],"image""#;
    let user = workload("Deployment", "web", pod, &[]).replace(r#""image""#, mount);
    let repository = cluster(&(claim("fast") + &user), POOL);
    repository.commit();
    repository.write("shop/all.yaml", &claim("fast"));
    assert_eq!(repository.check_with(&["--base=HEAD", "."]).outline(), ["note unbound-claim data"]);
}

#[test]
fn a_new_job_that_is_replaced_whole_is_a_note_only_if_it_is_collected() {
    let outline = |collected: &str| {
        let annotated = r#"{"name":"seed","annotations":{"argocd.argoproj.io/sync-options":"Replace=true"}}"#;
        let job = workload("Job", "seed", json!({"restartPolicy": "Never"}), &[])
            .replace(r#"{"name":"seed"}"#, annotated)
            .replace(r#""template""#, &format!(r#"{collected}"template""#));
        let repository = cluster(POOL, "");
        repository.commit();
        repository.write("shop/job.yaml", &job);
        let mut outline = repository.check_with(&["--base=HEAD", "."]).outline();
        outline.retain(|line| line.contains("refused-object"));
        outline
    };
    assert_eq!(outline(r#""ttlSecondsAfterFinished":600,"#), ["note refused-object seed"]);
    assert_eq!(outline(""), ["error refused-object seed"]);
}

#[test]
fn a_later_wave_is_a_warning_after_an_application_and_else_a_note() {
    let later = workload("Deployment", "web", json!({}), &[])
        .replace(r#"{"name":"web"}"#, r#"{"name":"web","annotations":{"argocd.argoproj.io/sync-wave":"1"}}"#);
    let outline = |first: &str| {
        let mut outline = cluster(&[first, &later].concat(), POOL).check().outline();
        outline.retain(|line| line.contains("wave-without-health"));
        outline
    };
    let schedule = "apiVersion: velero.io/v1\nkind: Schedule\nmetadata: {name: main}\n";
    assert_eq!(outline(schedule), ["note wave-without-health main"]);
    assert_eq!(outline(&application("platform")), ["warning wave-without-health platform"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_name_that_a_charts_test_values_give_is_made_by_its_tests() {
    let pod = workload("Deployment", "web", json!({}), &[])
        .replace(r#""image""#, r#""envFrom":[{"secretRef":{"name":"{{ .Values.secret }}"}}],"image""#);
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: shop-auth}\n";
    let outline = |values: &str| {
        let files = [("shop/values.yaml", "secret: shop-auth\n"), (values, "secret: shop-test-auth\n")];
        Repository::new(&files).with_chart("shop", &[&pod, secret].concat()).check().outline()
    };
    assert_eq!(outline("shop/ci/own-values.yaml"), [""; 0]);
    assert_eq!(outline("shop/values.yaml"), ["warning pod-never-starts web"]);
}

#[test]
fn a_flux_that_takes_over_its_own_instance_is_no_cycle() {
    let instance = "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n\
                    spec: {distribution: {version: 2.x, registry: example.com}, sync: {kind: GitRepository, \
                    url: 'https://git.example/fleet.git', ref: refs/heads/main, path: top}}\n";
    let apps = kustomization("operator", "./operator", "")
        + &kustomization("instance", "./instance", "dependsOn: [{name: operator}]");
    let repository = Repository::new(&[
        ("top/apps.yaml", &kustomization("apps", "./apps", "")),
        ("apps/all.yaml", &apps),
        ("instance/flux.yaml", instance),
        ("operator/map.yaml", CONFIG_MAP),
    ]);
    for configuration in ["{}", "gitops: {roots: [top]}", "gitops: {roots: [apps]}"] {
        repository.write(".waitlint.yaml", configuration);
        let outline = repository.check().outline();
        assert!(outline.iter().all(|line| line.starts_with("note")), "{configuration}: {outline:?}");
    }
    repository.write(".waitlint.yaml", "{}");
    assert!(repository.waitlint(&["plan", "."]).stdout.contains("\n└─ FluxInstance/"));
}

#[test]
fn an_application_that_its_parents_include_leaves_out_is_not_deployed() {
    let source =
        json!({"repoURL": "https://git.example/fleet.git", "path": "apps", "directory": {"include": "*.on.yaml"}});
    let repository = Repository::new(&[
        ("root.yaml", &application_of("root", source, "https://kubernetes.default.svc")),
        ("apps/platform.on.yaml", &application("platform")),
        ("apps/shop.off.yaml", &application("shop")),
        ("shop/all.yaml", &claim("fast")),
        ("platform/all.yaml", POOL),
        QUIET,
    ]);
    assert_eq!(repository.check().outline(), [""; 0]);
    std::fs::rename(repository.path("apps/shop.off.yaml"), repository.path("apps/shop.on.yaml")).unwrap();
    assert_eq!(repository.check().outline(), ["warning unbound-claim data"]);
}

#[test]
fn an_object_whose_build_failed_before_its_patch_is_not_refused() {
    let release = bare_release("web", "chartRef: {kind: OCIRepository, name: web}").replace("  interval: 1h\n", "");
    let patch = r#"patches: [{target: {kind: HelmRelease}, patch: '[{"op": "add", "path": "/spec/interval", "value": "1h"}]'}]"#;
    let repository = Repository::new(&[
        ("owners/all.yaml", &kustomization("shop", "./shop", "")),
        ("shop/kustomization.yaml", &format!("resources: [web.yaml, gone]\n{patch}\n")),
        ("shop/web.yaml", &release),
    ]);
    assert_eq!(repository.check().outline(), ["error refused-deploy shop"]);
}
