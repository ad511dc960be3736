//! What the wait asks of the API server, and how it bears the server's bad moments.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::objects::*;
use crate::proxy::{Proxy, response};
use crate::running::{FOR_EVER, Running, assert_says};
use crate::support::cluster::{Cluster, eventually, free_port};
use crate::support::run;

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_survives_a_restart_of_the_api_server() {
    let cluster = Cluster::start(&[]);
    let ns = cluster.namespace("restart");
    applied(&ns, &[crd("example.com", "Widget", Some(conditions_schema()))]);
    let manifests = applied(&ns, &[widget("w"), deployment("web"), config_map("c")]);
    // Unlike the administrator, this user is refused until the new server has loaded its roles.
    let user = ns.user("deployer", json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "watch"]}]));
    let mut wait = Running::start(ns.waitlint(&["wait", FOR_EVER]).env("KUBECONFIG", user), &manifests);
    wait.logs("waiting Widget/w");
    ns.roll_out("web");
    wait.logs("passed  Deployment/web");

    cluster.stop_api_server();
    wait.logs("cannot reach the API server");
    cluster.start_api_server();
    wait.logs("back in touch");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    assert_eq!(wait.ends_with(0).stderr.matches("ConfigMap/c").count(), 0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn an_expired_watch_is_followed_by_a_new_list() {
    let ns = namespace("expired");
    let manifests = applied(&ns, &[widget("w")]);
    let proxy = Proxy::start(&ns);
    let status = json!({"kind": "Status", "code": 410, "reason": "Expired", "message": "too old resource version"});
    let mut in_stream = false;
    // No watch ever delivers a change, so only a list can bring it.
    proxy.answer(move |head| {
        in_stream ^= head.contains("/widgets?watch");
        head.contains("/widgets?watch").then(|| match in_stream {
            true => response("200 OK", "", &format!("{}\n", json!({"type": "ERROR", "object": status}))),
            false => response("410 Gone", "", &status.to_string()),
        })
    });
    let wait = proxy.wait(&ns, &manifests);
    eventually("both kinds of 410", || (proxy.requests(&["/widgets?watch"]).len() > 2).then_some(()));
    ns.set_condition("widget/w", "Ready", "True", "Done");
    wait.ends_with(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_bears_throttling_and_passes_nothing_on_old_knowledge() {
    let ns = namespace("throttled");
    let manifests = applied(&ns, &[widget("w"), deployment("web")]);
    let proxy = Proxy::start(&ns);
    let throttle =
        || response("429 Too Many Requests", "Retry-After: 1\r\n", "Too many requests, please try again later.");
    let mut seen = std::collections::HashSet::new();
    proxy.answer(move |head| seen.insert(head.split(['?', '\r']).next().unwrap().to_owned()).then(throttle));
    let mut wait = proxy.wait(&ns, &manifests);
    wait.logs("waiting Widget/w");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    wait.logs("passed  Widget/w");
    // Past the outages of the start, so that the next is logged afresh.
    eventually("contact", || {
        wait.output("stderr").rsplit("out of touch").next().unwrap().contains("back in touch").then_some(())
    });

    let throttling = Arc::new(AtomicBool::new(true));
    let flag = throttling.clone();
    proxy.answer(move |head| (head.contains("/widgets") && flag.load(Ordering::Relaxed)).then(throttle));
    eventually("the break to be noticed", || {
        proxy.cut();
        wait.output("stderr")
            .rsplit("passed  Widget/w")
            .next()
            .unwrap()
            .contains("429 when asked to list widgets")
            .then_some(())
    });
    ns.set_condition("widget/w", "Ready", "False", "Regressed");
    ns.roll_out("web");
    wait.logs("passed  Deployment/web");
    throttling.store(false, Ordering::Relaxed);
    wait.logs("Regressed");
    ns.set_condition("widget/w", "Ready", "True", "Done");
    wait.ends_with(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn it_only_reads_and_watches_by_kind_and_namespace() {
    let ns = namespace("watches");
    let mut objects: Vec<_> = (0..30).flat_map(|n| [widget(&format!("w{n}")), config_map(&format!("c{n}"))]).collect();
    // A kind that is spread wide takes one watch for the whole cluster.
    let note =
        |n| with(object("example.com/v1", "Note", "n", json!({})), "metadata/namespace", format!("elsewhere-{n}"));
    ns.apply(&stream(&objects));
    objects.extend((0..12).map(note));
    let proxy = Proxy::start(&ns);
    let _wait = proxy.wait(&ns, &stream(&objects));
    let watched = || {
        let heads = proxy.requests(&["watch=true"]);
        let paths = heads.iter().map(|head| head.split('?').next().unwrap().replace(&ns.name, "NS"));
        paths.collect::<std::collections::BTreeSet<_>>()
    };
    eventually("the watches", || (watched().len() >= 5).then_some(()));
    assert_eq!(
        Vec::from_iter(watched()),
        [
            "GET /api/v1/namespaces/NS/configmaps",
            "GET /api/v1/namespaces/NS/events",
            "GET /api/v1/namespaces/NS/pods",
            "GET /apis/example.com/v1/namespaces/NS/widgets",
            "GET /apis/example.com/v1/notes",
        ]
    );
    let requests = proxy.requests(&[]);
    assert!(requests.len() < 30 && requests.iter().all(|head| head.starts_with("GET ")), "{requests:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_long_list_is_read_to_its_last_page() {
    let ns = namespace("pages");
    let manifests = applied(&ns, &[config_map("first"), config_map("last")]);
    let proxy = Proxy::start(&ns);
    let item = |name| with(config_map(name), "metadata/namespace", ns.name.as_str());
    let pages =
        [json!({"metadata": {"continue": "a/b+c="}, "items": [item("first")]}), json!({"items": [item("last")]})];
    proxy.answer(move |head| {
        let page = &pages[usize::from(head.contains("continue=a%2Fb%2Bc%3D"))];
        head.contains("/configmaps?limit").then(|| response("200 OK", "", &page.to_string()))
    });
    proxy.wait(&ns, &manifests).ends_with(0);
    assert_eq!(proxy.requests(&["/configmaps?limit"]).len(), 2);
}

#[test]
fn a_server_that_was_never_there_is_an_error_and_not_a_timeout() {
    let folder = tempfile::tempdir().unwrap();
    let (kubeconfig, server) = (folder.path().join("config"), format!("127.0.0.1:{}", free_port()));
    let config = json!({
        "current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": format!("https://{server}"), "insecure-skip-tls-verify": true}}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
    });
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    for args in [&["wait", FOR_EVER][..], &["facts"]] {
        let ran = run(crate::support::waitlint(args).env("KUBECONFIG", &kubeconfig), stream(&[config_map("c")]));
        assert_says(&ran.expect_code(2), &format!("cannot reach the API server at {server}"));
    }
}
