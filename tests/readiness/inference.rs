//! What a CRD gives away about a kind that is not in the catalogue.

use serde_json::Value;

use crate::support::{corpus, run, waitlint};
use crate::{check_table, object};

fn definition(kind: &str, status: &str, columns: &str) -> Value {
    let schema = format!("{{openAPIV3Schema: {{type: object, properties: {{status: {status}}}}}}}");
    let fields = format!(
        "spec: {{group: example.com, names: {{kind: {kind}, plural: things}}, scope: Namespaced,
          versions: [{{name: v1, storage: true, schema: {schema}, additionalPrinterColumns: [{columns}]}}]}}"
    );
    object("apiextensions.k8s.io/v1/CustomResourceDefinition", &fields)
}

const CONDITIONS: &str = "{properties: {conditions: {type: array}}}";

fn explained(status: &str, columns: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("crd.yaml");
    std::fs::write(&file, definition("Thing", status, columns).to_string()).unwrap();
    run(waitlint(&["explain", "things.example.com", "--crds"]).arg(file), "").expect_code(0).stdout
}

#[test]
fn a_crd_in_the_input_tells_data_from_what_has_yet_to_report() {
    let defaulted = "{default: {observedGeneration: -1}, properties: {conditions: {type: array}}}";
    let definitions =
        [definition("Data", "null", ""), definition("Reporter", CONDITIONS, ""), definition("Early", defaulted, "")];
    let table = "
ready true   | example.com/v1/Data |
pending true | example.com/v1/Reporter |
pending true | example.com/v1/Reporter | status: {id: abc}
ready true   | example.com/v1/Reporter | status: {conditions: [{type: Available, status: 'True'}]}
pending true | example.com/v1/Early | status: {observedGeneration: -1}
unknown true | example.com/v1/Stranger |
";
    check_table(&["/state", "/inferred"], &definitions, table);
}

#[test]
fn the_sign_of_readiness_is_found_in_the_schema() {
    let column = |name: &str| format!("{{jsonPath: '.status.conditions[?(@.type==\"{name}\")].status'}}");
    let described = |text: &str| format!("{{properties: {{conditions: {{type: array, description: '{text}'}}}}}}");
    for (status, columns, expected) in [
        (CONDITIONS.to_owned(), String::new(), "c.type == 'Ready'"),
        (CONDITIONS.to_owned(), format!("{}, {}", column("Degraded"), column("Healthy")), "c.type == 'Healthy'"),
        (CONDITIONS.to_owned(), format!("{}, {}", column("Synced"), column("Ready")), "c.type == 'Ready'"),
        (described(r#"Known types are "Accepted" and "Programmed""#), String::new(), "c.type == 'Programmed'"),
        (described(r#"Such as "Available", "Progressing" and "Degraded""#), String::new(), "c.type == 'Ready'"),
        ("{properties: {phase: {enum: [Provisioning, Running, Failed]}}}".into(), String::new(), "in ['Running']"),
        ("{properties: {state: {enum: [Running, Succeeded, Error]}}}".into(), String::new(), "in ['Succeeded']"),
        ("{properties: {ready: {type: boolean}}}".into(), String::new(), "status.?ready"),
        ("{properties: {url: {type: string}}}".into(), String::new(), "It is data"),
    ] {
        let page = explained(&status, &columns);
        assert!(page.contains(expected) && page.contains("inferred from its CRD"), "{page}");
    }
}

#[test]
fn a_generation_written_as_a_string_is_seen_to_jam_kstatus() {
    let page = explained("{properties: {observedGeneration: {type: string}, conditions: {type: array}}}", "");
    assert!(page.lines().any(|line| line.starts_with("its Ready is True") && line.contains("unknown!")), "{page}");
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn the_crds_of_the_corpus_give_away_what_the_catalogue_knows() {
    let crds = corpus("crds");
    let folder = tempfile::tempdir().unwrap();
    for (group, kind, expected) in [
        ("gateway.networking.k8s.io", "Gateway", "'Programmed'"),
        ("gateway.networking.k8s.io", "GatewayClass", "'Accepted'"),
        ("gateway.networking.k8s.io", "HTTPRoute", "parents"),
        ("gateway.networking.k8s.io", "ReferenceGrant", "It is data"),
        ("pkg.crossplane.io", "Provider", "'Healthy'"),
        ("acme.cert-manager.io", "Order", "'valid'"),
    ] {
        let file = folder.path().join("crds.yaml");
        let text = std::fs::read_to_string(crds.join(format!("{group}.yaml"))).unwrap();
        std::fs::write(&file, text.replace(group, "unseen.example")).unwrap();
        let ran = run(waitlint(&["explain", &format!("{kind}.unseen.example"), "--crds"]).arg(file), "");
        let page = ran.expect_code(0).stdout;
        assert!(page.lines().nth(1).unwrap().contains(expected), "{page}");
    }
}
