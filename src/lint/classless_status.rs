use super::engine::{Draft, Simulation};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::volumes::CLASSLESS_VOLUMES;
use crate::model::release::{ClassChoice, Id, Waiter};

pub static RULE: Rule = Rule {
    id: "classless-status",
    summary: "No class says which controller owns the status, so it is no evidence.",
    severity: Severity::Warning,
    finds: "An object of a kind that has no class, such as KongPlugin, and an Ingress or a claim that names none where \
        the known classes have no single default. It is a note where the deploy tool does not read the status, since \
        people and scripts do.",
    why: "Where several controllers serve a kind, each overwrites the others' conditions, and the status \
        flaps. Where none takes the object, the status never comes.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit}
plugin: rate-limiting
",
    },
    remedy: "Name a class where the kind has one. Otherwise take the object out of the wait, which is its default \
        policy, and check what it does instead of its status.",
    source: "https://github.com/Kong/kubernetes-ingress-controller/issues/4581",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.release.each().filter_map(|(id, _)| check_object(simulation, id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let because = &release.trait_of(id, StatusFault::ClasslessStatus)?.because;
    let rivals = release.settings.facts.controllers_of(object.group(), object.kind()).filter(|&count| count > 1);
    let class = release.class(id);
    let (is_certain, evidence) = match (&class, rivals) {
        (ClassChoice::NoDefault { certain: true }, _) => {
            // A PersistentVolume without a class can still bind the claim.
            let has_volume = release.knows_key(&CLASSLESS_VOLUMES, "");
            (
                object.kind() == "PersistentVolumeClaim" && !has_volume,
                ", and the cluster has no default class".to_owned(),
            )
        }
        (ClassChoice::NoDefault { certain: false }, _) => {
            (false, ", and none of the classes beside it is the default".to_owned())
        }
        (ClassChoice::SeveralDefaults(names), _) => {
            (false, format!(", and {} each claim to be the default", names.join(" and ")))
        }
        (_, Some(count)) => (true, format!(", and the cluster has {count} such controllers")),
        _ => (false, String::new()),
    };
    let draft = match simulation.sticks_on_fault(id, StatusFault::ClasslessStatus) {
        Some((_, judgement)) => {
            let (severity, verb) = if is_certain { (Severity::Error, "will") } else { (Severity::Warning, "may") };
            simulation
                .draft(&RULE, severity, id, format!("{verb} stick on {object}, because {because}{evidence}"))
                .detail(simulation.because(&judgement))
                .remedy(simulation.stop_waiting(id))
        }
        None => {
            let claim = format!(
                "will not read the status of {object}, and nor should people or scripts, because {because}{evidence}"
            );
            Draft::new(&RULE, Severity::Note, release, id, claim)
                .help("Check what the object does, not what its status says.")
        }
    };
    let draft = draft.at(field!["kind"], "no class owns its status").for_kind();
    Some(if class == ClassChoice::Unknown {
        draft
    } else {
        draft.help("Naming a class in its `spec` settles the matter.")
    })
}
