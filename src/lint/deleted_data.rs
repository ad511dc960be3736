use crate::catalog::Catalog;
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::needs::Needs;
use crate::model::release::volumes::{
    CLASSES_BY_DEFAULT, CLASSES_BY_NAME, VOLUMES_BY_CLAIM, VOLUMES_BY_CLASS, VOLUMES_BY_NAME,
};
use crate::model::release::{ObjectLookup, Operation, Release, WaitSetup, Waiter};
use crate::waiter::pruning::{keeping_annotation, prunes};

pub static RULE: Rule = Rule {
    id: "deleted-data",
    summary: "A change makes the deploy tool delete an object that holds data.",
    severity: Severity::Warning,
    finds: "With a previous revision, a claim, a namespace, a CRD or a database that is dropped or renamed, and that \
        the tool then deletes. With `--base`, also one whose owner is removed or renamed, one that moves to another \
        deploy, and an Application that its generator no longer makes. Nothing is said where pruning is off, where an \
        annotation, a deletion policy or the lack of a finalizer keeps the object, or where a claim's volume is retained.",
    why: "A claim takes its volume with it, a namespace all that is in it, and a CRD each resource of its kind. \
        Reverting the change brings the object back, but not the data.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
# file: previous.txt
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
# file: claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop-data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
",
    },
    remedy: "If the data is still wanted, keep the object and its name, or first deploy it with the annotation that \
        makes the tool leave it in place.",
    source: "https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource",
};

/// For one release over its previous revision. `tree::deletions` does the same for the owners of a whole cluster.
pub fn check(release: &Release, _: &Needs) -> Vec<Finding> {
    let unit = release.unit;
    if !release.is_upgrade() || unit.is_partial || unit.is_compared_in_tree {
        return Vec::new();
    }
    let is_chart = release.objects().iter().any(|object| object.template().is_some());
    let report = |old: &Object| {
        let loss = loss(&release.settings.catalog, old, |lookup, key| release.all_with_key(lookup, key).next())?;
        let namespace = old.namespace().or(unit.namespace.as_deref());
        // Plain files may only have moved to another folder, while a chart's other variants prove nothing.
        let stays = !release.find(old.group(), old.kind(), old.name(), namespace).is_empty()
            || !is_chart && release.look_up(old.group(), old.kind(), old.name(), namespace).is_some();
        let deletes = |setup: &&WaitSetup| {
            setup.operation.is_none_or(|operation| operation == Operation::Upgrade)
                && !setup.unlikely
                // Nothing shows that plain files are applied by a tool that prunes.
                && (is_chart || !setup.guessed)
                && prunes(setup.waiter, setup.owner_spec(), old)
        };
        let setups: Vec<&WaitSetup> = unit.setups.iter().filter(deletes).collect();
        // A guessed Argo CD prunes only if it is told to.
        let setup =
            setups.iter().find(|setup| !(setup.guessed && setup.waiter == Waiter::Argocd)).filter(|_| !stays)?;
        let is_pruning_optional = matches!(setup.waiter, Waiter::Argocd | Waiter::FluxKustomize);
        let condition = if is_pruning_optional && setup.owner.is_none() { ", if it prunes" } else { "" };
        let message =
            format!("{} deletes {old}, which this revision no longer has, and {loss}{condition}", setup.waiter);
        let waiters = setups.iter().map(|setup| setup.waiter).collect();
        Some(Finding { waiters, only_on: Some(Operation::Upgrade), ..finding(old, setup.waiter, message) })
    };
    release.previous_objects().iter().filter_map(report).collect()
}

pub(super) fn finding(old: &Object, waiter: Waiter, message: String) -> Finding {
    let subject = Label::new(old, field!["metadata", "name"], "as the previous revision has it");
    let help = format!(
        "If the data is still wanted, keep {old}, or first deploy it with the annotation `{}`.",
        keeping_annotation(waiter)
    );
    Finding::new(&RULE, Severity::Warning, subject, message).help(help)
}

/// What is deleted together with an object, as a phrase. `find` gives the first object in sight that has a key.
pub(super) fn loss<'a>(
    catalog: &'a Catalog,
    object: &Object,
    find: impl Fn(&ObjectLookup, &str) -> Option<Object>,
) -> Option<&'a str> {
    let listed = catalog.products(|lists| &lists.data_kinds).find(|listed| object.is(&listed.group, &listed.kind))?;
    let is_spared = listed.unless.as_ref().is_some_and(|unless| unless.test(object.value()).unwrap_or(false));
    let is_retained = object.kind() == "PersistentVolumeClaim" && retains_volume(object, find);
    (!is_spared && !is_retained).then_some(&listed.holds)
}

fn retains_volume(claim: &Object, find: impl Fn(&ObjectLookup, &str) -> Option<Object>) -> bool {
    let class = claim["spec"]["storageClassName"].as_str();
    let volume = match claim["spec"]["volumeName"].text() {
        "" => find(&VOLUMES_BY_CLAIM, claim.name()).or_else(|| find(&VOLUMES_BY_CLASS, class?)),
        name => find(&VOLUMES_BY_NAME, name),
    };
    // A volume that was made by hand is retained, unless it says otherwise.
    if let Some(volume) = volume {
        return volume["spec"]["persistentVolumeReclaimPolicy"] != "Delete";
    }
    let known = class.map_or_else(|| find(&CLASSES_BY_DEFAULT, "true"), |name| find(&CLASSES_BY_NAME, name));
    class == Some("") || known.is_some_and(|known| known["reclaimPolicy"] == "Retain")
}
