//! Runs every built-in entry against the schema. Loading one checks it against its own samples.

use serde_json::Value;

use super::{Catalog, Entry, State, built_in, file};
use crate::manifest::Source;

#[test]
fn every_file_fits_the_schema_and_loads() {
    let schema = serde_json::from_str(include_str!("../../rules/schema.json")).unwrap();
    let schema = jsonschema::validator_for(&schema).unwrap();
    let mut faults = Vec::new();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "yaml")) {
        let group = path.file_stem().unwrap().to_str().unwrap();
        let group = if group == "core" { "" } else { group };
        let text = std::fs::read_to_string(&path).unwrap();
        let document: Value = serde_yaml::from_str(&text).unwrap();
        faults.extend(schema.iter_errors(&document).map(|error| format!("{group}{}: {error}", error.instance_path())));
        match file::load(&Source::new(path.display().to_string(), text)) {
            Ok(loaded) => {
                assert_eq!(loaded.name, group, "a file is named after its group");
                assert!(loaded.kinds.iter().all(|entry| built_in::entry(group, &entry.kind).is_some()), "{group}");
                assert!(
                    loaded.webhooks.iter().all(|it| Catalog::default().webhook_rules(&it.name).is_some()),
                    "{group}"
                );
            }
            Err(error) => faults.push(error.to_string()),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_built_in_products_fit_the_schema_and_are_embedded() {
    let text = include_str!("../../rules/products/built-in.yaml");
    let loaded = file::load(&Source::new("built-in.yaml", text.to_owned())).unwrap();
    assert_eq!(format!("{:?}", loaded.products), format!("{:?}", *built_in::PRODUCTS));
}

#[test]
fn a_group_s_charts_are_the_user_s_then_the_listed_then_the_guessed() {
    let own = "{version: 1, products: {crdCharts: [{chart: platform, group: gatekeeper.sh}]}}";
    let catalog = Catalog::with_files(&[Source::new("own.yaml", own.to_owned())]).unwrap();
    let charts = |group: &str| catalog.charts_for(group).collect::<Vec<String>>();
    assert_eq!(charts("templates.gatekeeper.sh"), ["platform", "gatekeeper"]);
    assert_eq!(charts("keda.sh"), ["keda", "keda-operator"]);
}

#[test]
fn every_entry_is_complete() {
    let entries = Catalog::default().entries();
    let faults: Vec<_> = entries
        .iter()
        .flat_map(|entry| faults(entry).into_iter().map(move |it| format!("{}.{}: {it}", entry.kind, entry.group)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn faults(entry: &Entry) -> Vec<String> {
    let mut faults = Vec::new();
    let mut require = |holds: bool, what: &str| faults.extend((!holds).then(|| what.to_owned()));
    let has = |state| entry.samples.iter().any(|sample| sample.state == state);
    if entry.ready.is_some() {
        require(entry.source.starts_with("https://"), "it has no source");
        require(has(State::Ready), "it has no ready sample");
    }
    require(entry.failed.is_none() || has(State::Failed), "it has no failed sample");
    for read in entry.ready.iter().chain(&entry.failed).flat_map(crate::catalog::expr::Expr::reads) {
        require(["metadata", "spec", "status"].contains(&read.path[0].as_str()), "a test reads more than the object");
    }
    faults
}

#[test]
fn an_immutable_field_and_its_exceptions_may_be_written_as_any_usual_path() {
    let fixed = |text: String| serde_yaml::from_str::<super::Immutable>(&text).unwrap();
    let engine = crate::manifest::field!["spec", "engine"];
    for path in ["spec.engine", ".spec.engine", "$.spec.engine", "/spec/engine"] {
        assert_eq!(fixed(format!("field: {path}")).path(), engine);
        assert!(fixed(format!("{{field: spec, except: [{path}]}}")).lets_change(&engine), "{path}");
    }
    assert!(fixed("{field: spec, except: [.engine]}".into()).lets_change(&engine));
    assert!(!fixed("{field: spec, except: [backup.engine]}".into()).lets_change(&engine));
    assert!(fixed("{field: spec, except: [a.io/b]}".into()).lets_change(&crate::manifest::field!["spec", "a.io/b"]));
}

#[test]
fn a_condition_that_would_be_lost_is_refused() {
    let load = |when: &str| {
        let entry = "  - kind: Queue\n    version: v1\n    plural: queues\n    immutable:\n      - field: spec.size";
        let text = format!("version: 1\ngroup: example.com\nkinds:\n{entry}\n        when: {when}\n");
        file::load(&Source::new("kinds.yaml", text)).map(|_| ()).map_err(|error| format!("{error:?}"))
    };
    for (when, advice) in [
        ("!has(spec.backup)", "`!` needs quotes"),
        ("! has(spec.backup)", "`!` needs quotes"),
        ("!has(spec.backup) && spec.size > 1", "`!` needs quotes"),
        ("*", "`*` needs quotes"),
        ("oldSelf.spec.size > 1", "`old.spec.size`"),
        ("has(self.spec.backup)", "there is no `self`"),
    ] {
        let error = load(when).expect_err(when);
        assert!(error.contains("kinds.yaml:9:") && error.contains(advice), "{when}: {error}");
    }
    for when in ["'!has(spec.backup)'", "!!str has(spec.self)", "old.spec.ports.exists(self, self > 1)"] {
        assert_eq!(load(when), Ok(()));
    }
}
