//! The TenantGateway incident: a parent release, a child release and a local chart.

use crate::repository::Repository;

const CHILD: &str = "charts/tenant/templates/gateway.yaml";

fn incident() -> Repository {
    Repository::from_fixture("tenant-gateway-tree")
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn check_names_the_chain() {
    let report = incident().check();
    assert_eq!(report.gateways(), ["gateway"]);
    assert_eq!((report.findings.len(), report.unchecked.len()), (1, 0), "{report:#?}");
    assert_eq!(report.findings[0]["rule"], "external-readiness");
    assert_eq!(report.findings[0]["location"]["path"], "charts/gateway/templates/gateway.yaml");
    report
        .assert_says(
            "Kustomization/flux-system/tenants → HelmRelease/tenant-acme/tenant → HelmRelease/tenant-acme/gateway",
        )
        .assert_says("holds up HelmRelease/tenant-acme/tenant, which waits for HelmRelease/tenant-acme/gateway")
        .assert_says("holds up Kustomization/flux-system/tenants, which waits for HelmRelease/tenant-acme/tenant")
        .assert_says("holds up Kustomization/flux-system/sites, which depends on Kustomization/flux-system/tenants")
        .assert_says("for ever (`upgrade.strategy.name: RetryOnFailure`)");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_fix_goes_to_the_child_and_nowhere_else() {
    let repository = incident();
    let before = repository.read(CHILD);
    assert_eq!(repository.fix(), [CHILD]);
    let after = repository.read(CHILD);
    let mut remaining = after.lines();
    assert!(before.lines().all(|line| remaining.any(|kept| kept == line)), "{after}");

    let [mut wanted, got]: [serde_json::Value; 2] = [&before, &after].map(|text| serde_yaml::from_str(text).unwrap());
    wanted["spec"]["waitStrategy"] = serde_json::json!({"name": "poller"});
    wanted["spec"]["healthCheckExprs"] = serde_json::json!([{"apiVersion": "gateway.cozystack.io/v1alpha1", "kind": "TenantGateway", "current": "true"}]);
    assert_eq!(got, wanted);
    repository.check().assert_clean();
    assert!(repository.fix().is_empty());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_diff_shows_the_fix_once_and_writes_nothing() {
    let repository = incident();
    let before = repository.contents();
    let ran = repository.waitlint(&["check", "--diff", "."]);
    let added = |words: &str| ran.stdout.lines().filter(|line| line.starts_with('+') && line.contains(words)).count();
    assert_eq!((added("healthCheckExprs"), added("poller")), (1, 1), "{ran:#?}");
    assert_eq!(repository.contents(), before);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_template_with_an_action_is_pointed_at_and_left_alone() {
    let repository = incident();
    repository.write(CHILD, &repository.read(CHILD).replace("acme.example.com", "{{ .Release.Name }}.example.com"));
    assert!(repository.fix().is_empty());
    let report = repository.check();
    report.assert_says(&format!("comes from the template {CHILD}")).assert_says("healthCheckExprs:");
    assert_eq!(report.gateways(), ["gateway"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn naming_one_file_finds_what_it_leads_to() {
    assert_eq!(incident().check_with(&["tenants/acme.yaml"]).gateways(), ["gateway"]);
    assert_eq!(incident().check_with(&["sites/home-page.yaml"]).gateways(), [""; 0]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_parent_that_does_not_wait_is_not_held_up() {
    let repository = incident();
    let parent = repository.read("tenants/acme.yaml");
    repository.write("tenants/acme.yaml", &format!("{parent}  waitStrategy: {{name: legacy}}\n"));
    let report = repository.check();
    assert_eq!(report.gateways(), ["gateway"]);
    assert!(!report.findings.iter().any(|finding| finding.to_string().contains("holds up")), "{report:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn plan_draws_who_is_held_up() {
    let text = incident().waitlint(&["plan", "."]).stdout;
    let tree = "\
From clusters/prod:
├─ Kustomization/flux-system/tenants [may be held up] (waits for those below)
│  └─ HelmRelease/tenant-acme/tenant [may be held up] (waits for those below)
│     └─ HelmRelease/tenant-acme/gateway [at risk]
└─ Kustomization/flux-system/sites [may be held up] (depends on Kustomization/flux-system/tenants)
";
    assert!(text.contains(tree), "{text}");
    let mermaid = incident().waitlint(&["plan", "--format=mermaid", "."]).stdout;
    for line in [
        "owner3[\"HelmRelease/tenant-acme/gateway (at risk)\"]:::at_risk",
        "owner2 -->|waits for| owner3",
        "owner1 -->|depends on| owner0",
    ] {
        assert!(mermaid.contains(line), "{mermaid}");
    }
}
