//! `check --live` predicts what the real API server then does with a write.

use serde_json::{Value, json};

use crate::objects::*;
use crate::support::cluster::Cluster;
use crate::support::run;

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_is_reported_just_where_the_server_refuses_it() {
    let ns = Cluster::shared().namespace("live");
    let pods = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "one"}]}});
    let job = |name: &str| object("batch/v1", "Job", name, json!({"template": pods}));
    let service = |name: &str| object("v1", "Service", name, json!({"ports": [{"port": 80}]}));
    let relabelled = |web: Value| {
        let web = with(web, "spec/selector/matchLabels/tier", json!("front"));
        with(web, "spec/template/metadata/labels/tier", json!("front"))
    };
    let changes: [(Value, &dyn Fn(Value) -> Value); 8] = [
        (deployment("selector"), &relabelled),
        (deployment("recreate"), &|web| with(web, "spec/strategy", json!({"type": "Recreate"}))),
        (deployment("scaled"), &|web| with(web, "spec/replicas", json!(3))),
        (job("image"), &|job| with(job, "spec/template/spec/containers", json!([{"name": "main", "image": "two"}]))),
        (job("same"), &|job| job),
        (job("spelt-out"), &|job| with(job, "spec/template/spec/dnsPolicy", json!("ClusterFirst"))),
        (service("headless"), &|service| with(service, "spec/clusterIP", json!("None"))),
        (service("port"), &|service| with(service, "spec/ports", json!([{"port": 81}]))),
    ];
    let apply = |object: &Value| {
        run(
            ns.command(crate::support::tools::tool("kubectl")).args([
                "apply",
                "--server-side",
                "--validate=false",
                "-f-",
            ]),
            object.to_string(),
        )
    };
    let mut refusals = 0;
    for (old, change) in changes {
        apply(&old).expect_code(0);
        let new = change(old);
        let checked = run(&mut ns.waitlint(&["check", "--live", "--waiter=flux-kustomize", "-"]), new.to_string());
        let is_refused = apply(&new).code != 0;
        assert_eq!(checked.code, i32::from(is_refused), "{new}\n{checked:#?}");
        refusals += usize::from(is_refused);
    }
    assert_eq!(refusals, 4);
}
